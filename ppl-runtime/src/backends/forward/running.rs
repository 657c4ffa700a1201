//! The mean, spread and range of values that come in batches, right at any scale.

/// Values whose greatest size lies in this range can be squared and summed as they are.
const ORDINARY: std::ops::RangeInclusive<f64> = power_of_two(-200)..=power_of_two(200);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

// Unlike `f64::min` and `f64::max`, which look for NaN, these are one instruction each.
#[inline]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The values so far, less those that are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Running {
    pub count: f64,
    /// How far the mean lies above `min`, in units. Far from zero, the mean itself would be too
    /// coarse to take small updates.
    pub excess: f64,
    /// The sum of squared distances from the mean, in units.
    pub squares: f64,
    pub min: f64,
    pub max: f64,
}

impl Running {
    pub const EMPTY: Self = Self { count: 0.0, excess: 0.0, squares: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// How many units make 1. It is 1 for values of ordinary size.
    #[inline]
    pub fn units(&self) -> f64 {
        let size = greater(self.max, -self.min);
        if ORDINARY.contains(&size) {
            return 1.0;
        }
        std::hint::cold_path();
        match size {
            ..=0.0 => 1.0,
            1.0.. => power_of_two(-600),
            _ => power_of_two(600),
        }
    }

    #[inline]
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let values = values.filter(|value| !value.is_nan());
        let (mut running, mut total) = (Self::EMPTY, 0.0);
        for value in values.clone() {
            running.count += 1.0;
            total += value;
            running.min = lesser(running.min, value);
            running.max = greater(running.max, value);
        }
        // Rounding in the sum must not give a constant a spread.
        if running.min >= running.max {
            return running;
        }
        let (units, share) = (running.units(), running.count.recip());
        if units != 1.0 {
            total = values.clone().map(|value| value * units).sum();
        }
        let (guess, mut error) = (total * share, 0.0);
        for distance in values.map(|value| value * units - guess) {
            error += distance;
            running.squares += distance * distance;
        }
        running.excess = (guess - running.min * units) + error * share;
        running.squares -= error * error * share;
        running
    }

    /// Chan, Golub and LeVeque's update.
    #[inline]
    pub fn merge(&mut self, other: Self) {
        if self.count == 0.0 {
            *self = other;
        } else if other.count > 0.0 {
            let (min, max) = (lesser(self.min, other.min), greater(self.max, other.max));
            let (own, other) = (self.widened(min, max), other.widened(min, max));
            let count = own.count + other.count;
            let (shift, share) = (other.excess - own.excess, other.count / count);
            let squares = own.squares + other.squares + shift * shift * own.count * share;
            *self = Self { count, excess: own.excess + shift * share, squares, min, max };
        }
    }

    /// The same values, measured from the least of a wider range and in its units.
    #[inline]
    fn widened(self, min: f64, max: f64) -> Self {
        let mut wider = Self { min, max, ..self };
        let (old, new) = (self.units(), wider.units());
        // Units grow finer only after values that were all zero.
        if new < old {
            wider.excess *= new / old;
            wider.squares = wider.squares * (new / old) * (new / old);
        }
        wider.excess += self.min * new - min * new;
        wider
    }

    pub fn mean(&self) -> f64 {
        if self.min.is_infinite() || self.max.is_infinite() {
            return self.min + self.max;
        }
        ((self.min * self.units() + self.excess) / self.units()).clamp(self.min, self.max)
    }

    /// The root of the sum of squared distances over `divisor`.
    pub fn deviation(&self, divisor: f64) -> f64 {
        if self.min.is_infinite() || self.max.is_infinite() {
            return f64::NAN;
        }
        (self.squares.max(0.0) / divisor).sqrt() / self.units()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_batches(values: &[f64], batch: usize) -> Running {
        let mut running = Running::EMPTY;
        values.chunks(batch).for_each(|values| running.merge(Running::of(values.iter().copied())));
        running
    }

    #[test]
    fn any_scale_gives_the_same_figures_in_any_batches() {
        // The mean is 1, and the squared distances sum to 60.
        let values = [0.0, 0.0, 1.0, -2.0, 7.0, f64::NAN, -2.0, 3.0];
        let scales = [-1074, -1060, -600, -202, -201, -1, 198, 199, 600, 1021].map(|power| libm::ldexp(1.0, power));
        for (scale, batch) in scales.into_iter().flat_map(|scale| [1, 2, 3, 8].map(|batch| (scale, batch))) {
            let running = in_batches(&values.map(|value| value * scale), batch);
            assert_eq!((running.count, running.min, running.max), (7.0, -2.0 * scale, 7.0 * scale));
            assert!((running.mean() / scale - 1.0).abs() < 1e-14, "{scale:e} by {batch}");
            assert!((running.deviation(15.0) / scale - 2.0).abs() < 1e-14, "{scale:e} by {batch}");
        }
    }

    #[test]
    fn the_least_and_greatest_sizes_mix() {
        let running = in_batches(&[1e-300, 3e-300, 1.0, 3.0, 6e300, 0.0], 2);
        assert!((running.mean() / 1e300 - 1.0).abs() < 1e-14);
        assert!((running.deviation(30.0) / 1e300 - 1.0).abs() < 1e-14);
    }

    #[test]
    fn late_batches_still_move_a_mean_far_from_zero() {
        // Each of the later values moves the mean by far less than its last digit.
        let values = [vec![1e15; 5000], vec![1e15 + 1.0; 5000]].concat();
        let running = in_batches(&values, 8);
        assert_eq!(running.mean(), 1e15 + 0.5);
        assert!((running.deviation(1e4) - 0.5).abs() < 1e-12);
    }

    #[test]
    fn a_constant_has_no_spread_and_an_infinite_value_an_infinite_mean() {
        let constant = in_batches(&[0.1; 7], 3);
        assert_eq!((constant.mean(), constant.deviation(6.0)), (0.1, 0.0));
        assert_eq!(in_batches(&[1.0, f64::INFINITY, 2.0], 1).mean(), f64::INFINITY);
        assert_eq!(in_batches(&[1.0, f64::NEG_INFINITY, 2.0], 2).mean(), f64::NEG_INFINITY);
    }
}
