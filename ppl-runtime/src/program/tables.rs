//! A table of function pointers for each thing that a model can do.
//!
//! `of` is the only generic step. It is what makes the user's crate compile a kernel, so a table is
//! filled only for a request that needs it.

use ppl_abi::CheckKind;
use ppl_math::lanes::Dual;
#[cfg(feature = "simd")]
use ppl_math::lanes::simd::{Narrow, NarrowRows, Wide};

use super::bound::Bound;
use super::cache::CacheEntry;
#[cfg(feature = "cuda")]
use super::cuda_source::CudaSource;
use super::info::ModelInfo;
use super::kernels::{Failures, Frame, Kernels, Scratch, Shard};
use super::reuse::Reuse;
use super::stack::with_room;
use super::units;
use crate::base::error::{Result, invalid};

/// `Kernels::density`: one point, with the rows of the data in lanes.
pub(crate) type RowsKernel<R> = fn(R, &Bound, Shard, &[f64], &mut [f64], &mut Scratch<R>) -> f64;

/// `Kernels::density_of_points`: one point in each lane.
#[cfg(feature = "simd")]
pub(crate) type PointsKernel<R> = fn(R, &Bound, &[R], &mut [R], &mut Scratch<R>) -> R;

/// `Kernels::prior_density` or `Kernels::log_jacobian`.
type ShareKernel = fn(f64, &Bound, &[f64], &mut [f64], &mut Scratch<f64>) -> f64;

