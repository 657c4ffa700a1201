//! What generated code calls, and all that is the same for every model. Use it through `ppl`.

mod backend;
mod check;
#[cfg(feature = "cuda")]
mod cuda;
mod data;
mod density;
mod diagnostics;
mod error;
mod external;
mod initial;
mod memory;
mod model;
mod predictive;
mod record;
mod report;
mod sample;
mod smc;
mod store;
pub mod trace;
mod workers;

use ppl_math::{lanes, random};

pub use backend::Backend;
pub use check::{Calibration, Check};
pub use data::{Data, DataReader, DataValue};
pub use density::{Density, Gradient};
pub use diagnostics::{Problem, ProblemKind, Summary, SummaryRow, Verdict};
pub use error::{Error, ErrorKind, Result};
pub use initial::{Earlier, Init, InitialPoint, InitialPoints, Initval, Initvals, Jitter, StartValue};
pub use model::{DYN, Model};
pub use predictive::{ElementSummaries, PosteriorPredictive, PriorPredictive};
#[cfg(feature = "nutpie")]
pub use sample::Nutpie;
pub use sample::{CancelHandle, ChainInitvals, Metric, Nuts, Sampler, Sampling};
pub use smc::Smc;
pub use trace::Trace;

/// The names that most programs need.
pub mod prelude {
    pub use crate::Data;
    #[cfg(feature = "nutpie")]
    pub use crate::Nutpie;
    pub use crate::{Backend, Density, Gradient};
    pub use crate::{CancelHandle, Metric, Nuts, Sampler, Sampling};
    pub use crate::{Init, Initvals, Jitter};
    pub use crate::{Summary, Trace, Verdict};

    pub use crate::{DYN, Model};
}

/// What generated code needs. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cuda")]
    pub use crate::cuda::{CudaKernels, CudaSource, density_on_card, forward_kernel_time, forward_on_card};
    pub use ppl_math::lanes::{Dual, LogSum, Mask, Real, load_whole, spans};
    pub use ppl_math::{linalg, random, rows, special};

    pub use crate::backend::{Job, dispatch};
    pub use crate::data::{Along, Column, Field, Input, Leaf, Named, Unnamed};
    pub use crate::external::external;
    pub use crate::model::bound::*;
    pub use crate::model::info::*;
    pub use crate::model::kernels::*;
    pub use crate::model::reuse::*;
    pub use crate::model::support::*;
}
