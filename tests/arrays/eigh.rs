//! What `eigh` gives, and what it refuses.

use nalgebra::DMatrix;
use ppl::prelude::*;

use crate::support::{agrees_everywhere, backends};
use crate::{assert_all_close, rows};

model! {
    model Decomposed<const K: usize>(start: [[f64; K]; K]) {
        #[initval(start)]
        m: [[f64; K]; K] ~ Normal(0.0, 1.0);
        let (own_values, own_vectors) = eigh(m + transpose(m));
        values = own_values;
        vectors = own_vectors;
        z ~ Normal(values + matvec(vectors, start[0]), 1.0);
    }

    model Lopsided() {
        a ~ Flat();
        target += eigh([[1.0, a], [0.0, 2.0]]).0[0];
    }
}

#[track_caller]
fn assert_decomposes(m: &[f64], values: &[f64], vectors: &[f64]) {
    let [m, vectors] = [m, vectors].map(|flat| DMatrix::from_row_slice(values.len(), values.len(), flat));
    let symmetric = &m + m.transpose();
    let mut expected = symmetric.symmetric_eigenvalues();
    expected.as_mut_slice().sort_by(f64::total_cmp);
    assert_all_close(values, expected.as_slice(), 1e-12, "values");
    let restored = &vectors * DMatrix::from_diagonal(&expected) * vectors.transpose();
    assert_all_close(restored.as_slice(), symmetric.as_slice(), 1e-12, "product");
    assert!(vectors.row(0).iter().all(|&first| first > 0.0));
}

#[test]
fn values_ascend_and_vectors_are_columns_that_begin_positive() -> ppl::Result<()> {
    for side in [1, 2, 9] {
        let model = <Decomposed>::new(rows(side, side, 1))?;
        let point = model.initial_point().run()?;
        assert_decomposes(&point.m.concat(), &point.values, &point.vectors.concat());
        agrees_everywhere(&model)?;
        for backend in backends() {
            let draws = model.prior_predictive().draws(11).seed(1).backend(backend).run()?;
            let [m, values, vectors] =
                ["m", "values", "vectors"].map(|name| draws.get("prior", name).unwrap().to_f64());
            for ((m, values), vectors) in
                m.chunks(side * side).zip(values.chunks(side)).zip(vectors.chunks(side * side))
            {
                assert_decomposes(m, values, vectors);
            }
        }
    }
    Ok(())
}

#[test]
fn tied_values_are_recorded_exactly() -> ppl::Result<()> {
    let point = <Decomposed>::new(vec![vec![0.5, 0.0], vec![0.0, 0.5]])?.initial_point().run()?;
    assert_eq!((point.values, point.vectors.concat()), (vec![1.0, 1.0], vec![1.0, 0.0, 0.0, 1.0]));
    Ok(())
}

#[test]
fn a_matrix_that_is_not_symmetric_or_finite_has_no_density() -> ppl::Result<()> {
    for backend in backends() {
        let mut density = Lopsided::new()?.density().backend(backend);
        assert_eq!([0.0, 0.1, f64::NAN].map(|a| density.logp(&[a])), [1.0, f64::NEG_INFINITY, f64::NEG_INFINITY]);
    }
    Ok(())
}
