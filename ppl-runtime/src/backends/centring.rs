//! Runs the map between a sampler's coordinates and the model's, for latents with a location and a scale.
//!
//! The map is exact for any weights. They decide only how well a sampler mixes.

use std::ops::Range;
use std::sync::Arc;

use ppl_abi::Spelling;
use ppl_math::lanes::Real;

use super::choice::Backend;
use crate::base::archive::Archive;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::kernels::Scratch;
use crate::program::tables::{DescribeKernel, MapKernels};

/// One variable's coordinates.
#[derive(Clone)]
pub(crate) struct Block {
    pub range: Range<usize>,
    pub spelling: Spelling,
}

/// The arrays that `ppl_abi::Part` calls the weights.
#[derive(Clone)]
pub(crate) struct Weights {
    pub prior: Vec<f64>,
    pub data: Vec<f64>,
    pub pull: Vec<f64>,
}

impl Weights {
    pub fn non_centred(dim: usize) -> Self {
        Self { prior: vec![1.0; dim], data: vec![0.0; dim], pull: vec![0.0; dim] }
    }

    pub fn centred(dim: usize) -> Self {
        Self { prior: vec![0.0; dim], data: vec![1.0; dim], pull: vec![0.0; dim] }
    }

    /// Those under which the map changes nothing.
    pub fn as_written(dim: usize, blocks: &[Block]) -> Self {
        let mut weights = Self::non_centred(dim);
        for block in blocks.iter().filter(|block| block.spelling == Spelling::Centred) {
            weights.prior[block.range.clone()].fill(0.0);
            weights.data[block.range.clone()].fill(1.0);
        }
        weights
    }

    pub fn copy_block(&mut self, from: &Self, block: &Block) {
        for (own, other) in [&mut self.prior, &mut self.data, &mut self.pull].into_iter().zip(from.parts()) {
            own[block.range.clone()].copy_from_slice(&other[block.range.clone()]);
        }
    }

    fn parts(&self) -> [&[f64]; 3] {
        [&self.prior, &self.data, &self.pull]
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        [&mut self.prior, &mut self.data, &mut self.pull].into_iter().for_each(|part| archive.reals(part));
    }
}

/// Each coordinate's prior at one point. All three are NaN for a coordinate that the map leaves alone.
pub(crate) struct Priors {
    pub location: Vec<f64>,
    pub scale: Vec<f64>,
    pub slope: Vec<f64>,
}

/// `MapKernels` without their lane type.
trait Lanes: Send {
    fn uncentre(&mut self, bound: &Bound, weights: &Weights, position: &[f64], outputs: [&mut [f64]; 2]) -> f64;
    fn pull_back(
        &mut self,
        bound: &Bound,
        weights: &Weights,
        position: &[f64],
        inputs: [&[f64]; 2],
        gradient: &mut [f64],
    );
}

struct InLanes<R> {
    zero: R,
    kernels: MapKernels<R>,
    scratches: [Scratch<R>; 2],
}

impl<R: Real> InLanes<R> {
    fn boxed(zero: R, kernels: MapKernels<R>) -> Box<dyn Lanes> {
        Box::new(Self { zero, kernels, scratches: Default::default() })
    }
}

impl<R: Real> Lanes for InLanes<R> {
    fn uncentre(&mut self, bound: &Bound, weights: &Weights, position: &[f64], outputs: [&mut [f64]; 2]) -> f64 {
        (self.kernels.uncentre)(self.zero, bound, weights.parts(), position, outputs, &mut self.scratches[0])
    }

    fn pull_back(
        &mut self,
        bound: &Bound,
        weights: &Weights,
        position: &[f64],
        inputs: [&[f64]; 2],
        gradient: &mut [f64],
    ) {
        (self.kernels.pull_back)(self.zero, bound, weights.parts(), position, inputs, gradient, &mut self.scratches[1]);
    }
}

/// In its methods, `own` is in the sampler's coordinates and `model` in the model's.
pub(crate) struct CentringMap {
    bound: Arc<Bound>,
    blocks: Vec<Block>,
    /// The coordinates between the blocks.
    others: Vec<Range<usize>>,
    lanes: Box<dyn Lanes>,
    describe: DescribeKernel,
    scratch: Scratch<f64>,
    /// `Part::Root`, at the point that was mapped last in either direction.
    roots: Vec<f64>,
}

