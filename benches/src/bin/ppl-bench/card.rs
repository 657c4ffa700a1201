//! Times the CUDA backend, and prints a line of JSON for each piece of work, which `card.py` reads.

use std::io::Write;
use std::path::PathBuf;

use pico_args::Arguments;
use ppl::__private::forward_kernel_time;
use ppl::prelude::*;
use ppl_benchmarks::Posteriordb;
use ppl_benchmarks::forward::{Instrumental, LocalTrend, ROWS};
use ppl_benchmarks::posteriors::Posterior;
use serde_json::json;

use crate::Result;
use crate::measure::{median, some_point, timed};
use crate::scale::{Grouped, Logistic};
use crate::simulate::Simulator;

const REPEATS: usize = 7;
const GRADIENTS_PER_REPEAT: usize = 20;
const MANY_ROWS: usize = 1_000_000;
/// The parameters of radon, in the order in which `--save-draws` writes them.
const RADON: [&str; 5] = ["mu_alpha", "sigma_alpha", "z", "beta", "sigma_y"];

pub fn run(mut arguments: Arguments) -> Result<()> {
    let settings = Chains {
        chains: arguments.opt_value_from_str("--chains")?.unwrap_or(1024),
        tune: arguments.opt_value_from_str("--tune")?.unwrap_or(500),
        draws: arguments.opt_value_from_str("--draws")?.unwrap_or(200),
        path: arguments.opt_value_from_str("--save-draws")?,
    };
    for part in crate::names(arguments, &["forward", "gradients", "chains"])? {
        match part.as_str() {
            "forward" => forward_draws()?,
            "gradients" => gradients()?,
            "chains" => many_chains(&settings)?,
            _ => return Err(format!("unknown part {part}; the parts are forward, gradients and chains").into()),
        }
    }
    Ok(())
}

fn report(work: &str, seconds: f64) {
    println!("{}", json!({ "work": work, "seconds": seconds }));
}

/// The median of what `measure` returns, after a call that pays for compilation.
fn repeated(mut measure: impl FnMut() -> ppl::Result<f64>) -> ppl::Result<f64> {
    measure()?;
    (0..REPEATS).map(|_| measure()).collect::<ppl::Result<Vec<_>>>().map(median)
}

fn forward_draws() -> Result<()> {
    let mut random = Simulator::new();
    let mut rows = |count: usize| Data::new().with("z", random.normals(count)).with("t", random.normals(count));
    let (few, many) = (rows(ROWS), rows(MANY_ROWS));
    for draws in [1000, 100_000] {
        forward("local_trend", &LocalTrend::<500>::from_data(&few)?, draws)?;
        forward("iv", &Instrumental::<DYN>::from_data(&few)?, draws)?;
    }
    Ok(forward(&format!("iv of {MANY_ROWS} rows"), &Instrumental::<DYN>::from_data(&many)?, 100)?)
}

fn forward(workload: &str, model: &impl Model, draws: usize) -> ppl::Result<()> {
    let mut on_device = Vec::new();
    let to_host = repeated(|| {
        let before = forward_kernel_time();
        let (trace, timing) = timed(|| model.prior_predictive().draws(draws).seed(1).backend(Backend::Cuda).run());
        on_device.push((forward_kernel_time() - before).as_secs_f64());
        trace.map(|_| timing.wall)
    })?;
    report(&format!("{workload}, {draws} draws, on the device"), median(on_device.split_off(1)));
    report(&format!("{workload}, {draws} draws, to the host"), to_host);
    Ok(())
}

fn gradients() -> Result<()> {
    let mut random = Simulator::new();
    let outcomes = |random: &mut Simulator, rows: usize| Vec::from_iter((0..rows).map(|_| random.bernoulli_logit(0.0)));
    let model = Logistic::<DYN, 25>::new(random.rows::<25>(MANY_ROWS), outcomes(&mut random, MANY_ROWS))?;
    for points in [1, 4] {
        gradient(&format!("logistic, {MANY_ROWS} x 25, {points} at once"), &model, points)?;
    }
    let (rows, columns) = (10_000, 1000);
    let x = Vec::from_iter((0..rows).map(|_| random.normals(columns)));
    let data = Data::new().with("x", x).with("y", outcomes(&mut random, rows));
    gradient(&format!("logistic, {rows} x {columns}"), &Logistic::<DYN, DYN>::from_data(&data)?, 1)?;
    for (rows, groups) in [(100_000, 1000), (MANY_ROWS, 1000), (MANY_ROWS, 100_000)] {
        let data = Data::new().with("group", random.indices(rows, groups)).dim("J", groups);
        let data = data.with("x", random.normals(rows)).with("y", outcomes(&mut random, rows));
        gradient(&format!("grouped, {rows} rows in {groups}"), &Grouped::<DYN, DYN>::from_data(&data)?, 1)?;
    }
    Ok(())
}

/// Positions start on the host and results end there, as in sampling.
fn gradient(work: &str, model: &impl Model, points: usize) -> ppl::Result<()> {
    let (mut density, positions) = (model.density().backend(Backend::Cuda), some_point(points * model.dim()));
    let (mut gradients, mut logps) = (vec![0.0; positions.len()], vec![0.0; points]);
    let mut evaluate = |_| density.try_logp_grad_batch(&positions, &mut gradients, &mut logps);
    let seconds = repeated(|| {
        let (result, timing) = timed(|| (0..GRADIENTS_PER_REPEAT).try_for_each(&mut evaluate));
        result.map(|()| timing.wall / GRADIENTS_PER_REPEAT as f64)
    })?;
    // At these sizes the emulator is too slow, so this is where they are checked.
    let mut expected = vec![0.0; model.dim()];
    let logp = model.density().logp_grad(&positions[..model.dim()], &mut expected);
    let mut pairs = expected.iter().zip(&gradients).chain([(&logp, &logps[0])]);
    if !pairs.all(|(expected, found)| (found - expected).abs() <= 1e-9 * expected.abs().max(1.0)) {
        return Err(ppl::Error::new(ppl::ErrorKind::Check, format!("the card and the processor disagree on {work}")));
    }
    report(work, seconds);
    Ok(())
}

struct Chains {
    chains: usize,
    tune: usize,
    draws: usize,
    path: Option<PathBuf>,
}

/// A whole fit of radon, from its starts to its draws on the host.
fn many_chains(&Chains { chains, tune, draws, ref path }: &Chains) -> Result<()> {
    let posterior = Posterior::named("radon")?;
    let model = (posterior.bind)(&Posteriordb::from_env()?.data(posterior)?)?;
    let request = model.sampling().sampler("chees[cuda]".parse()?).chains(chains).variables(RADON).seed(1).quiet(true);
    let (first, compiling) = timed(|| request.clone().tune(0).draws(1).run());
    first?;
    let (fit, timing) = timed(|| request.tune(tune).draws(draws).run());
    let fit = fit?;
    let steps = fit.chains()[0].attribute("leapfrog_steps").and_then(|steps| steps.as_u64());
    let verdict = fit.verdict().to_string();
    let figures = json!({ "work": "radon", "seconds": timing.wall, "compile_s": compiling.wall, "steps": steps, "verdict": verdict });
    println!("{figures}");
    if let Some(path) = path {
        let mut file = std::io::BufWriter::new(std::fs::File::create(path)?);
        for name in RADON {
            fit.posterior(name)?.to_f64().iter().try_for_each(|draw| file.write_all(&draw.to_le_bytes()))?;
        }
        file.flush()?;
    }
    Ok(())
}
