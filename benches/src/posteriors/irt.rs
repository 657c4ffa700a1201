//! A two-parameter item response model, centred.

use ppl::prelude::*;

model! {
    /// Whether person `j`, of ability `theta`, solves item `i`, of difficulty `b` and
    /// discrimination `a`.
    pub model Irt<const I: usize, const J: usize>(#[observed] y: [[i64; J]; I]) {
        sigma_theta ~ HalfCauchy(2.0);
        theta: [f64; J] ~ Normal(0.0, sigma_theta);
        sigma_a ~ HalfCauchy(2.0);
        a: [f64; I] ~ LogNormal(0.0, sigma_a);
        mu_b ~ Normal(0.0, 5.0);
        sigma_b ~ HalfCauchy(2.0);
        b: [f64; I] ~ Normal(mu_b, sigma_b);
        for i in 0..I {
            for j in 0..J {
                y[i][j] ~ BernoulliLogit(a[i] * (theta[j] - b[i]));
            }
        }
    }
}

/// Binds posteriordb's `irt_2pl`.
pub fn bind(data: &Data) -> ppl::Result<Irt<20, 100>> {
    Irt::from_data(data)
}
