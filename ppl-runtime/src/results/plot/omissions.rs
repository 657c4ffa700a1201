//! What a plot does not show, so that it can say so.

use super::draws::Draws;
use super::text::shortened;
use crate::base::error::{Result, refusal};
use crate::results::trace::chain::ChainStatus;

#[derive(Default)]
pub(crate) struct Omissions {
    values: usize,
    not_numbers: usize,
    infinite: usize,
    /// The greatest share of an element's draws that lies beyond its axis.
    beyond: f64,
    /// Of the array with the most: how many chains are unfinished, and how many it has.
    unfinished: (usize, usize),
    first_name: Option<String>,
}

impl Omissions {
    pub fn of_chains(&mut self, draws: &Draws) {
        let unfinished = draws.chains().iter().filter(|chain| chain.status != ChainStatus::Complete).count();
        self.unfinished = self.unfinished.max((unfinished, draws.chains().len()));
    }

    pub fn count(&mut self, name: &str, values: &[f64]) {
        self.values += values.len();
        self.not_numbers += values.iter().filter(|value| value.is_nan()).count();
        self.infinite += values.iter().filter(|value| value.is_infinite()).count();
        self.first_name.get_or_insert_with(|| shortened(name, 80));
    }

    pub fn outside(&mut self, [low, high]: [f64; 2], values: &[f64]) {
        let beyond = values.iter().filter(|&&value| value.is_finite() && (value < low || value > high)).count();
        self.beyond = self.beyond.max(beyond as f64 / values.len() as f64);
    }

    /// It is an error if nothing is left to show.
    pub fn notes(&self) -> Result<Vec<String>> {
        let Self { values, not_numbers, infinite, beyond, unfinished: (unfinished, chains), .. } = *self;
        if not_numbers + infinite == values {
            let name = self.first_name.as_deref().unwrap_or_default();
            return Err(refusal(format!("`{name}` has no finite draws")));
        }
        // A share that is not nothing must not read as 0%.
        let share = (beyond * 1000.0).ceil() / 10.0;
        let notes = [
            (unfinished > 0).then(|| format!("Unfinished chains: {unfinished} of {chains}.")),
            (not_numbers > 0).then(|| format!("NaN, and left out: {not_numbers} of {values} values.")),
            (infinite > 0).then(|| format!("Infinite: {infinite} of {values} values.")),
            (beyond > 0.0).then(|| format!("Up to {share}% of draws lie beyond an axis.")),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten());
        Ok(Vec::from_iter((!notes.is_empty()).then(|| notes.join(" "))))
    }
}
