//! What the compiler's tests share.

use ppl::prelude::*;

/// Irregular numbers between -1.5 and 1.5.
pub fn wave(length: usize, seed: usize) -> Vec<f64> {
    (0..length).map(|at| 1.5 * ((at * at + 7 * at + 13 * seed) as f64 * 1.37 + seed as f64).sin()).collect()
}

pub fn backends() -> Vec<Backend> {
    vec![
        Backend::Scalar,
        #[cfg(feature = "simd")]
        Backend::Simd,
    ]
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64, what: &str) {
    let near = found == expected || (found - expected).abs() <= tolerance * expected.abs().max(1.0);
    assert!(near, "{what}: found {found}, expected {expected}");
}

/// Holds the optimised density and gradient of each backend to duals on the unoptimised density.
pub fn agrees_at(model: &impl Model, position: &[f64], tolerance: f64) -> ppl::Result<()> {
    let (mut expected, mut found) = (vec![0.0; model.dim()], vec![f64::NAN; model.dim()]);
    let logp = model.density().gradient(Gradient::Forward).try_logp_grad(position, &mut expected)?;
    for backend in backends() {
        let own = model.density().backend(backend).try_logp_grad(position, &mut found)?;
        assert_close(own, logp, tolerance, &format!("logp on {backend}"));
        let scale = expected.iter().fold(1.0f64, |scale, slope| scale.max(slope.abs()));
        for (at, (found, expected)) in found.iter().zip(&expected).enumerate().filter(|_| logp.is_finite()) {
            assert_close(found / scale, expected / scale, tolerance, &format!("slope {at} on {backend}"));
        }
    }
    Ok(())
}

/// `agrees_at` at a few points, where the gradient must also match differences of the density.
pub fn agrees_everywhere(model: &impl Model) -> ppl::Result<()> {
    let (mut density, mut gradient) = (model.density(), vec![0.0; model.dim()]);
    for seed in 0..3 {
        let mut position: Vec<f64> = wave(model.dim(), seed).iter().map(|x| 0.5 * x).collect();
        agrees_at(model, &position, 1e-10)?;
        let logp = density.logp_grad(&position, &mut gradient);
        assert!(logp.is_finite(), "logp is {logp}");
        for at in 0..position.len() {
            let (middle, step) = (position[at], 1e-5);
            let [above, below] = [step, -step].map(|step| {
                position[at] = middle + step;
                density.logp(&position)
            });
            position[at] = middle;
            assert_close(gradient[at], (above - below) / (2.0 * step), 1e-5, &format!("slope {at}"));
        }
    }
    Ok(())
}
