//! Solvers, whose loops end at different passes in each thread.

use ppl::prelude::*;

use crate::density::assert_matches_scalar;
use crate::forward::assert_same_draws;
use crate::wave;

model! {
    model Solved<const J: usize>(time: [f64; J], #[observed] y: [f64; J]) {
        rate ~ LogNormal(0.0, 0.3);
        delay ~ Uniform(0.2, 0.8);
        own: [f64; J] ~ LogNormal(0.0, 0.3);
        #[solver(stiff, rtol = 1e-4)]
        shared = ode([1.0, 0.0], 0.0, [0.5, 2.0], |t, a| [-rate * a[0], rate * a[0] - delay * a[1] * a[1]]);
        rest = solve_system([1.0, 1.0], |x| [x[0] * x[1] - rate, x[0] - x[1].powi(3)]);
        for j in 0..J {
            level[j] = ode(rest[0], 0.0, time[j], |t, a| if t < delay { own[j] } else { -a * a });
            let middle = root(0.0..9.0, |x| x * exp(x) - own[j]);
            y[j] ~ Normal(level[j] + shared[1][1], integral(middle.., |x| exp(-rate * x)));
        }
    }
}

#[test]
fn every_solver_matches() -> ppl::Result<()> {
    let model = Solved::<DYN>::new(Vec::from_iter(wave(37, 1).into_iter().map(f64::exp)), wave(37, 2))?;
    assert_matches_scalar(&model, 2);
    assert_same_draws(|backend| model.prior_predictive().draws(40).seed(1).backend(backend).run());
    Ok(())
}
