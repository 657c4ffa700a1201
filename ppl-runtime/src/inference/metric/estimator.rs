//! Gathers draws and their gradients, and fits a scale to each coordinate.
//!
//! It remembers the last two windows of draws, in memory that does not depend on their length.

use nalgebra::DMatrix;

use crate::base::archive::Archive;

/// Running means and sums of squared deviations (Welford).
pub(crate) struct Moments {
    count: f64,
    mean: Vec<f64>,
    squares: Vec<f64>,
}

impl Moments {
    pub fn new(dim: usize) -> Self {
        Self { count: 0.0, mean: vec![0.0; dim], squares: vec![0.0; dim] }
    }

    pub fn add(&mut self, values: &[f64]) {
        self.count += 1.0;
        let share = self.count.recip();
        for ((mean, squares), value) in self.mean.iter_mut().zip(&mut self.squares).zip(values) {
            let deviation = value - *mean;
            *mean += deviation * share;
            *squares += deviation * (value - *mean);
        }
    }

    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    pub fn variance(&self, index: usize) -> f64 {
        self.squares[index] / self.count
    }

    /// The sum of squared deviations of one coordinate over both samples.
    fn pooled_squares(&self, other: &Self, index: usize) -> f64 {
        let gap = self.mean[index] - other.mean[index];
        let weight = self.count * other.count / (self.count + other.count);
        self.squares[index] + other.squares[index] + weight * gap * gap
    }

    fn clear(&mut self) {
        self.count = 0.0;
        self.mean.fill(0.0);
        self.squares.fill(0.0);
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.real(&mut self.count);
        archive.reals(&mut self.mean);
        archive.reals(&mut self.squares);
    }
}

struct Window {
    positions: Moments,
    gradients: Moments,
    /// How many of its draws were kept whole.
    kept: usize,
}

pub(crate) struct Estimator {
    dim: usize,
    /// The current window, then the one before.
    windows: [Window; 2],
    /// A ring of whole draws, each a position and then its gradient.
    ring: Vec<f64>,
    capacity: usize,
    ever_kept: usize,
}

/// Whole draws as columns, oldest first, centred and in scaled coordinates.
pub(crate) struct Cloud {
    pub positions: DMatrix<f64>,
    pub gradients: DMatrix<f64>,
}

impl Estimator {
    pub fn new(dim: usize, capacity: usize) -> Self {
        let window = || Window { positions: Moments::new(dim), gradients: Moments::new(dim), kept: 0 };
        Self { dim, windows: [window(), window()], ring: vec![0.0; 2 * dim * capacity], capacity, ever_kept: 0 }
    }

    /// Adds a draw to a window that will be `window_length` long.
    pub fn add(&mut self, position: &[f64], gradient: &[f64], window_length: usize) {
        let window = &mut self.windows[0];
        window.positions.add(position);
        window.gradients.add(gradient);
        if self.capacity == 0 {
            return;
        }
        // Thinning spreads the ring over the whole window.
        let stride = window_length.div_ceil(self.capacity);
        if (window.positions.count as usize).is_multiple_of(stride) {
            let entry = &mut self.ring[self.ever_kept % self.capacity * 2 * self.dim..];
            entry[..self.dim].copy_from_slice(position);
            entry[self.dim..][..self.dim].copy_from_slice(gradient);
            self.ever_kept += 1;
            window.kept += 1;
        }
    }

    /// Forgets the older window.
    pub fn begin_window(&mut self) {
        self.windows.swap(0, 1);
        let window = &mut self.windows[0];
        window.positions.clear();
        window.gradients.clear();
        window.kept = 0;
    }

    /// Sets the scales that minimise the Fisher divergence from a standard normal. A coordinate
    /// that the draws say nothing about keeps its scale.
    pub fn fit_scale(&self, scale: &mut [f64]) {
        let [new, old] = &self.windows;
        let count = new.positions.count + old.positions.count;
        for (index, scale) in scale.iter_mut().enumerate() {
            let position = new.positions.pooled_squares(&old.positions, index);
            let gradient = new.gradients.pooled_squares(&old.gradients, index);
            let fitted = if gradient > 0.0 {
                (position.sqrt() / gradient.sqrt()).sqrt()
            } else {
                // The log density is linear here, so only the draws' spread says anything.
                (position / count).sqrt().max(*scale)
            };
            if fitted.is_normal() {
                *scale = fitted.clamp(1e-100, 1e100);
            }
        }
    }

    /// The root of the gradients' total variance once scaled, which bounds the step size.
    pub fn stiffness(&self, scale: &[f64]) -> f64 {
        let [new, old] = &self.windows;
        let squares = scale
            .iter()
            .enumerate()
            .map(|(index, scale)| (scale * scale * new.gradients.pooled_squares(&old.gradients, index)).powi(2));
        squares.sum::<f64>().sqrt().sqrt()
    }

    /// The number of whole draws.
    pub fn kept(&self) -> usize {
        (self.windows[0].kept + self.windows[1].kept).min(self.capacity)
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// How many of the whole draws are from the window before the current one.
    pub fn kept_from_older_window(&self) -> usize {
        self.kept().saturating_sub(self.windows[0].kept)
    }

    /// The whole draws, oldest first, each with its gradient.
    pub fn draws(&self) -> impl Iterator<Item = (&[f64], &[f64])> {
        let entry = |draw: usize| self.ring[draw % self.capacity * 2 * self.dim..][..2 * self.dim].split_at(self.dim);
        (self.ever_kept - self.kept()..self.ever_kept).map(entry)
    }

    pub fn cloud(&self, scale: &[f64]) -> Cloud {
        let (dim, count) = (self.dim, self.kept());
        let gather = |offset: usize, factors: &[f64]| {
            let mut values = Vec::with_capacity(dim * count);
            let mut sums = vec![0.0; dim];
            for draw in self.ever_kept - count..self.ever_kept {
                let entry = &self.ring[draw % self.capacity * 2 * dim + offset..][..dim];
                values.extend_from_slice(entry);
                sums.iter_mut().zip(entry).for_each(|(sum, x)| *sum += x);
            }
            let share = (count as f64).recip();
            for column in values.chunks_exact_mut(dim) {
                for ((value, sum), factor) in column.iter_mut().zip(&sums).zip(factors) {
                    *value = (*value - sum * share) * factor;
                }
            }
            DMatrix::from_vec(dim, count, values)
        };
        let inverse: Vec<f64> = scale.iter().map(|scale| scale.recip()).collect();
        Cloud { positions: gather(0, &inverse), gradients: gather(dim, scale) }
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.count(&mut self.ever_kept, usize::MAX);
        for window in &mut self.windows {
            window.positions.visit(archive);
            window.gradients.visit(archive);
            archive.count(&mut window.kept, self.ever_kept);
        }
        archive.reals(&mut self.ring[..self.ever_kept.min(self.capacity) * 2 * self.dim]);
    }
}
