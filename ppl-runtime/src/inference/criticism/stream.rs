//! Passes a fit's draws through the model and into a tally for each unit, so that no matrix of them all is made.

use std::ops::Range;

use super::fitted::Fitted;
use super::units::Units;
use crate::backends::scorer::Scorer;
use crate::base::error::Result;
use crate::base::workers;
use crate::results::comparison::loo::cannot_weigh;
use crate::results::comparison::rows::Rows;
use crate::results::comparison::tally::{LeftOut, Tally};

/// Units whose tallies need more than this are taken in several passes over the draws.
const BYTES_OF_TALLIES: usize = 1 << 29;

/// About how many log likelihoods a thread computes before they are tallied.
const VALUES_AT_ONCE: usize = 1 << 18;

/// The tallies of this many units stay in the processor's cache while a batch of draws goes through them.
const UNITS_AT_ONCE: usize = 256;

pub(super) struct Stream<'a> {
    pub fitted: &'a Fitted,
    pub units: &'a Units,
    pub tail_length: usize,
}

impl Stream<'_> {
    /// There is a scorer for each thread.
    pub fn leave_each_out(&self, scorers: &mut [Box<dyn Scorer>]) -> Result<Vec<LeftOut>> {
        let (count, tail) = (self.units.count(), self.tail_length);
        let room = (BYTES_OF_TALLIES / 8 / count.max(1)).clamp(tail + tail / 3, 2 * tail);
        let per_pass = count.div_ceil((8 * room * count).div_ceil(BYTES_OF_TALLIES).max(1)).max(1);
        let mut figures = Vec::with_capacity(count);
        for first in (0..count).step_by(per_pass) {
            figures.extend(self.pass(scorers, first..count.min(first + per_pass), room)?);
        }
        Ok(figures)
    }

    fn pass(&self, scorers: &mut [Box<dyn Scorer>], units: Range<usize>, room: usize) -> Result<Vec<LeftOut>> {
        let (Fitted { points, length, .. }, draws, width) = (self.fitted, self.fitted.draws(), units.len());
        let mut tallies = Vec::from_iter(units.clone().map(|_| Tally::new(self.tail_length, room)));
        let per_task = (VALUES_AT_ONCE / width).clamp(1, 64).next_multiple_of(8);
        let (per_wave, threads) = (per_task * scorers.len(), &mut vec![(); scorers.len()]);
        let mut block = vec![0.0; per_wave * width];
        for points in points.chunks(per_wave * length) {
            let block = &mut block[..points.len() / length * width];
            let tasks = points.chunks(per_task * length).zip(block.chunks_mut(per_task * width));
            let scored = workers::share(scorers, tasks, |scorer, (points, block)| {
                scorer.score(points, &mut |draw, score| {
                    let row = block[draw * width..].iter_mut().zip(units.clone());
                    row.for_each(|(value, unit)| *value = self.units.log_likelihood(unit, score.events));
                });
                let Some(at) = block.iter().position(|value| !value.is_finite()) else { return Ok(()) };
                Err(cannot_weigh(&Rows::new(self.units.layouts.clone(), &[]).name(units.start + at % width), block[at]))
            });
            scored.into_iter().collect::<Result<()>>()?;
            workers::share(threads, tallies.chunks_mut(UNITS_AT_ONCE).enumerate(), |(), (tile, tallies)| {
                for row in block.chunks(width) {
                    tallies.iter_mut().zip(&row[tile * UNITS_AT_ONCE..]).for_each(|(tally, &value)| tally.add(value));
                }
            });
        }
        Ok(workers::share(threads, tallies.into_iter(), |(), tally| tally.finish(draws)))
    }
}
