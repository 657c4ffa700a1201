//! Counts the seeds on which a fit at the default settings is good, and says why the others are not.

#[cfg(feature = "reproducers")]
mod reproducers;

use std::time::Duration;

use pico_args::Arguments;
use ppl::prelude::*;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::{Assessment, Estimates, Posteriordb};

use crate::Result;
use crate::measure::{figure, median, table, timed};

/// The most Monte Carlo standard errors between a mean and its reference.
const LARGEST_Z: f64 = 4.5;

type Compare = dyn Fn(&Trace) -> ppl::Result<Comparison>;

/// Something to fit, and what is known of its answer.
struct Case {
    /// Binds the data, which counts towards the time.
    sampling: Box<dyn Fn() -> ppl::Result<Sampling>>,
    compare: Box<Compare>,
    /// Where the log density of the bulk starts, if that is known without a fit.
    floor: f64,
}

/// How a complete fit compares with what is known.
#[derive(Default)]
struct Comparison {
    faults: Vec<String>,
    min_ess_bulk: f64,
}

/// One seed's fit.
struct Run {
    assessment: Assessment,
    clean_verdict: bool,
    gradients: f64,
    /// Transitions in each draw, on average over the chains.
    thin: f64,
    min_ess_bulk: f64,
    seconds: f64,
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let seeds: u64 = arguments.opt_value_from_str("--seeds")?.unwrap_or(10);
    let cap = Duration::try_from_secs_f64(arguments.opt_value_from_str("--cap")?.unwrap_or(60.0));
    let cap = cap.map_err(|_| "--cap must be a number of seconds, and not negative")?;
    if seeds == 0 {
        return Err("--seeds must be at least 1".into());
    }
    let all = Posterior::names();
    #[cfg(feature = "reproducers")]
    let all = [reproducers::ALL.map(|(name, _)| name).to_vec(), all].concat();
    let names = crate::names(arguments, &all)?;
    if let Some(name) = names.iter().find(|name| !all.contains(&name.as_str()) && Posterior::named(name).is_err()) {
        let all = all.join(", ");
        return Err(format!("this build has no `{name}` (`--features all` builds everything); it has {all}").into());
    }
    let cases = names.iter().map(|name| case(name)).collect::<Result<Vec<_>>>()?;

    table(
        "model | good seeds | bad, with a clean verdict | stranded chains | divergences | gradients | thin \
         | min ESS | ESS per s | why not good",
    );
    for (name, case) in names.iter().zip(&cases) {
        let runs = (1..=seeds).map(|seed| fit(case, seed, cap)).collect::<Result<Vec<_>>>()?;
        print_row(name, &runs, case.floor);
    }
    Ok(())
}

fn case(name: &str) -> Result<Case> {
    #[cfg(feature = "reproducers")]
    if let Some((_, case)) = reproducers::ALL.iter().find(|(other, _)| *other == name) {
        return Ok(case());
    }
    let (posterior, database) = (Posterior::named(name)?, Posteriordb::from_env()?);
    let (data, reference) = (database.data(posterior)?, database.reference(posterior)?);
    let compare = move |fit: &Trace| {
        let estimates = Estimates::of(&posterior.reported(fit)?)?;
        let agreements = reference.as_ref().map(|reference| estimates.against(reference)).transpose()?;
        let worst = agreements.iter().flatten().max_by(|a, b| a.z.abs().total_cmp(&b.z.abs()));
        let faults = worst.and_then(|scalar| mean_fault(&scalar.name, scalar.z)).into_iter().collect();
        Ok(Comparison { faults, min_ess_bulk: estimates.min_ess_bulk() })
    };
    Ok(Case {
        sampling: Box::new(move || Ok((posterior.bind)(&data)?.sampling())),
        compare: Box::new(compare),
        floor: f64::NEG_INFINITY,
    })
}

fn mean_fault(name: &str, z: f64) -> Option<String> {
    match z.abs() {
        ..=LARGEST_Z => None,
        z if z.is_finite() => Some(format!("the mean of {name} is {} standard errors out", figure(z))),
        _ => Some(format!("{name} has the same value in every draw")),
    }
}

fn fit(case: &Case, seed: u64, cap: Duration) -> Result<Run> {
    let (fit, timing) = timed(|| (case.sampling)()?.seed(seed).quiet(true).time_limit(cap).run());
    let fit = match fit {
        Ok(fit) => fit,
        Err(error) => {
            let fault = error.to_string().replace('\n', " ").replace('|', "\\|");
            let assessment = Assessment { faults: vec![fault], divergences: 0, spans: Vec::new() };
            let (gradients, thin) = (f64::NAN, f64::NAN);
            return Ok(Run {
                assessment,
                clean_verdict: false,
                gradients,
                thin,
                min_ess_bulk: 0.0,
                seconds: timing.cpu,
            });
        }
    };
    let mut assessment = Assessment::of(&fit)?;
    let (comparison, gradients) = match fit.is_complete() {
        true => ((case.compare)(&fit)?, crate::fit::leapfrog_steps(&fit)? as f64),
        false => (Comparison::default(), f64::NAN),
    };
    assessment.faults.extend(comparison.faults);
    let clean_verdict = fit.verdict().is_ok();
    let transitions: u64 = fit.chains().iter().filter_map(|chain| chain.attribute("thin")?.as_u64()).sum();
    let thin = transitions as f64 / fit.chains().len() as f64;
    Ok(Run { assessment, clean_verdict, gradients, thin, min_ess_bulk: comparison.min_ess_bulk, seconds: timing.cpu })
}

fn print_row(name: &str, runs: &[Run], known_floor: f64) {
    let floor = runs.iter().map(|run| run.assessment.floor()).fold(known_floor, f64::max);
    let (mut reasons, mut missed, mut stranded) = (Vec::new(), 0, 0);
    for (seed, run) in (1..).zip(runs) {
        let lost = run.assessment.stranded(floor);
        let mut faults: Vec<_> =
            lost.map(|span| format!("chain {} is stranded at lp {:.2e}", span.chain, span.highest)).collect();
        stranded += faults.len();
        faults.extend_from_slice(&run.assessment.faults);
        if !faults.is_empty() {
            reasons.push(format!("seed {seed}: {}.", faults.join(", ")));
            missed += usize::from(run.clean_verdict);
        }
    }
    let chains: usize = runs.iter().map(|run| run.assessment.spans.len()).sum();
    let divergences: usize = runs.iter().map(|run| run.assessment.divergences).sum();
    let finished: Vec<_> = runs.iter().filter(|run| !run.gradients.is_nan()).collect();
    let middle = |of: fn(&Run) -> f64| match finished.is_empty() {
        true => "-".to_owned(),
        false => figure(median(finished.iter().map(|run| of(run)))),
    };
    println!(
        "| {name} | {} of {} | {missed} | {stranded} of {chains} | {divergences} | {} | {} | {} | {} | {} |",
        runs.len() - reasons.len(),
        runs.len(),
        middle(|run| run.gradients),
        middle(|run| run.thin),
        middle(|run| run.min_ess_bulk),
        middle(|run| run.min_ess_bulk / run.seconds),
        reasons.join(" ")
    );
}
