//! The functions that the compiler generates for a model.

use ppl_math::lanes::Real;

use super::bound::Bound;
#[cfg(feature = "cuda")]
use super::cuda_source::{CudaKernels, CudaSource};
use super::info::ModelInfo;
use super::reuse::Reuse;

pub use ppl_abi::Strategy;

/// A model's generated code. Kernels generic over `R` are `#[inline(always)]`: call them inside
/// `zero.enable(..)`, from one place each, since every call site is another copy to compile.
pub trait Kernels: 'static {
    #[doc(hidden)]
    const INFO: &'static ModelInfo;

    /// The const dimensions, any of which may be `DYN`.
    #[doc(hidden)]
    const EXTENTS: &'static [usize];

    #[cfg(feature = "cuda")]
    #[doc(hidden)]
    const CUDA: CudaKernels = CudaKernels { density: CudaSource::Absent, forward: CudaSource::Absent };

    #[doc(hidden)]
    const REUSE: Reuse = Reuse { statistics: &[], uses: &[] };

    /// The row-major values of each of `Reuse::statistics`. It needs only `dims` and `data` of the
    /// bound model, and goes by those extents even where the model's type has others.
    #[doc(hidden)]
    fn statistics(_: &Bound) -> Vec<Vec<f64>> {
        Vec::new()
    }

    /// For each dimension, whether its rows can be divided among processes.
    #[cfg(feature = "mpi")]
    #[doc(hidden)]
    const SPLITS: &'static [ppl_abi::Split<'static>] = &[];

    /// The row-major values of each `Total` of the splits, on these rows. `Bound::data` must have their entries.
    #[cfg(feature = "mpi")]
    #[doc(hidden)]
    fn totals(_: &Bound) -> Vec<Vec<f64>> {
        Vec::new()
    }

    /// The Rust constants that the model reads, and NaN for each of its pins.
    #[doc(hidden)]
    fn constants() -> Vec<f64>;

    /// Fills the entries of `Bound::data` that `extern fn`s make, except from data that is absent.
    #[doc(hidden)]
    fn derive(_dims: &[usize], _absent: &[usize], _data: &mut [Vec<f64>]) -> Result<(), String> {
        Ok(())
    }

    /// Checks indices, supports, arguments that are data, and that the statements which build an array
    /// define each element once. Needs all of `bound` but its `cache` and `needs_observed`.
    #[doc(hidden)]
    fn validate(bound: &Bound) -> Failures;

    /// The density's data-only work, which becomes `Bound::cache`. One entry is the `WorkPlan`.
    #[doc(hidden)]
    fn prepare(bound: &Bound) -> Vec<Vec<f64>>;

    /// Where the density's time goes. It needs all the observed data.
    #[doc(hidden)]
    fn costs(_: &Bound) -> Costs {
        Costs::default()
    }

    /// The optimised log density (never NaN) and its gradient, with rows in lanes.
    ///
    /// With several shards, the density and gradient are the *means* of those of all shards.
    #[doc(hidden)]
    fn density<R: Real>(
        zero: R,
        bound: &Bound,
        shard: Shard,
        position: &[f64],
        gradient: &mut [f64],
        scratch: &mut Scratch<R>,
    ) -> f64;

    /// The same with one point per lane. Only where `ModelInfo::points_in_lanes`.
    #[doc(hidden)]
    fn density_of_points<R: Real>(
        zero: R,
        bound: &Bound,
        position: &[R],
        gradient: &mut [R],
        scratch: &mut Scratch<R>,
    ) -> R;

    /// The same as `density`, for the terms of the latents and of the gaps that have coordinates.
    #[doc(hidden)]
    fn prior_density<R: Real>(
        zero: R,
        bound: &Bound,
        position: &[f64],
        gradient: &mut [f64],
        scratch: &mut Scratch<R>,
    ) -> f64;

    /// The same again, for the log Jacobians of the transforms alone.
    #[doc(hidden)]
    fn log_jacobian<R: Real>(_: R, _: &Bound, _position: &[f64], _gradient: &mut [f64], _: &mut Scratch<R>) -> f64 {
        0.0
    }

    /// From a sampler's `position`, writes the model's coordinates of the variables in `ModelInfo::centred`
    /// and each `Part::Root`, and returns the log Jacobian. Every array has an entry for each coordinate.
    #[doc(hidden)]
    fn uncentre<R: Real>(
        _zero: R,
        _bound: &Bound,
        _weights: [&[f64]; 3],
        _position: &[f64],
        _unconstrained_and_root: [&mut [f64]; 2],
        _scratch: &mut Scratch<R>,
    ) -> f64 {
        0.0
    }

    /// The gradient at a sampler's `position` that comes by way of `uncentre`, with its log Jacobian's.
    #[doc(hidden)]
    fn pull_back<R: Real>(
        _zero: R,
        _bound: &Bound,
        _weights: [&[f64]; 3],
        _position: &[f64],
        _root_and_slope: [&[f64]; 2],
        _gradient: &mut [f64],
        _scratch: &mut Scratch<R>,
    ) {
    }

    /// At the model's own `position`, writes the location, the scale and the slope of the prior of each
    /// coordinate that `uncentre` moves.
    #[doc(hidden)]
    fn describe(_bound: &Bound, _position: &[f64], _priors: [&mut [f64]; 3], _scratch: &mut Scratch<f64>) {}

    /// The unoptimised density, with one point per lane. Reads `position`; writes each of `terms`
    /// (with its log-Jacobian; minus infinity, never NaN, where invalid), and reports broken
    /// conditions to `failures`. Where `values[v]` has an observed variable's size, writes the log
    /// likelihood of each of its events (a multivariate row is one) at the front, and leaves the
    /// entries of events that have no `~` or are missing as they were. Where it has room for a latent's
    /// events, adds to it the log prior of each, which has no Jacobian.
    #[doc(hidden)]
    fn reference<R: Real>(zero: R, bound: &Bound, frame: Frame<'_, R>, scratch: &mut Scratch<R>);

    /// The same as `reference` with nothing summed or left out, for a model with variables that are not
    /// `Treatment::Moved`. It reads those from `given`.
    #[doc(hidden)]
    fn joint(_bound: &Bound, _frame: Frame<'_, f64>, _scratch: &mut Scratch<f64>) {}

    /// Reads `position`, and draws with `keys` the `values` of all summed variables. In `terms`, which has an
    /// entry for each variable, writes 1 for one that has an element near the end of a `#[sum_to]`.
    #[doc(hidden)]
    fn draw_states<R: Real>(_zero: R, _bound: &Bound, _frame: Frame<'_, f64>, _scratch: &mut Scratch<R>) {}

    /// Reads `position`, and the `values` of any summed variables. Writes to `values` every other latent, and each deterministic and `Option`
    /// observed variable (gaps filled in, drawn with `keys` if they have no coordinates) that is
    /// `needed`. `needed` must include the parents of what it includes; buffers of other
    /// variables may be empty.
    #[doc(hidden)]
    fn record(bound: &Bound, frame: Frame<'_, f64>, scratch: &mut Scratch<f64>);

    /// Makes a starting point from `starts`, `given` and `keys`. Writes `unconstrained` and the
    /// `values` of all latents, deterministics and `Option` observed variables, and reports
    /// starts outside their support to `failures`. It is a pure function of its inputs.
    #[doc(hidden)]
    fn initial(bound: &Bound, frame: Frame<'_, f64>, scratch: &mut Scratch<f64>);

    /// Forward sampling, one draw per lane. Writes the `values` of each variable that is `needed`,
    /// which must include the parents of all that it draws or recomputes. An element of any variable but
    /// one that is computed from data alone is copied from `given[v]`, unless it is NaN there or `given[v]` is empty.
    /// A draw that cannot be made is NaN. Observed elements with no `~` hold the bound data.
    #[doc(hidden)]
    fn forward<R: Real>(zero: R, bound: &Bound, frame: Frame<'_, R>, scratch: &mut Scratch<R>);
}

/// The compiler's estimates for a bound model.
#[derive(Debug, Default)]
pub struct Costs {
    /// Positions in `ModelInfo::terms`.
    pub statements: &'static [usize],
    /// What each loop that stays out of the vector lanes is over, and why.
    pub scalar_loops: &'static [&'static str],
    /// The processor cycles of each statement, and the passes of each loop.
    pub amounts: Vec<Vec<f64>>,
}

/// One of `count` equal parts of a density's long sums.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// A kernel's inputs and outputs. Slices of vectors have one entry per `ModelInfo::variables`,
/// row-major and sized by the caller. What a kernel does not use may be empty.
#[derive(Debug)]
pub struct Frame<'a, R> {
    pub position: &'a [R],
    pub needed: &'a [bool],
    pub starts: &'a [Start],
    pub given: &'a [Vec<R>],
    /// Each variable's random stream: 128 bits per lane, held as the bits of two reals.
    pub keys: &'a [[R; 2]],
    pub values: &'a mut [Vec<R>],
    pub unconstrained: &'a mut [R],
    pub terms: &'a mut [R],
    pub failures: Option<&'a mut Failures>,
}

impl<R> Default for Frame<'_, R> {
    fn default() -> Self {
        Self {
            position: &[],
            needed: &[],
            starts: &[],
            given: &[],
            keys: &[],
            values: &mut [],
            unconstrained: &mut [],
            terms: &mut [],
            failures: None,
        }
    }
}

/// How `Kernels::initial` starts one variable.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub strategy: Strategy,
    /// The half-width of the uniform jitter on the unconstrained scale.
    pub jitter: f64,
}

/// Working memory, which grows on a kernel's first call and is then reused.
#[derive(Debug)]
pub struct Scratch<R> {
    pub uniform: Vec<Vec<f64>>,
    pub varying: Vec<Vec<R>>,
    /// Where the kernels of a conditioned model keep their arguments, with the fixed coordinates put back.
    pub(super) whole_uniform: [Vec<f64>; 7],
    pub(super) whole_varying: [Vec<R>; 2],
}

impl<R> Default for Scratch<R> {
    fn default() -> Self {
        let (uniform, varying, whole_uniform, whole_varying) = Default::default();
        Self { uniform, varying, whole_uniform, whole_varying }
    }
}

/// The first breach of each condition, in the order found.
#[derive(Debug, Default)]
pub struct Failures {
    /// Positions in `ModelInfo::checks`, with the numbers for their messages.
    pub found: Vec<(usize, Vec<f64>)>,
}

impl Failures {
    #[cold]
    pub fn report(&mut self, check: usize, numbers: &[f64]) {
        if self.found.iter().all(|(seen, _)| *seen != check) {
            self.found.push((check, numbers.to_vec()));
        }
    }

    /// Each breach as a sentence.
    pub fn messages(&self, info: &ModelInfo) -> Vec<String> {
        let fill = |(check, numbers): &(usize, Vec<f64>)| {
            let mut message = info.checks[*check].message.to_owned();
            for (place, number) in numbers.iter().enumerate() {
                let plain = *number == 0.0 || (1e-5..1e16).contains(&number.abs());
                let text = if plain { format!("{number}") } else { format!("{number:e}") };
                message = message.replace(&format!("{{{place}}}"), &text);
            }
            message
        };
        self.found.iter().map(fill).collect()
    }
}
