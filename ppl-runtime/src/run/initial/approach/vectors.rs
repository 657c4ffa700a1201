//! Arithmetic on plain vectors.

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn add_multiple(total: &mut [f64], factor: f64, vector: &[f64]) {
    total.iter_mut().zip(vector).for_each(|(total, entry)| *total += factor * entry);
}
