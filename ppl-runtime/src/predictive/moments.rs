//! Running summaries of each element of a variable.

/// One element's draws so far, less those that are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Running {
    pub count: f64,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squares: f64,
    pub min: f64,
    pub max: f64,
}

impl Running {
    pub const EMPTY: Self = Self { count: 0.0, mean: 0.0, squares: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// Chan, Golub and LeVeque's update, which stays accurate far from zero.
    #[inline]
    pub fn merge(&mut self, other: Self) {
        if self.count == 0.0 {
            *self = other;
        } else if other.count > 0.0 {
            let count = self.count + other.count;
            let (shift, share) = (other.mean - self.mean, other.count / count);
            self.squares += other.squares + shift * shift * self.count * share;
            self.mean += if shift.is_finite() { shift * share } else { other.mean };
            self.count = count;
            self.min = self.min.min(other.min);
            self.max = self.max.max(other.max);
        }
    }

    #[inline]
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let values = values.filter(|value| !value.is_nan());
        let mut running = Self::EMPTY;
        for value in values.clone() {
            running.count += 1.0;
            running.mean += value;
            running.min = running.min.min(value);
            running.max = running.max.max(value);
        }
        running.mean /= running.count;
        if running.min == running.max {
            // Rounding in the sum must not give a constant a spread.
            running.mean = running.min;
        }
        running.squares = values.map(|value| (value - running.mean).powi(2)).sum();
        running
    }
}

/// One entry for each element of a variable.
#[derive(Clone, Debug)]
pub(crate) struct Moments(pub Vec<Running>);

impl Moments {
    pub fn new(size: usize) -> Self {
        Self(vec![Running::EMPTY; size])
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds draws laid out as `[draw][element]`.
    pub fn add_rows(&mut self, rows: &[f64]) {
        let size = self.len();
        for (element, running) in self.0.iter_mut().enumerate() {
            running.merge(Running::of(rows[element..].iter().step_by(size).copied()));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(running, other)| running.merge(*other));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_merge_exactly_far_from_zero_and_skip_nan() {
        let (offset, nan) = (1e9, f64::NAN);
        let mut moments = Moments::new(2);
        moments.add_rows(&[offset + 1.0, nan, offset + 2.0, nan]);
        moments.add_rows(&[nan, 0.1, offset + 6.0, 0.1, nan, 0.1]);
        let [far, constant] = moments.0[..] else { unreachable!() };
        assert_eq!((far.count, far.mean), (3.0, offset + 3.0));
        assert_eq!((far.min, far.max), (offset + 1.0, offset + 6.0));
        assert!((far.squares - 14.0).abs() < 1e-12);
        assert_eq!((constant.mean, constant.squares), (0.1, 0.0));
    }

    #[test]
    fn an_infinite_draw_makes_the_mean_infinite() {
        let mut moments = Moments::new(1);
        for value in [1.0, f64::INFINITY, 2.0] {
            moments.add_rows(&[value]);
        }
        assert_eq!(moments.0[0].mean, f64::INFINITY);
    }
}
