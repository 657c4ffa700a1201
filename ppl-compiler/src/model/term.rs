//! The statements that add to the density.

use super::Distribution;
use crate::diagnostics::Place;
use crate::ir::{Id, Range};

/// A `~` or a potential.
pub struct Term<'a> {
    /// As the user wrote it.
    pub text: String,
    /// Of its right side.
    pub place: Place,
    pub statement: Statement<'a>,
    /// The variables that it reads. `transform` finds them.
    pub reads: Vec<usize>,
    pub share: Share,
}

/// How a term enters the density. `transform` decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Share {
    Plain,
    /// Inside a sum over discrete unknowns.
    Summed,
    /// Not at all, since its variable is drawn afterwards.
    Dropped,
}

pub enum Statement<'a> {
    Site(Box<Site<'a>>),
    /// What `target +=` adds.
    Potential(Id),
}

/// A `~`, at one event: a whole-array statement is a loop around its site.
pub struct Site<'a> {
    pub variable: usize,
    /// Where the event lies in the variable.
    pub index: Vec<Id>,
    /// A buffer that stands for the event in formulas.
    pub value: Id,
    /// With this event's arguments; under `#[ordered]`, with those of one element.
    pub distribution: Distribution<'a>,
    /// The distribution's own, before any restriction.
    pub support: Support,
    /// Whether it has a density with no point masses, so that a gradient can move it.
    pub is_continuous: bool,
    pub restriction: Option<Restriction>,
    /// The value of `#[initval(..)]`.
    pub start: Option<Id>,
    pub inputs: Inputs,
    /// The loops around it, outermost first.
    pub loops: Vec<Range>,
    /// Whether it stands under an `if`.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Support {
    /// Closed; for an array, that of each element.
    Interval(Id, Id),
    Circular,
    Simplex,
    ZeroSum,
    CorrelationCholesky,
    Correlation,
    Covariance,
}

/// `#[bounds]` and `#[ordered]`: a smaller support with the same density.
pub struct Restriction {
    pub lower: Id,
    pub upper: Id,
    pub order: Option<Order>,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub struct Order {
    /// The elements of the vector. The site's arguments and bounds may use this loop's variable.
    pub along: Range,
    /// Whether all of them have the same distribution.
    pub are_alike: bool,
}

/// The arguments of a whole `~` statement, before it is taken event by event.
#[derive(Clone, Default)]
pub struct Inputs {
    pub values: Vec<Id>,
    /// The axes along which the distribution takes an argument whole.
    pub joint_axes: Vec<Id>,
}

impl Site<'_> {
    pub fn is_discrete(&self) -> bool {
        !self.is_continuous && !self.distribution.has_atoms()
    }
}

impl<'a> Term<'a> {
    pub fn site(&self) -> Option<&Site<'a>> {
        match &self.statement {
            Statement::Site(site) => Some(site),
            Statement::Potential(_) => None,
        }
    }

    /// Every expression that its density depends on.
    pub fn expressions(&self) -> Vec<Id> {
        match &self.statement {
            Statement::Potential(value) => vec![*value],
            Statement::Site(site) => {
                let bounds = site.restriction.iter().flat_map(|restriction| [restriction.lower, restriction.upper]);
                site.distribution.expressions().into_iter().chain(bounds).chain(site.index.iter().copied()).collect()
            }
        }
    }
}
