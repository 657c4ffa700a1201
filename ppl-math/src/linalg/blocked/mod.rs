//! Large `f64` operations, arranged so that nearly all their work is matrix products in vector lanes.
//!
//! faer does this too, but would add more than a tenth to every user's first build. The product
//! kernel of nalgebra packs and allocates on every call, which small and thin matrices cannot repay.
//!
//! `None` is a failure.

mod cholesky;
mod eigen;
mod elimination;
mod orthogonal;
mod product;
mod space;
mod substitution;
mod tiles;
mod view;

pub(super) use cholesky::{cholesky, cholesky_adjoint};
pub(super) use elimination::{log_det, solve};
pub(super) use product::{matmul, transpose};
pub(super) use substitution::solve_lower;
pub(super) use tiles::best_tiles;
#[cfg(test)]
pub(super) use tiles::{InLanes, Tiles};

/// Recursion ends at this size.
const LEAF: usize = 8;

/// About half of `n`, in whole leaves.
fn split(n: usize) -> usize {
    (n / 2).next_multiple_of(LEAF)
}
