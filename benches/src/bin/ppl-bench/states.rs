//! What it costs to leave a sum over discrete states to the compiler, and how such sums grow.

use pico_args::Arguments;
use ppl::prelude::*;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::states::WITH_STATES;
use ppl_benchmarks::timing::{batch_times, gradient_times, timed};
use ppl_benchmarks::{AnyModel, Posteriordb};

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

pub fn run(mut arguments: Arguments) -> Result<()> {
    let wants_fits = arguments.contains("--fits");
    let all = Vec::from_iter(WITH_STATES.iter().map(|pair| pair.0));
    let (names, checkout) = (crate::names(arguments, &all)?, Posteriordb::from_env()?);
    table(match wants_fits {
        true => "Model | seconds by hand | ratio | ratio with the states not kept",
        false => "Model | µs by hand | µs with states | ratio | ratio for four chains",
    });
    for name in names {
        let bind = WITH_STATES
            .iter()
            .find(|pair| pair.0 == name)
            .ok_or_else(|| format!("the models are {}", all.join(", ")))?
            .1;
        let posterior = Posterior::named(&name)?;
        let data = checkout.data(posterior)?;
        let models = [(posterior.bind)(&data)?, bind(&data)?];
        println!("| `{name}` | {} |", if wants_fits { fits(&models)? } else { gradients(&models)? });
    }
    if wants_fits { Ok(()) } else { growth() }
}

fn gradients(models: &[Box<dyn AnyModel>; 2]) -> Result<String> {
    let mut densities = models.each_ref().map(|model| model.log_density());
    let (alone, batch) = (gradient_times(&mut densities)?, batch_times(&mut densities)?);
    let [by_hand, with_states] = [alone[0], alone[1]].map(|time| figure(1e6 * time));
    Ok(format!("{by_hand} | {with_states} | {:.2} | {:.2}", alone[1] / alone[0], batch[1] / batch[0]))
}

fn fits([by_hand, with_states]: &[Box<dyn AnyModel>; 2]) -> Result<String> {
    let first = by_hand.sampling().tune(0).draws(1).quiet(true).run()?;
    let continuous = Vec::from_iter(first.group("posterior")?.variables());
    let mut seconds = [0.0; 3];
    for seed in 1..=3 {
        let requests = [by_hand.sampling(), with_states.sampling(), with_states.sampling().variables(&continuous)];
        for (request, total) in requests.into_iter().zip(&mut seconds) {
            let (fit, time) = timed(|| request.seed(seed).quiet(true).run());
            fit?;
            *total += time.cpu / 3.0;
        }
    }
    Ok(format!("{} | {:.2} | {:.2}", figure(seconds[0]), seconds[1] / seconds[0], seconds[2] / seconds[0]))
}

fn growth() -> Result<()> {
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
