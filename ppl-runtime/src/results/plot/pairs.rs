//! Each element against each other one.

use super::density;
use super::draws::Element;
use super::figure::{Figure, Point};
use super::ink::Ink;
use super::inputs::Given;
use super::omissions::Omissions;
use super::options::Options;
use super::scale::{Scale, Ticks};
use super::series::{Series, across, add_keys};
use super::sheet::{Sheet, Swatch};
use super::text::Font;
use super::thinning::{positions, scattered};
use super::window::Window;
use crate::base::error::{Result, refusal};

const MOST_ELEMENTS: usize = 12;
/// The dots of all panels together, and of one.
const DOTS: [usize; 2] = [14_000, 2000];
/// The size of the only panel of two elements.
const ALONE: Point = (440.0, 380.0);
/// How many times as long as a density's the tails may be.
const TAILS: f64 = 2.0;

pub(super) fn sheet(given: &Given, options: &Options) -> Result<Sheet> {
    let (series, mut omissions) = (Series::all(given, options, MOST_ELEMENTS)?, Omissions::default());
    let (count, divergences) = (series[0].len(), series[0].divergences()?);
    if count < 2 {
        return Err(refusal("it needs two elements or more: give it an array with an axis, or a list of arrays"));
    }
    series.iter().try_for_each(check_paired)?;
    let elements = (0..count).map(|at| across(&series, at, divergences.as_ref(), &mut omissions));
    let mut elements = elements.collect::<Result<Vec<_>>>()?;
    let is_empty = |element: &&Element| !element.values.iter().any(|value| value.is_finite());
    if let Some(empty) = elements.iter().map(|own| &own[0].1).find(is_empty) {
        return Err(refusal(format!("`{}` has no finite draws", empty.name)));
    }
    let side = (800.0 / count as f64).clamp(series[0].widest_name().clamp(105.0, 150.0), 210.0);
    // This also turns the angles of overlays to those of the first series.
    let diagonal =
        Vec::from_iter(elements.iter_mut().map(|own| density::figure(own, (side, side), &mut Omissions::default())));
    let titles = series[0].names(Font::LABEL, if count == 2 { ALONE.1 } else { side });
    let scales = Vec::from_iter(elements.iter().zip(titles).map(|(own, title)| scale(own, title, &mut omissions)));
    let dots = (DOTS[0] / (count * (count - 1) / 2)).min(DOTS[1]) / series.len();
    let panel = |row: usize, column: usize, size: Point| {
        let mut figure = Figure::new(size.0, size.1);
        (figure.x, figure.y) = (scales[column].clone(), scales[row].clone());
        for ((ink, x), (_, y)) in elements[column].iter().zip(&elements[row]).rev() {
            scatter(&mut figure, *ink, x, y, dots);
        }
        figure
    };

    let mut sheet = if count == 2 {
        let mut figure = panel(1, 0, ALONE);
        options.finish(&mut figure, Figure::vertical);
        Sheet::new(1, [figure])
    } else if options.x_label.is_some() || options.y_label.is_some() {
        return Err(refusal("the axes of several panels bear their elements' names: change those with `with_name`"));
    } else {
        let (mut cells, headings) = (Vec::new(), series[0].names(Font::HEADING, 2.0 * side));
        for (row, mut own) in diagonal.into_iter().enumerate() {
            cells.extend((0..row).map(|column| Some(panel(row, column, (side, side)))));
            // Rows of states would not share the column's axis.
            if matches!(own.y.ticks, Ticks::Rows(_)) {
                own = Figure::new(side, side);
                elements[row]
                    .iter()
                    .for_each(|(ink, one)| own.line(*ink, 1.8, Window::around(&one.values).curve(&one.values)));
            }
            (own.x, own.y) = (scales[row].clone(), Scale { ticks: Ticks::None, is_silent: true, ..Scale::default() });
            (own.title, own.title_overhang) = (headings[row].clone(), if row + 1 < count { side } else { 0.0 });
            cells.push(Some(own));
            cells.extend((row + 1..count).map(|_| None));
        }
        for (at, figure) in cells.iter_mut().enumerate().filter_map(|(at, cell)| Some((at, cell.as_mut()?))) {
            for (scale, is_inner) in [(&mut figure.x, at / count < count - 1), (&mut figure.y, at % count > 0)] {
                if is_inner {
                    (scale.is_silent, scale.title) = (true, String::new());
                }
            }
        }
        Sheet::new(count, cells)
    };
    add_keys(&mut sheet, &series, options);
    divergences.and_then(|found| found.label()).iter().for_each(|label| sheet.key(Swatch::Dot, Ink::ALARM, label));
    sheet.notes = omissions.notes()?;
    let most = series.iter().map(|one| one.arrays[0].count()).max().unwrap_or(0);
    sheet.notes.extend((most > dots).then(|| format!("A panel shows {dots} of {most} draws.")));
    Ok(sheet)
}

/// A point's coordinates must come from one draw.
fn check_paired(series: &Series) -> Result<()> {
    let lengths = |at: usize| series.arrays[at].chains().iter().map(|chain| chain.draws);
    match (1..series.arrays.len()).find(|&at| !lengths(at).eq(lengths(0))) {
        Some(other) => {
            let [first, other] = [0, other].map(|at| &series.arrays[at].array);
            Err(refusal(format!("`{first:?}` and `{other:?}` do not have the same draws")))
        }
        None => Ok(()),
    }
}

/// The side of every panel that shows an element.
fn scale(series: &[(Ink, Element)], title: String, omissions: &mut Omissions) -> Scale {
    let (first, windows) = (&series[0].1, series.iter().map(|(_, one)| Window::reaching(&one.values, TAILS)));
    let Window { low, high, .. } = windows.fold(Window::around(&[]), Window::including);
    series.iter().for_each(|(_, one)| omissions.outside(&one.name, [low, high], &one.values));
    let (ticks, span) = match &first.ticks {
        Ticks::Whole => (Ticks::Whole, Some([low - 0.5, high + 0.5])),
        ticks => (ticks.clone(), Some([low, high])),
    };
    Scale { ticks, span, title, is_silent: false }
}

/// At most `most` draws, with the divergent ones over them.
pub(crate) fn scatter(figure: &mut Figure, ink: Ink, x: &Element, y: &Element, most: usize) {
    // Whole numbers are shaken, or all their draws would lie on a few dots.
    let shaken = |element: &Element, value: f64, by: f64| {
        value + if element.ticks == Ticks::Numbers { 0.0 } else { 0.5 * by - 0.25 }
    };
    let point = |order: usize, a: f64, b: f64| {
        (shaken(x, a, scattered(order)), shaken(y, b, (order as f64 * std::f64::consts::SQRT_2).fract()))
    };
    let (radius, shown) = (if figure.size.0 < 200.0 { 1.6 } else { 2.0 }, x.values.len().min(most));
    let draws = positions(x.values.len(), most).enumerate().map(|(order, at)| point(order, x.values[at], y.values[at]));
    figure.dots(ink.faded(if shown > 500 { 0.25 } else { 0.45 }), radius, draws);
    let divergent = positions(x.divergent.len(), most / 4).map(|at| point(at, x.divergent[at], y.divergent[at]));
    figure.dots(Ink::ALARM.faded(0.85), radius + 0.3, divergent);
}
