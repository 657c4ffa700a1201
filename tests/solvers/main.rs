//! `ode`, `root`, `solve_system` and `integral`.

mod closures;
mod failures;
mod integrals;
mod odes;
mod roots;
#[allow(dead_code)]
#[path = "../suite/support.rs"]
mod support;
mod switches;
mod workflow;

use ppl::prelude::*;
use support::{assert_close, backends};

/// The density and its gradient in every way that they can be found: on each backend, in a batch, and with duals.
fn evaluations(model: &impl Model, position: &[f64]) -> Vec<(f64, Vec<f64>)> {
    let dim = position.len();
    let densities = backends().into_iter().map(|backend| model.density().backend(backend));
    let alone = densities.chain([model.density().gradient(Gradient::Forward)]).map(|mut density| {
        let mut gradient = vec![0.0; dim];
        (density.logp_grad(position, &mut gradient), gradient)
    });
    // The other points take other steps, which must not disturb this one's.
    let points = [1.3, 1.0, 0.6, f64::NAN].map(|scale| Vec::from_iter(position.iter().map(|x| scale * x))).concat();
    let (mut gradients, mut logps) = (vec![0.0; 4 * dim], [0.0; 4]);
    model.density().try_logp_grad_batch(&points, &mut gradients, &mut logps).unwrap();
    alone.chain([(logps[1], gradients[dim..2 * dim].to_vec())]).collect()
}

/// Holds the density to a closed form, and the gradient to that form's differences of fourth order.
#[track_caller]
fn assert_density(model: &impl Model, position: &[f64], tolerance: f64, expected: impl Fn(&[f64]) -> f64) {
    let slope = |coordinate: usize| {
        let step = 1e-4 * position[coordinate].abs().max(0.1);
        let [far_below, below, above, far_above] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
            let mut moved = position.to_vec();
            moved[coordinate] += steps * step;
            expected(&moved)
        });
        (8.0 * (above - below) - (far_above - far_below)) / (12.0 * step)
    };
    for (way, (logp, gradient)) in evaluations(model, position).into_iter().enumerate() {
        assert_close(logp, expected(position), tolerance, &format!("way {way}: the density"));
        for (coordinate, found) in gradient.into_iter().enumerate() {
            assert_close(found, slope(coordinate), tolerance.max(1e-9), &format!("way {way}: slope {coordinate}"));
        }
    }
}

#[track_caller]
fn assert_fails(model: &impl Model, position: &[f64]) {
    for (way, (logp, _)) in evaluations(model, position).into_iter().enumerate() {
        assert_eq!(logp, f64::NEG_INFINITY, "way {way} at {position:?}");
    }
}
