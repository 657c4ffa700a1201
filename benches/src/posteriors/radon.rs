//! A regression with an intercept for each group.

use ppl::prelude::*;

model! {
    /// Radon in homes, by county, uranium in the soil, and the floor of the measurement.
    pub model Radon<const N: usize, const J: usize>(
        county: [Idx<J>; N],
        log_uppm: [f64; N],
        floor_measure: [f64; N],
        #[observed] log_radon: [f64; N],
    ) {
        mu_alpha ~ Normal(0.0, 10.0);
        sigma_alpha ~ HalfNormal(1.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        alpha = mu_alpha + sigma_alpha * z;
        beta: [f64; 2] ~ Normal(0.0, 10.0);
        sigma_y ~ HalfNormal(1.0);
        log_radon ~ Normal(alpha[county] + beta[0] * log_uppm + beta[1] * floor_measure, sigma_y);
    }
}

/// Binds posteriordb's `radon_all`, whose counties count from 1.
pub fn bind(data: &Data) -> ppl::Result<Radon<12573, 386>> {
    let data = data.clone().rename("county_idx", "county");
    Radon::from_data(&data.one_based("county"))
}
