//! Times the quick answers. `peers/quick.py` sets them beside CmdStan's.

use pico_args::Arguments;
use ppl::prelude::*;
use ppl_benchmarks::Posteriordb;
use ppl_benchmarks::posteriors::Posterior;
use serde_json::{Value, json};

use crate::Result;
use crate::measure::timed;

pub fn run(mut arguments: Arguments) -> Result<()> {
    let seed = arguments.opt_value_from_str("--seed")?.unwrap_or(1);
    let (posteriors, database) = (crate::fit::chosen(arguments)?, Posteriordb::from_env()?);
    for posterior in posteriors {
        let data = database.data(posterior)?;
        let bind = || (posterior.bind)(&data);
        let (mode, timing) = timed(|| bind()?.mode(seed));
        let optimise = match mode {
            Ok((values, warnings)) => json!({ "cpu_s": timing.cpu, "values": values, "warnings": warnings }),
            Err(error) => json!({ "error": error.to_string() }),
        };
        let laplace = report(posterior, || bind()?.approximations().0.seed(seed).quiet(true).run())?;
        let pathfinder = report(posterior, || bind()?.approximations().1.seed(seed).quiet(true).run())?;
        println!(
            "{}",
            json!({ "model": posterior.name, "optimise": optimise, "laplace": laplace, "pathfinder": pathfinder })
        );
    }
    Ok(())
}

fn report(posterior: &Posterior, approximate: impl FnOnce() -> ppl::Result<Trace>) -> Result<Value> {
    let (fit, timing) = timed(approximate);
    let fit = match fit {
        Ok(fit) => fit,
        Err(error) => return Ok(json!({ "error": error.to_string() })),
    };
    let draws = Value::from_iter(posterior.reported(&fit)?.into_iter().map(|scalar| (scalar.name, scalar.values)));
    Ok(json!({ "cpu_s": timing.cpu, "pareto_k": fit.attribute("pareto_k").and_then(|k| k.as_f64()), "draws": draws }))
}
