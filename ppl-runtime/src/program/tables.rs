//! A table of function pointers for each thing that a model can do.
//!
//! `of` is the only generic step. It is what makes the user's crate compile a kernel, so a table is
//! filled only for a request that needs it.

#[cfg(feature = "simd")]
use ppl_math::lanes::simd::{Narrow, NarrowRows, Wide};
use ppl_math::lanes::{Dual, Real};

use super::bound::Bound;
#[cfg(feature = "cuda")]
use super::cuda_source::CudaSource;
use super::info::ModelInfo;
use super::kernels::{Failures, Frame, Kernels, Scratch, Shard};
use super::reuse::Reuse;

/// `Kernels::density`: one point, with the rows of the data in lanes.
pub(crate) type RowsKernel<R> = fn(R, &Bound, Shard, &[f64], &mut [f64], &mut Scratch<R>) -> f64;

/// `Kernels::density_of_points`: one point in each lane.
#[cfg(feature = "simd")]
pub(crate) type PointsKernel<R> = fn(R, &Bound, &[R], &mut [R], &mut Scratch<R>) -> R;

/// `Kernels::prior_density`.
type PriorKernel = fn(f64, &Bound, &[f64], &mut [f64], &mut Scratch<f64>) -> f64;

/// `Kernels::reference` or `Kernels::forward`.
pub(crate) type FrameKernel<R> = fn(R, &Bound, Frame<'_, R>, &mut Scratch<R>);

/// Checks data, and does the work that depends on data alone.
#[derive(Clone, Copy)]
pub(crate) struct BindingTable {
    pub info: &'static ModelInfo,
    pub extents: &'static [usize],
    pub constants: fn() -> Vec<f64>,
    pub validate: fn(&Bound) -> Failures,
    pub prepare: fn(&Bound) -> Vec<Vec<f64>>,
}

impl BindingTable {
    pub fn of<K: Kernels>() -> Self {
        Self { info: K::INFO, extents: K::EXTENTS, constants: K::constants, validate: K::validate, prepare: K::prepare }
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
            scalar: rows::<K, f64>,
            duals: K::reference::<Dual>,
            #[cfg(feature = "simd")]
            wide: rows::<K, Wide>,
            #[cfg(feature = "simd")]
            narrow: rows::<K, NarrowRows>,
            #[cfg(feature = "simd")]
            points: if const { K::INFO.points_in_lanes } { Some(points::<K, Narrow>) } else { None },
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

impl<R: Real> MapKernels<R> {
    fn of<K: Kernels>() -> Self {
        Self {
            uncentre: |zero, bound, weights, position, outputs, scratch| {
                zero.enable(
                    #[inline(always)]
                    move || K::uncentre(zero, bound, weights, position, outputs, scratch),
                )
            },
            pull_back: |zero, bound, weights, position, inputs, gradient, scratch| {
                zero.enable(
                    #[inline(always)]
                    move || K::pull_back(zero, bound, weights, position, inputs, gradient, scratch),
                );
            },
        }
    }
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
            scalar: MapKernels::of::<K>(),
            #[cfg(feature = "simd")]
            narrow: MapKernels::of::<K>(),
            describe: K::describe,
        };
        Self { kernels: Some(kernels) }
    }
}

/// The prior's share of the log density, and its gradient.
#[derive(Clone, Copy)]
pub(crate) struct PriorDensityTable {
    pub kernel: PriorKernel,
}

impl PriorDensityTable {
    pub fn of<K: Kernels>() -> Self {
        Self { kernel: K::prior_density::<f64> }
    }
}

/// The unoptimised density, term by term.
#[derive(Clone, Copy)]
pub(crate) struct ReferenceTable {
    pub kernel: FrameKernel<f64>,
}

impl ReferenceTable {
    pub fn of<K: Kernels>() -> Self {
        Self { kernel: K::reference::<f64> }
    }
}

/// Makes start points.
#[derive(Clone, Copy)]
pub(crate) struct InitialTable {
    pub kernel: fn(&Bound, Frame<'_, f64>, &mut Scratch<f64>),
}

impl InitialTable {
    pub fn of<K: Kernels>() -> Self {
        Self { kernel: K::initial }
    }
}

/// The variables' values at an unconstrained point.
#[derive(Clone, Copy)]
pub(crate) struct RecordTable {
    pub kernel: fn(&Bound, Frame<'_, f64>, &mut Scratch<f64>),
}

impl RecordTable {
    pub fn of<K: Kernels>() -> Self {
        Self { kernel: K::record }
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
            scalar: forward::<K, f64>,
            #[cfg(feature = "simd")]
            wide: forward::<K, Wide>,
            #[cfg(feature = "simd")]
            narrow: forward::<K, Narrow>,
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
        Self { reuse: K::REUSE, kernel: K::statistics }
    }
}

// These compile a kernel with the vector instructions of its lane type switched on.

fn rows<K: Kernels, R: Real>(
    zero: R,
    bound: &Bound,
    shard: Shard,
    position: &[f64],
    gradient: &mut [f64],
    scratch: &mut Scratch<R>,
) -> f64 {
    zero.enable(
        #[inline(always)]
        move || K::density(zero, bound, shard, position, gradient, scratch),
    )
}

#[cfg(feature = "simd")]
fn points<K: Kernels, R: Real>(
    zero: R,
    bound: &Bound,
    position: &[R],
    gradient: &mut [R],
    scratch: &mut Scratch<R>,
) -> R {
    zero.enable(
        #[inline(always)]
        move || K::density_of_points(zero, bound, position, gradient, scratch),
    )
}

fn forward<K: Kernels, R: Real>(zero: R, bound: &Bound, frame: Frame<'_, R>, scratch: &mut Scratch<R>) {
    zero.enable(
        #[inline(always)]
        move || K::forward(zero, bound, frame, scratch),
    );
}
