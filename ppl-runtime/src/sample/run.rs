//! A run from start to finish: find the starts, share out the chains, and gather the trace.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::builder::{Sampling, Store};
use super::choice::Method;
use super::collector::{Collector, Facts, Sink};
use super::driver::{Driver, Task};
use super::output::{Arrays, Outcome};
use super::plan::Plan;
use super::stop::Stop;
use super::{contain, progress};
use crate::density::Evaluator;
use crate::initial::ChainStart;
use crate::store::{Stream, StreamPlan};
use crate::{Error, ErrorKind, Result, Trace};

pub(super) fn run(request: Sampling) -> Result<Trace> {
    let began = Instant::now();
    let options = &request.options;
    let stop = Stop::new(options.cancel.clone(), options.time_limit, options.ctrl_c);
    let (plan, mut evaluator) = Plan::new(request)?;
    let groups = plan.groups(&mut *plan.open()?);
    let (trace, outcomes) = match &plan.options.store {
        None => {
            let mut arrays = Arrays::new(groups, plan.numbers.len())?;
            let starts = find_starts(&plan, &mut evaluator)?;
            let sinks = arrays.shares().into_iter().map(Sink::Memory).collect();
            let outcomes = run_chains(&plan, &stop, evaluator, starts, sinks, None)?;
            let trace = arrays.into_trace(&outcomes, began.elapsed().as_secs_f64());
            (trace.with_data(plan.bound()), outcomes)
        }
        Some(Store { path, resume }) => {
            let starts = find_starts(&plan, &mut evaluator)?;
            let contents =
                StreamPlan { groups, chains: plan.numbers.clone(), fixed: Trace::new().with_data(plan.bound()) };
            let mut stream = match resume {
                true => Stream::resume(path, contents)?,
                false => Stream::create(path, contents)?,
            };
            let sinks = (0..plan.numbers.len())
                .map(|position| Ok(Sink::Store(Box::new(stream.chain(position)?))))
                .collect::<Result<_>>()?;
            let outcomes = run_chains(&plan, &stop, evaluator, starts, sinks, Some(&stream))?;
            for (position, outcome) in outcomes.iter().enumerate() {
                if let Some(cause) = outcome.failure() {
                    stream.fail(position, cause);
                }
            }
            (stream.finish(began.elapsed().as_secs_f64())?, outcomes)
        }
    };
    drop(stop);
    if let Some(message) = describe_failures(&outcomes) {
        return Err(Error::new(ErrorKind::Run, message).with_trace(trace));
    }
    if !plan.options.quiet && !trace.verdict().is_ok() {
        progress::say(&trace.verdict().to_string());
    }
    Ok(trace)
}

/// Fails only if no chain can start.
fn find_starts(plan: &Plan, evaluator: &mut Box<dyn Evaluator>) -> Result<Vec<Result<ChainStart>>> {
    let Plan { starter, options, seed, .. } = plan;
    let mut starts = Vec::new();
    for &number in &plan.numbers {
        let initvals = plan.initvals(number);
        let start = contain(|| starter.start_chain(initvals, &options.jitter, *seed, number, &mut **evaluator));
        if start.is_err() {
            *evaluator = plan.open()?;
        }
        starts.push(start);
    }
    if starts.iter().all(Result::is_err) {
        starts.swap_remove(0).map_err(|error| plan.bound().warnings.explain(error))?;
    }
    Ok(starts)
}

