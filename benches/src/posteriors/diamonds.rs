//! A linear regression with strongly correlated predictors.

use ppl::prelude::*;

model! {
    /// Log prices of diamonds. The first column of `x` is all ones, and gives way to `intercept`.
    pub model Diamonds<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [f64; N]) {
        let centre = array(0..K, |k| mean(array(0..N, |n| x[n][k])));
        let centred = array(0..N, |n| array(1..K, |k| x[n][k] - centre[k]));
        b: [f64; K - 1] ~ Normal(0.0, 1.0);
        intercept ~ StudentT(3.0, 8.0, 10.0);
        sigma ~ HalfStudentT(3.0, 10.0);
        y ~ Normal(intercept + matvec(centred, b), sigma);
    }
}

/// Binds posteriordb's `diamonds`.
pub fn bind(data: &Data) -> ppl::Result<Diamonds<5000, 25>> {
    Diamonds::from_data(data)
}
