//! Whether a run can be trusted, and what to do if not.

use std::collections::BTreeMap;
use std::fmt;

use super::convergence;
use super::scale::unit_for;
use super::scan::{for_each_draw, statistic};
use super::table::printable;
use crate::trace::layout::Freedom;
use crate::trace::{Array, ChainStatus, Group, Trace};
use crate::{Error, ErrorKind, Result};

const E_BFMI_LIMIT: f64 = 0.3;

/// The problems that a trace shows, the gravest first.
#[derive(Clone, PartialEq)]
pub struct Verdict {
    problems: Vec<Problem>,
}

/// One thing that is wrong with a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// Which check found it.
    pub kind: ProblemKind,
    /// What was found, in a sentence.
    pub finding: String,
    /// What to try.
    pub advice: String,
    /// The elements concerned, the worst first.
    pub elements: Vec<String>,
    /// The numbers of the chains concerned.
    pub chains: Vec<usize>,
}

/// The checks of a [`Verdict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// Draws that are on disk could not be read.
    Unreadable,
    /// A chain stopped with an error.
    FailedChain,
    /// A chain was cancelled or killed, or is still running.
    IncompleteChain,
    /// A chain never moved a free parameter.
    Stuck,
    /// A variable has draws that are NaN.
    NotANumber,
    /// Trajectories diverged after warm-up.
    Divergences,
    /// R-hat is above 1.01.
    RHat,
    /// The bulk or tail effective sample size is below 100 a chain.
    Ess,
    /// A chain's E-BFMI is below 0.3.
    Energy,
    /// Trajectories were cut short at the greatest tree depth.
    TreeDepth,
    /// The run itself left a warning.
    Warning,
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, finding: String, advice: &str) -> Self {
        Self { kind, finding, advice: advice.to_owned(), elements: Vec::new(), chains: Vec::new() }
    }

    pub(super) fn unreadable(error: &Error) -> Self {
        let finding = format!("Some draws could not be checked: {error}.");
        Self::new(ProblemKind::Unreadable, finding, "Keep a store in place while its trace is in use.")
    }
}

impl Verdict {
    /// Whether no check found a problem.
    pub fn is_ok(&self) -> bool {
        self.problems.is_empty()
    }

