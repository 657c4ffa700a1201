//! A Poisson regression with an effect for each row.

use ppl::prelude::*;

model! {
    /// Yearly counts, overdispersed around a cubic trend.
    pub model Glmm<const N: usize>(year: [f64; N], #[observed] count: [i64; N]) {
        alpha ~ Uniform(-20.0, 20.0);
        beta1 ~ Uniform(-10.0, 10.0);
        beta2 ~ Uniform(-10.0, 10.0);
        beta3 ~ Uniform(-10.0, 10.0);
        sigma ~ Uniform(0.0, 5.0);
        eps: [f64; N] ~ Normal(0.0, sigma);
        log_lambda = alpha + beta1 * year + beta2 * year.powi(2) + beta3 * year.powi(3) + eps;
        lambda = exp(log_lambda);
        count ~ Poisson(lambda);
    }
}

/// Binds posteriordb's `GLMM_Poisson_data`.
pub fn bind(data: &Data) -> ppl::Result<Glmm<DYN>> {
    let data = data.clone().rename("C", "count");
    Glmm::from_data(&data)
}
