//! Instrumental variables, with an LKJ prior on the correlation of the two errors.
//!
//! A hidden cause drives both the treatment and the outcome, so a regression of one on the other
//! is biased. The instrument moves the treatment alone, which identifies its effect.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

model! {
    /// Each `pair` is an outcome and its treatment `t`; `z` is the instrument.
    pub model Instrumental<const N: usize>(
        z: [f64; N], t: [f64; N], #[observed] pair: [[f64; 2]; N],
    ) {
        b_t: [f64; 2] ~ Normal(0.0, 1.0);
        b_y: [f64; 2] ~ Normal(0.0, 1.0);
        sd: [f64; 2] ~ Exponential(1.0);
        corr: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        rho = corr[1][0];
        let chol = matmul(diag(sd), corr);
        for n in 0..N {
            pair[n] ~ MvNormalCholesky([b_y[0] + b_y[1] * t[n], b_t[0] + b_t[1] * z[n]], chol);
        }
    }
}

fn main() -> ppl::Result<()> {
    let (effect, strength, rho, sd_y, sd_t) = (0.5, 1.2, 0.6f64, 0.8, 1.0);
    let mut rng = SmallRng::seed_from_u64(1);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let (mut z, mut t, mut pair) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..1000 {
        let (instrument, hidden) = (normal(), normal());
        let treatment = -0.3 + strength * instrument + sd_t * hidden;
        let error = rho * hidden + (1.0 - rho * rho).sqrt() * normal();
        z.push(instrument);
        t.push(treatment);
        pair.push([1.0 + effect * treatment + sd_y * error, treatment]);
    }

    let model = Instrumental::<DYN>::new(z, t, pair)?;
    let fit = model.sample().seed(1).run()?;
    let truths = [
        ("b_y[0]", 1.0),
        ("b_y[1]", effect),
        ("b_t[0]", -0.3),
        ("b_t[1]", strength),
        ("sd[0]", sd_y),
        ("sd[1]", sd_t),
        ("rho", rho),
    ];
    recovery::check(&fit, &truths, 0.05)?;

    // What if everyone had a treatment of 1, and not of 0? With one seed, both worlds have the same luck.
    let outcome =
        |t: f64| model.predictions(&fit).intervene("t", t).seed(2).run()?.predictions("pair")?.at("pair_dim_1", 0);
    let gain = (&outcome(1.0)? - &outcome(0.0)?)?.mean_over("N")?.with_name("gain");
    recovery::check(&Trace::new().with("posterior", gain)?, &[("gain", effect)], 0.05)
}
