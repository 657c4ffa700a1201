//! Ordinal regression: ratings on a scale of four, cut from a hidden score.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

model! {
    /// `K` ratings need `K - 1` cutpoints, which also play the part of the intercept.
    pub model Ratings<const N: usize, const P: usize, const K: usize>(
        x: [[f64; P]; N], #[observed] rating: [Idx<K>; N],
    ) {
        beta: [f64; P] ~ Normal(0.0, 2.0);
        #[ordered]
        cutpoints: [f64; K - 1] ~ Normal(0.0, 3.0);
        rating ~ OrderedLogistic(matvec(x, beta), cutpoints);
    }
}

fn main() -> ppl::Result<()> {
    let (beta, cutpoints) = ([1.0, -0.5], [-1.5, 0.2, 1.8]);
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut x, mut rating) = (Vec::new(), Vec::new());
    for _ in 0..1500 {
        let row: [f64; 2] = [rng.sample(StandardNormal), rng.sample(StandardNormal)];
        let u: f64 = rng.random();
        let score = beta[0] * row[0] + beta[1] * row[1] + (u / (1.0 - u)).ln();
        x.push(row);
        rating.push(cutpoints.iter().filter(|&&cut| cut < score).count());
    }

    let model = Ratings::<DYN, 2, 4>::new(x, rating)?;
    let fit = model.sample().seed(1).run()?;
    let truths = [
        ("beta[0]", beta[0]),
        ("beta[1]", beta[1]),
        ("cutpoints[0]", cutpoints[0]),
        ("cutpoints[1]", cutpoints[1]),
        ("cutpoints[2]", cutpoints[2]),
    ];
    recovery::check(&fit, &truths, 0.12)
}
