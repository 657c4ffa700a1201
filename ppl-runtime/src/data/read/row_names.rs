//! Tells the row names of R's `write.table`, which have no cell in the header, from a header that is too short.

use std::collections::HashSet;

use super::records::{Delimiter, Record, is_number};
use super::sample::Sample;
use crate::data::column::{Cells, File};

/// The position of the header, if the rows below it begin with their names.
pub(super) fn header(sample: &Sample<'_>) -> Option<usize> {
    let is_full = |row: &&Record| row.len() == sample.width;
    let reach = sample.rows.iter().filter(is_full).map(Record::reach).max()?;
    let is_short = |row: &Record| {
        row.len() + 1 == sample.width && row.reach() + 1 == reach && row.filled() == row.reach() && !row.is_comment()
    };
    let at = match (sample.options.header_line, &sample.options.column_names) {
        (Some(_), _) => 0,
        (None, Some(_)) => return None,
        (None, None) => sample.rows.windows(2).position(|pair| is_short(&pair[0]) && is_full(&&pair[1]))?,
    };
    let (header, below) = sample.rows[at..].split_first().filter(|(header, _)| is_short(header))?;
    // A table that is appended repeats the header, and may repeat the names.
    let below = below.iter().take_while(|row| !row.cells().eq(header.cells()));
    let rows: Vec<&Record> = below.clone().filter(is_full).collect();
    let follows_data = sample.rows[..at].iter().any(|row| row.reach() == reach && row.has_number());
    let mut names = HashSet::new();
    let are_distinct = rows.iter().all(|row| !row.cell(0).is_empty() && names.insert(row.cell(0)));
    let is_possible = 2 * rows.len() > below.count() && !follows_data && are_distinct;
    (is_possible && are_names(sample, header, &rows)).then_some(at)
}

fn are_names(sample: &Sample<'_>, header: &Record, rows: &[&Record]) -> bool {
    let first = rows[0];
    if header.is_all_quoted() && rows.iter().all(|row| row.is_quoted(0)) {
        // Otherwise a title in quotes stands above a whole header.
        let is_all_text = header.reach() > 1 && !rows.iter().any(|row| row.has_number());
        return is_number(first.cell(0)) || !first.is_all_quoted() || is_all_text;
    }
    if header.has_number() || (header.reach() == 1 && header.cell(0).contains(' ')) {
        return false;
    }
    let count_from = |start: usize| rows.iter().zip(start..).all(|(row, count)| row.cell(0).parse() == Ok(count));
    let are_counted = count_from(1) || count_from(0);
    let are_words = header.reach() > 1 && first.has_number() && !rows.iter().any(|row| is_number(row.cell(0)));
    match sample.delimiter {
        // The extra cell could come from a decimal comma, or from a comma in a label.
        Delimiter::Byte(b',') => {
            let is_digits = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
            let may_be_one_number = |(a, b): (&str, &str)| is_digits(a.trim_start_matches('-')) && is_digits(b);
            are_counted && !rows.iter().all(|row| row.cells().zip(row.cells().skip(1)).any(may_be_one_number))
        }
        // Or from a space in "1 234", or in a label.
        Delimiter::Spaces => {
            let is_one_number =
                |row: &&Record| row.len() == 2 && is_number(&format!("{} {}", row.cell(0), row.cell(1)));
            (are_counted && !rows.iter().all(is_one_number))
                || (are_words && !rows.iter().any(|row| sample.is_word(row.cell(1))))
        }
        _ => are_counted || are_words,
    }
}

/// A warning if such a file seems to have been through a spreadsheet, which pads the header at the wrong end.
pub(super) fn doubt(names: &[String], columns: &[Cells], file: &File) -> Option<String> {
    let ([named @ .., last_name], [Cells::Numbers(first), .., last]) = (names, columns) else { return None };
    let is_full = || match last {
        Cells::Numbers(numbers) => 2 * numbers.iter().filter(|number| number.is_nan()).count() < numbers.len(),
        Cells::Text(text) => !text.iter().any(str::is_empty),
    };
    let is_counted = || first.len() > 1 && first.iter().zip(1u32..).all(|(&number, count)| number == f64::from(count));
    let line = file.header_line.filter(|_| last_name.is_empty() && !named.iter().any(String::is_empty))?;
    (is_counted() && is_full()).then(|| {
        format!(
            "{}, line {line}: the first column counts the rows and the last has no name, so each name may \
             belong to the column on its right, as in R's `write.table`; name every column in the file, or \
             with `Data::reader().header_line({line}).column_names([..])`",
            file.name
        )
    })
}
