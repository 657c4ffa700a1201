//! Fits by how well they predict.

use super::figure::Figure;
use super::forest::{draw, level, rows};
use super::ink::Ink;
use super::interval::Interval;
use super::options::Options;
use super::sheet::{Sheet, Swatch};
use super::text::shortened;
use crate::base::wording::quoted_list;
use crate::results::comparison::ranking::Comparison;

pub(super) fn sheet(comparison: &Comparison, options: &Options) -> Sheet {
    let fits = comparison.rows();
    let names = Vec::from_iter(fits.iter().map(|fit| fit.name.clone()));
    let (mut scores, mut weights) = (rows(&names, 300.0, 2), rows(&names, 300.0, 2));
    (scores.x.title, weights.x.title) = ("elpd (higher is better)".to_owned(), "stacking weight".to_owned());
    (weights.size.0, weights.x.span, weights.y.is_silent) = (130.0, Some([0.0, 1.0]), true);
    let (own, difference) = (Ink::SERIES[0], Ink::SERIES[1]);
    for (row, fit) in fits.iter().enumerate() {
        let within = |error: f64| Interval::new(fit.loo.elpd, [fit.loo.elpd - error, fit.loo.elpd + error]);
        if row == 0 {
            scores.vertical(Ink::DARK.faded(0.5), 1.0, fit.loo.elpd);
            draw(&mut scores, own, level(row, 0, 1), &within(fit.loo.se));
        } else {
            draw(&mut scores, own, level(row, 0, 2), &within(fit.loo.se));
            draw(&mut scores, difference, level(row, 1, 2), &within(fit.difference_se));
        }
        weights.bar(own.faded(0.8), (0.0, level(row, 0, 2)), (fit.weight, level(row, 1, 2)));
    }
    options.finish(&mut scores, Figure::vertical);

    let mut sheet = Sheet::new(2, [scores, weights]);
    sheet.key(Swatch::LINE, own, "± 1 standard error");
    sheet.key(Swatch::LINE, difference, "± 1 error of the difference from the best");
    let doubtful =
        Vec::from_iter(fits.iter().filter(|fit| !fit.loo.warnings().is_empty()).map(|fit| shortened(&fit.name, 30)));
    if !doubtful.is_empty() {
        sheet
            .notes
            .push(format!("The figures of {} may be wrong: print the comparison to see why.", quoted_list(doubtful)));
    }
    sheet
}
