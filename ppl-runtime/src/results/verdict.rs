//! Whether a run can be trusted, and what to do if not.

use std::fmt;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wording::printable;

/// The problems that a trace shows, the gravest first, and then their likely causes.
#[derive(Clone, PartialEq)]
pub struct Verdict {
    pub(super) problems: Vec<Problem>,
}

impl Verdict {
    /// Whether no check found a problem.
    pub fn is_ok(&self) -> bool {
        self.problems.is_empty()
    }

    /// The problems, the gravest first, and then their likely causes.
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
                write!(f, "\n  {}", printable(advice))?;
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

impl Problem {
    pub(super) fn new(kind: ProblemKind, finding: String, advice: &str) -> Self {
        Self { kind, finding, advice: advice.to_owned(), elements: Vec::new(), chains: Vec::new() }
    }

    pub(super) fn unreadable(error: &Error) -> Self {
        let finding = format!("Some draws could not be checked: {error}.");
        Self::new(ProblemKind::Unreadable, finding, "Keep a store in place while its trace is in use.")
    }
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
    /// A chain's first kept draws were still on their way to the posterior.
    ShortWarmup,
    /// A chain stayed far below the others' log density, or hardly moved.
    Stranded,
    /// Chains that each mix well are in different places.
    Modes,
    /// Parameters trade off against each other, or one drifts without bound.
    Unidentified,
    /// `ode` or another solver failed on the way to some draws.
    FailedSolves,
    /// The draws of `laplace` or `pathfinder` have a Pareto k above 0.7, or very uneven importance weights.
    PoorApproximation,
}

/// The Pareto k above which importance weights cannot be trusted, however many they are.
pub(crate) const GREATEST_GOOD_K: f64 = 0.7;

/// "chain 2" or "chains 0, 1, 3".
pub(super) fn chain_list(numbers: &[usize]) -> String {
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!("chain{plural} {}", first_few(numbers.iter().map(usize::to_string)))
}

pub(super) fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    const LISTED: usize = 8;
    let more = items.len().saturating_sub(LISTED);
    let listed = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}
