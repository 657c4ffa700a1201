//! A hierarchical mean, non-centred.

use ppl::prelude::*;

model! {
    /// Coaching effects in eight schools, each measured with a known standard error.
    pub model EightSchools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        for j in 0..J {
            // Sampling z in place of theta removes the funnel at small tau.
            z[j] ~ Normal(0.0, 1.0);
            theta[j] = mu + tau * z[j];
            y[j] ~ Normal(theta[j], sigma[j]);
        }
    }
}

/// Binds posteriordb's `eight_schools`.
pub fn bind(data: &Data) -> ppl::Result<EightSchools<8>> {
    EightSchools::from_data(data)
}
