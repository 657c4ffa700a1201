//! Errors in a predictor and in the outcome.

use ppl::prelude::*;

model! {
    /// A regression on `age` and on the true `x`. Both `x` and `y` are seen with errors of known size.
    pub model Errors<const N: usize>(
        age: [f64; N],
        x_error: [f64; N],
        y_error: [f64; N],
        #[observed] x_seen: [f64; N],
        #[observed] y_seen: [f64; N],
    ) {
        a ~ Normal(0.0, 0.2);
        b: [f64; 2] ~ Normal(0.0, 0.5);
        sigma ~ Exponential(1.0);
        x: [f64; N] ~ Normal(0.0, 1.0);
        y ~ Normal(a + b[0] * age + b[1] * x, sigma);
        x_seen ~ Normal(x, x_error);
        y_seen ~ Normal(y, y_error);
    }
}

/// Binds the simulated data.
pub fn bind(data: &Data) -> ppl::Result<Errors<DYN>> {
    Errors::from_data(data)
}
