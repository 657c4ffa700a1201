//! The eigenvalues at which reverse mode takes derivatives.
//!
//! An eigenvector's derivative divides by the gaps between eigenvalues. Where a function of the decomposition is
//! smooth at a tie, its slope there is the limit of 0 / 0, which is not zero and which first derivatives at the
//! tie do not determine. So derivatives are taken at a matrix close by, with the same vectors and no ties.

/// The least gap, as a share of the eigenvalue. Moving costs about this share of the accuracy of every slope, so a
/// share of the largest would spoil that of `ln` at a small one. Generated code widens the gaps that prove too narrow.
const GAP: f64 = 1e-8;

/// Raises each of the ascending `values` until it is clear of the one before.
pub(super) fn separate(values: &[f64], apart: &mut [f64]) {
    let rounding = f64::EPSILON * size(values);
    apart.copy_from_slice(values);
    raise(apart, |value| GAP * value.abs().max(rounding));
}

/// Raises each of the ascending `values` until it is `gap(value)` above the one before.
pub(super) fn raise(values: &mut [f64], gap: impl Fn(f64) -> f64) {
    let mut before = f64::NEG_INFINITY;
    for value in values {
        *value = value.max(before + gap(*value));
        before = *value;
    }
}

/// The size of the largest of the ascending `values`. Zeros give no scale, and count as 1.
pub(super) fn size(values: &[f64]) -> f64 {
    let size = [values.first(), values.last()].into_iter().flatten().fold(0.0, |size, x| x.abs().max(size));
    if size == 0.0 { 1.0 } else { size }
}
