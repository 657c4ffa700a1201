//! What the derivatives of an eigendecomposition need.
//!
//! An eigenvector's derivative divides by the gaps between eigenvalues. Where a function of the decomposition is
//! smooth at a tie, its slope there is the limit of 0 / 0, which is not zero and which first derivatives at the
//! tie do not determine. So derivatives are taken at a matrix close by, with the same vectors and no ties.

use super::plain;
use crate::lanes::Dual;

/// The least gap, as a share of the eigenvalue. Moving costs about this share of the slope's accuracy, and
/// cancellation costs the rounding error over it.
///
/// A share of the largest would spoil the slope of `ln` at a small eigenvalue, wherever a kernel has only jitter.
/// This way, digits are lost only at the few points where small eigenvalues are tied and yet part quickly.
const GAP: f64 = 1e-8;

/// Up to this share of the largest, an eigenvalue is a rounded zero and gives no scale.
const ROUNDED_ZERO: f64 = 4e-15;

/// The least gap among those, as a share of the largest. It is small because a little noise may be all that is added.
const GAP_AT_ZERO: f64 = 1e-11;

/// Raises each of the ascending `values` until it is clear of the one before.
pub(super) fn separate(values: &[f64], apart: &mut [f64]) {
    let (Some(least), Some(greatest)) = (values.first(), values.last()) else { return };
    let size = least.abs().max(greatest.abs());
    let gap_at_zero = if size == 0.0 { GAP } else { GAP_AT_ZERO * size };
    let (mut before, mut gap) = (f64::NEG_INFINITY, 0.0);
    for (apart, &value) in apart.iter_mut().zip(values) {
        let own = if value.abs() <= ROUNDED_ZERO * size { gap_at_zero } else { GAP * value.abs() };
        // A value that raised ones have overtaken needs their gap.
        gap = if value < before + gap { own.max(gap) } else { own };
        before = value.max(before + gap);
        *apart = before;
    }
}

/// With `C = V' dA V`, value `j` moves by `C[j][j]`, and vector `j` by `C[i][j] / (value j - value i)` of vector `i`.
/// Whatever reads the result is being differentiated, so both rows of values are the separated ones.
pub(super) fn eigh_of_duals(n: usize, a: &[Dual], out: &mut [Dual]) {
    let mut table = vec![0.0; out.len()];
    plain::eigh([n; 3], [&Vec::from_iter(a.iter().map(|x| x.value)), &[]], &mut table, &mut []);
    table.copy_within(n..2 * n, 0);
    out.iter_mut().zip(&table).for_each(|(out, &value)| *out = Dual::constant(value));

    let (values, vectors) = (&table[..n], &table[2 * n..]);
    let matrix = |entry: &dyn Fn(usize, usize) -> f64| Vec::from_iter((0..n * n).map(|at| entry(at / n, at % n)));
    let product = |a: &[f64], b: &[f64]| {
        let mut product = vec![0.0; n * n];
        plain::matmul([n; 3], [a, b], &mut product, &mut []);
        product
    };
    let transposed = matrix(&|i, j| vectors[j * n + i]);
    for direction in (0..Dual::TANGENTS).filter(|&direction| a.iter().any(|x| x.tangents[direction] != 0.0)) {
        let change = matrix(&|i, j| a[i * n + j].tangents[direction]);
        let turned = product(&transposed, &product(&change, vectors));
        // Exact symmetry keeps the vectors orthogonal, however small the gap.
        let mixing = matrix(&|i, j| match i == j {
            true => 0.0,
            false => turned[i * n + j].midpoint(turned[j * n + i]) / (values[j] - values[i]),
        });
        let slopes = (0..2 * n).map(|at| turned[at % n * (n + 1)]).chain(product(vectors, &mixing));
        out.iter_mut().zip(slopes).for_each(|(out, slope)| out.tangents[direction] = slope);
    }
}
