//! A state-space model whose states are integrated out by a Kalman filter.
//!
//! A body moves with a velocity that decays and is pushed at random. Only its position is seen,
//! with noise. The filter leaves three parameters to sample, however long the series.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

model! {
    /// The state is position and velocity.
    pub model Tracking<const T: usize>(y: [f64; T]) {
        persistence ~ Uniform(0.0, 1.0);
        push ~ HalfNormal(1.0);
        noise ~ HalfNormal(2.0);

        let step = [[1.0, 1.0], [0.0, persistence]];
        let mut state = [0.0, 0.0];
        let mut cov = diag([100.0, 1.0]);
        for t in 0..T {
            let variance = cov[0][0] + noise * noise;
            target += Normal(state[0], variance.sqrt()).logp(y[t]);

            // Condition on y[t], then move one step on.
            let gain = cov[0] / variance;
            let seen = cov - variance * outer(gain, gain);
            state = matvec(step, state + gain * (y[t] - state[0]));
            cov = matmul(matmul(step, seen), transpose(step)) + diag([0.0, push * push]);
        }
    }
}

fn main() -> ppl::Result<()> {
    let (persistence, push, noise) = (0.8, 0.4, 1.0);
    let mut rng = SmallRng::seed_from_u64(1);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let (mut position, mut velocity) = (0.0, 0.0);
    let mut y = Vec::new();
    for _ in 0..2000 {
        y.push(position + noise * normal());
        position += velocity;
        velocity = persistence * velocity + push * normal();
    }

    let fit = Tracking::<DYN>::new(y)?.sample().seed(1).run()?;
    let truths = [("persistence", persistence), ("push", push), ("noise", noise)];
    recovery::check(&fit, &truths, 0.06)
}
