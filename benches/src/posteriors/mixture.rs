//! A mixture, with its components summed out.

use ppl::prelude::*;

model! {
    /// Points from `K` normal clusters. Ordering the means tells the clusters apart.
    pub model Clusters<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        weight ~ Dirichlet([5.0; K]);
        #[ordered]
        mu: [f64; K] ~ Normal(0.0, 2.0);
        sigma: [f64; K] ~ HalfNormal(2.0);
        y ~ Mixture(weight, |k| Normal(mu[k], sigma[k]));
    }
}

/// Binds posteriordb's `low_dim_gauss_mix`.
pub fn bind(data: &Data) -> ppl::Result<Clusters<1000, 2>> {
    Clusters::from_data(data)
}
