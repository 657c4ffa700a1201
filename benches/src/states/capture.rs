//! Capture and recapture, with a state for whether each animal exists.

use ppl::prelude::*;

model! {
    pub model Capture<const M: usize>(occasions: i64, #[observed] y: [i64; M]) {
        omega ~ Uniform(0.0, 1.0);
        mean_p ~ Uniform(0.0, 1.0);
        sigma ~ Uniform(0.0, 5.0);
        eps_raw: [f64; M] ~ Normal(0.0, 1.0);
        eps = logit(mean_p) + sigma * eps_raw;
        exists: [i64; M] ~ Bernoulli(omega);
        y ~ Binomial(occasions, exists * inv_logit(eps));
    }
}

pub fn bind(data: &Data) -> ppl::Result<Capture<DYN>> {
    Capture::from_data(&data.clone().rename("T", "occasions"))
}
