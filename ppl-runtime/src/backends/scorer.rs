//! Scores many points with the unoptimised density, which also gives the log likelihood of each event.

use ppl_math::lanes::{Real, read_rows, write_rows};

use super::choice::Backend;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::kernels::{Frame, Scratch};
use crate::program::tables::FrameKernel;

/// What one point gives.
pub(crate) struct Score<'a> {
    /// One for each of `ModelInfo::terms`.
    pub terms: &'a [f64],
    /// The log likelihoods, where each variable's begin at `event_offset`.
    pub events: &'a [f64],
}

pub(crate) trait Scorer: Send {
    /// Takes points one after another, each its coordinates and then the values of any `#[gibbs]` variables.
    fn score(&mut self, points: &[f64], visit: &mut dyn FnMut(usize, Score<'_>));
}

/// Where the events of an observed variable begin in `Score::events`.
pub(crate) fn event_offset(bound: &Bound, variable: usize) -> usize {
    (0..variable).map(|earlier| room_for_events(bound, earlier)).sum()
}

fn room_for_events(bound: &Bound, variable: usize) -> usize {
    usize::from(bound.info.variables[variable].role.is_observed()) * bound.size(variable)
}

/// The length of a point, which is 1 where it has nothing in it, so that points can be counted.
pub(crate) fn point_length(bound: &Bound) -> usize {
    (bound.dim() + bound.gibbs_variables().map(|variable| bound.size(variable)).sum::<usize>()).max(1)
}

/// The model needs the capabilities `reference` and `scores`.
pub(crate) fn open_scorer(model: &ErasedModel, backend: Backend) -> Box<dyn Scorer> {
    #[cfg_attr(not(feature = "simd"), allow(unused_variables))]
    let table = model.scores();
    match backend.on_host() {
        // Held values are the same in all lanes.
        #[cfg(feature = "simd")]
        Backend::Simd
            if let Some(zero) = ppl_math::lanes::simd::narrow()
                && model.bound.gibbs_variables().next().is_none() =>
        {
            InLanes::boxed(model, zero, table.narrow)
        }
        _ => InLanes::boxed(model, 0.0, model.reference().kernel),
    }
}

struct InLanes<R> {
    model: ErasedModel,
    zero: R,
    kernel: FrameKernel<R>,
    position: Vec<R>,
    terms: Vec<R>,
    events: Vec<Vec<R>>,
    /// For each lane, its terms and then its events.
    rows: Vec<f64>,
    scratch: Scratch<R>,
}

impl<R: Real> InLanes<R> {
    fn boxed(model: &ErasedModel, zero: R, kernel: FrameKernel<R>) -> Box<dyn Scorer> {
        let (bound, info) = (&model.bound, model.bound.info);
        Box::new(Self {
            model: model.holding_its_own(),
            zero,
            kernel,
            position: vec![zero; bound.dim()],
            terms: vec![zero; info.terms.len()],
            events: (0..info.variables.len()).map(|variable| vec![zero; room_for_events(bound, variable)]).collect(),
            rows: vec![0.0; R::WIDTH * (info.terms.len() + event_offset(bound, info.variables.len()))],
            scratch: Scratch::default(),
        })
    }
}

impl<R: Real> Scorer for InLanes<R> {
    fn score(&mut self, points: &[f64], visit: &mut dyn FnMut(usize, Score<'_>)) {
        let (bound, stride) = (&*self.model.bound, self.rows.len() / R::WIDTH);
        let length = point_length(bound);
        for (batch, points) in points.chunks(R::WIDTH * length).enumerate() {
            let lanes = points.len() / length;
            read_rows(&mut self.position, lanes, points, length);
            bound.hold(&points[bound.dim()..]);
            let (position, terms, values) = (&self.position[..], &mut self.terms[..], &mut self.events[..]);
            (self.kernel)(self.zero, bound, Frame { position, terms, values, ..Frame::default() }, &mut self.scratch);
            let mut start = 0;
            for part in [&self.terms].into_iter().chain(&self.events).filter(|part| !part.is_empty()) {
                write_rows(part, lanes, &mut self.rows[start..], stride);
                start += part.len();
            }
            for lane in 0..lanes {
                let (terms, events) = self.rows[lane * stride..][..stride].split_at(self.terms.len());
                visit(batch * R::WIDTH + lane, Score { terms, events });
            }
        }
    }
}
