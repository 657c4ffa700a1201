//! Small models that each tempt a sampler into one kind of failure, and whose answers are known.

use ppl::prelude::*;

use super::{Case, Comparison, mean_fault};
use crate::measure::min_ess_bulk;
use crate::simulate::Simulator;

model! {
    /// Under an exponential link, a start at the prior's typical scale has an astronomical gradient.
    model WideScale<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] count: [i64; N]) {
        scale ~ HalfCauchy(25.0);
        z: [f64; K] ~ Normal(0.0, 1.0);
        count ~ PoissonLog(matvec(x, scale * z));
    }

    /// Two modes of like mass. The one nearer the prior's centre is the lesser.
    model TwoModes<const N: usize>(#[observed] y: [f64; N]) {
        x ~ Normal(0.0, 2.0);
        positive = (x > 0.0) as f64;
        let root = if x > 0.0 { x / 2.0 } else { x };
        y ~ Normal(root * root, 0.5);
    }

    /// All the mass lies much closer to the bound than 1.
    model NearBound() {
        p ~ TruncatedNormal(0.05, 0.05, 0.0, f64::INFINITY);
    }

    /// The posterior lies ten thousand of its standard deviations from the start.
    model FarMean<const N: usize>(#[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 1000.0);
        y ~ Normal(mu, 1.0);
    }

    model Centred<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }

    model NonCentred<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        theta = mu + tau * z;
        y ~ Normal(theta, sigma);
    }

    /// Neal's funnel.
    model Funnel() {
        v ~ Normal(0.0, 3.0);
        x: [f64; 9] ~ Normal(0.0, exp(v / 2.0));
        in_neck = (v < -6.0) as f64;
    }
}

type Make = fn() -> Case;

pub const ALL: [(&str, Make); 9] = [
    ("wide_scale", wide_scale),
    ("two_modes", two_modes),
    ("near_bound", near_bound),
    ("far_tune_0", || far_mean(0)),
    ("far_tune_5", || far_mean(5)),
    ("far_tune_10", || far_mean(10)),
    ("schools_centred", || schools(|data| Ok(Centred::<DYN>::from_data(data)?.sample()))),
    ("schools_noncentred", || schools(|data| Ok(NonCentred::<DYN>::from_data(data)?.sample()))),
    ("funnel", || case(|| Ok(Funnel::new()?.sample()), vec![("v", 0.0), ("in_neck", 0.02275)], |_| Ok(None))),
];

/// A case with exact `means`, and a `further` check that names the fault that it finds.
fn case(
    sampling: impl Fn() -> ppl::Result<Sampling> + 'static,
    means: Vec<(&'static str, f64)>,
    further: fn(&Trace) -> ppl::Result<Option<String>>,
) -> Case {
    let compare = move |fit: &Trace| {
        let (summary, mut faults) = (fit.summary(), Vec::from_iter(further(fit)?));
        for &(name, exact) in &means {
            let row = summary.get(name)?;
            faults.extend(mean_fault(name, (row.mean - exact) / row.mcse_mean));
        }
        Ok(Comparison { faults, min_ess_bulk: min_ess_bulk(&summary) })
    };
    Case { sampling: Box::new(sampling), compare: Box::new(compare), floor: f64::NEG_INFINITY }
}

/// Normal values, and their mean.
fn normals(count: usize, mu: f64, sigma: f64) -> (Vec<f64>, f64) {
    let values: Vec<_> = Simulator::new().normals(count).iter().map(|z| mu + sigma * z).collect();
    let mean = values.iter().sum::<f64>() / count as f64;
    (values, mean)
}

fn wide_scale() -> Case {
    let counts: Vec<i64> = (0..100).map(|row| row % 3).collect();
    let data = Data::new().with("x", Simulator::new().rows::<10>(100)).with("count", counts);
    let sampling = move || Ok(WideScale::<DYN, DYN>::from_data(&data)?.sample());
    // The counts ignore `x`, so the bulk has rates near 1, where the log density is about -143.
    Case { floor: -170.0, ..case(sampling, Vec::new(), |_| Ok(None)) }
}

fn two_modes() -> Case {
    let (y, mean) = normals(10_000, 1.0, 0.5);
    // The modes are at 2 sqrt(mean) and -sqrt(mean). The first is twice as wide, and the prior weighs them.
    let odds = 2.0 * (-3.0 * mean / 8.0).exp();
    case(move || Ok(TwoModes::<DYN>::new(&y)?.sample()), vec![("positive", odds / (1.0 + odds))], |_| Ok(None))
}

fn near_bound() -> Case {
    // The mean is mu + sigma pdf(1) / cdf(1), of the standard normal.
    case(
        || Ok(NearBound::new()?.sample()),
        vec![("p", 0.064380)],
        |fit| {
            let furthest = fit.initial_point("p")?.to_f64().into_iter().fold(0.0, f64::max);
            Ok((furthest > 0.3).then(|| format!("a chain started at {furthest:.2}, over 5 sigma out")))
        },
    )
}

fn far_mean(tune: usize) -> Case {
    let (y, mean) = normals(100, 1000.0, 1.0);
    case(
        move || Ok(FarMean::<DYN>::new(&y)?.sample().tune(tune)),
        vec![("mu", mean * 100.0 / (100.0 + 1e-6))],
        |fit| {
            let sd = fit.summary().get("mu")?.sd;
            Ok((sd > 0.2).then(|| format!("the sd of mu is {sd:.2}, not 0.1")))
        },
    )
}

fn schools(sampling: fn(&Data) -> ppl::Result<Sampling>) -> Case {
    let data = Data::new().with("y", [28, 8, -3, 7, -1, 1, 18, 12]).with("sigma", [15, 10, 16, 11, 9, 11, 10, 18]);
    case(move || sampling(&data), vec![("mu", 4.3968), ("tau", 3.5977)], |_| Ok(None))
}
