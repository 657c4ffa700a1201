//! Takes one chain's draws to memory or to a store, and keeps its checkpoints.

use super::chain::Facts;
use super::initial::candidates::Departure;
use super::initial::start::ChainStart;
use super::output::{Outcome, Share};
use super::plan::Plan;
use super::progress::{self, Bar};
use super::record::Recorder;
use super::stats::DrawStats;
use crate::base::archive::Archive;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result, refuse};
use crate::program::solvers::FailedSolvers;
use crate::results::store::writer::ChainWriter;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::provenance::is_near;

pub(super) enum Sink<'a> {
    Memory(Share<'a>),
    Store(Box<ChainWriter>),
}

/// The front of a checkpoint. The sampler's own state follows; without one, a resumed chain is
/// run again from its start, and the draws that are already held are passed over.
#[derive(Default)]
struct Tally {
    /// Draws taken, warm-up included.
    done: usize,
    gradients: usize,
    divergences: usize,
    /// Digests of the chain's first position and, in a store, of its latest.
    start: u64,
    latest: u64,
}

impl Tally {
    /// Its five words, and the archive's checksum.
    const BYTES: usize = 48;

    fn visit(&mut self, archive: &mut Archive<'_>) {
        for count in [&mut self.done, &mut self.gradients, &mut self.divergences] {
            archive.count(count, usize::MAX);
        }
        self.start = archive.word(self.start);
        self.latest = archive.word(self.latest);
    }
}

pub(super) struct Collector<'a> {
    plan: &'a Plan,
    pub number: usize,
    sink: Sink<'a>,
    pub bar: Option<Bar>,
    tally: Tally,
    rows: Vec<usize>,
    /// Made at the first draw, so that chains that wait their turn hold no scratch memory.
    recorder: Option<Recorder>,
    row: Vec<f64>,
    /// Whether a write has failed, after which the last commit must stand.
    broken: bool,
    /// Since the last draw.
    failed_solvers: FailedSolvers,
}

pub(super) fn damaged(number: usize) -> Error {
    let message = format!("the checkpoint of chain {number} is damaged, so it cannot be resumed");
    Error::new(ErrorKind::Storage, message)
}

/// Whether a stored chain began at these values but for rounding, as on another processor.
fn began_near(plan: &Plan, writer: &ChainWriter, values: Option<Vec<f64>>) -> Result<bool> {
    let group = plan.contents.start_group();
    let Some((group, values)) = group.filter(|&group| writer.rows(group) > 0).zip(values) else {
        return Ok(false);
    };
    Ok(writer.only_row(group)?.into_iter().zip(values).all(|(stored, value)| is_near(stored, value, 1e-12)))
}

impl<'a> Collector<'a> {
    /// Fails if the sink holds a chain that did not begin at `start`.
    pub fn new(plan: &'a Plan, number: usize, departure: Option<&Departure>, sink: Sink<'a>) -> Result<Self> {
        let (mut tally, mut rows) = (Tally::default(), vec![0; plan.contents.group_count()]);
        let values = departure.map(|departure| plan.contents.start_row(&departure.start));
        let start = departure.map_or(0, |departure| departure.identity);
        if let Sink::Store(writer) = &sink {
            rows = (0..rows.len()).map(|group| writer.rows(group)).collect();
            if let Some(checkpoint) = writer.checkpoint() {
                let front = checkpoint.get(..Tally::BYTES).unwrap_or_default();
                if !Archive::restore(front, |archive| tally.visit(archive)) {
                    return Err(damaged(number));
                }
            }
            if rows[0] != tally.done.saturating_sub(plan.options.tune) {
                return Err(damaged(number));
            }
            // The first release chose other starts where the user gave none.
            let is_comparable = writer.format_version() > 1 || departure.is_none_or(|departure| departure.is_given);
            if is_comparable && tally.start != 0 && tally.start != start && !began_near(plan, writer, values)? {
                return refuse(format!(
                    "the run cannot be resumed: chain {number} began at another point, so the \
                     initvals or the jitter have changed"
                ));
            }
        }
        Ok(Self {
            plan,
            number,
            sink,
            bar: None,
            tally: Tally { start, ..tally },
            rows,
            recorder: None,
            row: Vec::new(),
            broken: false,
            failed_solvers: FailedSolvers::default(),
        })
    }

    /// Draws taken so far, warm-up included.
    pub fn done(&self) -> usize {
        self.tally.done
    }

    /// The sampler's state at the last checkpoint.
    pub fn saved_state(&self) -> Option<&[u8]> {
        let Sink::Store(writer) = &self.sink else {
            return None;
        };
        let state = writer.checkpoint()?.get(Tally::BYTES..);
        state.filter(|state| !state.is_empty())
    }

    pub fn is_streaming(&self) -> bool {
        matches!(self.sink, Sink::Store(_)) && !self.broken
    }

    fn push(&mut self, group: usize) -> Result<()> {
        match &mut self.sink {
            Sink::Memory(share) => share.push(group, &self.row),
            Sink::Store(writer) => writer.push(group, &self.row).inspect_err(|_| self.broken = true)?,
        }
        self.rows[group] += 1;
        Ok(())
    }

