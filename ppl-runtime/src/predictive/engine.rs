//! What a backend must do for forward sampling: run a plan for a span of draws.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use super::failed::FailedDraws;
use super::lanes::{self, ForwardKernel};
use super::moments::Moments;
use super::plan::{Plan, Span};
use crate::backend::{Backend, Job};
use crate::lanes::Real;
use crate::model::Model;
use crate::model::bound::Bound;
use crate::model::kernels::{Failures, Frame, Kernels, Scratch};
use crate::model::reuse::Reuse;
use crate::{Result, workers};

/// Runs one plan. A draw's values depend on the plan, its chain and its number alone.
pub(crate) trait Engine: Send {
    fn plan(&self) -> &Plan;

    /// Overwrites `outputs`, which hold `[draw][element]` over the span for each of
    /// `Plan::outputs`, and reports draws in which a random variable is NaN.
    fn draw(&mut self, span: &Span, outputs: &mut [&mut [f64]]) -> Result<FailedDraws>;

    /// Adds the span's draws to `moments`, of which there is one for each of `Plan::outputs`.
    fn summarise(&mut self, span: &Span, moments: &mut [Moments]) -> Result<FailedDraws> {
        const BATCH: usize = 8;
        let buffer = |moments: &Moments| vec![0.0; BATCH * moments.len()];
        let mut buffers: Vec<_> = moments.iter().map(buffer).collect();
        let mut failed = FailedDraws::default();
        for batch in span.split(BATCH) {
            let pairs = buffers.iter_mut().zip(&*moments);
            let mut rows: Vec<_> =
                pairs.map(|(buffer, moments)| &mut buffer[..batch.draws.len() * moments.len()]).collect();
            failed.merge(self.draw(&batch, &mut rows)?);
            (moments.iter_mut().zip(rows)).for_each(|(moments, rows)| moments.add_rows(rows));
        }
        Ok(failed)
    }

    /// How many engines like this one should work at once.
    fn concurrency(&self) -> usize {
        workers::available()
    }

    /// The most draws to give `draw` at a time. It may depend on the number of threads.
    fn draw_span(&self) -> usize {
        // Few, long spans keep threads from waiting on one another's first touch of a page.
        let share = self.plan().total_draws().div_ceil(4 * self.concurrency());
        share.max(1).next_multiple_of(8)
    }

    /// The most draws to give `summarise` at a time. Rounding depends on it, so it must not
    /// depend on the number of threads.
    fn summary_span(&self) -> usize {
        128
    }
}

/// A model's forward kernel, with the model's type erased.
#[derive(Clone)]
pub(crate) struct ForwardSource {
    pub bound: Arc<Bound>,
    /// A `ForwardKernel<R>` for the backend's lane type. Passing it as `Any` keeps the engine,
    /// which is generic over `R`, out of the user's crate.
    kernel: fn(Backend) -> Box<dyn Any>,
    pub(super) extents: &'static [usize],
    pub(super) reuse: Reuse,
    pub(super) statistics: fn(&Bound) -> Vec<Vec<f64>>,
    pub(super) validate: fn(&Bound) -> Failures,
    /// A program keeps its data on the card, and each plan may have other data.
    #[cfg(feature = "cuda")]
    cuda: fn() -> crate::cuda::Program,
}

impl ForwardSource {
    pub fn new<M: Model>(model: &M) -> Self {
        Self {
            bound: model.bound().clone(),
            kernel: |backend| backend.dispatch(PickKernel::<M>(PhantomData)),
            extents: M::EXTENTS,
            reuse: M::REUSE,
            statistics: M::statistics,
            validate: M::validate,
            #[cfg(feature = "cuda")]
            cuda: || crate::cuda::Program::new(M::CUDA.forward),
        }
    }

    pub fn open<'a>(&self, backend: Backend, plan: &'a Plan) -> Result<Box<dyn Engine + 'a>> {
        #[cfg(feature = "cuda")]
        if backend == Backend::Cuda {
            return Ok(Box::new(crate::cuda::ForwardOnCard::open(&(self.cuda)(), plan)?));
        }
        let kernel = (self.kernel)(backend);
        Ok(backend.dispatch(lanes::Open { plan, kernel }))
    }
}

struct PickKernel<K>(PhantomData<K>);

impl<K: Kernels> Job for PickKernel<K> {
    type Output = Box<dyn Any>;

    fn run<R: Real>(self, _: R) -> Self::Output {
        Box::new(forward::<K, R> as ForwardKernel<R>)
    }
}

fn forward<K: Kernels, R: Real>(zero: R, bound: &Bound, frame: Frame<'_, R>, scratch: &mut Scratch<R>) {
    zero.enable(
        #[inline(always)]
        move || K::forward(zero, bound, frame, scratch),
    );
}
