//! Layer 1: errors, warnings, memory and threads. It knows nothing of models.

pub(crate) mod archive;
pub(crate) mod audience;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod json;
pub(crate) mod memory;
pub(crate) mod seed;
pub(crate) mod sorting;
pub(crate) mod warnings;
pub(crate) mod wording;
pub(crate) mod workers;
