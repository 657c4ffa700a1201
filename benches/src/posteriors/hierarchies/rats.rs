//! Growth curves, with flat priors on their scales.

use ppl::prelude::*;

model! {
    /// The weights of `N` rats, each a straight line in its age `x`.
    pub model Rats<const N: usize, const P: usize>(rat: [Idx<N>; P], x: [f64; P], xbar: f64, #[observed] y: [f64; P]) {
        mu_alpha ~ Normal(0.0, 100.0);
        mu_beta ~ Normal(0.0, 100.0);
        sigma_y ~ HalfFlat();
        sigma_alpha ~ HalfFlat();
        sigma_beta ~ HalfFlat();
        alpha: [f64; N] ~ Normal(mu_alpha, sigma_alpha);
        beta: [f64; N] ~ Normal(mu_beta, sigma_beta);
        alpha0 = mu_alpha - xbar * mu_beta;
        y ~ Normal(alpha[rat] + beta[rat] * (x - xbar), sigma_y);
    }
}

/// Binds posteriordb's `rats_data`.
pub fn bind(data: &Data) -> ppl::Result<Rats<DYN, DYN>> {
    let data = data.clone().one_based("rat");
    Rats::from_data(&data)
}