    /// The problems, the gravest first.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The first problem of one kind.
    pub fn problem(&self, kind: ProblemKind) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.kind == kind)
    }

    /// An error that lists the problems, if there are any.
    pub fn into_result(self) -> Result<()> {
        if self.is_ok() { Ok(()) } else { Err(Error::new(ErrorKind::Check, self.to_string())) }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problems.len() {
            0 => f.write_str("No problems found.")?,
            1 => f.write_str("This run has a problem:")?,
            count => write!(f, "This run has {count} problems:")?,
        }
        for Problem { finding, advice, .. } in &self.problems {
            write!(f, "\n- {}", printable(finding))?;
            if !advice.is_empty() {
                write!(f, "\n  {advice}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Trace {
    /// Checks the chains, the posterior and the sampler's statistics.
    pub fn verdict(&self) -> Verdict {
        // Work for rayon must not be started from inside `get_or_init`, which may then deadlock.
        let verdict = self.verdict.get().cloned().unwrap_or_else(|| self.examine());
        self.verdict.get_or_init(|| verdict).clone()
    }

    fn examine(&self) -> Verdict {
        let mut problems = unfinished_chains(self);
        if let Some(posterior) = self.find("posterior") {
            problems.extend(convergence::problems(posterior));
        }
        if let Some(stats) = self.find("sample_stats") {
            for found in [divergences(stats), tree_depth(stats, self.find("posterior")), energy(stats)] {
                problems.extend(found.unwrap_or_else(|error| Some(Problem::unreadable(&error))));
            }
        }
        let warnings = self.groups.iter().flat_map(Group::warnings);
        problems.extend(warnings.map(|text| Problem::new(ProblemKind::Warning, text.to_owned(), "")));
        problems.sort_by_key(|problem| problem.kind);
        problems.dedup_by(|a, b| a == b || [a.kind, b.kind] == [ProblemKind::Unreadable; 2]);
        Verdict { problems }
    }
}

/// "chain 2" or "chains 0, 1, 3".
pub(super) fn chain_list(numbers: &[usize]) -> String {
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!("chain{plural} {}", first_few(numbers.iter().map(usize::to_string)))
}

fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    const LISTED: usize = 8;
    let more = items.len().saturating_sub(LISTED);
    let listed = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}

fn unfinished_chains(trace: &Trace) -> Vec<Problem> {
    let mut failed: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut incomplete = Vec::new();
    let mut seen = std::collections::BTreeSet::new();
    for chain in trace.chains().iter().chain(trace.groups.iter().flat_map(Group::chains)) {
        match &chain.status {
            ChainStatus::Complete => {}
            _ if !seen.insert(chain.number) => {}
            ChainStatus::Incomplete => incomplete.push(chain),
            ChainStatus::Failed(cause) => failed.entry(cause).or_default().push(chain.number),
        }
    }
    let failures = failed.into_iter().map(|(cause, chains)| {
        let finding = format!("Failed: {}: {cause}", chain_list(&chains));
        let advice = "The other chains' draws are kept, but they may miss what stopped this one.";
        Problem { chains, ..Problem::new(ProblemKind::FailedChain, finding, advice) }
    });
    let mut problems: Vec<_> = failures.collect();
    if !incomplete.is_empty() {
        let chains: Vec<_> = incomplete.iter().map(|chain| chain.number).collect();
        let draws = first_few(incomplete.iter().map(|chain| chain.draws.to_string()));
        let finding = format!("The run is incomplete: {} stopped after {draws} draws.", chain_list(&chains));
        let advice = "The draws so far are kept. A run that streamed to a store can be resumed.";
        problems.push(Problem { chains, ..Problem::new(ProblemKind::IncompleteChain, finding, advice) });
    }
    problems
}

/// A problem if a flag is ever set. `event` completes "3 of 4000 draws".
fn flagged(stats: &Group, flag: &str, kind: ProblemKind, event: &str, advice: &str) -> Result<Option<Problem>> {
    let Some(array) = statistic(stats, flag) else {
        return Ok(None);
    };
    let (mut count, mut total, mut chains) = (0, 0, Vec::new());
    for (position, chain) in stats.chains().iter().enumerate() {
        let before = count;
        for_each_draw(array, position, chain.draws, |_, value| count += usize::from(value > 0.0))?;
        total += chain.draws;
        chains.extend((count > before).then_some(chain.number));
    }
    let finding = format!("{count} of {total} draws {event}, in {}.", chain_list(&chains));
    Ok((count > 0).then(|| Problem { chains, ..Problem::new(kind, finding, advice) }))
}

fn divergences(stats: &Group) -> Result<Option<Problem>> {
    let advice = "Part of the posterior may be missed. Raise `target_accept`, or reparameterise: \
                  write a hierarchical effect as mu + tau * z.";
    flagged(stats, "diverging", ProblemKind::Divergences, "diverged", advice)
}

fn tree_depth(stats: &Group, posterior: Option<&Group>) -> Result<Option<Problem>> {
    let is_free_angle = |array: &Array| array.layout.circular && array.layout.freedom != Freedom::Derived;
    let advice = if posterior.is_some_and(|posterior| posterior.arrays.iter().any(is_free_angle)) {
        "Trajectories can go round and round a widely spread angle. That costs time, and the draws of \
         an angle that nothing informs are wrong. Use `smc()`, or write it as `atan2` of two normals."
    } else {
        "This costs time but does not bias the draws. Centre and scale the predictors, tighten vague \
         priors, or allow deeper trees."
    };
    flagged(stats, "reached_max_treedepth", ProblemKind::TreeDepth, "reached the greatest tree depth", advice)
}

fn energy(stats: &Group) -> Result<Option<Problem>> {
    let Some(array) = statistic(stats, "energy") else {
        return Ok(None);
    };
    let (mut chains, mut lowest) = (Vec::new(), f64::INFINITY);
    for (position, chain) in stats.chains().iter().enumerate() {
        let mut greatest = 0.0_f64;
        for_each_draw(array, position, chain.draws, |_, energy| greatest = greatest.max(energy.abs()))?;
        let unit = unit_for(0.0, greatest);
        let (mut previous, mut jumps, mut mean, mut spread) = (0.0, 0.0, 0.0, 0.0);
        for_each_draw(array, position, chain.draws, |draw, energy| {
            let energy = energy / unit;
            jumps += if draw > 0 { (energy - previous).powi(2) } else { 0.0 };
            let shift = energy - mean;
            mean += shift / (draw + 1) as f64;
            spread += shift * (energy - mean);
            previous = energy;
        })?;
        if jumps / spread < E_BFMI_LIMIT {
            chains.push(chain.number);
            lowest = lowest.min(jumps / spread);
        }
    }
    let finding = format!("E-BFMI is below {E_BFMI_LIMIT} in {} (as low as {lowest:.3}).", chain_list(&chains));
    let advice = "The sampler is slow to reach the tails. Reparameterise funnels and heavy tails.";
    Ok((!chains.is_empty()).then(|| Problem { chains, ..Problem::new(ProblemKind::Energy, finding, advice) }))
}
