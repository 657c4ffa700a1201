//! What it costs to let the sampler choose how far to centre a hierarchy.

use ppl::prelude::*;
use ppl_benchmarks::AnyModel;

use crate::Result;
use crate::measure::{figure, median, min_ess_bulk, table, timed};
use crate::simulate::Simulator;

model! {
    model CentredGroups<const N: usize>(error: f64, #[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfNormal(2.0);
        theta: [f64; N] ~ Normal(mu, tau);
        y ~ Normal(theta, error);
    }

    model NonCentredGroups<const N: usize>(error: f64, #[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfNormal(2.0);
        z: [f64; N] ~ Normal(0.0, 1.0);
        theta = mu + tau * z;
        y ~ Normal(theta, error);
    }

    model CentredWalk<const N: usize>(error: f64, #[observed] y: [f64; N]) {
        tau ~ HalfNormal(2.0);
        theta[0] ~ Normal(0.0, tau);
        for t in 1..N {
            theta[t] ~ Normal(theta[t - 1], tau);
        }
        y ~ Normal(theta, error);
    }

    model NonCentredWalk<const N: usize>(error: f64, #[observed] y: [f64; N]) {
        tau ~ HalfNormal(2.0);
        z: [f64; N] ~ Normal(0.0, 1.0);
        theta = cumsum(tau * z);
        y ~ Normal(theta, error);
    }
}

const SEEDS: u64 = 15;

/// The observations' errors, beside effects or steps of size 1.
const ERRORS: [(&str, f64); 2] = [("Strong", 0.05), ("Weak", 8.0)];

pub fn run() -> Result<()> {
    table(
        "Model | data | centred, ESS per s | non-centred | centred, with centring off | non-centred, with it off \
         | centred, over the better of those | non-centred, likewise",
    );
    rows::<CentredGroups, NonCentredGroups>("40 groups", &Simulator::new().normals(40))?;
    let mut walk = Simulator::new().normals(100);
    (1..walk.len()).for_each(|step| walk[step] += walk[step - 1]);
    rows::<CentredWalk, NonCentredWalk>("A walk of 100 steps", &walk)
}

fn rows<Centred, NonCentred>(name: &str, truth: &[f64]) -> Result<()>
where
    Centred: Model + ppl::Dynamic,
    NonCentred: Model + ppl::Dynamic,
{
    // A new simulator begins with the numbers that made the truth.
    let noise = Simulator::new().normals(2 * truth.len()).split_off(truth.len());
    for (strength, error) in ERRORS {
        let y = Vec::from_iter(truth.iter().zip(&noise).map(|(truth, noise)| truth + error * noise));
        let data = Data::new().with("error", error).with("y", y);
        let models: [&dyn AnyModel; 2] = [&Centred::bind(&data)?, &NonCentred::bind(&data)?];
        let rivals = [(models[0], true), (models[1], true), (models[0], false), (models[1], false)];
        let mut rates = rivals.map(|_| Vec::new());
        for seed in 1..=SEEDS {
            for ((model, centring), rates) in rivals.into_iter().zip(&mut rates) {
                rates.push(ess_per_second(model.sampling().centring(centring).seed(seed))?);
            }
        }
        let rates = rates.map(median);
        let [centred, non_centred] = [0, 1].map(|at| rates[at] / rates[2].max(rates[3]));
        println!("| {name} | {strength} | {} | {centred:.2} | {non_centred:.2} |", rates.map(figure).join(" | "));
    }
    Ok(())
}

fn ess_per_second(request: Sampling) -> Result<f64> {
    let (fit, time) = timed(|| request.variables(["tau", "theta"]).quiet(true).run());
    Ok(min_ess_bulk(&fit?.summary()) / time.cpu)
}
