//! Reports mistakes on the user's own tokens, and refuses a model that is too large.

use super::scope::Origin;
use super::{Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::Id;

/// Refuses a model whose inlined form would take minutes to compile.
const MAX_NODES: usize = 400_000;
const MAX_GRAPH_DEPTH: u32 = 1500;
/// Tokens tie evaluation to the Rust compiler's own thread, and so to its stack.
const MAX_INLINED_DEPTH: usize = 400;

/// Why evaluation stopped.
pub enum Stop {
    /// An error has been reported.
    Reported,
    /// The named distribution lacks a function that was called, which some callers can do without.
    Lacks(String, &'static str),
}

pub type Checked<T> = Result<T, Stop>;

/// What counts towards the limits.
#[derive(Default)]
pub struct Effort {
    /// How many expressions enclose the current statement.
    pub(super) expression_depth: usize,
    /// How many expressions have been evaluated. Repeated ones take time but add no nodes.
    pub(super) evaluations: usize,
    pub(super) too_large: bool,
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub fn fail<T>(&mut self, place: impl Into<Place>, message: impl Into<String>) -> Checked<T> {
        let place = self.blame(place.into());
        let mut message = message.into();
        if let (Origin::Library(_), Some(inner)) = (self.scope.origin, self.scope.calls.last()) {
            message = format!("in `{}`: {message}", inner.name);
        }
        self.diagnostics.error(place, message);
        Err(Stop::Reported)
    }

    pub(super) fn blame(&self, place: Place) -> Place {
        match self.scope.origin {
            Origin::Library(call) => call,
            _ => place,
        }
    }

    pub(super) fn in_library(&self) -> bool {
        matches!(self.scope.origin, Origin::Library(_))
    }

    /// Turns a missing function of a distribution into an error.
    pub fn required<T>(&mut self, result: Checked<T>, place: Place) -> Checked<T> {
        match result {
            Err(Stop::Lacks(name, function)) => self.fail(place, format!("`{name}` has no `{function}`")),
            other => other,
        }
    }

    pub(super) fn within_limits(&mut self, id: Option<Id>, place: Place) -> Checked<()> {
        if self.effort.too_large {
            return Err(Stop::Reported);
        }
        let excess = if self.graph.node_count().max(self.effort.evaluations) > MAX_NODES {
            format!("has over {MAX_NODES} operations")
        } else if id.is_some_and(|id| self.graph.depth(id) > MAX_GRAPH_DEPTH) {
            format!("has a chain of over {MAX_GRAPH_DEPTH} operations")
        } else if self.effort.expression_depth > MAX_INLINED_DEPTH {
            format!("is over {MAX_INLINED_DEPTH} levels deep")
        } else {
            return Ok(());
        };
        self.effort.too_large = true;
        let message = format!("with its functions inlined, the model {excess}; use a loop in place of repeated code");
        self.diagnostics.error(self.blame(place), message);
        Err(Stop::Reported)
    }
}

/// Evaluates all of `results` before giving up, so that each reports its own mistakes.
pub fn all<T>(results: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    results.into_iter().collect::<Vec<_>>().into_iter().collect()
}

/// Makes do without something that a distribution lacks.
pub fn optional<T>(result: Checked<T>) -> Checked<Option<T>> {
    match result {
        Err(Stop::Lacks(..)) => Ok(None),
        other => other.map(Some),
    }
}
