//! The built-ins that arrange, reduce and decompose arrays.

mod arranging;
mod eigh;
mod matrices;
mod reductions;
#[path = "../suite/support.rs"]
mod support;
mod ties;

use nalgebra::DMatrix;
use support::{assert_close, wave};

fn rows(count: usize, columns: usize, seed: usize) -> Vec<Vec<f64>> {
    (0..count).map(|row| wave(columns, 17 * seed + row)).collect()
}

fn matrix(rows: &[Vec<f64>]) -> DMatrix<f64> {
    DMatrix::from_row_slice(rows.len(), rows[0].len(), &rows.concat())
}

#[track_caller]
fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        assert_close(found, expected, tolerance, &format!("{what}[{at}]"));
    }
}

#[track_caller]
fn assert_matrix(found: &[Vec<f64>], expected: &DMatrix<f64>, what: &str) {
    assert_all_close(&found.concat(), expected.transpose().as_slice(), 1e-11, what);
}
