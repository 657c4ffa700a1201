//! Runs chains that learn from one another, and so make each draw together.
//!
//! They keep no checkpoint but their draws. A resumed run begins again, and passes over the draws that it has.

use super::chain::Facts;
use super::collector::Collector;
use super::output::Outcome;
use super::plan::Plan;
use super::runner::Chains;
use super::stats::DrawStats;
use crate::base::error::{Error, Result, contain};
use crate::base::workers;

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
    for index in (0..plan.length()).take_while(|_| !plan.stop.is_due()) {
        let needs_positions = index >= options.tune || options.save_warmup || options.store.is_some();
        company.advance(needs_positions)?;
        let (stats, positions) = company.latest();
        let threads = if needs_positions { workers::available() } else { 1 };
        let share = collectors.len().div_ceil(threads);
        let take = |(): &mut (), (number, some): (usize, &mut [Collector<'_>])| {
            (number * share..).zip(some).try_for_each(|(chain, collector)| {
                let position = if needs_positions { &positions[chain * dim..][..dim] } else { &[] };
                collector.take(index, position, &stats[chain])?;
                if collector.already_complete().is_some() { Ok(()) } else { collector.commit_if_due(Vec::new) }
            })
        };
        workers::share(&mut vec![(); threads], collectors.chunks_mut(share).enumerate(), take)
            .into_iter()
            .collect::<Result<()>>()?;
    }
    Ok(())
}
