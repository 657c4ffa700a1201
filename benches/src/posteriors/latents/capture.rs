//! Capture and recapture, with each animal's existence summed out.

use ppl::prelude::*;

model! {
    /// How often each of `M` possible animals was caught. One exists with probability `omega`.
    pub model Capture<const M: usize>(occasions: i64, y: [i64; M]) {
        omega ~ Uniform(0.0, 1.0);
        mean_p ~ Uniform(0.0, 1.0);
        sigma ~ Uniform(0.0, 5.0);
        eps_raw: [f64; M] ~ Normal(0.0, 1.0);
        eps = logit(mean_p) + sigma * eps_raw;
        for i in 0..M {
            let exists = ln(omega) + BinomialLogit(occasions, eps[i]).logp(y[i]);
            target += if y[i] > 0 { exists } else { log_add_exp(exists, ln(1.0 - omega)) };
        }
    }
}

/// Binds posteriordb's `Mh_data`.
pub fn bind(data: &Data) -> ppl::Result<Capture<DYN>> {
    let data = data.clone().rename("T", "occasions");
    Capture::from_data(&data)
}
