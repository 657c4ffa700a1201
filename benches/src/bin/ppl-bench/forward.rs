//! Times prior predictive sampling.

use std::collections::BTreeMap;

use pico_args::Arguments;
use ppl::prelude::*;
use ppl_benchmarks::forward;
use serde_json::json;

use crate::Result;
use crate::measure::{figure, median, peak_memory, reset_peak_memory, table, timed};
use crate::simulate::Simulator;

pub fn run(mut arguments: Arguments) -> Result<()> {
    let seed = arguments.opt_value_from_str("--seed")?.unwrap_or(1);
    let draws: usize = arguments.opt_value_from_str("--draws")?.unwrap_or(4000);
    let repeats: usize = arguments.opt_value_from_str("--repeats")?.unwrap_or(5);
    let as_json = arguments.contains("--json");
    let names = crate::names(arguments, &["local_trend", "iv"])?;
    if !as_json {
        table("workload | CPU ms | draws per s | output, MB | peak memory / output");
    }
    let mut random = Simulator::new();
    let data = Data::new().with("z", random.normals(forward::ROWS));
    let data = data.with("t", random.normals(forward::ROWS));
    for name in names {
        reset_peak_memory();
        let idle = peak_memory();
        let draw = match name.as_str() {
            "local_trend" => forward::local_trend,
            "iv" => forward::iv,
            _ => {
                return Err(format!("there is no workload `{name}`: use local_trend or iv").into());
            }
        };
        // As for the peers, the first call is not timed, and nor is freeing the last result.
        let mut trace = draw(&data, draws, seed)?;
        let peak = peak_memory() - idle;
        let mut timings = Vec::new();
        for _ in 0..repeats.max(1) {
            drop(trace);
            let (result, timing) = timed(|| draw(&data, draws, seed));
            trace = result?;
            timings.push(timing);
        }
        let cpu = median(timings.iter().map(|timing| timing.cpu));
        let (mut shapes, mut spreads, mut bytes) = (BTreeMap::new(), BTreeMap::new(), 0.0);
        for group in [trace.group("prior")?, trace.group("prior_predictive")?] {
            for variable in group.variables() {
                let array = group.get(variable)?;
                let values = array.as_f64().ok_or("a variable is not real")?;
                bytes += size_of_val(values) as f64;
                shapes.insert(variable, &array.shape()[1..]);
                spreads.insert(variable, last_element_sd(values, draws));
            }
        }
        if as_json {
            let report = json!({
                "peer": "ppl",
                "version": format!("ppl {}", env!("CARGO_PKG_VERSION")),
                "workload": name,
                "draws": draws,
                "repeats": repeats,
                "sampling_wall_s": median(timings.iter().map(|timing| timing.wall)),
                "sampling_cpu_s": cpu,
                "draws_per_s": draws as f64 / cpu,
                "shapes": shapes,
                "last_element_sd": spreads,
            });
            println!("{report}");
        } else {
            let figures = [1e3 * cpu, draws as f64 / cpu, bytes / 1e6, peak / bytes].map(figure);
            println!("| {name} | {} |", figures.join(" | "));
        }
    }
    Ok(())
}

fn last_element_sd(values: &[f64], draws: usize) -> f64 {
    let last = || values.chunks(values.len() / draws).filter_map(<[f64]>::last);
    let mean = last().sum::<f64>() / draws as f64;
    (last().map(|value| (value - mean).powi(2)).sum::<f64>() / draws as f64).sqrt()
}
