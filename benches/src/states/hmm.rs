//! A hidden Markov model, with its states.

use ppl::prelude::*;

model! {
    pub model Hmm<const N: usize, const K: usize>(centre: [f64; K], #[observed] y: [f64; N]) {
        for k in 0..K {
            theta[k] ~ Dirichlet([1.0; K]);
        }
        #[ordered]
        #[bounds(0.0..)]
        mu: [f64; K] ~ Normal(centre, 1.0);
        state[0] ~ CategoricalLogit([0.0; K]);
        for t in 1..N {
            state[t] ~ Categorical(theta[state[t - 1]]);
        }
        y ~ Normal(mu[state], 1.0);
        // The version by hand gives each first state the weight 1.
        target += ln(K);
    }
}

pub fn bind(data: &Data) -> ppl::Result<Hmm<100, 2>> {
    Hmm::from_data(&data.clone().with("centre", [3.0, 10.0]))
}
