//! The density and its gradient on the card, for many points in one launch.

use super::compile::{Kernel, Module};
use super::driver::{Card, Memory, Stream};
use super::program::{Loaded, Program, Slots};
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, Result};
use crate::program::bound::Bound;

const WARPS_PER_BLOCK: usize = 4;
/// Enough warps to hide the time that memory takes to answer.
const WARPS_PER_MULTIPROCESSOR: usize = 24;
/// A shard needs this many rows to outweigh the cost of adding up its lanes.
const ROWS_PER_SHARD: f64 = 192.0;
const MAX_POINTS: usize = 64;

pub(crate) struct DensityOnCard {
    stream: Stream,
    program: Loaded,
    density: Kernel,
    average: Kernel,
    dim: usize,
    shards: usize,
    slots: Slots,
    /// How many points a launch may take. It falls when memory runs short.
    width: usize,
    buffers: Option<Buffers>,
    results: Vec<f64>,
    failure: Option<Error>,
}

struct Buffers {
    points: usize,
    positions: Memory,
    parts: Memory,
    scratch: Memory,
    /// The slot sizes that the kernel wants, and then each point's gradient and log density.
    results: Memory,
}

/// A power of two that depends on the data and the card alone, as it decides how sums round.
fn shard_count(bound: &Bound, card: &Card) -> usize {
    let plan = bound.work_plan();
    let affordable = plan.divided_rows / ROWS_PER_SHARD.max(plan.repeated_work + bound.dim() as f64);
    let useful = (WARPS_PER_MULTIPROCESSOR * card.multiprocessors).next_power_of_two();
    1 << (affordable as usize).clamp(1, useful).ilog2()
}

impl DensityOnCard {
    pub fn open(program: &Program, bound: &Bound) -> Result<Self> {
        let (program, stream) = program.load(bound)?;
        let mut definitions = format!("constexpr i64 COORDINATES = {};\n", bound.dim());
        for (variable, ends) in bound.offsets.windows(2).enumerate() {
            let (first, length) = (ends[0], ends[1] - ends[0]);
            definitions += &format!(
                "#define POSITION_{variable} Input<{length}>{{frame.position + {first}}}\n\
                 #define GRADIENT_{variable} Output<{length}, 1>{{frame.gradient + {first}}}\n"
            );
        }
        let module = Module::load(program.source(&definitions, include_str!("device/density.cuh")))?;
        Ok(Self {
            density: module.kernel(c"density")?,
            average: module.kernel(c"average")?,
            dim: bound.dim(),
            shards: shard_count(bound, Card::current()?),
            slots: Slots::new(program.slots, &stream)?,
            width: MAX_POINTS,
            buffers: None,
            results: Vec::new(),
            failure: None,
            stream,
            program,
        })
    }

    fn allocate(&self, points: usize) -> Result<Buffers> {
        let warps = points * self.shards;
        Ok(Buffers {
            points,
            positions: Memory::new(points.saturating_mul(self.dim))?,
            parts: Memory::new(warps.saturating_mul(self.dim + 1))?,
            scratch: Memory::new(warps.saturating_mul(self.slots.words()))?,
            results: self.stream.store(&vec![0.0; self.slots.count() + points * (self.dim + 1)])?,
        })
    }

    /// Leaves in `self.results` what `Buffers::results` then holds.
    fn launch(&mut self, buffers: &Buffers, positions: &[f64], points: usize) -> Result<()> {
        let arguments = [
            self.program.inputs.at(0),
            buffers.positions.at(0),
            buffers.parts.at(0),
            buffers.results.at(self.slots.count()),
            buffers.scratch.at(0),
            self.slots.offsets(),
            buffers.results.at(0),
            self.slots.words() as u64,
            self.shards as u64,
            points as u64,
        ];
        let (blocks, numbers) = ((points * self.shards).div_ceil(WARPS_PER_BLOCK), points * (self.dim + 1));
        // SAFETY: the arguments are the fields of `Arguments` in density.cuh, the buffers have room
        // for these points and slots, the model's code is trusted as `CudaCode::new` demands, and
        // the download below waits on every path.
        let queued = unsafe {
            (self.stream.queue_upload(positions, &buffers.positions, 0))
                .and_then(|()| self.stream.launch(&self.density, blocks, WARPS_PER_BLOCK, &arguments))
                .and_then(|()| self.stream.launch(&self.average, numbers, (self.shards / 128).clamp(1, 32), &arguments))
        };
        self.results.resize(self.slots.count() + numbers, 0.0);
        queued.and(self.stream.download(&buffers.results, 0, &mut self.results))
    }

    fn evaluate(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) -> Result<()> {
        let (dim, mut done) = (self.dim, 0);
        while done < logps.len() {
            let points = self.width.min(logps.len() - done);
            let kept = self.buffers.take().filter(|buffers| buffers.points >= points);
            let buffers = match kept.map_or_else(|| self.allocate(points), Ok) {
                Err(_) if points > 1 => {
                    self.width = points / 2;
                    continue;
                }
                buffers => buffers?,
            };
            self.launch(&buffers, &positions[done * dim..][..points * dim], points)?;
            let (wanted, results) = self.results.split_at(self.slots.count());
            if self.slots.grow(wanted, &self.stream)? {
                continue;
            }
            self.buffers = Some(buffers);
            for result in results.chunks(dim + 1) {
                gradients[done * dim..][..dim].copy_from_slice(&result[..dim]);
                logps[done] = if result[dim].is_nan() { f64::NEG_INFINITY } else { result[dim] };
                done += 1;
            }
        }
        Ok(())
    }
}

impl Evaluator for DensityOnCard {
    fn dim(&self) -> usize {
        self.dim
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let mut logp = [0.0];
        self.logp_grad_batch(position, gradient, &mut logp);
        logp[0]
    }

    fn batch_width(&self) -> usize {
        MAX_POINTS
    }

    fn logp_grad_batch(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) {
        if let Err(failure) = self.evaluate(positions, gradients, logps) {
            gradients.fill(f64::NAN);
            logps.fill(f64::NAN);
            self.failure = Some(failure);
        }
    }

    fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }
}
