//! The metric, held as a linear map under which the posterior should be a standard normal.
//!
//! The map is `diag(scale) C`, where the symmetric correction `C = I + U (sqrt(L) - I) U'` gives
//! variance `L[k]` to each orthonormal direction `U[k]`. The inverse mass matrix is its square.

use ppl_math::lanes::Real;

use super::vectors::{BLOCK, Block, Vectors, sweep};
use crate::base::archive::Archive;
use crate::inference::metric::directions::Direction;

/// Directions are applied this many to a pass, and padded with zeros to a multiple of it.
const GROUP: usize = 4;

pub(super) struct Whitening {
    dim: usize,
    scale: Vectors,
    directions: Vectors,
    /// `sqrt(L) - 1`, for each direction.
    stretches: Vec<f64>,
    /// `C` in panels of `BLOCK` rows, where that is cheaper to apply than its directions.
    dense: Option<Vectors>,
}

impl Whitening {
    pub fn new(dim: usize) -> Self {
        Self {
            dim,
            scale: Vectors::zeros(1, dim),
            directions: Vectors::zeros(0, dim),
            stretches: Vec::new(),
            dense: None,
        }
    }

    #[inline(always)]
    pub fn scale(&self) -> &[Block] {
        self.scale.get(0)
    }

    pub fn scale_mut(&mut self) -> &mut [f64] {
        &mut self.scale.get_mut(0).as_flattened_mut()[..self.dim]
    }

    /// The number of corrected directions: 0 for a diagonal metric.
    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.stretches.len()
    }

    pub fn form(&self) -> &'static str {
        match (self.rank(), &self.dense) {
            (0, _) => "diagonal",
            (_, None) => "low_rank",
            (_, Some(_)) => "dense",
        }
    }

    /// Multiply-adds in one use of a correction.
    pub fn correction_work(dim: usize, rank: usize) -> usize {
        // A direction costs two passes, a reduction across lanes and their latency.
        (rank.next_multiple_of(GROUP) * (2 * dim + 50)).min(dim * dim)
    }

    pub fn set_correction(&mut self, directions: &[Direction]) {
        self.directions = Vectors::zeros(directions.len().next_multiple_of(GROUP), self.dim);
        self.stretches.clear();
        for (index, direction) in directions.iter().enumerate() {
            self.directions.get_mut(index).as_flattened_mut()[..self.dim].copy_from_slice(&direction.unit);
            self.stretches.push(direction.variance.sqrt() - 1.0);
        }
        self.expand();
    }

    fn expand(&mut self) {
        let dim = self.dim;
        self.dense = None;
        if self.rank() == 0 || Self::correction_work(dim, self.rank()) < dim * dim {
            return;
        }
        let mut dense = Vectors::zeros(self.scale.blocks(), dim.next_multiple_of(GROUP) * BLOCK);
        for panel in 0..self.scale.blocks() {
            for (column, entries) in dense.get_mut(panel)[..dim].iter_mut().enumerate() {
                if column / BLOCK == panel {
                    entries[column % BLOCK] = 1.0;
                }
                for (index, stretch) in self.stretches.iter().enumerate() {
                    let unit = self.directions.get(index);
                    let weight = stretch * unit.as_flattened()[column];
                    for (entry, part) in entries.iter_mut().zip(unit[panel]) {
                        *entry += weight * part;
                    }
                }
            }
        }
        self.dense = Some(dense);
    }

    /// `output = C input`, where the rank is not 0.
    #[inline(always)]
    pub fn correct<R: Real>(&self, zero: R, input: &[Block], output: &mut [Block]) {
        let blocks = input.len();
        let output = &mut output[..blocks];
        if let Some(dense) = &self.dense {
            let (all, parts) = (zero.splat_mask(true), BLOCK / R::WIDTH);
            for (panel, output) in output.iter_mut().enumerate() {
                // One sum for each column of a group keeps the additions from waiting on each other.
                let mut sums = [[zero; BLOCK]; GROUP];
                let columns = dense.get(panel).as_chunks::<GROUP>().0;
                for (columns, factors) in columns.iter().zip(input.as_flattened().as_chunks::<GROUP>().0) {
                    for index in 0..GROUP {
                        for (part, sum) in sums[index][..parts].iter_mut().enumerate() {
                            let entries = zero.load(&columns[index], (part * R::WIDTH) as i64);
                            *sum = entries.mul_add(zero.splat(factors[index]), *sum);
                        }
                    }
                }
                let [a, b, c, d] = sums;
                for part in 0..parts {
                    let sum = (a[part] + b[part]) + (c[part] + d[part]);
                    sum.store(output, (part * R::WIDTH) as i64, all);
                }
            }
            return;
        }
        for (group, stretches) in self.stretches.chunks(GROUP).enumerate() {
            let mut units = [input; GROUP];
            for (index, unit) in units.iter_mut().enumerate() {
                *unit = &self.directions.get(group * GROUP + index)[..blocks];
            }
            let mut weights = [zero; GROUP];
            sweep(
                zero,
                blocks,
                #[inline(always)]
                |at| {
                    for index in 0..GROUP {
                        weights[index] = at.get(units[index]).mul_add(at.get(input), weights[index]);
                    }
                },
            );
            for (index, weight) in weights.iter_mut().enumerate() {
                *weight = zero.splat(stretches.get(index).unwrap_or(&0.0) * weight.sum_lanes());
            }
            sweep(
                zero,
                blocks,
                #[inline(always)]
                |at| {
                    let mut sum = at.get(if group == 0 { input } else { output });
                    for index in 0..GROUP {
                        sum = at.get(units[index]).mul_add(weights[index], sum);
                    }
                    at.set(output, sum);
                },
            );
        }
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.reals(self.scale_mut());
        let mut rank = self.rank();
        archive.count(&mut rank, self.dim);
        let resized = rank != self.rank();
        if resized {
            self.directions = Vectors::zeros(rank.next_multiple_of(GROUP), self.dim);
            self.stretches.resize(rank, 0.0);
        }
        archive.reals(&mut self.stretches);
        for index in 0..rank {
            archive.reals(self.directions.get_mut(index).as_flattened_mut());
        }
        // Only a new whitening, whose rank is 0, is ever restored.
        if resized {
            self.expand();
        }
    }
}
