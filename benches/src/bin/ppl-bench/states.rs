//! What it costs to leave a sum over discrete states to the compiler, and how such sums grow.

use ppl::prelude::*;
use ppl_benchmarks::Posteriordb;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::states::WITH_STATES;
use ppl_benchmarks::timing::{batch_times, gradient_times, least, timed};

use crate::Result;
use crate::measure::{figure, table};
use crate::simulate::Simulator;

model! {
    model Switch<const T: usize>(#[observed] y: [f64; T]) {
        level: [f64; 2] ~ Normal(0.0, 1.0);
        s ~ DiscreteUniform(0, T - 1);
        for t in 0..T {
            y[t] ~ Normal(if t < s { level[0] } else { level[1] }, 1.0);
        }
    }

    model Regimes<const T: usize, const K: usize>(#[observed] y: [f64; T]) {
        next: [[f64; K]; K] ~ Dirichlet([2.0; K]);
        mu: [f64; K] ~ Normal(0.0, 5.0);
        state[0] ~ CategoricalLogit([0.0; K]);
        for t in 1..T {
            state[t] ~ Categorical(next[state[t - 1]]);
        }
        y ~ Normal(mu[state], 1.0);
    }
}

pub fn run() -> Result<()> {
    let checkout = Posteriordb::from_env()?;
    table(
        "Model | µs by hand | µs with states | ratio | ratio for four chains | ratio of fits | the same, states not kept",
    );
    for (name, bind) in WITH_STATES {
        let posterior = Posterior::named(name)?;
        let data = checkout.data(posterior)?;
        let models = [(posterior.bind)(&data)?, bind(&data)?];
        let mut densities = models.each_ref().map(|model| model.log_density());
        let (alone, batch) = (gradient_times(&mut densities)?, batch_times(&mut densities)?);
        let first = models[0].sampling().tune(0).draws(1).quiet(true).run()?;
        let continuous = Vec::from_iter(first.group("posterior")?.variables());
        let requests: [&dyn Fn() -> Sampling; 3] =
            [&|| models[0].sampling(), &|| models[1].sampling(), &|| models[1].sampling().variables(&continuous)];
        let mut fits = Vec::new();
        for request in requests {
            let runs = [(); 2].map(|()| timed(|| request().seed(1).quiet(true).run().map(drop)));
            fits.push(least(runs.iter().map(|run| run.1.cpu)));
            runs.into_iter().try_for_each(|run| run.0)?;
        }
        let ratios = [alone[1] / alone[0], batch[1] / batch[0], fits[1] / fits[0], fits[2] / fits[0]];
        let ratios = ratios.map(|ratio| format!("{ratio:.2}")).join(" | ");
        println!("| `{name}` | {} | {} | {ratios} |", figure(1e6 * alone[0]), figure(1e6 * alone[1]));
    }

    table("Sum | µs | at ten times the size | ratio");
    let series = |length: usize| Data::new().with("y", Simulator::new().normals(length));
    let switch = |length| Switch::<DYN>::from_data(&series(length)).map(|model| model.density());
    let chain =
        |length, states| Regimes::<DYN, DYN>::from_data(&series(length).dim("K", states)).map(|model| model.density());
    for (name, mut densities) in [
        ("Change point, T = 1,000", [switch(1000)?, switch(10_000)?]),
        ("Chain with K = 4, T = 1,000", [chain(1000, 4)?, chain(10_000, 4)?]),
        ("Chain with T = 1,000, K = 4", [chain(1000, 4)?, chain(1000, 40)?]),
    ] {
        let times = gradient_times(&mut densities)?;
        println!("| {name} | {} | {} | {:.1} |", figure(1e6 * times[0]), figure(1e6 * times[1]), times[1] / times[0]);
    }
    Ok(())
}
