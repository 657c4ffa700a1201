//! Solutions and their slopes against SciPy's, which `generate.py` writes to `odes.json`.

use ppl::prelude::*;
use serde_json::{Value, from_value};

use crate::evaluations;

// Each density is the one element of the solution that `pick` marks.
model! {
    model Sir<const N: usize>(times: [f64; N], pick: [[f64; 3]; N], rtol: f64) {
        p: [f64; 3] ~ Flat();
        #[solver(rtol = rtol, atol = 1e-6 * rtol)]
        state = ode([1.0 - p[2], p[2], 0.0], 0.0, times, |t, y| {
            let (infection, recovery) = (p[0] * y[0] * y[1], p[1] * y[1]);
            [-infection, infection - recovery, recovery]
        });
        target += sum(pick * state);
    }

    model LotkaVolterra<const N: usize>(times: [f64; N], pick: [[f64; 2]; N], rtol: f64) {
        p: [f64; 6] ~ Flat();
        #[solver(rtol = rtol, atol = 1e-6 * rtol)]
        let state = ode(p[4..6], 0.0, times, |_, y| [y[0] * (p[0] - p[1] * y[1]), y[1] * (p[3] * y[0] - p[2])]);
        target += sum(pick * state);
    }

    fn reactions(y: [f64; 3], k: [f64; 3]) -> [f64; 3] {
        let (slow, fast, back) = (k[0] * y[0], k[1] * y[1].powi(2), k[2] * y[1] * y[2]);
        [back - slow, slow - back - fast, fast]
    }

    model Robertson<const N: usize>(times: [f64; N], pick: [[f64; 3]; N], rtol: f64) {
        p: [f64; 3] ~ Flat();
        #[solver(stiff, rtol = rtol, atol = 1e-6 * rtol)]
        target += sum(pick * ode([1.0, 0.0, 0.0], 0.0, times, |t, y| reactions(y, p)));
    }

    model TwoCompartments<const N: usize>(times: [f64; N], pick: [[f64; 3]; N], rtol: f64, dose: [f64; N]) {
        p: [f64; 5] ~ Flat();
        let (ka, cl, q, v1, v2) = (p[0], p[1], p[2], p[3], p[4]);
        let mut amount = [0.0, 0.0, 0.0];
        let mut now = 0.0;
        for n in 0..N {
            amount[0] += dose[n];
            #[solver(rtol = rtol, atol = 1e-6 * rtol)]
            amount = ode(amount, now, times[n], |t, a| {
                [-ka * a[0], ka * a[0] - (cl + q) / v1 * a[1] + q / v2 * a[2], q / v1 * a[1] - q / v2 * a[2]]
            });
            now = times[n];
            target += dot(pick[n], amount);
        }
    }
}

/// Errors are measured against the largest that an element, or its slope along the logarithm of a parameter, gets.
fn agrees_with_scipy<const K: usize, M: Model>(
    name: &str,
    bind: impl Fn(Vec<f64>, Vec<[f64; K]>, f64) -> ppl::Result<M>,
) {
    let case = &serde_json::from_str::<Value>(include_str!("odes.json")).unwrap()[name];
    let [p, times]: [Vec<f64>; 2] = ["p", "times"].map(|key| from_value(case[key].clone()).unwrap());
    let y: Vec<Vec<f64>> = from_value(case["y"].clone()).unwrap();
    let dy: Vec<Vec<Vec<f64>>> = from_value(case["dy"].clone()).unwrap();
    for rtol in [1e-4, 1e-6, 1e-9] {
        let mut worst = [0.0f64; 2];
        for (row, element) in (0..times.len()).flat_map(|row| (0..K).map(move |element| (row, element))) {
            let mut pick = vec![[0.0; K]; times.len()];
            pick[row][element] = 1.0;
            let size = y.iter().fold(0.0, |size, row| row[element].abs().max(size));
            let (model, mut gradient) = (bind(times.clone(), pick, rtol).unwrap(), vec![0.0; p.len()]);
            let found = match row + 1 == times.len() && rtol == 1e-6 {
                true => evaluations(&model, &p),
                false => vec![(model.density().backend(Backend::Scalar).logp_grad(&p, &mut gradient), gradient)],
            };
            for (value, gradient) in found {
                assert!(gradient.iter().chain([&value]).all(|x| x.is_finite()), "{name}: {value}, {gradient:?}");
                worst[0] = worst[0].max((value - y[row][element]).abs() / size);
                for (along, slope) in gradient.into_iter().enumerate() {
                    let size = dy.iter().fold(size / p[along], |size, row| row[element][along].abs().max(size));
                    worst[1] = worst[1].max((slope - dy[row][element][along]).abs() / size);
                }
            }
        }
        let shares = worst.map(|error| error / rtol);
        println!("{name} at {rtol:e}: values and slopes use {shares:.3?} of the tolerance");
        assert!(shares.iter().all(|&share| share <= 1.0), "{name} at {rtol:e}: {shares:?}");
    }
}

#[test]
fn sir() {
    agrees_with_scipy::<3, _>("sir", Sir::<DYN>::new);
}

#[test]
fn lotka_volterra() {
    agrees_with_scipy::<2, _>("lotka_volterra", LotkaVolterra::<DYN>::new);
}

#[test]
fn robertson() {
    agrees_with_scipy::<3, _>("robertson", Robertson::<DYN>::new);
}

#[test]
fn two_compartments_with_a_loop_of_doses() {
    let doses = [100.0, 0.0, 0.0, 100.0, 0.0, 50.0];
    agrees_with_scipy::<3, _>("two_compartments", |times, pick, rtol| {
        TwoCompartments::<DYN>::new(times, pick, rtol, doses.to_vec())
    });
}
