//! `trace`, `inverse`, `kron` and `matrix_exp`.

use ppl::prelude::*;

use crate::support::{agrees_at, agrees_everywhere, assert_close, backends, wave};
use crate::{assert_all_close, assert_matrix, matrix, rows};

model! {
    model Squares<const K: usize>(start: [[f64; K]; K]) {
        #[initval(start)]
        m: [[f64; K]; K] ~ Normal(0.0, 1.0);
        total = trace(m);
        inverted = inverse(m + 9.0 * eye(K));
        grown = matrix_exp(m);
        for k in 0..K {
            target += 0.1 * matrix_exp(start[0][k] * m)[k][0];
        }
        target += sin(total) + sum(start * (inverted + grown));
    }

    model Kronecker<const N: usize, const K: usize, const P: usize>(
        left: [[f64; K]; N], right: [[f64; N]; K], #[observed] y: [f64; P],
    ) {
        #[initval(left)]
        a: [[f64; K]; N] ~ Normal(0.0, 1.0);
        #[initval(right)]
        b: [[f64; N]; K] ~ Normal(0.0, 1.0);
        let product = kron(a, b);
        let named: [[f64; P]; P] = product;
        recorded = named;
        let covariance: [[f64; P]; P] = matmul(product, transpose(product)) + eye(N * K);
        let centre: [f64; P] = solve(product + 20.0 * eye(K * N), kron(a[0], b[0]));
        y ~ MvNormal(centre, covariance);
    }

    model Rates() {
        m: [[f64; 3]; 3] ~ Normal(0.0, 1.0);
        grown = matrix_exp(m);
    }

    /// A chain with two states, which leaves them at the rates `a` and `b`.
    model Switching(time: f64) {
        a ~ Flat();
        b ~ Flat();
        target += ln(matrix_exp(time * [[-a, a], [b, -b]])[0][1]);
    }
}

#[test]
fn functions_of_a_square_matrix_match_nalgebra() -> ppl::Result<()> {
    for side in [1, 3, 9] {
        let (m, model) = (matrix(&rows(side, side, 1)), <Squares>::new(rows(side, side, 1))?);
        let point = model.initial_point().run()?;
        assert_close(point.total, m.trace(), 1e-14, "trace");
        assert_matrix(&point.grown, &m.exp(), "exponential");
        let shifted = m + nalgebra::DMatrix::identity(side, side) * 9.0;
        assert_matrix(&point.inverted, &shifted.try_inverse().unwrap(), "inverse");
        agrees_everywhere(&model)?;
    }
    Ok(())
}

#[test]
fn forward_draws_have_their_own_exponentials() -> ppl::Result<()> {
    for backend in backends() {
        let draws = Rates::new()?.prior_predictive().draws(11).seed(1).backend(backend).run()?;
        let [m, grown] = ["m", "grown"].map(|name| draws.get("prior", name).unwrap().to_f64());
        for (m, grown) in m.chunks(9).zip(grown.chunks(9)) {
            assert_all_close(grown, nalgebra::Matrix3::from_column_slice(m).exp().as_slice(), 1e-11, "exponential");
        }
    }
    Ok(())
}

#[test]
fn an_exponential_and_its_slope_hold_at_any_norm() -> ppl::Result<()> {
    for time in [1e-9, 0.1, 3.0, 1e3, 1e5f64] {
        let (model, a, b) = (Switching::new(time)?, 0.7, 0.2);
        let moved = -(-(a + b) * time).exp_m1();
        let shared = time * (1.0 - moved) / moved - 1.0 / (a + b);
        for backend in backends() {
            let mut found = [f64::NAN; 2];
            let logp = model.density().backend(backend).try_logp_grad(&[a, b], &mut found)?;
            assert_close(logp, (a / (a + b) * moved).ln(), 1e-10, "logp");
            assert_all_close(&found, &[1.0 / a + shared, shared], 1e-9, "slope");
        }
        agrees_at(&model, &[a, b], 1e-9)?;
    }
    assert_eq!(Switching::new(1.0)?.density().logp(&[f64::MAX, f64::INFINITY]), f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn a_kronecker_product_meets_data_of_its_length() -> ppl::Result<()> {
    for (n, k) in [(2, 3), (2, 9)] {
        let (left, right) = (rows(n, k, 1), rows(k, n, 2));
        let model = <Kronecker>::new(left.clone(), right.clone(), wave(n * k, 3))?;
        assert_matrix(&model.initial_point().run()?.recorded, &matrix(&left).kronecker(&matrix(&right)), "product");
        agrees_everywhere(&model)?;
    }
    let message = <Kronecker>::new(rows(2, 3, 1), rows(3, 2, 2), wave(5, 3)).err().unwrap().to_string();
    assert!(message.contains("an axis `N * K` is declared as `P`, but they are 6 and 5"), "{message}");
    Ok(())
}
