//! A mixture whose labels may switch, with a state for each point.

use ppl::prelude::*;

model! {
    pub model Unordered<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        theta ~ Dirichlet([1.0; K]);
        mu: [f64; K] ~ Normal(0.0, 10.0);
        sigma: [f64; K] ~ Uniform(0.0, 10.0);
        z: [Idx<K>; N] ~ Categorical(theta);
        y ~ Normal(mu[z], sigma[z]);
    }
}

pub fn bind(data: &Data) -> ppl::Result<Unordered<DYN, DYN>> {
    Unordered::from_data(data)
}