impl CentringMap {
    /// `None` if no latent has a location or scale that depends on another.
    pub fn open(model: &ErasedModel, backend: Backend) -> Option<Self> {
        let (bound, table) = (Arc::clone(&model.bound), model.centring().kernels?);
        let block = |&(variable, spelling): &(usize, Spelling)| Block {
            range: bound.offsets[variable]..bound.offsets[variable + 1],
            spelling,
        };
        let free = bound.info.centred.iter().filter(|&&(variable, _)| bound.conditioned(variable).is_none());
        let blocks: Vec<Block> = free.map(block).collect();
        if blocks.iter().all(|block| block.range.is_empty()) {
            return None;
        }
        let starts = [0].into_iter().chain(blocks.iter().map(|block| block.range.end));
        let ends = blocks.iter().map(|block| block.range.start).chain([bound.dim()]);
        let others = starts.zip(ends).map(|(start, end)| start..end).filter(|range| !range.is_empty()).collect();
        let lanes = match backend {
            #[cfg(feature = "simd")]
            _ if backend != Backend::Scalar
                && let Some(zero) = ppl_math::lanes::simd::narrow() =>
            {
                InLanes::boxed(ppl_math::lanes::simd::narrow_rows(zero), table.narrow)
            }
            _ => InLanes::boxed(0.0, table.scalar),
        };
        let roots = vec![1.0; bound.dim()];
        Some(Self { bound, blocks, others, lanes, describe: table.describe, scratch: Scratch::default(), roots })
    }

    pub fn dim(&self) -> usize {
        self.roots.len()
    }

    /// The compiler's estimate of what the map adds to a gradient.
    pub fn added_cycles(&self) -> f64 {
        self.bound.work_plan().centring_cycles
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn roots(&self) -> &[f64] {
        &self.roots
    }

    /// Writes `model`, and returns the log Jacobian.
    #[inline]
    pub fn uncentre(&mut self, weights: &Weights, own: &[f64], model: &mut [f64]) -> f64 {
        for range in &self.others {
            model[range.clone()].copy_from_slice(&own[range.clone()]);
        }
        self.lanes.uncentre(&self.bound, weights, own, [model, &mut self.roots])
    }

    /// Turns the gradient at the point that was mapped last into the sampler's, with the log Jacobian's.
    #[inline]
    pub fn pull_back(&mut self, weights: &Weights, own: &[f64], model_gradient: &[f64], own_gradient: &mut [f64]) {
        self.lanes.pull_back(&self.bound, weights, own, [&self.roots, model_gradient], own_gradient);
        for range in &self.others {
            let pairs = own_gradient[range.clone()].iter_mut().zip(&model_gradient[range.clone()]);
            pairs.for_each(|(total, direct)| *total += direct);
        }
    }

    pub fn priors(&mut self, model: &[f64]) -> Priors {
        let [mut location, mut scale, mut slope] = [(); 3].map(|()| vec![f64::NAN; self.dim()]);
        (self.describe)(&self.bound, model, [&mut location, &mut scale, &mut slope], &mut self.scratch);
        Priors { location, scale, slope }
    }

    /// The inverse of `uncentre`.
    pub fn centre(&mut self, weights: &Weights, model: &[f64], priors: &Priors, own: &mut [f64]) {
        own.copy_from_slice(model);
        for Block { range, spelling } in &self.blocks {
            for at in range.clone().filter(|&at| !priors.scale[at].is_nan()) {
                let (location, scale, data) = (priors.location[at], priors.scale[at], weights.data[at]);
                let z = match spelling {
                    Spelling::Centred => (model[at] - location) / scale,
                    Spelling::NonCentred => model[at],
                };
                let length = (weights.prior[at] + data * scale * scale).sqrt();
                self.roots[at] = length.recip();
                own[at] = z * length - self.roots[at] * scale * (weights.pull[at] - data * location);
            }
        }
    }
}
