//! An autoregression.

use ppl::prelude::*;

model! {
    /// A series on its last `K` values. The first `K` have no `~`, and so are plain data.
    pub model Autoregression<const K: usize, const T: usize>(#[observed] y: [f64; T]) {
        alpha ~ Normal(0.0, 10.0);
        beta: [f64; K] ~ Normal(0.0, 10.0);
        sigma ~ HalfCauchy(2.5);
        for t in K..T {
            y[t] ~ Normal(alpha + sum(0..K, |k| beta[k] * y[t - 1 - k]), sigma);
        }
    }
}

/// Binds posteriordb's `arK`.
pub fn bind(data: &Data) -> ppl::Result<Autoregression<5, 200>> {
    Autoregression::from_data(data)
}
