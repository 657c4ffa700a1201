//! A recurrence, and a bound that depends on a parameter.

use ppl::prelude::*;

model! {
    /// GARCH(1, 1): returns whose variance follows the last shock and the last variance.
    pub model Garch<const T: usize>(sigma1: f64, #[observed] y: [f64; T]) {
        mu ~ Flat();
        alpha0 ~ HalfFlat();
        alpha1 ~ Uniform(0.0, 1.0);
        // The prior is flat over the triangle. `Uniform(0.0, 1.0 - alpha1)` would renormalise,
        // which is another prior.
        #[bounds(0.0..1.0 - alpha1)]
        beta1 ~ Flat();
        let mut variance = sigma1.powi(2);
        for t in 0..T {
            y[t] ~ Normal(mu, variance.sqrt());
            variance = alpha0 + alpha1 * (y[t] - mu).powi(2) + beta1 * variance;
        }
    }
}

/// Binds posteriordb's `garch`.
pub fn bind(data: &Data) -> ppl::Result<Garch<200>> {
    Garch::from_data(data)
}
