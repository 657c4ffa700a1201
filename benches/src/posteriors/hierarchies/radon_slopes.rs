//! A regression with an intercept and a slope for each group, centred.

use ppl::prelude::*;

model! {
    /// Radon in Minnesota's homes, by county and the floor of the measurement.
    pub model RadonSlopes<const N: usize, const J: usize>(
        county: [Idx<J>; N],
        floor_measure: [f64; N],
        #[observed] log_radon: [f64; N],
    ) {
        sigma_y ~ HalfNormal(1.0);
        sigma_alpha ~ HalfNormal(1.0);
        sigma_beta ~ HalfNormal(1.0);
        mu_alpha ~ Normal(0.0, 10.0);
        mu_beta ~ Normal(0.0, 10.0);
        alpha: [f64; J] ~ Normal(mu_alpha, sigma_alpha);
        beta: [f64; J] ~ Normal(mu_beta, sigma_beta);
        log_radon ~ Normal(alpha[county] + beta[county] * floor_measure, sigma_y);
    }
}

/// Binds posteriordb's `radon_mn`.
pub fn bind(data: &Data) -> ppl::Result<RadonSlopes<DYN, DYN>> {
    let data = data.clone().rename("county_idx", "county").one_based("county");
    RadonSlopes::from_data(&data)
}
