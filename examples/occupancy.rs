//! Where does a species live, when a visit can miss it? Each site's state is a latent, which the compiler sums out.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

model! {
    /// One row for each visit. Sites may have had any number of visits, or none.
    pub model Occupancy<const S: usize, const V: usize>(
        forest: [f64; S], site: [Idx<S>; V], #[observed] seen: [bool; V],
    ) {
        base ~ Normal(0.0, 1.5);
        forest_effect ~ Normal(0.0, 1.5);
        detection ~ Beta(1.0, 1.0);
        present ~ BernoulliLogit(base + forest_effect * forest);
        seen ~ Bernoulli(present[site] * detection);
        // No term reads this, so it costs the sum nothing.
        occupied_share = mean(present);
    }
}

fn main() -> ppl::Result<()> {
    let (base, forest_effect, detection) = (-0.3, 1.2, 0.4);
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut forest, mut site, mut seen, mut occupied) = (Vec::new(), Vec::new(), Vec::new(), 0.0);
    for number in 0..600 {
        let cover: f64 = rng.random_range(-1.5..1.5);
        let present = rng.random_bool(1.0 / (1.0 + (-base - forest_effect * cover).exp()));
        forest.push(cover);
        occupied += f64::from(present) / 600.0;
        for _ in 0..rng.random_range(0..7) {
            site.push(number);
            seen.push(present && rng.random_bool(detection));
        }
    }

    let model = Occupancy::<DYN, DYN>::new(forest, site, seen)?;
    let fit = model.sample().seed(1).run()?;
    let truths =
        [("base", base), ("forest_effect", forest_effect), ("detection", detection), ("occupied_share", occupied)];
    recovery::check(&fit, &truths, 0.3)
}
