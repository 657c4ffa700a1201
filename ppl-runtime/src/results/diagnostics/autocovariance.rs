//! R-hat and effective sample size of equally long sequences.

use std::f64::consts::TAU;

use super::ranks::range;

/// Sums `term` over pairs in independent lanes, which the compiler vectorises.
#[inline]
pub(super) fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    sums.iter().sum::<f64>() + rest.sum::<f64>()
}

pub(super) fn mean_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    sum_pairs(values, values, |value, _| term(value)) / values.len() as f64
}

/// Sequences of one length, each less its own mean.
pub(super) struct Centred<'a> {
    values: &'a [f64],
    length: usize,
    constant: bool,
    /// The mean of the sequences' variances.
    within: f64,
    /// The variance of their means.
    between: f64,
}

impl<'a> Centred<'a> {
    /// Centres two or more sequences in place.
    pub fn new(values: &'a mut [f64], length: usize) -> Self {
        let count = (values.len() / length) as f64;
        let constant = values[0] == values[1] && {
            let (low, high) = range(values);
            low == high
        };
        let (mut within, mut grand_mean, mut between) = (0.0, 0.0, 0.0);
        for (sequence, seen) in values.chunks_exact_mut(length).zip(1_u32..) {
            let mean = mean_of(sequence, |value| value);
            sequence.iter_mut().for_each(|value| *value -= mean);
            within += sum_pairs(sequence, sequence, |a, b| a * b);
            let shift = mean - grand_mean;
            grand_mean += shift / f64::from(seen);
            between += shift * (mean - grand_mean);
        }
        let within = within / (count * (length - 1) as f64);
        Self { values, length, constant, within, between: between / (count - 1.0) }
    }

    pub fn between(&self) -> f64 {
        self.between
    }

    /// The estimate of the variance that counts differences between sequences.
    pub fn variance(&self) -> f64 {
        self.within * (1.0 - 1.0 / self.length as f64) + self.between
    }

    /// NaN if all values are equal.
    pub fn r_hat(&self) -> f64 {
        if self.constant { f64::NAN } else { (self.variance() / self.within).sqrt() }
    }

    /// Geyer's initial monotone sequence estimator, which asks only for the lags that it needs.
    pub fn ess(&self) -> f64 {
        let (total, variance) = (self.values.len() as f64, self.variance());
        if self.constant {
            return total;
        }
        if !variance.is_normal() {
            return f64::NAN;
        }
        // Past this lag a transform of everything is cheaper, and bounds the cost at n log n.
        let last_direct_lag = 24 * self.length.ilog2() as usize;
        let mut all_lags = None;
        let mut correlation = |lag: usize| {
            let products = if lag <= last_direct_lag {
                let sequences = self.values.chunks_exact(self.length);
                sequences.map(|s| sum_pairs(s, &s[lag..], |a, b| a * b)).sum()
            } else {
                all_lags.get_or_insert_with(|| self.products_at_all_lags())[lag]
            };
            1.0 - (self.within - products / total) / variance
        };
        let (mut even, mut odd) = (1.0, correlation(1));
        let (mut lag, mut sum, mut ceiling) = (1, 0.0, f64::INFINITY);
        while lag + 3 < self.length && even + odd > 0.0 {
            ceiling = ceiling.min(even + odd);
            sum += ceiling;
            (even, odd) = (correlation(lag + 1), correlation(lag + 2));
            lag += 2;
        }
        let last = if even > 0.0 || even + odd >= 0.0 { even } else { 0.0 };
        total / (2.0 * sum - 1.0 + last).max(1.0 / total.log10())
    }

    /// Two sequences share each transform: the real part of the autocorrelation of `a + ib` is
    /// the sum of theirs.
    fn products_at_all_lags(&self) -> Vec<f64> {
        let size = (2 * self.length).next_power_of_two();
        let angle = |k: usize| (-TAU * k as f64 / size as f64).sin_cos();
        let roots: Vec<[f64; 2]> = (0..size / 2).map(angle).map(|(sin, cos)| [cos, sin]).collect();
        let (mut power, mut work) = (vec![[0.0; 2]; size], vec![[0.0; 2]; size]);
        for pair in self.values.chunks(2 * self.length) {
            work.fill([0.0; 2]);
            for (part, sequence) in pair.chunks(self.length).enumerate() {
                work.iter_mut().zip(sequence).for_each(|(slot, &value)| slot[part] = value);
            }
            fourier_transform(&mut work, &roots);
            for (power, [re, im]) in power.iter_mut().zip(&work) {
                power[0] += re * re + im * im;
            }
        }
        fourier_transform(&mut power, &roots);
        power[..self.length].iter().map(|[re, _]| re / size as f64).collect()
    }
}

/// Radix-2, in place.
fn fourier_transform(values: &mut [[f64; 2]], roots: &[[f64; 2]]) {
    let (size, bits) = (values.len(), values.len().ilog2());
    for index in 0..size {
        let mirror = index.reverse_bits() >> (usize::BITS - bits);
        if index < mirror {
            values.swap(index, mirror);
        }
    }
    for half in (0..bits).map(|stage| 1 << stage) {
        for block in values.chunks_exact_mut(2 * half) {
            let (low, high) = block.split_at_mut(half);
            let roots = roots.iter().step_by(size / (2 * half));
            for ((a, b), [cos, sin]) in low.iter_mut().zip(high).zip(roots) {
                let turned = [b[0] * cos - b[1] * sin, b[0] * sin + b[1] * cos];
                *b = [a[0] - turned[0], a[1] - turned[1]];
                *a = [a[0] + turned[0], a[1] + turned[1]];
            }
        }
    }
}
