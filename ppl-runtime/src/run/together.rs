//! Runs chains that learn from one another, and so make each draw together.
//!
//! They keep no checkpoint but their draws. A resumed run begins again, and passes over the draws that it has.

use std::time::Instant;

use super::chain::Facts;
use super::collector::Collector;
use super::output::Outcome;
use super::plan::Plan;
use super::runner::Chains;
use super::stats::DrawStats;
use crate::base::error::{Error, Result, contain};
use crate::base::workers;
use crate::results::store::writer::next_commit;

/// Chains that make each draw together.
pub(crate) trait Company {
    /// Makes the next draw of every chain.
    fn advance(&mut self, needs_positions: bool) -> Result<()>;

    /// The latest draws' statistics and, if they were asked for, their positions, one chain after another.
    fn latest(&self) -> (&[DrawStats], &[f64]);

    fn facts(&self) -> Facts;
}

/// `open` is given the starts, one chain after another. If one chain fails, all do.
pub(crate) fn run<C: Company>(
    mut chains: Chains<'_>,
    open: impl FnOnce(Vec<f64>) -> Result<C>,
) -> Result<Vec<Outcome>> {
    let starts = std::mem::take(&mut chains.starts).into_iter().collect::<Result<Vec<_>>>()?;
    let (plan, _shown) = (chains.plan, chains.begin()?);
    let mut collectors = chains.collectors;
    let facts = contain(|| {
        if starts.iter().any(|start| start.was_stopped) || collectors.iter().all(|own| own.already_complete().is_some())
        {
            return Ok(Facts::new());
        }
        collectors.iter_mut().zip(&starts).try_for_each(|(collector, start)| collector.take_start(&start.start))?;
        let mut company = open(starts.iter().flat_map(|start| &start.position).copied().collect())?;
        draw(plan, &mut company, &mut collectors).map(|()| company.facts())
    });
    let finish = |collector: Collector<'_>| match (collector.already_complete(), &facts) {
        (Some(outcome), _) => outcome,
        (None, Ok(facts)) => collector.finish(Ok(()), &[], facts.clone()),
        (None, Err(error)) => collector.finish(Err(Error::new(error.kind(), error.to_string())), &[], Facts::new()),
    };
    Ok(collectors.into_iter().map(finish).collect())
}

fn draw(plan: &Plan, company: &mut impl Company, collectors: &mut [Collector<'_>]) -> Result<()> {
    let (dim, options) = (plan.bound().dim(), &plan.options);
    let mut commit_due = next_commit(Instant::now());
    for index in (0..plan.length()).take_while(|_| !plan.stop.is_due()) {
        let is_kept = index >= options.tune || options.save_warmup;
        let needs_positions = is_kept || options.store.is_some();
        company.advance(needs_positions)?;
        let (stats, positions) = company.latest();
        for_each(collectors, if is_kept { workers::available() } else { 1 }, |chain, collector| {
            let position = if needs_positions { &positions[chain * dim..][..dim] } else { &[] };
            collector.take(index, position, &stats[chain])
        })?;
        // By their own clocks, a thousand chains would spend nearly all their time on commits.
        let now = Instant::now();
        if is_kept && options.store.is_some() && now >= commit_due {
            for_each(collectors, workers::available(), |_, collector| match collector.already_complete() {
                Some(_) => Ok(()),
                None => collector.commit_if_due(Vec::new),
            })?;
            commit_due = next_commit(now);
        }
    }
    Ok(())
}

fn for_each(
    collectors: &mut [Collector<'_>],
    threads: usize,
    work: impl Fn(usize, &mut Collector<'_>) -> Result<()> + Sync,
) -> Result<()> {
    let share = collectors.len().div_ceil(threads);
    let results =
        workers::share(&mut vec![(); threads], collectors.chunks_mut(share).enumerate(), |(), (number, some)| {
            (number * share..).zip(some).try_for_each(|(chain, collector)| work(chain, collector))
        });
    results.into_iter().collect()
}
