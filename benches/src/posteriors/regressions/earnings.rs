//! A linear regression on predictors that are not centred.

use ppl::prelude::*;

model! {
    /// Earnings by height, sex and their interaction.
    pub model Earnings<const N: usize>(height: [f64; N], male: [f64; N], #[observed] earn: [f64; N]) {
        beta: [f64; 4] ~ Flat();
        sigma ~ HalfFlat();
        earn ~ LogNormal(beta[0] + beta[1] * height + beta[2] * male + beta[3] * height * male, sigma);
    }
}

/// Binds posteriordb's `earnings`.
pub fn bind(data: &Data) -> ppl::Result<Earnings<DYN>> {
    Earnings::from_data(data)
}
