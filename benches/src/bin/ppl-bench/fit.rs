//! Times the posteriors: their gradients, and whole fits.

use std::path::PathBuf;

use pico_args::Arguments;
use ppl::prelude::*;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::{Agreement, Estimates, Posteriordb};
use serde_json::json;

use crate::Result;
use crate::measure::{self, figure, table, timed};

pub fn chosen(arguments: Arguments) -> Result<Vec<&'static Posterior>> {
    let names = crate::names(arguments, &Posterior::names())?;
    let posteriors = names.iter().map(|name| Posterior::named(name));
    Ok(posteriors.collect::<ppl::Result<_>>()?)
}

pub fn gradients(mut arguments: Arguments) -> Result<()> {
    let as_json = arguments.contains("--json");
    let (posteriors, database) = (chosen(arguments)?, Posteriordb::from_env()?);
    if !as_json {
        table("model | coordinates | binding, µs | scalar, µs | SIMD, µs | scalar / SIMD");
    }
    for posterior in posteriors {
        let data = database.data(posterior)?;
        let (model, binding) = timed(|| (posterior.bind)(&data));
        let model = model?;
        if as_json {
            let seconds = measure::gradient_times_at(&mut [model.log_density()], |dim| posterior.timing_point(dim))?[0];
            println!("{}", json!({ "model": posterior.name, "gradient_s": seconds }));
            continue;
        }
        let backends = [Backend::Scalar, Backend::Simd];
        let mut densities = backends.map(|backend| model.log_density().backend(backend));
        let times = measure::gradient_times_at(&mut densities, |dim| posterior.timing_point(dim))?;
        let [binding, scalar, simd] = [binding.cpu, times[0], times[1]].map(|s| figure(1e6 * s));
        let (name, dim, ratio) = (posterior.name, densities[0].dim(), times[0] / times[1]);
        println!("| {name} | {dim} | {binding} | {scalar} | {simd} | {ratio:.2} |");
    }
    Ok(())
}

pub fn fits(mut arguments: Arguments) -> Result<()> {
    let seed = arguments.opt_value_from_str("--seed")?.unwrap_or(1);
    let chains = arguments.opt_value_from_str("--chains")?.unwrap_or(4);
    let tune = arguments.opt_value_from_str("--tune")?.unwrap_or(1000);
    let draws = arguments.opt_value_from_str("--draws")?.unwrap_or(1000);
    let sampler: Sampler = match arguments.contains("--diagonal") {
        true => Nuts::new().metric(Metric::Diagonal).into(),
        false => arguments.opt_value_from_str("--sampler")?.unwrap_or_default(),
    };
    let save_draws: Option<PathBuf> = arguments.opt_value_from_str("--save-draws")?;
    let as_json = arguments.contains("--json");
    let (posteriors, database) = (chosen(arguments)?, Posteriordb::from_env()?);
    if !as_json {
        table(
            "model | CPU s | steps | µs per step | min ESS | ESS per s | divergences | largest z \
             | largest sd error",
        );
    }
    for posterior in posteriors {
        let data = database.data(posterior)?;
        let (fit, timing) = timed(|| {
            let sampling = (posterior.bind)(&data)?.sampling().sampler(sampler.clone()).seed(seed).quiet(true);
            sampling.chains(chains).tune(tune).draws(draws).run()
        });
        let fit = fit?;
        let (steps, scalars) = (leapfrog_steps(&fit)?, posterior.reported(&fit)?);
        let divergences: f64 = fit.sample_stats("diverging")?.to_f64().iter().sum();
        let values = || scalars.iter().flat_map(|scalar| &scalar.values);
        if let Some(path) = &save_draws {
            let bytes: Vec<_> = values().flat_map(|value| value.to_le_bytes()).collect();
            std::fs::write(path, bytes)?;
        }
        if as_json {
            let report = json!({
                "version": env!("CARGO_PKG_VERSION"),
                "wall_s": timing.wall,
                "cpu_s": timing.cpu,
                "steps": steps,
                "divergences": divergences,
                "scalars": scalars.iter().map(|scalar| &scalar.name).collect::<Vec<_>>(),
                "fingerprint": measure::fingerprint(values()),
            });
            println!("{report}");
            continue;
        }
        let estimates = Estimates::of(&scalars)?;
        let agreements = database.reference(posterior)?.map(|reference| estimates.against(&reference)).transpose()?;
        let largest = |of: fn(&Agreement) -> f64, unit: &str| {
            let values = agreements.iter().flatten().map(|scalar| of(scalar).abs());
            values.max_by(f64::total_cmp).map_or("-".to_owned(), |value| format!("{value:.1}{unit}"))
        };
        let (cpu, ess) = (timing.cpu, estimates.min_ess_bulk());
        let figures = [cpu, steps as f64, 1e6 * cpu / steps as f64, ess, ess / cpu].map(figure);
        println!(
            "| {} | {} | {divergences} | {} | {} |",
            posterior.name,
            figures.join(" | "),
            largest(|scalar| scalar.z, ""),
            largest(|scalar| 100.0 * scalar.sd_error, "%")
        );
    }
    Ok(())
}

/// The steps of all chains, warm-up included.
pub fn leapfrog_steps(fit: &Trace) -> Result<u64> {
    let chains = fit.chains().iter();
    let steps = chains.map(|chain| chain.attribute("leapfrog_steps")?.as_u64());
    Ok(steps.sum::<Option<u64>>().ok_or("a chain did not count its steps")?)
}

pub fn cores(arguments: Arguments) -> Result<()> {
    let posteriors = chosen(arguments)?;
    table(measure::THREAD_COLUMNS);
    let compare = |p: &&Posterior| measure::compare_threads(p.name, &["fit", p.name, "--json"]);
    posteriors.iter().try_for_each(compare)
}
