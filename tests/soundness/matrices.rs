//! Rows that are vectors, against the unoptimised density.

use ppl::Result;
use ppl::prelude::*;

use crate::loops::agrees;
use crate::support::{assert_close, wave};

model! {
    /// Only some rows count, and they lie far from zero.
    model Lagged<const N: usize, const D: usize>(y: [[f64; D]; N], offset: f64) {
        a: [[f64; D]; D] ~ Normal(0.0, 1.0);
        tau: [f64; D] ~ HalfNormal(1.0);
        l: [[f64; D]; D] ~ LkjCholesky(2.0);
        for t in 1..N {
            if y[t][0] > -0.5 {
                let mean = offset + tau + matvec(a, sin(y[t - 1])) / 2.0;
                target += MvNormalCholesky(mean, matmul(diag(tau), l)).logp(y[t] + offset);
            }
        }
    }

    /// A matrix for each component, and for each group.
    model Shared<const N: usize, const D: usize, const K: usize>(y: [[f64; D]; N], group: [Idx<K>; N]) {
        root: [[[f64; D]; D]; K] ~ Normal(0.0, 1.0);
        let cov = array(0..K, |k| matmul(root[k], transpose(root[k])) + eye(D));
        for n in 0..N {
            target += log_sum_exp(array(0..K, |k| MvNormal(root[k][0], cov[k]).logp(y[n])));
            target += sin(log_det(cov[group[n]]) * y[n][0]);
        }
    }

    model Pivots<const N: usize, const D: usize>(y: [[f64; D]; N]) {
        l: [[f64; D]; D] ~ Flat();
        for n in 0..N {
            target += sin(solve_lower(l, y[n])[0]);
        }
    }

    model Scaled<const D: usize>(v: [f64; D], m: [[f64; D]; D]) {
        unused ~ Normal(0.0, 1.0);
        rows = matmul(diag(v), m);
        columns = matmul(m, transpose(diag(v)));
        neither = matmul(array(0..D, |i| array(0..D, |j| if i == j { v[i] } else { 1.0 })), m);
    }
}

const SIZES: [(usize, usize); 7] = [(0, 2), (1, 1), (2, 3), (5, 7), (19, 1), (19, 2), (40, 4)];

fn vectors(rows: usize, width: usize) -> Data {
    Data::new().with("y", Vec::from_iter(wave(rows * width, 3).chunks(width).map(<[f64]>::to_vec))).dim("D", width)
}

#[test]
fn a_multivariate_normal_keeps_its_density_when_its_rows_collapse() -> Result<()> {
    for (rows, width) in SIZES {
        for (offset, tolerance) in [(0.0, 1e-11), (1e5, 1e-8)] {
            let model = <Lagged>::from_data(&vectors(rows, width).with("offset", offset))?;
            assert!(model.explain().contains("collapse: "));
            agrees(&model, tolerance)?;
        }
    }
    Ok(())
}

#[test]
fn matrices_that_rows_share_give_the_same_density() -> Result<()> {
    for (rows, width) in SIZES {
        let groups = Vec::from_iter((0..rows as i64).map(|row| row * row % 3));
        let model = <Shared>::from_data(&vectors(rows, width).with("group", groups).dim("K", 3))?;
        assert!(model.explain().contains("solves: "));
        agrees(&model, 1e-10)?;
    }
    Ok(())
}

#[test]
fn a_zero_pivot_fails_the_elements_before_it_too() -> Result<()> {
    let model = <Pivots>::from_data(&vectors(9, 2))?;
    assert!(model.explain().contains("solves: "));
    assert!(model.density().logp(&[1.0, 0.0, 0.5, 2.0]).is_finite());
    assert_eq!(model.density().logp(&[1.0, 0.0, 0.5, 0.0]), f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn a_diagonal_matrix_scales_rows_or_columns() -> Result<()> {
    let point = Scaled::new([2.0, 3.0], [[1.0, 10.0], [100.0, 1000.0]])?.initial_point().run()?;
    let expected = [[2.0, 20.0, 300.0, 3000.0], [2.0, 30.0, 200.0, 3000.0], [102.0, 1020.0, 301.0, 3010.0]];
    for (found, expected) in [point.rows, point.columns, point.neither].into_iter().zip(expected) {
        found
            .concat()
            .into_iter()
            .zip(expected)
            .for_each(|(found, expected)| assert_close(found, expected, 0.0, "entry"));
    }
    Ok(())
}
