//! When did a rate of events change? The compiler sums over the year, and the trace has exact draws of it.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::Poisson;

model! {
    /// Accidents in each year, at one rate before `change` and at another from then on.
    pub model Accidents<const T: usize>(year: [i64; T], #[observed] count: [i64; T]) {
        early ~ Exponential(0.5);
        late ~ Exponential(0.5);
        change ~ DiscreteUniform(min(year), max(year));
        count ~ Poisson(if year < change { early } else { late });
        // It is drawn once for each kept draw, and the density never sees it.
        #[generated]
        next_year ~ Poisson(late);
    }
}

fn main() -> ppl::Result<()> {
    let (early, late, change) = (4.0, 1.0, 1940);
    let mut rng = SmallRng::seed_from_u64(1);
    let year = Vec::from_iter(1900..2000);
    let mut draw = |rate: f64| rng.sample(Poisson::new(rate).expect("the rate is positive")) as i64;
    let count = Vec::from_iter(year.iter().map(|&year| draw(if year < change { early } else { late })));

    let model = Accidents::<DYN>::new(year, count)?;
    let fit = model.sample().seed(1).run()?;
    let years = fit.posterior("change")?.to_i64()?;
    for candidate in change - 3..=change + 3 {
        let share = years.iter().filter(|&&year| year == candidate).count() as f64 / years.len() as f64;
        println!("P(change = {candidate}) = {share:.3}");
    }
    let truths = [("early", early), ("late", late), ("change", change as f64), ("next_year", late)];
    recovery::check(&fit, &truths, 3.0)
}