    pub fn take_start(&mut self, start: &ChainStart) -> Result<()> {
        match self.plan.contents.start_group() {
            Some(group) if self.rows[group] == 0 => {
                self.row = self.plan.contents.start_row(start);
                self.push(group)
            }
            _ => Ok(()),
        }
    }

    /// Takes note of a position on the way to the next draw that has no density.
    pub fn note_impossible(&mut self, position: &[f64]) {
        // Failures in warm-up are to be expected, and finding their cause means solving again.
        if self.tally.done >= self.plan.options.tune || self.plan.options.save_warmup {
            self.failed_solvers.note(&self.plan.model, position, f64::NEG_INFINITY);
        }
    }

    /// Takes the chain's draw number `index`, counting warm-up.
    pub fn take(&mut self, index: usize, position: &[f64], stats: &DrawStats) -> Result<()> {
        let digest = || Digest::new().reals(position).finish();
        let mut stats = *stats;
        stats.failed_solvers.include(std::mem::take(&mut self.failed_solvers));
        if index >= self.tally.done {
            self.keep(index, position, &stats)?;
            self.tally.done += 1;
            self.tally.gradients += stats.n_steps;
            self.tally.divergences += usize::from(stats.diverging && index >= self.plan.options.tune);
            if self.is_streaming() {
                self.tally.latest = digest();
            }
        } else if index + 1 == self.tally.done && digest() != self.tally.latest {
            return refuse(
                "running it again did not give the stored draws, so the model or the processor \
                 has changed",
            );
        }
        if let Some(bar) = &mut self.bar {
            bar.show(index + 1, self.tally.divergences);
        }
        if !self.plan.options.quiet {
            progress::note_if_slow_and_unoptimised(self.plan.began, self.bar.as_ref());
        }
        Ok(())
    }

    fn keep(&mut self, index: usize, position: &[f64], stats: &DrawStats) -> Result<()> {
        let plan = self.plan;
        let warmup = index < plan.options.tune;
        if warmup && !plan.options.save_warmup {
            return Ok(());
        }
        // Recording may panic in the user's code, so it is done before any group gets a row.
        let mut recorder = self.recorder.take().unwrap_or_else(|| plan.contents.recorder.clone());
        recorder.record(position, plan.seed, self.number, index);
        let stats = plan.contents.stats_row(stats);
        for group in 0..self.rows.len() {
            if plan.contents.fill_row(group, warmup, &recorder, &stats, &mut self.row) {
                self.push(group)?;
            }
        }
        self.recorder = Some(recorder);
        Ok(())
    }

    fn checkpoint(&mut self, state: &[u8]) -> Vec<u8> {
        let mut checkpoint = Archive::save(|archive| self.tally.visit(archive));
        checkpoint.extend_from_slice(state);
        checkpoint
    }

    /// Makes the draws so far durable, if that is due. `state` gives the sampler's state.
    #[inline]
    pub fn commit_if_due(&mut self, state: impl FnOnce() -> Vec<u8>) -> Result<()> {
        if !matches!(&self.sink, Sink::Store(writer) if writer.is_due()) {
            return Ok(());
        }
        let checkpoint = self.checkpoint(&state());
        if let Sink::Store(writer) = &mut self.sink {
            writer.commit(&checkpoint).inspect_err(|_| self.broken = true)?;
        }
        Ok(())
    }

    /// Ends the chain. `facts` are recorded if it is complete.
    pub fn finish(mut self, result: Result<()>, state: &[u8], facts: Facts) -> Outcome {
        let status = match result {
            Err(error) => ChainStatus::Failed(error.to_string()),
            Ok(()) if self.tally.done == self.plan.length() => ChainStatus::Complete,
            Ok(()) => ChainStatus::Incomplete,
        };
        let mut chain = Chain::new(self.number, 0, status);
        if chain.status == ChainStatus::Complete {
            chain = chain.with_attribute("leapfrog_steps", self.tally.gradients);
            chain.attributes.extend(facts.into_iter().map(|(name, value)| (name.to_owned(), value)));
        }
        let checkpoint = self.checkpoint(state);
        if let Sink::Store(writer) = &mut self.sink
            && !self.broken
        {
            for (name, value) in &chain.attributes {
                writer.set_attribute(name, value.clone());
            }
            if let Err(error) = writer.finish(chain.status.clone(), &checkpoint) {
                chain.status = ChainStatus::Failed(error.to_string());
            }
        }
        let outcome = Outcome { chain, rows: self.rows };
        if let (Some(bar), Some(cause)) = (&self.bar, outcome.failure()) {
            bar.fail(cause);
        }
        outcome
    }

    /// The outcome of a chain that an earlier run completed.
    pub fn already_complete(&self) -> Option<Outcome> {
        let Sink::Store(writer) = &self.sink else {
            return None;
        };
        (*writer.status() == ChainStatus::Complete)
            .then(|| Outcome { chain: Chain::new(self.number, 0, ChainStatus::Complete), rows: self.rows.clone() })
    }
}
