//! Times the CUDA backend, and prints the seconds of each piece of work as JSON for `card.py`.

use std::collections::BTreeMap;

use pico_args::Arguments;
use ppl::__private::forward_kernel_time;
use ppl::prelude::*;
use ppl_benchmarks::forward::{Instrumental, LocalTrend, ROWS};

use crate::Result;
use crate::measure::{median, some_point, timed};
use crate::scale::Logistic;
use crate::simulate::Simulator;

const REPEATS: usize = 7;
const PREDICTORS: usize = 25;

type Seconds = BTreeMap<String, f64>;

pub fn run(mut arguments: Arguments) -> Result<()> {
    let rows = arguments.opt_value_from_str("--rows")?.unwrap_or(1_000_000);
    let mut random = Simulator::new();
    let data = Data::new().with("z", random.normals(ROWS)).with("t", random.normals(ROWS));
    let mut seconds = Seconds::new();
    for draws in crate::names(arguments, &["4000", "100000"])? {
        seconds.extend(forward("local_trend", &LocalTrend::<500>::from_data(&data)?, draws.parse()?)?);
        seconds.extend(forward("iv", &Instrumental::<ROWS>::from_data(&data)?, draws.parse()?)?);
    }
    let y: Vec<_> = (0..rows).map(|_| random.bernoulli_logit(0.0)).collect();
    let model = Logistic::<DYN, PREDICTORS>::new(random.rows::<PREDICTORS>(rows), y)?;
    for points in [1, 4] {
        seconds.insert(format!("logistic gradient, {points} at once"), gradient(&model, points)?);
    }
    println!("{}", serde_json::to_string(&seconds)?);
    Ok(())
}

/// The median of what `measure` returns, after a call that pays for compilation.
fn repeated(mut measure: impl FnMut() -> ppl::Result<f64>) -> ppl::Result<f64> {
    measure()?;
    (0..REPEATS).map(|_| measure()).collect::<ppl::Result<Vec<_>>>().map(median)
}

fn forward(workload: &str, model: &impl Model, draws: usize) -> ppl::Result<Seconds> {
    let draw = || model.prior_predictive().draws(draws).seed(1).backend(Backend::Cuda).run();
    let on_device = repeated(|| {
        let before = forward_kernel_time();
        draw().map(|_| (forward_kernel_time() - before).as_secs_f64())
    })?;
    let to_host = repeated(|| {
        let (trace, timing) = timed(draw);
        trace.map(|_| timing.wall)
    })?;
    let name = |place: &str| format!("{workload}, {draws} draws, {place}");
    Ok(Seconds::from([(name("on the device"), on_device), (name("to the host"), to_host)]))
}

/// Positions start on the host and results end there, as in sampling.
fn gradient(model: &impl Model, points: usize) -> ppl::Result<f64> {
    let (mut density, positions) = (model.density().backend(Backend::Cuda), some_point(points * model.dim()));
    let (mut gradients, mut logps) = (vec![0.0; positions.len()], vec![0.0; points]);
    repeated(|| {
        let (result, timing) = timed(|| density.try_logp_grad_batch(&positions, &mut gradients, &mut logps));
        result.map(|()| timing.wall)
    })
}
