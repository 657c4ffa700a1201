//! The built-ins on vectors and matrices, and their adjoints.

use ppl::prelude::*;

use crate::support::{agrees_everywhere, assert_close, backends, wave};

macro_rules! every_builtin {
    ($name:ident, $side:tt, $($dimension:tt)*) => {
        model! {
            model $name<$($dimension)*>(v: [f64; $side], shift: [[f64; $side]; $side]) {
                #[initval(shift)]
                free: [[f64; $side]; $side] ~ Flat();
                #[initval(v)]
                w: [f64; $side] ~ Flat();
                let general = free + 4.0 * eye($side);
                square = matmul(general, transpose(general));
                factor = cholesky(square);
                solved = solve(general, w);
                inverse = solve(general, eye($side));
                forward = solve_lower(factor, w);
                lower = solve_lower(general, outer(w, v));
                volume = log_det(general);
                target += sum(shift * (factor + inverse + lower + diag(w))) + volume;
                target += dot(v, solved + forward + matvec(square, w) + diag(factor) + softmax(w) + cumsum(w));
            }
        }
    };
}

every_builtin!(Literal, 2,);
every_builtin!(Named, K, const K: usize);

fn matrix(side: usize) -> Vec<Vec<f64>> {
    (0..side).map(|row| wave(side, row + 1).iter().map(|x| 0.3 * x).collect()).collect()
}

#[test]
fn values_of_two_by_two_matrices() -> ppl::Result<()> {
    let (v, shift) = ([10.0, 5.0], [[-1.0, 4.0], [1.0, -2.0]]);
    let spread = 0.16f64.sqrt();
    let expected = [
        vec![25.0, 11.0, 11.0, 5.0],
        vec![5.0, 0.0, 2.2, spread],
        vec![1.0, -2.0, -0.5, 1.5],
        vec![100.0 / 3.0, 50.0 / 3.0, 25.0 / 3.0, 25.0 / 6.0],
        vec![0.0, 2.5, 2.0, 0.6 / spread, 2f64.ln()],
    ];
    macro_rules! check {
        ($model:expr) => {
            let point = $model?.initial_point().run()?;
            let vectors = [point.solved, point.forward, vec![point.volume]];
            let found = [
                point.square.concat(),
                point.factor.concat(),
                point.inverse.concat(),
                point.lower.concat(),
                vectors.concat(),
            ];
            for (at, (found, expected)) in found.concat().into_iter().zip(expected.concat()).enumerate() {
                assert_close(found, expected, 1e-12, &format!("number {at}"));
            }
        };
    }
    check!(Literal::new(v, shift));
    check!(Named::<DYN>::new(v.to_vec(), shift.map(Vec::from).to_vec()));
    Ok(())
}

#[test]
fn adjoints() -> ppl::Result<()> {
    agrees_everywhere(&Literal::new(wave(2, 9), matrix(2))?)?;
    [1, 3, 6].into_iter().try_for_each(|side| agrees_everywhere(&Named::<DYN>::new(wave(side, 9), matrix(side))?))
}

#[test]
fn a_failed_factorisation_gives_minus_infinity() -> ppl::Result<()> {
    let model = Literal::new([1.0, 1.0], [[1.0; 2]; 2])?;
    for backend in backends() {
        assert_eq!(model.density().backend(backend).logp(&[-4.0, 0.0, 0.0, -4.0, 1.0, 1.0]), f64::NEG_INFINITY);
    }
    Ok(())
}

#[test]
#[ignore = "slow"]
fn adjoints_of_large_matrices() -> ppl::Result<()> {
    let model = Named::<500>::new(wave(500, 9), matrix(500))?;
    let position: Vec<f64> = wave(model.dim(), 1).iter().map(|x| 0.01 * x).collect();
    let direction = wave(model.dim(), 2);
    for backend in backends() {
        let (mut density, mut gradient) = (model.density().backend(backend), vec![0.0; model.dim()]);
        assert!(density.try_logp_grad(&position, &mut gradient)?.is_finite());
        let [above, below] = [1e-6, -1e-6]
            .map(|step| density.logp(&Vec::from_iter(position.iter().zip(&direction).map(|(x, d)| x + step * d))));
        let slope = gradient.iter().zip(&direction).map(|(slope, d)| slope * d).sum();
        assert_close(slope, (above - below) / 2e-6, 1e-6, "the slope");
    }
    Ok(())
}

model! {
    model EachRow<const N: usize, const K: usize>(x: [[f64; K]; N], used: [bool; N]) {
        a ~ Flat();
        w: [f64; K] ~ Flat();
        for n in 0..N {
            let covariance = exp(a) * outer(x[n], x[n]) + (if used[n] { 1.0 } else { -1.0 }) * eye(K);
            if used[n] {
                let white = solve_lower(cholesky(covariance), w);
                target += dot(white, white) + 2.0 * dot(w, solve(covariance, w)) + log_det(matmul(covariance, covariance));
            }
        }
    }
}

/// The matrix is the identity plus an outer product, so its inverse and determinant are known.
#[test]
fn a_matrix_for_each_row() -> ppl::Result<()> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for (rows, side) in [(1, 2), (11, 3), (9, 5)] {
        let (x, q) = (Vec::from_iter((0..rows).map(|row| wave(side, row))), wave(side + 1, 20));
        let (scale, w) = (q[0].exp(), &q[1..]);
        let used = Vec::from_iter((0..rows).map(|row| row % 4 != 2));
        let term = |x: &[f64]| {
            let determinant = 1.0 + scale * dot(x, x);
            3.0 * (dot(w, w) - scale * dot(w, x).powi(2) / determinant) + 2.0 * determinant.ln()
        };
        let expected = (0..rows).filter(|&row| used[row]).map(|row| term(&x[row])).sum();
        let model = EachRow::<DYN, DYN>::new(x, used)?;
        assert_close(model.density().try_logp(&q)?, expected, 1e-12, "logp");
        agrees_everywhere(&model)?;
    }
    Ok(())
}
