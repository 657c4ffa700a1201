//! How time and memory grow with rows and with parameters, and a long sum on two threads.

use pico_args::Arguments;
use ppl::Nuts;
use ppl::prelude::*;
use ppl_benchmarks::AnyModel;
use serde_json::json;

use crate::Result;
use crate::measure::{self, figure, number, peak_memory, table, timed};
use crate::simulate::Simulator;

model! {
    pub model Logistic<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [i64; N]) {
        alpha ~ Normal(0.0, 2.5);
        beta: [f64; K] ~ Normal(0.0, 2.5);
        y ~ BernoulliLogit(alpha + matvec(x, beta));
    }

    pub model Grouped<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], #[observed] y: [i64; N],
    ) {
        tau ~ HalfNormal(1.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        beta ~ Normal(0.0, 2.5);
        y ~ BernoulliLogit(tau * z[group] + beta * x);
    }
}

const PREDICTORS: usize = 5;
const ROWS_PER_GROUP: usize = 10;

/// A model, and how many numbers its data has.
type Simulated = (Box<dyn AnyModel>, usize);

fn logistic(rows: usize) -> Result<Simulated> {
    let mut random = Simulator::new();
    let x = random.rows::<PREDICTORS>(rows);
    let outcome = |row: &[f64; PREDICTORS]| random.bernoulli_logit(0.3 * row.iter().sum::<f64>());
    let y: Vec<_> = x.iter().map(outcome).collect();
    let model = Logistic::<DYN, PREDICTORS>::new(x, y)?;
    Ok((Box::new(model), rows * (PREDICTORS + 1)))
}

fn grouped(groups: usize) -> Result<Simulated> {
    let (mut random, rows) = (Simulator::new(), groups * ROWS_PER_GROUP);
    let (effect, x) = (random.normals(groups), random.normals(rows));
    let group = random.indices(rows, groups);
    let outcome = |(&group, x): (&usize, &f64)| random.bernoulli_logit(effect[group] + 0.5 * x);
    let y: Vec<_> = group.iter().zip(&x).map(outcome).collect();
    let data = Data::new().with("group", group).with("x", x).with("y", y);
    let model = Grouped::<DYN, DYN>::from_data(&data.dim("J", groups))?;
    Ok((Box::new(model), 3 * rows))
}

pub fn rows_on_two_threads() -> Result<()> {
    table(measure::THREAD_COLUMNS);
    measure::compare_threads("logistic, 1,000,000 rows", &["probe-rows"])
}

pub fn probe_long_chain() -> Result<()> {
    let sampling = logistic(1_000_000)?.0.sampling().seed(1).quiet(true);
    let (fit, timing) = timed(|| sampling.chains(1).tune(100).draws(100).run());
    let fingerprint = measure::fingerprint(&fit?.posterior("beta")?.to_f64());
    println!("{}", json!({"wall_s": timing.wall, "fingerprint": fingerprint}));
    Ok(())
}

pub fn scaling() -> Result<()> {
    table("size | ms per gradient | ns per unit | data and trace, MB | peak memory, MB | ratio");
    let rows = [100_000, 1_000_000, 10_000_000].map(|size| ("rows", size));
    let parameters = [1000, 10_000, 100_000].map(|size| ("parameters", size));
    for (unit, size) in rows.into_iter().chain(parameters) {
        let report = measure::child(1, &["probe-scale", unit, &size.to_string()])?;
        let [time, held, peak] = ["gradient_s", "held", "peak"].map(|name| number(&report, name));
        let per_unit = 1e9 * time / f64::from(size);
        let figures = [1e3 * time, per_unit, held / 1e6, peak / 1e6, peak / held].map(figure);
        println!("| {size} {unit} | {} |", figures.join(" | "));
    }
    Ok(())
}

/// Peak memory covers making the data, binding it and a short fit, less the idle program.
pub fn probe_size(mut arguments: Arguments) -> Result<()> {
    let (unit, size): (String, usize) = (arguments.free_from_str()?, arguments.free_from_str()?);
    let idle = peak_memory();
    let ((model, numbers), tune, draws) = match unit.as_str() {
        "rows" => (logistic(size)?, 10, 10),
        _ => (grouped(size)?, 200, 1000),
    };
    let sampling = model.sampling().sampler(Nuts::new().max_depth(2).into());
    let sampling = sampling.chains(1).tune(tune).draws(draws);
    let fit = sampling.seed(1).quiet(true).run()?;
    let peak = peak_memory() - idle;
    drop(fit);
    let mut density = [model.log_density()];
    let held = size_of::<f64>() * (numbers + draws * density[0].dim());
    let time = measure::gradient_times(&mut density)?[0];
    println!("{}", json!({"gradient_s": time, "held": held, "peak": peak}));
    Ok(())
}
