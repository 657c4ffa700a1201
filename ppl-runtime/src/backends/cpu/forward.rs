//! The CPU engine: one draw per lane.

use ppl_math::lanes::{Mask, Real, read_rows, write_rows};

use crate::backends::choice::Backend;
use crate::backends::forward::engine::Engine;
use crate::backends::forward::failed::{FailedDraws, Failure};
use crate::backends::forward::plan::{Fitted, Plan, Span};
use crate::backends::forward::undrawn::Undrawn;
use crate::base::error::Result;
use crate::program::kernels::{Frame, Scratch};
use crate::program::tables::{ForwardTable, FrameKernel};
use crate::results::trace::values::Values;

pub(crate) fn open<'a>(table: &ForwardTable, backend: Backend, plan: &'a Plan) -> Box<dyn Engine + 'a> {
    let undrawn = Undrawn::new(plan, Some(table.scalar));
    match backend {
        #[cfg(feature = "simd")]
        Backend::Simd if let Some(zero) = ppl_math::lanes::simd::wide() => in_lanes(zero, table.wide, plan, undrawn),
        #[cfg(feature = "simd")]
        Backend::Simd if let Some(zero) = ppl_math::lanes::simd::narrow() => {
            in_lanes(zero, table.narrow, plan, undrawn)
        }
        _ => in_lanes(0.0, table.scalar, plan, undrawn),
    }
}

fn in_lanes<'a, R: Real>(
    zero: R,
    kernel: FrameKernel<R>,
    plan: &'a Plan,
    undrawn: Undrawn<'a>,
) -> Box<dyn Engine + 'a> {
    Box::new(Lanes {
        zero,
        plan,
        kernel,
        drawn: plan.drawn().collect(),
        undrawn,
        keys: Vec::new(),
        given: Vec::new(),
        values: Vec::new(),
        scratch: Scratch::default(),
    })
}

struct Lanes<'a, R> {
    zero: R,
    plan: &'a Plan,
    kernel: FrameKernel<R>,
    drawn: Vec<usize>,
    undrawn: Undrawn<'a>,
    keys: Vec<[R; 2]>,
    given: Vec<Vec<R>>,
    values: Vec<Vec<R>>,
    scratch: Scratch<R>,
}

impl<R: Real> Engine for Lanes<'_, R> {
    fn plan(&self) -> &Plan {
        self.plan
    }

    fn draw(&mut self, span: &Span, outputs: &mut [&mut [f64]]) -> Result<FailedDraws> {
        if self.values.is_empty() {
            self.allocate();
        }
        let mut failed = FailedDraws::default();
        for batch in span.split(R::WIDTH) {
            self.load(&batch);
            let frame = Frame {
                needed: &self.plan.needed,
                given: &self.given,
                keys: &self.keys,
                values: &mut self.values,
                ..Frame::default()
            };
            (self.kernel)(self.zero, &self.plan.bound, frame, &mut self.scratch);
            self.find_failures(&batch, &mut failed);
            let skipped = batch.draws.start - span.draws.start;
            for (&variable, rows) in self.plan.outputs.iter().zip(&mut *outputs) {
                let values = &self.values[variable];
                let rows = &mut rows[skipped * values.len()..];
                write_rows(values, batch.draws.len(), rows, values.len());
            }
        }
        Ok(failed)
    }
}

impl<R: Real> Lanes<'_, R> {
    /// Waits for the first span, so that an engine that gets none costs no memory.
    fn allocate(&mut self) {
        let (plan, zero) = (self.plan, self.zero);
        let missing = zero.splat(f64::NAN);
        for (variable, &needed) in plan.needed.iter().enumerate() {
            let size = usize::from(needed) * plan.bound.size(variable);
            self.keys.push([zero; 2]);
            self.values.push(vec![missing; size]);
            let mut lanes = Vec::new();
            if needed && let Some(given) = &plan.given[variable] {
                lanes.extend(given.constant.iter().map(|&value| zero.splat(value)));
                lanes.resize(size, missing);
            }
            self.given.push(lanes);
        }
    }

    /// Sets the keys and fitted values of a batch. Spare lanes repeat its last draw.
    fn load(&mut self, batch: &Span) {
        let (plan, zero, count) = (self.plan, self.zero, batch.draws.len());
        let chain = plan.chains[batch.chain].number as u64;
        for &variable in &self.drawn {
            let mut second_halves = [0.0; 8];
            let first = zero.build(|lane| {
                let draw = batch.draws.start + lane.min(count - 1);
                let [first, second] = plan.streams[variable].key(chain, draw as u64);
                second_halves[lane] = second;
                first
            });
            self.keys[variable] = [first, zero.build(|lane| second_halves[lane])];
        }
        let row = batch.chain * plan.draws + batch.draws.start;
        for (given, lanes) in plan.given.iter().zip(&mut self.given) {
            if let Some(fitted) = given.as_ref().and_then(|given| given.fitted.as_ref())
                && !lanes.is_empty()
            {
                load_fitted(zero, fitted, row, count, lanes);
            }
        }
    }

    fn find_failures(&self, batch: &Span, failed: &mut FailedDraws) {
        let zero = self.zero;
        let mut is_blamed = [false; 8];
        for &variable in &self.drawn {
            let values = &self.values[variable];
            let is_sound = zero.enable(
                #[inline(always)]
                || {
                    let mut sound = zero.splat_mask(true);
                    for &value in values {
                        sound = sound & value.equal(value);
                    }
                    sound.all()
                },
            );
            if is_sound {
                continue;
            }
            // A draw is blamed on its first failed variable: the others may only follow from it.
            for (lane, draw) in batch.draws.clone().enumerate() {
                let element =
                    self.undrawn.others(variable).iter().cloned().flatten().find(|&at| values[at].lane(lane).is_nan());
                if let Some(element) = element
                    && !std::mem::replace(&mut is_blamed[lane], true)
                {
                    failed.add(Failure {
                        variable,
                        count: 1,
                        chain: batch.chain,
                        draw,
                        element,
                        scalars: self.scalar_parents(variable, lane),
                    });
                }
            }
        }
    }

    fn scalar_parents(&self, variable: usize, lane: usize) -> Vec<(usize, f64)> {
        (self.plan.scalar_parents(variable)).filter_map(|v| Some((v, self.values[v].first()?.lane(lane)))).collect()
    }
}

fn load_fitted<R: Real>(zero: R, fitted: &Fitted, row: usize, count: usize, lanes: &mut [R]) {
    let width = fitted.width;
    if let (None, Values::Real(values)) = (&fitted.columns, &*fitted.values) {
        return read_rows(lanes, count, &values[row * width..], width);
    }
    let column = |column: usize| zero.build(|lane| (fitted.values).real((row + lane.min(count - 1)) * width + column));
    match &fitted.columns {
        Some(columns) => (columns.iter()).for_each(|&(to, from)| lanes[to] = column(from)),
        None => (0..width).for_each(|element| lanes[element] = column(element)),
    }
}
