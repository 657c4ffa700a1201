//! How far a chain got.

use super::attribute::{Attribute, Attributes};

/// The posterior's attribute that says how many starts its chains shared, if they did.
pub(crate) const SUPERCHAINS: &str = "superchains";

/// One chain of a group. Its arrays are as long as the longest chain, and padded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Chain {
    /// The chain's number, which picks its random streams. It need not be its position.
    pub number: usize,
    /// How many draws it holds in this group.
    pub draws: usize,
    /// Whether it finished.
    pub status: ChainStatus,
    pub(crate) attributes: Attributes,
}

/// How a chain ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChainStatus {
    /// It made all its draws.
    Complete,
    /// It was cancelled or killed, or is still running.
    Incomplete,
    /// It stopped for this reason.
    Failed(String),
}

impl Chain {
    pub(crate) fn new(number: usize, draws: usize, status: ChainStatus) -> Self {
        Self { number, draws, status, attributes: Attributes::new() }
    }

    /// What differs between chains belongs here: `Trace::merge` wants a group's attributes equal.
    pub(crate) fn with_attribute(mut self, name: &str, value: impl Into<Attribute>) -> Self {
        self.attributes.insert(name.to_owned(), value.into());
        self
    }

    /// A fact about this chain alone, such as the metric that it chose.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.get(name)
    }
}
