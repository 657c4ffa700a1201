//! Finds a row of totals or means by its numbers, whatever it is called.
//!
//! In a small table a row can equal the sum of the others by chance: 10, 20, 30. So a match is weighed
//! in bits, about the logarithm of the odds against that, and a row that otherwise looks like the rest needs more.

use std::ops::Range;

use crate::data::column::{Cells, File, Text, quoted};

/// The bits that a match needs: if every column agrees and the row's label stands out; and otherwise.
const BITS_IF_MARKED: f64 = 3.5;
const BITS_IF_PLAIN: f64 = 12.0;
/// A mean lies among its values, where chance puts a row far more often than at their sum.
const EXTRA_BITS_FOR_MEANS: f64 = 6.0;
/// A table may end in several summaries, such as totals, means and spreads.
const LAST_ROWS: usize = 3;

/// Words that make any match telling. Others are found too, but need more bits.
const WORDS: &str = "all overall total totals totale totali totales totaal totalt totaux sum sums summe summa somme \
                     somma soma suma som gesamt gesamtsumme gesamtergebnis insgesamt alle tous ensemble todos tutti \
                     razem ogółem celkem összesen yhteensä toplam итого всего σύνολο σ 合计 总计 合計 総計 計 합계 \
                     mean means average avg mittel mittelwert durchschnitt moyenne media média promedio gemiddelde \
                     średnia среднее 平均";

#[derive(Clone, Copy, PartialEq)]
enum Summary {
    Sum,
    Mean,
}

/// A warning about the first or one of the last rows, unless the caller has said where the rows begin or end.
pub(super) fn doubt(columns: &[Cells], file: &File, [may_be_first, may_be_last]: [bool; 2]) -> Option<String> {
    let rows = columns.first()?.len();
    let last = (rows.saturating_sub(LAST_ROWS)..rows).filter(|_| may_be_last).map(|row| (row, 0..row));
    let first = may_be_first.then_some((0, 1..rows));
    let mut candidates = last.chain(first).filter(|(_, others)| others.len() >= 2);
    candidates.find_map(|(row, others)| {
        let summary = summary_in(columns, row, others)?;
        let label = texts(columns).map(|text| text.get(row)).find(|label| !label.is_empty());
        let (name, line) = (&file.name, file.line(row));
        let label = label.map_or_else(String::new, |label| format!(" ({})", quoted(label)));
        let what = if summary == Summary::Sum { "sums" } else { "means" };
        let (side, without, with) = match row {
            0 => ("below", format!("{}..", line + 1), format!("{line}..")),
            _ => ("above", format!("..{line}"), format!("..={}", file.line(rows - 1))),
        };
        Some(format!(
            "{name}, line {line}{label}: this row holds the {what} of the rows {side}, and is read as data; \
             `Data::reader().data_lines({without})` leaves it out, and `.data_lines({with})` says that it belongs"
        ))
    })
}

fn texts(columns: &[Cells]) -> impl Iterator<Item = &Text> {
    columns.iter().filter_map(|cells| if let Cells::Text(text) = cells { Some(text) } else { None })
}

fn numbers(columns: &[Cells]) -> impl Iterator<Item = &[f64]> {
    columns.iter().filter_map(|cells| if let Cells::Numbers(numbers) = cells { Some(&numbers[..]) } else { None })
}

fn summary_in(columns: &[Cells], row: usize, others: Range<usize>) -> Option<Summary> {
    let is_counter = |column: &&[f64]| column[0].abs() <= 1.0 && column.is_sorted_by(|a, b| a + 1.0 == *b);
    let compared: Vec<_> = (numbers(columns).filter(|column| !is_counter(column)))
        .filter_map(|column| Comparison::new(column[row], &column[others.clone()]))
        .collect();
    [Summary::Sum, Summary::Mean].into_iter().find(|&summary| {
        let matches: Vec<_> = compared.iter().filter_map(|column| Some((column, column.bits(summary)?))).collect();
        if matches.is_empty() {
            return false;
        }
        let labels = || texts(columns).filter(|text| others.clone().all(|other| text.get(other) != text.get(row)));
        if labels().any(|text| is_summary_word(text.get(row))) {
            return true;
        }
        // A column that is a multiple of another adds nothing.
        let mut telling: Vec<&(&Comparison<'_>, f64)> = Vec::new();
        for found in matches.iter().take(64) {
            if !telling.iter().any(|(earlier, _)| earlier.is_multiple_of(found.0)) {
                telling.push(found);
            }
        }
        let bits: f64 = telling.iter().map(|(_, bits)| bits).sum();
        let has_gap =
            numbers(columns).any(|column| column[row].is_nan() && !column[others.clone()].iter().any(|n| n.is_nan()));
        let stands_out = has_gap || labels().any(|text| !is_like_the_others(text, row, others.clone()));
        let is_at_end = (row == 0 && summary == Summary::Sum) || row + 1 == columns[0].len();
        let is_marked = stands_out && is_at_end && (others.len() > 2 || telling.len() > 1 || bits >= 8.0);
        // Each column that does not match is one more that might have, and speaks against a summary.
        let misses = (compared.len() - matches.len()) as f64;
        let needed = match (is_marked, misses) {
            (true, 0.0) => BITS_IF_MARKED,
            (true, _) if misses <= matches.len() as f64 => BITS_IF_MARKED + 4.0 + misses,
            _ => BITS_IF_PLAIN + 2.0 * misses,
        };
        bits >= needed + if summary == Summary::Mean { EXTRA_BITS_FOR_MEANS } else { 0.0 }
    })
}

fn is_summary_word(label: &str) -> bool {
    let label = label.to_lowercase();
    label.split(|c: char| !c.is_alphanumeric()).any(|word| WORDS.split(' ').any(|known| known == word))
}

/// Whether a label follows the pattern of its neighbours: one more letter, or other digits in the same text.
fn is_like_the_others(text: &Text, row: usize, others: Range<usize>) -> bool {
    let pattern = |label: &str| match label.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => "a".to_owned(),
        [] => " ".to_owned(),
        _ => label.replace(|c: char| c.is_ascii_digit(), ""),
    };
    let own = pattern(text.get(row));
    others.take(1000).any(|other| pattern(text.get(other)) == own)
}

