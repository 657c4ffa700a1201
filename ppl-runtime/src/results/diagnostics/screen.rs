//! A cheap look that clears elements which mix plainly well, so that the verdict sorts only the rest.
//!
//! Ranks come from a histogram, and autocorrelations from the means of short batches.

use super::autocovariance::Centred;
use super::estimates::{ESS_PER_CHAIN, Halves, TAILS};
use super::ranks::range;

const BINS: usize = 256;
const BATCH: usize = 8;
/// Adding this leaves the nearest integer in the low bits, which vectorises where `as` does not.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// The limits, with room for the approximation.
const CLEAR_R_HAT: f64 = 1.006;
const CLEAR_ESS_PER_CHAIN: f64 = 2.0 * ESS_PER_CHAIN;

/// A draw's normal score, its folded score and its two tail indicators.
type Features = [f32; 4];
const BULK: usize = 0;
const FOLDED: usize = 1;

#[derive(Default)]
pub(super) struct Screen {
    halves: Vec<f64>,
    bins: Vec<u8>,
    batch_means: [Vec<f64>; 4],
}

impl Screen {
    /// Whether draws without NaN are well within the limits. `false` says nothing.
    pub fn clears(&mut self, halves: &Halves, draws: &[f64]) -> bool {
        let split = halves.of(draws, &mut self.halves);
        let batches = halves.length / BATCH;
        let (low, high) = range(split);
        let scale = (BINS as f64 - 0.01) / (high - low);
        if batches < 16 || !scale.is_normal() {
            return false;
        }
        let bin = |draw: f64| ((draw - low) * scale - 0.495 + ROUNDER).to_bits() as u8;
        self.bins.clear();
        self.bins.extend(split.iter().map(|&draw| bin(draw)));
        let Some(features) = features_of_bins(halves, &self.bins) else {
            return false;
        };
        self.batch_means.iter_mut().for_each(Vec::clear);
        let mut squares = [0.0_f64; 4];
        for half in self.bins.chunks_exact(halves.length) {
            for batch in half.as_chunks::<BATCH>().0 {
                let (mut sum, mut square) = ([0.0_f32; 4], [0.0_f32; 4]);
                for &bin in batch {
                    let features = features[usize::from(bin)];
                    for k in 0..4 {
                        sum[k] += features[k];
                        square[k] += features[k] * features[k];
                    }
                }
                for k in 0..4 {
                    self.batch_means[k].push(f64::from(sum[k]) / BATCH as f64);
                    squares[k] += f64::from(square[k]);
                }
            }
        }
        let least_ess = CLEAR_ESS_PER_CHAIN * halves.chain_count() as f64;
        self.batch_means.iter_mut().zip(squares).enumerate().all(|(k, (means, squares))| {
            let count = means.len() as f64;
            let mean = means.iter().sum::<f64>() / count;
            let variance = squares / (count * BATCH as f64) - mean * mean;
            let means = Centred::new(means, batches);
            // R-hat squared is about 1 - 1/n + between / within.
            let share = means.between() / (variance - means.between()) - 1.0 / halves.length as f64;
            let agree = means.between() < variance && share < CLEAR_R_HAT * CLEAR_R_HAT - 1.0;
            let enough = || means.ess() * variance / means.variance() > least_ess;
            match k {
                BULK => agree && enough(),
                FOLDED => agree,
                _ => enough(),
            }
        })
    }
}

/// `None` if some bin is too crowded to stand for ranks.
fn features_of_bins(halves: &Halves, bins: &[u8]) -> Option<[Features; BINS]> {
    let mut counts = [0_usize; BINS];
    bins.iter().for_each(|&bin| counts[usize::from(bin)] += 1);
    let total = bins.len();
    if counts.iter().any(|&count| count > total / 20) {
        return None;
    }
    let mut features = [[0.0; 4]; BINS];
    let (mut below, mut median) = (0, 0);
    for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let [low, high] = TAILS.map(|tail| f32::from(below as f64 <= tail * total as f64));
        features[bin] = [halves.scores.of_run(below, below + count) as f32, 0.0, low, 1.0 - high];
        if 2 * below <= total {
            median = bin;
        }
        below += count;
    }
    let mut nearer = 0;
    for distance in 0..=median.max(BINS - 1 - median) {
        let above = Some(median + distance).filter(|&bin| distance > 0 && bin < BINS);
        let pair = median.checked_sub(distance).into_iter().chain(above);
        let count: usize = pair.clone().map(|bin| counts[bin]).sum();
        if count > 0 {
            let score = halves.scores.of_run(nearer, nearer + count) as f32;
            pair.for_each(|bin| features[bin][FOLDED] = score);
            nearer += count;
        }
    }
    Some(features)
}
