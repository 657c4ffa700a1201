//! Shares chains that move apart among threads.

use super::chain::{Facts, Method};
use super::output::Outcome;
use super::runner::Chains;
use super::team::{Driver, Task};
use crate::backends::evaluator::Evaluator;
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::base::workers;

pub(crate) fn run(mut chains: Chains<'_>, method: &impl Method, evaluator: Box<dyn Evaluator>) -> Result<Vec<Outcome>> {
    let plan = chains.plan;
    let mut first = Driver { plan, method, evaluator };
    for (start, collector) in chains.starts.iter().zip(&chains.collectors) {
        start.iter().try_for_each(|start| first.check_last_draw(start, collector))?;
    }
    let _shown = chains.begin()?;

    let (mut outcomes, mut tasks) = (Vec::new(), Vec::new());
    for (collector, start) in chains.collectors.into_iter().zip(chains.starts) {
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
    outcomes.arrange_by_key(|outcome| outcome.chain.number);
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
