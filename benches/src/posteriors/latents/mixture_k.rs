//! A mixture whose labels may switch.

use ppl::prelude::*;

model! {
    /// Points from `K` normal clusters, in no order.
    pub model Unordered<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        theta ~ Dirichlet([1.0; K]);
        mu: [f64; K] ~ Normal(0.0, 10.0);
        sigma: [f64; K] ~ Uniform(0.0, 10.0);
        y ~ Mixture(theta, |k| Normal(mu[k], sigma[k]));
    }
}

/// Binds posteriordb's `normal_5`.
pub fn bind(data: &Data) -> ppl::Result<Unordered<DYN, DYN>> {
    Unordered::from_data(data)
}