/// `Kernels::reference` or `Kernels::forward`.
pub(crate) type FrameKernel<R> = fn(R, &Bound, Frame<'_, R>, &mut Scratch<R>);

/// `Kernels::draw_states`.
pub(crate) type StatesKernel<R> = fn(R, &Bound, Frame<'_, f64>, &mut Scratch<R>);

/// A kernel that has no lanes.
type PlainKernel = fn(&Bound, Frame<'_, f64>, &mut Scratch<f64>);

type DeriveKernel = fn(&[usize], &[usize], &mut [Vec<f64>]) -> std::result::Result<(), String>;

/// Checks data, and does the work that depends on data alone.
#[derive(Clone, Copy)]
pub(crate) struct BindingTable {
    pub info: &'static ModelInfo,
    pub extents: &'static [usize],
    pub constants: fn() -> Vec<f64>,
    pub derive: DeriveKernel,
    pub validate: fn(&Bound) -> Failures,
    pub prepare: fn(&Bound) -> Vec<Vec<f64>>,
}

impl BindingTable {
    pub fn of<K: Kernels>() -> Self {
        Self {
            info: K::INFO,
            extents: K::EXTENTS,
            constants: K::constants,
            derive: K::derive,
            validate: |bound| with_room(|| K::validate(bound)),
            prepare: |bound| with_room(|| K::prepare(bound)),
        }
    }

    /// Brings the data that `extern fn`s make up to date with the rest.
    pub fn derive_data(&self, bound: &mut Bound) -> Result<()> {
        (self.derive)(&bound.dims, &bound.absent, &mut bound.data).map_err(invalid)
    }

    /// Checks a model's data, and readies it for the density: it notes the sums that cannot be done, and fills the
    /// cache if nothing is in the way. Returns each check that failed, with its message.
    pub fn admit(&self, bound: &mut Bound) -> Vec<(CheckKind, String)> {
        let failures = (self.validate)(bound);
        let kinds = failures.found.iter().map(|&(check, _)| self.info.checks[check].kind);
        let failed = Vec::from_iter(kinds.zip(failures.messages(self.info)));
        let of_kind = |kind: CheckKind| failed.iter().filter(move |failure| failure.0 == kind);
        bound.obstacles = of_kind(CheckKind::CannotSum).map(|(_, message)| message.clone()).collect();
        if of_kind(CheckKind::Invalid).next().is_none() && bound.has_density() {
            bound.cache = (self.prepare)(bound).into_iter().map(CacheEntry::from).collect();
        }
        failed
    }
}

/// The log density and its gradient, for every backend.
#[derive(Clone, Copy)]
pub(crate) struct DensityTable {
    pub scalar: RowsKernel<f64>,
    /// The unoptimised density on dual numbers, which gives forward-mode gradients.
    pub duals: FrameKernel<Dual>,
    #[cfg(feature = "simd")]
    pub wide: RowsKernel<Wide>,
    #[cfg(feature = "simd")]
    pub narrow: RowsKernel<NarrowRows>,
    #[cfg(feature = "simd")]
    pub points: Option<PointsKernel<Narrow>>,
    #[cfg(feature = "cuda")]
    pub cuda: CudaSource,
}

impl DensityTable {
    pub fn of<K: Kernels>() -> Self {
        Self {
            scalar: units::scalar::rows::<K, _>,
            duals: units::duals::reference::<K, _>,
            #[cfg(feature = "simd")]
            wide: units::wide::rows::<K, _>,
            #[cfg(feature = "simd")]
            narrow: units::narrow::rows::<K, _>,
            #[cfg(feature = "simd")]
            points: if const { K::INFO.points_in_lanes } { Some(units::points::points::<K, _>) } else { None },
            #[cfg(feature = "cuda")]
            cuda: K::CUDA.density,
        }
    }
}

/// `Kernels::describe`.
pub(crate) type DescribeKernel = fn(&Bound, &[f64], [&mut [f64]; 3], &mut Scratch<f64>);

type UncentreKernel<R> = fn(R, &Bound, [&[f64]; 3], &[f64], [&mut [f64]; 2], &mut Scratch<R>) -> f64;
type PullBackKernel<R> = fn(R, &Bound, [&[f64]; 3], &[f64], [&[f64]; 2], &mut [f64], &mut Scratch<R>);

#[derive(Clone, Copy)]
pub(crate) struct MapKernels<R> {
    pub uncentre: UncentreKernel<R>,
    pub pull_back: PullBackKernel<R>,
}

/// The work is small beside a density's, so wider lanes would not repay their time to compile.
#[derive(Clone, Copy)]
pub(crate) struct CentringKernels {
    pub scalar: MapKernels<f64>,
    #[cfg(feature = "simd")]
    pub narrow: MapKernels<NarrowRows>,
    pub describe: DescribeKernel,
}

/// The map from a sampler's coordinates to the model's, if the model has one.
#[derive(Clone, Copy)]
pub(crate) struct CentringTable {
    pub kernels: Option<CentringKernels>,
}

impl CentringTable {
    pub fn of<K: Kernels>() -> Self {
        if const { K::INFO.centred.is_empty() } {
            return Self { kernels: None };
        }
        let kernels = CentringKernels {
            scalar: MapKernels {
                uncentre: units::centring::uncentre::<K, _>,
                pull_back: units::centring::pull_back::<K, _>,
            },
            #[cfg(feature = "simd")]
            narrow: MapKernels {
                uncentre: units::centring::uncentre::<K, _>,
                pull_back: units::centring::pull_back::<K, _>,
            },
            describe: |bound, position, outputs, scratch| with_room(|| K::describe(bound, position, outputs, scratch)),
        };
        Self { kernels: Some(kernels) }
    }
}

/// The prior's share of the log density, and its gradient.
#[derive(Clone, Copy)]
pub(crate) struct PriorDensityTable {
    pub kernel: ShareKernel,
}

impl PriorDensityTable {
    pub fn of<K: Kernels>() -> Self {
        Self {
            kernel: |zero, bound, position, gradient, scratch| {
                with_room(|| K::prior_density(zero, bound, position, gradient, scratch))
            },
        }
    }
}

/// The transforms' share of the log density, and its gradient.
#[derive(Clone, Copy)]
pub(crate) struct JacobianTable {
    pub kernel: ShareKernel,
}

impl JacobianTable {
    pub fn of<K: Kernels>() -> Self {
        Self {
            kernel: |zero, bound, position, gradient, scratch| {
                with_room(|| K::log_jacobian(zero, bound, position, gradient, scratch))
            },
        }
    }
}

/// The unoptimised density with a draw in each lane, for scoring a whole fit.
#[derive(Clone, Copy)]
pub(crate) struct ScoresTable {
    #[cfg(feature = "simd")]
    pub narrow: FrameKernel<Narrow>,
}

impl ScoresTable {
    #[cfg_attr(not(feature = "simd"), allow(clippy::extra_unused_type_parameters))]
    pub fn of<K: Kernels>() -> Self {
        Self {
            #[cfg(feature = "simd")]
            narrow: units::scores::reference::<K, _>,
        }
    }
}

/// The unoptimised density, term by term.
#[derive(Clone, Copy)]
pub(crate) struct ReferenceTable {
    pub kernel: FrameKernel<f64>,
    pub(super) joint: PlainKernel,
}

impl ReferenceTable {
    /// Runs `Kernels::joint`, or the reference where that is the same.
    pub fn score_jointly(&self, bound: &Bound, frame: Frame<'_, f64>, scratch: &mut Scratch<f64>) {
        match bound.info.has_only_coordinates() {
            true => (self.kernel)(0.0, bound, frame, scratch),
            false => (self.joint)(bound, frame, scratch),
        }
    }

    pub fn of<K: Kernels>() -> Self {
        Self {
            kernel: |zero, bound, frame, scratch| with_room(|| K::reference(zero, bound, frame, scratch)),
            joint: |bound, frame, scratch| with_room(|| K::joint(bound, frame, scratch)),
        }
    }
}

/// Makes start points.
#[derive(Clone, Copy)]
pub(crate) struct InitialTable {
    pub kernel: PlainKernel,
}

impl InitialTable {
    pub fn of<K: Kernels>() -> Self {
        Self { kernel: units::initial::initial::<K> }
    }
}

/// The variables' values at an unconstrained point.
#[derive(Clone, Copy)]
pub(crate) struct RecordTable {
    pub kernel: PlainKernel,
    pub draw_states: StatesKernel<f64>,
    #[cfg(feature = "simd")]
    pub draw_states_in_lanes: StatesKernel<NarrowRows>,
}

impl RecordTable {
    pub fn of<K: Kernels>() -> Self {
        Self {
            kernel: |bound, frame, scratch| with_room(|| K::record(bound, frame, scratch)),
            draw_states: units::states::draw_states::<K, _>,
            #[cfg(feature = "simd")]
            draw_states_in_lanes: units::states::draw_states::<K, _>,
        }
    }
}

/// Forward sampling, for every backend.
#[derive(Clone, Copy)]
pub(crate) struct ForwardTable {
    pub scalar: FrameKernel<f64>,
    #[cfg(feature = "simd")]
    pub wide: FrameKernel<Wide>,
    #[cfg(feature = "simd")]
    pub narrow: FrameKernel<Narrow>,
    #[cfg(feature = "cuda")]
    pub cuda: CudaSource,
}

impl ForwardTable {
    pub fn of<K: Kernels>() -> Self {
        Self {
            scalar: units::scalar::forward::<K, _>,
            #[cfg(feature = "simd")]
            wide: units::wide::forward::<K, _>,
            #[cfg(feature = "simd")]
            narrow: units::narrow::forward::<K, _>,
            #[cfg(feature = "cuda")]
            cuda: K::CUDA.forward,
        }
    }
}

/// The statistics of the data that a model reads, such as a mean, which prediction takes from the fit.
#[derive(Clone, Copy)]
pub(crate) struct StatisticsTable {
    pub reuse: Reuse,
    pub kernel: fn(&Bound) -> Vec<Vec<f64>>,
}

impl StatisticsTable {
    pub fn of<K: Kernels>() -> Self {
        Self { reuse: K::REUSE, kernel: |bound| with_room(|| K::statistics(bound)) }
    }
}

/// How the rows can be divided among processes.
#[cfg(feature = "mpi")]
#[derive(Clone, Copy)]
pub(crate) struct SplittingTable {
    pub splits: &'static [ppl_abi::Split<'static>],
    pub totals: fn(&Bound) -> Vec<Vec<f64>>,
}

#[cfg(feature = "mpi")]
impl SplittingTable {
    pub fn of<K: Kernels>() -> Self {
        Self { splits: K::SPLITS, totals: |bound| with_room(|| K::totals(bound)) }
    }
}
