//! Arithmetic on plain vectors.

pub(crate) use ppl_math::linalg::dot;

pub(crate) fn add_multiple(total: &mut [f64], factor: f64, vector: &[f64]) {
    total.iter_mut().zip(vector).for_each(|(total, entry)| *total += factor * entry);
}

pub(crate) fn along(from: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    from.iter().zip(direction).map(|(from, by)| from + length * by).collect()
}

pub(crate) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The size of the largest entry.
pub(crate) fn longest(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |longest, entry| entry.abs().max(longest))
}
