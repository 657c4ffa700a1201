//! A hierarchical mean, centred.

use ppl::prelude::*;

model! {
    /// Coaching effects in eight schools, each measured with a known standard error.
    pub model CentredSchools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }
}

/// Binds posteriordb's `eight_schools`.
pub fn bind(data: &Data) -> ppl::Result<CentredSchools<DYN>> {
    CentredSchools::from_data(data)
}
