//! A probability that is a product of powers, and at first exactly 1.

use ppl::prelude::*;

model! {
    /// Each shock multiplies a dog's chance of another by `a`, and each escape by `b`.
    pub model Learning<const J: usize, const T: usize>(#[observed] y: [[i64; T]; J]) {
        a ~ Uniform(0.0, 1.0);
        b ~ Uniform(0.0, 1.0);
        for j in 0..J {
            for t in 0..T {
                let shocks = sum(0..t, |s| y[j][s]);
                let escapes = t - shocks;
                y[j][t] ~ Bernoulli(a.powf(shocks) * b.powf(escapes));
            }
        }
    }
}

/// Binds posteriordb's `dogs`.
pub fn bind(data: &Data) -> ppl::Result<Learning<DYN, DYN>> {
    Learning::from_data(data)
}
