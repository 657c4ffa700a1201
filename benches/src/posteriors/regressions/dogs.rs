//! A logistic regression on running counts.

use ppl::prelude::*;

model! {
    /// Whether a dog is shocked in a trial, given how often it has been shocked and has escaped before.
    pub model Dogs<const J: usize, const T: usize>(#[observed] y: [[i64; T]; J]) {
        beta: [f64; 3] ~ Normal(0.0, 100.0);
        for j in 0..J {
            for t in 0..T {
                let shocks = sum(0..t, |s| y[j][s]);
                let escapes = t - shocks;
                y[j][t] ~ BernoulliLogit(beta[0] + beta[1] * escapes + beta[2] * shocks);
            }
        }
    }
}

/// Binds posteriordb's `dogs`.
pub fn bind(data: &Data) -> ppl::Result<Dogs<DYN, DYN>> {
    Dogs::from_data(data)
}
