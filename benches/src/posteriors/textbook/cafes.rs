//! Correlated intercepts and slopes.

use ppl::prelude::*;

model! {
    /// The wait at each of `J` cafes, which is shorter in the afternoon.
    pub model Cafes<const N: usize, const J: usize>(cafe: [Idx<J>; N], afternoon: [f64; N], #[observed] wait: [f64; N]) {
        mu ~ Normal([5.0, -1.0], [2.0, 0.5]);
        tau: [f64; 2] ~ Exponential(1.0);
        correlation: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        sigma ~ Exponential(1.0);
        for j in 0..J {
            effect[j] ~ MvNormalCholesky(mu, matmul(diag(tau), correlation));
        }
        for n in 0..N {
            wait[n] ~ Normal(effect[cafe[n]][0] + effect[cafe[n]][1] * afternoon[n], sigma);
        }
    }
}

/// Binds the simulated data.
pub fn bind(data: &Data) -> ppl::Result<Cafes<DYN, DYN>> {
    Cafes::from_data(&data.clone().one_based("cafe"))
}
