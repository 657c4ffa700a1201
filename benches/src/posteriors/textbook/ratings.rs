//! An ordered outcome with an ordered predictor.

use ppl::prelude::*;

model! {
    /// Ratings from 0 to 6. Each of 7 steps in `schooling` has a share of its whole effect.
    pub model Ratings<const N: usize, const K: usize>(x: [[f64; K]; N], schooling: [i64; N], #[observed] rating: [i64; N]) {
        #[ordered]
        cut: [f64; 6] ~ Normal(0.0, 1.5);
        b: [f64; K] ~ Normal(0.0, 1.0);
        b_schooling ~ Normal(0.0, 1.0);
        share ~ Dirichlet([2.0; 7]);
        for n in 0..N {
            let eta = dot(x[n], b) + b_schooling * sum(0..schooling[n], |step| share[step]);
            rating[n] ~ OrderedLogistic(eta, cut);
        }
    }
}

/// Binds the simulated data.
pub fn bind(data: &Data) -> ppl::Result<Ratings<DYN, DYN>> {
    Ratings::from_data(data)
}