/// One cell beside the rest of its column.
struct Comparison<'a> {
    value: f64,
    others: &'a [f64],
    sum: f64,
    /// The sum of their sizes.
    mass: f64,
    count: f64,
}

impl<'a> Comparison<'a> {
    /// `None` where the column says nothing either way.
    fn new(value: f64, others: &'a [f64]) -> Option<Self> {
        let (mut sum, mut mass, mut count) = (0.0, 0.0, 0usize);
        for number in others.iter().filter(|number| !number.is_nan()) {
            (sum, mass, count) = (sum + number, mass + number.abs(), count + 1);
        }
        (value.is_finite() && mass.is_finite() && mass > 0.0).then_some(Self {
            value,
            others,
            sum,
            mass,
            count: count as f64,
        })
    }

    fn present(&self) -> impl Iterator<Item = f64> {
        self.others.iter().copied().filter(|number| !number.is_nan())
    }

    fn is_multiple_of(&self, other: &Self) -> bool {
        let agree = |(a, b): (&f64, &f64)| (a / self.mass - b / other.mass).abs() <= 1e-9 || a.is_nan() && b.is_nan();
        self.others.iter().zip(other.others).all(agree)
    }

    /// How telling it is that the cell is this summary of the rest, if it is.
    fn bits(&self, summary: Summary) -> Option<f64> {
        let divisor = if summary == Summary::Sum { 1.0 } else { self.count };
        let (miss, scale) = ((self.value - self.sum / divisor).abs(), self.mass / divisor);
        if miss > 0.02 * scale || self.value == 0.0 {
            return None;
        }
        // A sheet adds exact values, and then shows each of them rounded.
        let (own_place, place) = (last_place([self.value].into_iter()), last_place(self.present().take(1000)));
        let is_exact = miss <= 1e-12 * self.count * scale;
        let rounding = if place < 1.0 { place * self.count.sqrt() / divisor } else { 0.0 };
        let window = rounding + if summary == Summary::Mean || place < 1.0 { own_place } else { 0.0 };
        if !is_exact && miss > 0.5 * window + 1e-12 * scale {
            return None;
        }
        let step = if is_exact { self.common_step(place.min(own_place)) } else { window };
        match summary {
            Summary::Sum => {
                let terms = self.present().filter(|&number| number != 0.0).count();
                // Each further term of one sign halves the chance that a single row is as large as all of them.
                let outgrows = if self.sum.abs() == self.mass { terms.min(40) as f64 - 2.0 } else { 0.0 };
                (terms > 1 && !self.doubles()).then(|| (self.mass / step).log2() + outgrows)
            }
            Summary::Mean => {
                let (least, most) = self.present().fold((f64::MAX, f64::MIN), |(a, b), n| (a.min(n), b.max(n)));
                // In a long column a typical row is near the mean, whatever the extremes are.
                let spread =
                    (most - least).min(4.0 * self.present().map(|n| (n - self.value).abs()).sum::<f64>() / self.count);
                (spread > 0.0).then(|| (spread / step).log2().max(0.0))
            }
        }
    }

    /// The largest multiple of `place` that divides every value: 10, 20 and 30 are no rarer than 1, 2 and 3.
    fn common_step(&self, place: f64) -> f64 {
        let divisor = self.present().chain([self.value]).take(1000).fold(0, |mut a: u64, number| {
            let mut b = (number.abs() / place).round() as u64;
            while b > 0 {
                (a, b) = (b, a % b);
            }
            a
        });
        place * divisor.max(1) as f64
    }

    /// In 1, 1, 2, 4, 8 every row is the sum of those before it.
    fn doubles(&self) -> bool {
        let steps = |a: f64, b: f64, c: f64| 2.0 * a == b && 2.0 * b == c && 2.0 * c == self.value;
        matches!(*self.others, [.., a, b, c] if steps(a, b, c))
            || matches!(*self.others, [c, b, a, ..] if steps(a, b, c))
    }
}

/// The value of the last decimal place that any of the numbers needs.
fn last_place(numbers: impl Iterator<Item = f64>) -> f64 {
    let places = |number: f64| {
        let is_whole = |&places: &i32| {
            let scaled = number * 10f64.powi(places);
            (scaled - scaled.round()).abs() <= 1e-14 * scaled.abs()
        };
        (0..15).find(is_whole).unwrap_or(15)
    };
    10f64.powi(-numbers.map(places).max().unwrap_or(0))
}
