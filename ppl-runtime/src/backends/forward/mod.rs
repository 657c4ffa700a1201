//! What all backends share in forward sampling: the plan that they run, and what they report.

pub(crate) mod engine;
pub(crate) mod failed;
pub(crate) mod moments;
pub(crate) mod plan;
pub(crate) mod running;
pub(crate) mod undrawn;
