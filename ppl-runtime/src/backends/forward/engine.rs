//! What a backend must do for forward sampling: run a plan for a span of draws.

use super::failed::FailedDraws;
use super::moments::Moments;
use super::plan::{Plan, Span};
use crate::base::error::Result;
use crate::base::workers;

/// Runs one plan. A draw's values depend on the plan, its chain and its number alone.
pub(crate) trait Engine: Send {
    fn plan(&self) -> &Plan;

    /// Overwrites `outputs`, which hold `[draw][element]` over the span for each of
    /// `Plan::outputs`, and reports draws in which a random variable is NaN.
    fn draw(&mut self, span: &Span, outputs: &mut [&mut [f64]]) -> Result<FailedDraws>;

    /// Adds the span's draws to `moments`, of which there is one for each of `Plan::outputs`.
    fn summarise(&mut self, span: &Span, moments: &mut [Moments]) -> Result<FailedDraws> {
        const BATCH: usize = 8;
        let buffer = |moments: &Moments| vec![0.0; BATCH * moments.len()];
        let mut buffers: Vec<_> = moments.iter().map(buffer).collect();
        let mut failed = FailedDraws::default();
        for batch in span.split(BATCH) {
            let pairs = buffers.iter_mut().zip(&*moments);
            let mut rows: Vec<_> =
                pairs.map(|(buffer, moments)| &mut buffer[..batch.draws.len() * moments.len()]).collect();
            failed.merge(self.draw(&batch, &mut rows)?);
            (moments.iter_mut().zip(rows)).for_each(|(moments, rows)| moments.add_rows(rows));
        }
        Ok(failed)
    }

    /// How many engines like this one should work at once.
    fn concurrency(&self) -> usize {
        workers::available()
    }

    /// The most draws to give `draw` at a time. It may depend on the number of threads.
    fn draw_span(&self) -> usize {
        // Few, long spans keep threads from waiting on one another's first touch of a page.
        let share = self.plan().total_draws().div_ceil(4 * self.concurrency());
        share.max(1).next_multiple_of(8)
    }

    /// The most draws to give `summarise` at a time. Rounding depends on it, so it must not
    /// depend on the number of threads.
    fn summary_span(&self) -> usize {
        128
    }
}
