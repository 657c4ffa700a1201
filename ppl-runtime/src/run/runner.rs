//! The runner: finds the starts, shares the chains among threads, and gathers the trace.

use super::chain::{Facts, Method};
use super::collector::{Collector, Sink};
use super::initial::candidates::{Departure, StartRequest};
use super::options::Store;
use super::output::{Arrays, Outcome};
use super::plan::Plan;
use super::progress;
use super::team::{Driver, Task};
use crate::backends::centring::CentringMap;
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, ErrorKind, Result, contain};
use crate::base::workers;
use crate::results::store::stream::{Stream, StreamPlan};
use crate::results::trace::groups::Trace;

pub(crate) fn run(plan: Plan, evaluator: Box<dyn Evaluator>, method: &impl Method) -> Result<Trace> {
    let (groups, began) = (plan.groups()?, plan.began);
    let (trace, outcomes) = match &plan.options.store {
        None => {
            let mut arrays = Arrays::new(groups, plan.numbers.len())?;
            let starts = find_starts(&plan)?;
            let sinks = arrays.shares().into_iter().map(Sink::Memory).collect();
            let outcomes = run_chains(&plan, method, evaluator, starts, sinks, None)?;
            let trace = arrays.into_trace(&outcomes, began.elapsed().as_secs_f64());
            (trace.with_data(plan.bound()), outcomes)
        }
        Some(Store { path, resume }) => {
            let starts = find_starts(&plan)?;
            let contents =
                StreamPlan { groups, chains: plan.numbers.clone(), fixed: Trace::new().with_data(plan.bound()) };
            let mut stream = match resume {
                true => Stream::resume(path, contents)?,
                false => Stream::create(path, contents)?,
            };
            let sinks = (0..plan.numbers.len())
                .map(|position| Ok(Sink::Store(Box::new(stream.chain(position)?))))
                .collect::<Result<_>>()?;
            let outcomes = run_chains(&plan, method, evaluator, starts, sinks, Some(&stream))?;
            for (position, outcome) in outcomes.iter().enumerate() {
                if let Some(cause) = outcome.failure() {
                    stream.fail(position, cause);
                }
            }
            (stream.finish(began.elapsed().as_secs_f64())?, outcomes)
        }
    };
    // This gives Ctrl-C back, since the verdict on a large trace takes time and cannot be stopped.
    let quiet = plan.options.quiet;
    drop(plan);
    if let Some(message) = describe_failures(&outcomes) {
        return Err(Error::new(ErrorKind::Run, message).with_trace(trace));
    }
    if !quiet {
        progress::say_verdict(&trace);
    }
    Ok(trace)
}

/// Fails only if no chain can start.
fn find_starts(plan: &Plan) -> Result<Vec<Result<Departure>>> {
    let Plan { model, options, seed, .. } = plan;
    let depart = |(): &mut (), chain: usize| {
        let model = &model.holding_its_own();
        let request =
            StartRequest { model, initvals: plan.initvals(chain), jitter: &options.jitter, seed: *seed, chain };
        contain(|| {
            let mut evaluator = plan.open_for(model)?;
            request.depart(options.tune, &mut *evaluator, CentringMap::open(model, plan.backend), &plan.stop)
        })
    };
    let mut starts = workers::share(&mut vec![(); workers::available()], plan.numbers.iter().copied(), depart);
    if starts.iter().all(Result::is_err) {
        starts.swap_remove(0).map_err(|error| plan.bound().warnings.explain(error))?;
    }
    Ok(starts)
}

/// The outcomes are in the order of the chains.
fn run_chains<'a>(
    plan: &'a Plan,
    method: &impl Method,
    evaluator: Box<dyn Evaluator>,
    starts: Vec<Result<Departure>>,
    sinks: Vec<Sink<'a>>,
    stream: Option<&Stream>,
) -> Result<Vec<Outcome>> {
    // A refusal to resume any chain comes before a write to any other.
    let collectors = (plan.numbers.iter().zip(&starts).zip(sinks))
        .map(|((&number, start), sink)| Collector::new(plan, number, start.as_ref().ok(), sink))
        .collect::<Result<Vec<_>>>()?;
    let mut first = Driver { plan, method, evaluator };
    for (start, collector) in starts.iter().zip(&collectors) {
        start.iter().try_for_each(|start| first.check_last_draw(start, collector))?;
    }
    stream.map_or(Ok(()), Stream::begin)?;
    let mut bars = Vec::new().into_iter();
    if !plan.options.quiet {
        bars = progress::bars(&plan.numbers, plan.options.tune, plan.options.draws).into_iter();
    }
    // Holding every bar keeps those of finished chains on the screen until all are done.
    let _shown = bars.clone();

    let (mut outcomes, mut tasks) = (Vec::new(), Vec::new());
    for (mut collector, start) in collectors.into_iter().zip(starts) {
        collector.bar = bars.next();
        match (collector.already_complete(), start) {
            (Some(outcome), _) => outcomes.push(outcome),
            (None, Ok(start)) if start.was_stopped => {
                let state = collector.saved_state().unwrap_or_default().to_vec();
                outcomes.push(collector.finish(Ok(()), &state, Facts::new()));
            }
            (None, Ok(start)) => tasks.push(Task { start, collector }),
            (None, Err(error)) => outcomes.push(collector.finish(Err(error), &[], Facts::new())),
        }
    }

    let teams = form_teams(tasks, first.team_size());
    let mut drivers = vec![first];
    while drivers.len() < workers::available().min(teams.len()) {
        let evaluator = plan.open()?;
        drivers.push(Driver { plan, method, evaluator });
    }
    outcomes.extend(workers::share(&mut drivers, teams.into_iter(), Driver::run).into_iter().flatten());
    outcomes.sort_by_key(|outcome| outcome.chain.number);
    Ok(outcomes)
}

/// A SIMD batch is never wider than this. A wider one is a device's, which all chains should share.
const WIDEST_LANES: usize = 8;

/// Teams of at most `width` chains: as few as possible, but enough to keep the threads busy.
fn form_teams<T>(chains: Vec<T>, width: usize) -> Vec<Vec<T>> {
    let threads = if width > WIDEST_LANES { 1 } else { workers::available() };
    let count = chains.len().div_ceil(width).next_multiple_of(threads).min(chains.len());
    let mut teams: Vec<Vec<T>> = (0..count).map(|_| Vec::new()).collect();
    for (index, chain) in chains.into_iter().enumerate() {
        teams[index % count].push(chain);
    }
    teams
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
