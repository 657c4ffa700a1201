//! A mixture, with a state for each point.

use ppl::prelude::*;

model! {
    pub model Clusters<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        weight ~ Dirichlet([5.0; K]);
        #[ordered]
        mu: [f64; K] ~ Normal(0.0, 2.0);
        sigma: [f64; K] ~ HalfNormal(2.0);
        z: [Idx<K>; N] ~ Categorical(weight);
        y ~ Normal(mu[z], sigma[z]);
    }
}

pub fn bind(data: &Data) -> ppl::Result<Clusters<1000, 2>> {
    Clusters::from_data(data)
}
