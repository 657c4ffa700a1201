//! A state space model with a wandering level and wandering seasons, centred.

use ppl::prelude::*;

model! {
    /// Monthly casualties among drivers. Any twelve seasonal effects in a row sum to nearly zero.
    pub model Drivers<const N: usize>(x: [f64; N], w: [f64; N], #[observed] y: [f64; N]) {
        #[ordered]
        sigma: [f64; 3] ~ HalfStudentT(4.0, 1.0);
        beta ~ Flat();
        lambda ~ Flat();
        let lowest = mean(y) - 3.0 * sd(y);
        let highest = mean(y) + 3.0 * sd(y);
        #[bounds(lowest..highest)]
        mu[0] ~ Flat();
        for t in 1..N {
            #[bounds(lowest..highest)]
            mu[t] ~ Normal(mu[t - 1], sigma[1]);
        }
        for t in 0..11 {
            seasonal[t] ~ Flat();
        }
        for t in 11..N {
            seasonal[t] ~ Normal(-sum(1..12, |s| seasonal[t - s]), sigma[0]);
        }
        y ~ Normal(mu + seasonal + beta * x + lambda * w, sigma[2]);
    }
}

/// Binds posteriordb's `uk_drivers`.
pub fn bind(data: &Data) -> ppl::Result<Drivers<DYN>> {
    Drivers::from_data(data)
}
