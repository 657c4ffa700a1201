//! The runner: finds the starts, has the chains moved, and gathers the trace.

use super::collector::{Collector, Sink};
use super::initial::candidates::{Departure, StartRequest};
use super::options::Store;
use super::output::{Arrays, Outcome};
use super::plan::Plan;
use super::progress;
use crate::backends::centring::CentringMap;
use crate::base::error::{Error, ErrorKind, Result, contain};
use crate::base::workers;
use crate::results::store::stream::{Stream, StreamPlan};
use crate::results::trace::groups::Trace;

/// Chains that are ready to move, in order.
pub(crate) struct Chains<'a> {
    pub plan: &'a Plan,
    pub(super) starts: Vec<Result<Departure>>,
    pub(super) collectors: Vec<Collector<'a>>,
    stream: Option<&'a Stream>,
}

impl<'a> Chains<'a> {
    /// A refusal to resume any chain comes before a write to any other.
    fn new(
        plan: &'a Plan,
        starts: Vec<Result<Departure>>,
        sinks: Vec<Sink<'a>>,
        stream: Option<&'a Stream>,
    ) -> Result<Self> {
        let collectors = (plan.numbers.iter().zip(&starts).zip(sinks))
            .map(|((&number, start), sink)| Collector::new(plan, number, start.as_ref().ok(), sink))
            .collect::<Result<_>>()?;
        Ok(Self { plan, starts, collectors, stream })
    }

    /// Allows writes to the store. Holding the bars keeps those of finished chains on the screen until all are done.
    pub(super) fn begin(&mut self) -> Result<Vec<progress::Bar>> {
        self.stream.map_or(Ok(()), Stream::begin)?;
        let options = &self.plan.options;
        let bars =
            if options.quiet { Vec::new() } else { progress::bars(&self.plan.numbers, options.tune, options.draws) };
        self.collectors.iter_mut().zip(&bars).for_each(|(collector, bar)| collector.bar = Some(bar.clone()));
        Ok(bars)
    }
}

/// `move_chains` gives the outcomes in the order of the chains.
pub(crate) fn run(plan: Plan, move_chains: impl FnOnce(Chains<'_>) -> Result<Vec<Outcome>>) -> Result<Trace> {
    let (groups, began) = (plan.groups()?, plan.began);
    let (trace, outcomes) = match &plan.options.store {
        None => {
            let mut arrays = Arrays::new(groups, plan.numbers.len())?;
            let starts = find_starts(&plan)?;
            let sinks = arrays.shares().into_iter().map(Sink::Memory).collect();
            let outcomes = move_chains(Chains::new(&plan, starts, sinks, None)?)?;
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
            let outcomes = move_chains(Chains::new(&plan, starts, sinks, Some(&stream))?)?;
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
    let numbers = plan.numbers.iter().copied().take(plan.start_count());
    let mut starts = workers::share(&mut vec![(); workers::available()], numbers, depart);
    if starts.iter().all(Result::is_err) {
        starts.swap_remove(0).map_err(|error| plan.bound().warnings.explain(error))?;
    }
    for first in 0..plan.numbers.len() - starts.len() {
        let again = |error: &Error| Error::new(error.kind(), error.to_string());
        starts.push(starts[first].as_ref().cloned().map_err(again));
    }
    Ok(starts)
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
