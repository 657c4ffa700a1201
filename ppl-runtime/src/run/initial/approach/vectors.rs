//! Arithmetic on plain vectors.

pub(super) use ppl_math::linalg::dot;

pub(super) fn add_multiple(total: &mut [f64], factor: f64, vector: &[f64]) {
    total.iter_mut().zip(vector).for_each(|(total, entry)| *total += factor * entry);
}
