//! Start values: the user's overrides, jitter, and the points that they give.

mod diagnosis;
mod initvals;
mod jitter;
mod plan;
mod points;
mod starter;
mod value;

pub use initvals::{Earlier, Init, Initval, Initvals};
pub use jitter::Jitter;
pub(crate) use plan::Plan;
pub(crate) use points::unconstrain;
pub use points::{InitialPoint, InitialPoints};
pub(crate) use starter::{ChainStart, Initialiser, Starter};
pub use value::StartValue;

use crate::{Error, ErrorKind};

fn start_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Start, message)
}

/// A seed for a run that was given none. It fits an `i64`, so that any reader of a trace keeps it.
pub(crate) fn fresh_seed() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) >> 1
}
