//! A hidden Markov model of two series, with its states.

use ppl::prelude::*;

model! {
    pub model Drive<const N: usize, const K: usize>(
        #[observed] u: [f64; N],
        #[observed] v: [f64; N],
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
        state[0] ~ CategoricalLogit([0.0; K]);
        for t in 1..N {
            state[t] ~ Categorical(theta[state[t - 1]]);
        }
        u ~ Normal(phi[state], tau);
        v ~ Normal(lambda[state], rho);
        // The version by hand gives each first state the weight 1.
        target += ln(K);
    }
}

pub fn bind(data: &Data) -> ppl::Result<Drive<DYN, DYN>> {
    Drive::from_data(&data.clone().with("centre", [0.0, 3.0]))
}
