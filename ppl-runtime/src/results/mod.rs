//! Layer 4: traces, and all that is done with one: diagnostics, stores, reports and exports.

mod arithmetic;
pub(crate) mod comparison;
pub(crate) mod diagnostics;
mod export;
mod partial;
pub mod plot;
mod report;
pub(crate) mod store;
pub(crate) mod trace;
pub(crate) mod verdict;