/// The outcomes are in the order of the chains.
fn run_chains<'a>(
    plan: &'a Plan,
    stop: &Stop,
    evaluator: Box<dyn Evaluator>,
    starts: Vec<Result<ChainStart>>,
    sinks: Vec<Sink<'a>>,
    stream: Option<&Stream>,
) -> Result<Vec<Outcome>> {
    // A refusal to resume any chain comes before a write to any other.
    let collectors = (plan.numbers.iter().zip(&starts).zip(sinks))
        .map(|((&number, start), sink)| Collector::new(plan, number, start.as_ref().ok(), sink))
        .collect::<Result<Vec<_>>>()?;
    let mut first = Driver { plan, stop, evaluator };
    for (start, collector) in starts.iter().zip(&collectors) {
        start.iter().try_for_each(|start| first.check_last_draw(start, collector))?;
    }
    stream.map_or(Ok(()), Stream::begin)?;
    let mut bars = Vec::new().into_iter();
    if !plan.options.quiet {
        progress::note_if_unoptimised();
        bars = progress::bars(&plan.numbers, plan.options.tune, plan.options.draws).into_iter();
    }
    // Holding every bar keeps those of finished chains on the screen until all are done.
    let _shown = bars.clone();

    let (mut outcomes, mut tasks) = (Vec::new(), Vec::new());
    for (mut collector, start) in collectors.into_iter().zip(starts) {
        collector.bar = bars.next();
        match (collector.already_complete(), start) {
            (Some(outcome), _) => outcomes.push(outcome),
            (None, Ok(start)) => tasks.push(Task { start, collector }),
            (None, Err(error)) => outcomes.push(collector.finish(Err(error), &[], Facts::new())),
        }
    }

    let width = match plan.options.sampler.method {
        Method::Nuts(_) => first.evaluator.batch_width(),
        #[cfg(feature = "nutpie")]
        Method::Nutpie(_) => 1,
    };
    let teams = form_teams(tasks, width);
    let mut drivers = vec![first];
    while drivers.len() < thread_count().min(teams.len()) {
        let evaluator = plan.open()?;
        drivers.push(Driver { plan, stop, evaluator });
    }
    let (teams, finished) = (Mutex::new(teams.into_iter()), Mutex::new(&mut outcomes));
    let next_team = || teams.lock().unwrap_or_else(PoisonError::into_inner).next();
    in_parallel(drivers, |mut driver| {
        while let Some(team) = next_team() {
            let ended = driver.run(team);
            finished.lock().unwrap_or_else(PoisonError::into_inner).extend(ended);
        }
    });
    outcomes.sort_by_key(|outcome| outcome.chain.number);
    Ok(outcomes)
}

/// A SIMD batch is never wider than this. A wider one is a device's, which all chains should share.
const WIDEST_LANES: usize = 8;

/// Teams of at most `width` chains: as few as possible, but enough to keep the threads busy.
fn form_teams<T>(chains: Vec<T>, width: usize) -> Vec<Vec<T>> {
    let threads = if width > WIDEST_LANES { 1 } else { thread_count() };
    let count = chains.len().div_ceil(width).next_multiple_of(threads).min(chains.len());
    let mut teams: Vec<Vec<T>> = (0..count).map(|_| Vec::new()).collect();
    for (index, chain) in chains.into_iter().enumerate() {
        teams[index % count].push(chain);
    }
    teams
}

fn thread_count() -> usize {
    #[cfg(feature = "parallel")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}

fn in_parallel<T: Send>(workers: Vec<T>, work: impl Fn(T) + Sync) {
    #[cfg(feature = "parallel")]
    if workers.len() > 1 {
        let work = &work;
        return rayon::scope(|scope| {
            for worker in workers {
                scope.spawn(move |_| work(worker));
            }
        });
    }
    workers.into_iter().for_each(work);
}

fn describe_failures(outcomes: &[Outcome]) -> Option<String> {
    const LISTED: usize = 8;
    let describe = |outcome: &Outcome| Some(format!("chain {} failed: {}", outcome.chain.number, outcome.failure()?));
    let mut lines: Vec<String> = outcomes.iter().filter_map(describe).collect();
    let failed = lines.len();
    lines.truncate(LISTED);
    (failed > 0).then(|| {
        format!(
            "{failed} of {} chains failed. The draws that were made are in this error's `trace()`.\n{}",
            outcomes.len(),
            lines.join("\n")
        )
    })
}
