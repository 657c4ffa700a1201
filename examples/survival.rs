//! Weibull survival times, censored when each patient's follow-up ends.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::Exp1;

model! {
    /// A `time` equal to its `follow_up` means that the patient was still alive then.
    pub model Survival<const N: usize>(
        treated: [f64; N], follow_up: [f64; N], #[observed] time: [f64; N],
    ) {
        shape ~ LogNormal(0.0, 1.0);
        baseline ~ Normal(0.0, 3.0);
        effect ~ Normal(0.0, 1.0);
        for n in 0..N {
            let scale = exp(baseline + effect * treated[n]);
            time[n] ~ Censored(Weibull(shape, scale), ..follow_up[n]);
        }
    }
}

fn main() -> ppl::Result<()> {
    let (shape, baseline, effect) = (1.5f64, 1.0, 0.5);
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut treated, mut follow_up, mut time) = (Vec::new(), Vec::new(), Vec::new());
    for patient in 0..1000 {
        let arm = f64::from(patient % 2);
        let end = rng.random_range(1.0..6.0);
        let hazard: f64 = rng.sample(Exp1);
        let lifetime = (baseline + effect * arm).exp() * hazard.powf(1.0 / shape);
        treated.push(arm);
        follow_up.push(end);
        time.push(lifetime.min(end));
    }

    let model = Survival::<DYN>::new(treated, follow_up, time)?;
    let fit = model.sample().seed(1).run()?;
    let truths = [("shape", shape), ("baseline", baseline), ("effect", effect)];
    recovery::check(&fit, &truths, 0.08)
}
