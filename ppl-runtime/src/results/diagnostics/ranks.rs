//! Sorting, quantiles and rank normalisation.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

const RADIX_BITS: u32 = 11;
const RADIX: usize = 1 << RADIX_BITS;

/// The normal score of every rank among some number of draws, and of every tie between ranks.
pub(super) struct Scores(Vec<f64>);

impl Scores {
    pub fn new(count: usize) -> Self {
        let mut scores = vec![0.0; (2 * count).saturating_sub(1)];
        let step = 0.5 / (count as f64 + 0.25);
        let (mut x, mut slope) = (0.0_f64, TAU.sqrt());
        // Walk out from the median. The quantile function's Taylor series gives each score from
        // the last; Halley's method takes over in the tail, where steps are long.
        for position in (0..count.saturating_sub(1)).rev() {
            let (d, square) = (-step * slope, x * x);
            let fifth = (7.0 + square * (46.0 + 24.0 * square)) / 120.0;
            let fourth = x * (7.0 + 6.0 * square) / 24.0 + d * fifth;
            x += d * (1.0 + d * (x / 2.0 + d * ((1.0 + 2.0 * square) / 6.0 + d * fourth)));
            let corrections = if position < 256 { 3 } else { usize::from(position % 64 == 0) };
            slope = TAU.sqrt() * (0.5 * x * x).exp();
            for _ in 0..corrections {
                let probability = (position as f64 + 1.25) * step;
                let excess = (0.5 * libm::erfc(-x * FRAC_1_SQRT_2) - probability) * slope;
                x -= excess / (1.0 + 0.5 * x * excess);
                slope = TAU.sqrt() * (0.5 * x * x).exp();
            }
            scores[position] = x;
            scores[2 * count - 2 - position] = -x;
        }
        Self(scores)
    }

    /// The score shared by equal draws that sort to positions `start..end`.
    #[inline]
    pub fn of_run(&self, start: usize, end: usize) -> f64 {
        self.0[start + end - 1]
    }
}

/// Draws in increasing order, each with the position that it came from.
#[derive(Default)]
pub(super) struct Sorted {
    items: Vec<(f64, usize)>,
    spare: Vec<(f64, usize)>,
}

impl Sorted {
    /// Sorts values that are not NaN: by radix on where each lies in their range, and then by
    /// comparison among those that share a key.
    pub fn sort(&mut self, values: &[f64]) {
        let Self { items, spare } = self;
        items.resize(values.len(), (0.0, 0));
        spare.resize(values.len(), (0.0, 0));
        let (low, high) = range(values);
        let scale = (RADIX * RADIX - 1) as f64 / (high - low);
        let key = |value: f64| ((value - low) * scale) as u32 as usize;
        let usable = scale.is_normal() && values.len() >= RADIX / 8;
        if !usable {
            items.clear();
            items.extend(values.iter().copied().zip(0..));
            return items.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        }
        let (mut fine, mut coarse) = ([0_usize; RADIX], [0_usize; RADIX]);
        for &value in values {
            fine[key(value) % RADIX] += 1;
            coarse[key(value) / RADIX % RADIX] += 1;
        }
        for counts in [&mut fine, &mut coarse] {
            let mut total = 0;
            for count in counts {
                total += std::mem::replace(count, total);
            }
        }
        for (position, &value) in values.iter().enumerate() {
            let next = &mut fine[key(value) % RADIX];
            spare[*next] = (value, position);
            *next += 1;
        }
        for &item in spare.iter() {
            let next = &mut coarse[key(item.0) / RADIX % RADIX];
            items[*next] = item;
            *next += 1;
        }
        for run in items.chunk_by_mut(|a, b| key(a.0) == key(b.0)) {
            if run.len() > 1 {
                run.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
    }

    pub fn quantile(&self, probability: f64) -> f64 {
        interpolate(self.items.len(), probability, |position| self.items[position].0)
    }

    /// A value with the same draws at or below it as the quantile has. The quantile itself may round
    /// up to the next draw, where draws differ only in their last digits.
    pub fn cut_at(&self, probability: f64) -> f64 {
        let position = (self.items.len() - 1) as f64 * probability;
        if position.fract() > 1.0 - 1e-9 { self.quantile(probability) } else { self.items[position as usize].0 }
    }

    /// Writes each draw's normal score at its position.
    pub fn scores(&self, scores: &Scores, out: &mut [f64]) {
        write_scores(&self.items, scores, out);
    }

    /// The same for the distances from the median, whose order is a merge of the two halves.
    pub fn folded_scores(&mut self, scores: &Scores, out: &mut [f64]) {
        let Self { items, spare } = self;
        let middle = items.len() / 2;
        let median = items[(items.len() - 1) / 2].0.midpoint(items[middle].0);
        // Only the order of the distances counts, so they are halved if any could overflow.
        let factor = if (items[items.len() - 1].0 - items[0].0).is_finite() { 1.0 } else { 0.5 };
        let distance = |value: f64| (factor * value - factor * median).abs();
        let (mut low, mut high) = (0, items.len() - 1);
        for slot in spare.iter_mut().rev() {
            let (below, above) = (distance(items[low].0), distance(items[high].0));
            let from_below = below >= above;
            *slot = (below.max(above), items[if from_below { low } else { high }].1);
            low += usize::from(from_below);
            high = high.saturating_sub(usize::from(!from_below));
        }
        write_scores(spare, scores, out);
    }
}

fn write_scores(sorted: &[(f64, usize)], scores: &Scores, out: &mut [f64]) {
    let mut start = 0;
    for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
        let score = scores.of_run(start, start + ties.len());
        ties.iter().for_each(|&(_, position)| out[position] = score);
        start += ties.len();
    }
}

/// The least and the greatest of the values that are not NaN.
pub(super) fn range(values: &[f64]) -> (f64, f64) {
    let (mut low, mut high) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    let (chunks, rest) = values.as_chunks::<8>();
    for chunk in chunks {
        for lane in 0..8 {
            low[lane] = if chunk[lane] < low[lane] { chunk[lane] } else { low[lane] };
            high[lane] = if chunk[lane] > high[lane] { chunk[lane] } else { high[lane] };
        }
    }
    (
        low.iter().chain(rest).copied().fold(f64::INFINITY, f64::min),
        high.iter().chain(rest).copied().fold(f64::NEG_INFINITY, f64::max),
    )
}

/// A quantile of sorted values, interpolated linearly; NaN if there are none.
pub(crate) fn quantile(sorted: &[f64], probability: f64) -> f64 {
    interpolate(sorted.len(), probability, |position| sorted[position])
}

fn interpolate(count: usize, probability: f64, at: impl Fn(usize) -> f64) -> f64 {
    if count == 0 {
        return f64::NAN;
    }
    let position = (count - 1) as f64 * probability;
    let (below, weight) = (position as usize, position.fract());
    let (a, b) = (at(below), at((below + 1).min(count - 1)));
    match weight {
        _ if a == b || weight == 0.0 => a,
        _ if !(b - a).is_finite() => a * (1.0 - weight) + b * weight,
        ..0.5 => a + (b - a) * weight,
        _ => b - (b - a) * (1.0 - weight),
    }
}
