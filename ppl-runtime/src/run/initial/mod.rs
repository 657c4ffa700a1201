//! Start values: the user's overrides, jitter, and the points that they give.

pub(crate) mod approach;
pub(crate) mod candidates;
mod diagnosis;
pub(crate) mod initvals;
pub(crate) mod jitter;
pub(crate) mod per_chain;
pub(crate) mod plan;
pub(crate) mod points;
pub(crate) mod start;
pub(crate) mod starter;
pub(crate) mod value;
