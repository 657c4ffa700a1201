//! What generated code calls, and all that is the same for every model. Use it through `ppl`.
//!
//! The modules are layers, and each may use only those above it in this list. `tests/layers.rs`
//! enforces that, and docs/internals.md in the repository says what each holds.

mod base;

mod program;

mod data;

mod results;

mod backends;

mod run;

mod inference;

mod api;

pub use crate::api::approximation::Laplace;
pub use crate::api::approximation::Optimise;
pub use crate::api::approximation::Pathfinder;
pub use crate::api::calibration::Calibration;
pub use crate::api::check::Check;
pub use crate::api::criticism::CrossValidation;
pub use crate::api::criticism::PowerScaling;
pub use crate::api::density::Density;
pub use crate::api::model::Dynamic;
pub use crate::api::model::InitialPoint;
pub use crate::api::model::InitialPoints;
pub use crate::api::model::Model;
pub use crate::api::predictive::PosteriorPredictive;
pub use crate::api::predictive::PriorPredictive;
#[cfg(feature = "mpi")]
pub use crate::api::ranks::Ranks;
#[cfg(feature = "mpi")]
pub use crate::api::ranks::Sharded;
pub use crate::api::sampling::Sampling;
pub use crate::api::smc::Smc;
pub use crate::backends::choice::Backend;
pub use crate::backends::choice::Gradient;
pub use crate::base::error::Error;
pub use crate::base::error::ErrorKind;
pub use crate::base::error::Result;
pub use crate::data::input::DataValue;
pub use crate::data::named::Data;
pub use crate::data::read::options::DataReader;
pub use crate::inference::approximation::mode::Mode;
pub use crate::inference::chees::options::Chees;
#[cfg(feature = "nutpie")]
pub use crate::inference::nutpie::options::Nutpie;
pub use crate::inference::nuts::options::Metric;
pub use crate::inference::nuts::options::Nuts;
pub use crate::inference::predictive::summaries::ElementSummaries;
pub use crate::inference::sampler::Sampler;
pub use crate::program::info::DYN;
pub use crate::results::comparison::loo::Loo;
pub use crate::results::comparison::ranking::Comparison;
pub use crate::results::comparison::ranking::ComparisonRow;
pub use crate::results::comparison::ranking::compare;
pub use crate::results::comparison::sensitivity::Sensitivity;
pub use crate::results::comparison::sensitivity::SensitivityRow;
pub use crate::results::diagnostics::row::SummaryRow;
pub use crate::results::diagnostics::summary::Summary;
pub use crate::results::plot;
pub use crate::results::trace::groups::Trace;
pub use crate::results::verdict::Problem;
pub use crate::results::verdict::ProblemKind;
pub use crate::results::verdict::Verdict;
pub use crate::run::initial::initvals::Earlier;
pub use crate::run::initial::initvals::Init;
pub use crate::run::initial::initvals::Initval;
pub use crate::run::initial::initvals::Initvals;
pub use crate::run::initial::jitter::Jitter;
pub use crate::run::initial::per_chain::ChainInitvals;
pub use crate::run::initial::value::StartValue;
pub use crate::run::stop::CancelHandle;

/// Draws, as groups of named arrays, and what is made from them.
pub mod trace {
    pub use crate::results::trace::array::Array;
    pub use crate::results::trace::attribute::Attribute;
    pub use crate::results::trace::chain::Chain;
    pub use crate::results::trace::chain::ChainStatus;
    pub use crate::results::trace::group::Group;
    pub use crate::results::trace::groups::Trace;
    pub use crate::results::trace::values::Values;
}

/// The names that most programs need.
pub mod prelude {
    pub use crate::api::density::Density;
    pub use crate::api::model::Model;
    #[cfg(feature = "mpi")]
    pub use crate::api::ranks::Ranks;
    pub use crate::api::sampling::Sampling;
    pub use crate::backends::choice::Backend;
    pub use crate::backends::choice::Gradient;
    pub use crate::data::named::Data;
    pub use crate::inference::chees::options::Chees;
    #[cfg(feature = "nutpie")]
    pub use crate::inference::nutpie::options::Nutpie;
    pub use crate::inference::nuts::options::Metric;
    pub use crate::inference::nuts::options::Nuts;
    pub use crate::inference::sampler::Sampler;
    pub use crate::program::info::DYN;
    pub use crate::results::comparison::ranking::compare;
    pub use crate::results::diagnostics::summary::Summary;
    pub use crate::results::trace::array::Array;
    pub use crate::results::trace::groups::Trace;
    pub use crate::results::verdict::Verdict;
    pub use crate::run::initial::initvals::Init;
    pub use crate::run::initial::initvals::Initvals;
    pub use crate::run::initial::jitter::Jitter;
    pub use crate::run::stop::CancelHandle;
}

/// What the C interface needs. It may change in any release.
#[doc(hidden)]
pub mod __foreign {
    pub use crate::api::transforms::Transforms;
    pub use crate::api::untyped::*;
    pub use crate::base::audience::{Audience, ChainProgress};
    pub use crate::base::error::contain;
    pub use crate::data::flat::{Flat, Labelling};
    pub use crate::results::comparison::parts::LooParts;
    pub use crate::results::store::tree::{Coordinate, Tree, TreeArray, TreeGroup};
}

/// What generated code needs. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cuda")]
    pub use crate::backends::cuda::compile::latest_assembler_log;
    #[cfg(feature = "cuda")]
    pub use crate::backends::cuda::direct::density_on_card;
    #[cfg(feature = "cuda")]
    pub use crate::backends::cuda::direct::forward_on_card;
    #[cfg(feature = "cuda")]
    pub use crate::backends::cuda::forward::forward_kernel_time;
    #[cfg(feature = "cuda")]
    pub use crate::backends::cuda::teams::with_teams_of;
    #[cfg(feature = "cuda")]
    pub use crate::program::cuda_source::CudaCode;
    #[cfg(feature = "cuda")]
    pub use crate::program::cuda_source::CudaKernels;
    #[cfg(feature = "cuda")]
    pub use crate::program::cuda_source::CudaSource;
    #[cfg(feature = "mpi")]
    pub use ppl_abi::{Merge, Split, Total};
    pub use ppl_math::lanes::{Dual, LogSum, Mask, Real, load_whole, spans, store_whole};
    pub use ppl_math::{linalg, random, rows, special};

    pub use crate::api::model::Dynamic;
    pub use crate::backends::choice::Job;
    pub use crate::backends::choice::dispatch;
    pub use crate::data::column::Column;
    pub use crate::data::field::Field;
    pub use crate::data::input::Along;
    pub use crate::data::input::Input;
    pub use crate::data::input::Leaf;
    pub use crate::data::input::Named;
    pub use crate::data::input::Unnamed;
    pub use crate::program::bound::*;
    pub use crate::program::external::external;
    pub use crate::program::info::*;
    pub use crate::program::kernels::*;
    pub use crate::program::reuse::*;
    pub use crate::program::support::*;

    pub const IS_UNOPTIMISED: bool = cfg!(unoptimised);
}
