//! A hidden Markov model of two series, with its states summed out.

use ppl::prelude::*;

model! {
    /// Whether a basketball player is driving to the hoop. `theta[j][k]` is the chance of going from j to k.
    pub model Drive<const N: usize, const K: usize>(
        u: [f64; N],
        v: [f64; N],
        alpha: [[f64; K]; K],
        centre: [f64; K],
        tau: f64,
        rho: f64,
    ) {
        for k in 0..K {
            theta[k] ~ Dirichlet(alpha[k]);
        }
        #[ordered]
        phi: [f64; K] ~ Normal(centre, 1.0);
        #[ordered]
        lambda: [f64; K] ~ Normal(centre, 1.0);
        let emission = array(0..N, |t| array(0..K, |k| {
            Normal(phi[k], tau).logp(u[t]) + Normal(lambda[k], rho).logp(v[t])
        }));
        // The forward algorithm: so_far[k] is the log density of both series up to now and state k.
        let mut so_far = emission[0];
        for t in 1..N {
            so_far = array(0..K, |k| log_sum_exp(array(0..K, |j| so_far[j] + ln(theta[j][k]))) + emission[t][k]);
        }
        target += log_sum_exp(so_far);
    }
}

/// Binds posteriordb's `bball_drive_event_1`, with the prior means of its two states.
pub fn bind(data: &Data) -> ppl::Result<Drive<DYN, DYN>> {
    let data = data.clone().with("centre", [0.0, 3.0]);
    Drive::from_data(&data)
}
