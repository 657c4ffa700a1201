//! A binomial regression with an effect for each row.

use ppl::prelude::*;

model! {
    /// How many seeds germinate on each plate, in a two-by-two design.
    pub model Seeds<const I: usize>(x1: [f64; I], x2: [f64; I], sown: [i64; I], #[observed] germinated: [i64; I]) {
        alpha0 ~ Normal(0.0, 1.0);
        alpha1 ~ Normal(0.0, 1.0);
        alpha2 ~ Normal(0.0, 1.0);
        alpha12 ~ Normal(0.0, 1.0);
        sigma ~ HalfCauchy(1.0);
        c: [f64; I] ~ Normal(0.0, sigma);
        b = c - mean(c);
        germinated ~ BinomialLogit(sown, alpha0 + alpha1 * x1 + alpha2 * x2 + alpha12 * x1 * x2 + b);
    }
}

/// Binds posteriordb's `seeds_data`.
pub fn bind(data: &Data) -> ppl::Result<Seeds<DYN>> {
    let data = data.clone().rename("N", "sown").rename("n", "germinated");
    Seeds::from_data(&data)
}
