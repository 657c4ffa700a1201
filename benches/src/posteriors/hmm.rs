//! A hidden Markov model, with its states summed out.

use ppl::prelude::*;

model! {
    /// A series that moves between `K` levels. `theta[j][k]` is the chance of going from j to k.
    pub model Hmm<const N: usize, const K: usize>(centre: [f64; K], y: [f64; N]) {
        for k in 0..K {
            theta[k] ~ Dirichlet([1.0; K]);
        }
        #[ordered]
        #[bounds(0.0..)]
        mu: [f64; K] ~ Normal(centre, 1.0);
        // The forward algorithm: alpha[k] is the log density of the series so far and state k.
        let mut alpha = array(0..K, |k| Normal(mu[k], 1.0).logp(y[0]));
        for t in 1..N {
            alpha = array(0..K, |k| {
                log_sum_exp(array(0..K, |j| alpha[j] + theta[j][k].ln()))
                    + Normal(mu[k], 1.0).logp(y[t])
            });
        }
        target += log_sum_exp(alpha);
    }
}

/// Binds posteriordb's `hmm_example`, with the prior means of its two levels.
pub fn bind(data: &Data) -> ppl::Result<Hmm<100, 2>> {
    Hmm::from_data(&data.clone().with("centre", [3.0, 10.0]))
}
