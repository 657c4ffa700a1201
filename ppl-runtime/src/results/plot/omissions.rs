//! What a plot does not show, so that it can say so.

use super::draws::Draws;
use super::text::shortened;
use crate::base::error::{Result, refusal};
use crate::results::trace::chain::ChainStatus;

#[derive(Default)]
pub(crate) struct Omissions {
    values: usize,
    not_numbers: Tally,
    infinite: Tally,
    /// The greatest share of an element's draws that lies beyond its axis, and whose it is.
    beyond: (f64, String),
    /// Of the array with the most: how many chains are unfinished, and how many it has.
    unfinished: (usize, usize),
}

/// How many values are of some kind, and the first element that has one.
#[derive(Default)]
struct Tally {
    count: usize,
    first: Option<String>,
}

impl Omissions {
    pub fn of_chains(&mut self, draws: &Draws) {
        let unfinished = draws.chains().iter().filter(|chain| chain.status != ChainStatus::Complete).count();
        self.unfinished = self.unfinished.max((unfinished, draws.chains().len()));
    }

    pub fn count(&mut self, name: &str, values: &[f64]) {
        self.values += values.len();
        self.not_numbers.add(name, values.iter().filter(|value| value.is_nan()).count());
        self.infinite.add(name, values.iter().filter(|value| value.is_infinite()).count());
    }

    pub fn outside(&mut self, name: &str, [low, high]: [f64; 2], values: &[f64]) {
        let beyond = values.iter().filter(|&&value| value.is_finite() && (value < low || value > high)).count();
        let share = beyond as f64 / values.len() as f64;
        if share > self.beyond.0 {
            self.beyond = (share, shortened(name, 60));
        }
    }

    /// It is an error if nothing is left to show.
    pub fn notes(&self) -> Result<Vec<String>> {
        let Self { values, not_numbers, infinite, beyond: (share, furthest), unfinished: (unfinished, chains) } = self;
        if not_numbers.count + infinite.count == *values {
            return Err(refusal(match not_numbers.first.as_ref().or(infinite.first.as_ref()) {
                Some(name) => format!("there are no finite draws, in `{name}` or elsewhere"),
                None => "there are no draws".to_owned(),
            }));
        }
        // Rounding must not make some into none or all.
        let percent = (share * 100.0).clamp(0.1, 99.9);
        let notes = [
            (*unfinished > 0).then(|| format!("Unfinished chains: {unfinished} of {chains}.")),
            not_numbers.note("NaN, and left out", *values),
            infinite.note("Infinite", *values),
            (*share > 0.0).then(|| format!("Far tails are cut off: up to {percent:.1}% of the draws, for {furthest}.")),
        ];
        Ok(notes.into_iter().flatten().collect())
    }
}

impl Tally {
    fn add(&mut self, name: &str, count: usize) {
        self.count += count;
        if count > 0 {
            self.first.get_or_insert_with(|| shortened(name, 60));
        }
    }

    fn note(&self, kind: &str, values: usize) -> Option<String> {
        Some(format!("{kind}: {} of {values} values, first in {}.", self.count, self.first.as_ref()?))
    }
}
