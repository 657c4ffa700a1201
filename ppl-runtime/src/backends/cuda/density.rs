//! The density and its gradient on the card, for many points in one launch.

use super::compile::{Kernel, Module};
use super::driver::{Card, Memory, Pinned, Stream};
use super::program::{Loaded, Program, Slots};
use super::teams::{Grid, MOST_WARPS, Team, shard_count};
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, Result};
use crate::program::bound::Bound;

const MAX_POINTS: usize = 64;
/// One thread averages this many shards about as fast as a block would.
const FEW_SHARDS: usize = 32;
/// Below this, the time that unrolling adds to a compilation would never be won back.
const CYCLES_WORTH_UNROLLING: f64 = 2000.0;

pub(crate) struct DensityOnCard {
    stream: Stream,
    program: Loaded,
    density: Kernel,
    average: Kernel,
    dim: usize,
    shards: usize,
    team: Team,
    slots: Slots,
    /// How many points a launch may take. It falls when memory runs short.
    width: usize,
    buffers: Option<Buffers>,
    failure: Option<Error>,
}

struct Buffers {
    points: usize,
    staged: Pinned,
    positions: Memory,
    parts: Memory,
    scratch: Memory,
    meetings: Memory,
    wanted: Memory,
    /// The slot sizes that the kernel wants, and then each point's gradient and log density.
    results: Pinned,
}

/// What a density's code needs besides its team. `position` spells the type of an array of some length.
pub(super) fn with_frame(bound: &Bound, shards: usize, position: fn(usize) -> String) -> String {
    let unrolling = if bound.work_plan().cycles > CYCLES_WORTH_UNROLLING { 4 } else { 1 };
    let mut definitions =
        format!("constexpr i64 COORDINATES = {}, SHARDS = {shards}, UNROLLING = {unrolling};\n", bound.dim());
    for (variable, ends) in bound.offsets.windows(2).enumerate() {
        let (first, length) = (ends[0], ends[1] - ends[0]);
        definitions += &format!(
            "#define POSITION_{variable} {}{{frame.position + {first}}}\n\
             #define GRADIENT_{variable} Output<{length}, 1>{{frame.gradient + {first}}}\n",
            position(length)
        );
    }
    definitions + concat!(include_str!("device/frame.cuh"), include_str!("device/sums.cuh"))
}

impl DensityOnCard {
    pub fn open(program: &Program, bound: &Bound) -> Result<Self> {
        let (program, stream) = program.load(bound)?;
        let (work, dim, multiprocessors) = (bound.work_plan(), bound.dim(), Card::current()?.multiprocessors);
        let shards = shard_count(&work, dim, multiprocessors);
        let team = Team::for_density(&work, dim, shards, shards, multiprocessors);
        let definitions = team.density_definitions(shards, multiprocessors)
            + &format!("constexpr i64 FEW_SHARDS = {FEW_SHARDS};\n")
            + &with_frame(bound, shards, |length| format!("Input<{length}>"));
        let module = Module::load(program.source(&definitions, include_str!("device/density.cuh")))?;
        Ok(Self {
            density: module.kernel(c"density")?,
            average: module.kernel(c"average")?,
            slots: Slots::new(program.slots, &stream)?,
            width: MAX_POINTS.min(team.most_at_once(multiprocessors) / shards),
            buffers: None,
            failure: None,
            dim,
            shards,
            team,
            stream,
            program,
        })
    }

    fn allocate(&self, points: usize) -> Result<Buffers> {
        let teams = points * self.shards;
        Ok(Buffers {
            points,
            staged: Pinned::new(points.saturating_mul(self.dim))?,
            positions: Memory::new(points.saturating_mul(self.dim))?,
            parts: Memory::new(teams.saturating_mul(self.dim + 1))?,
            scratch: Memory::new(teams.saturating_mul(self.slots.words()))?,
            meetings: self.team.meetings(teams, &self.stream)?,
            wanted: self.stream.store(&vec![0.0; self.slots.count()])?,
            results: Pinned::new(self.slots.count() + points * (self.dim + 1))?,
        })
    }

    /// Fills `buffers.results`.
    fn launch(&self, buffers: &mut Buffers, positions: &[f64], points: usize) -> Result<()> {
        let arguments = [
            self.program.inputs.at(0),
            buffers.positions.at(0),
            buffers.parts.at(0),
            buffers.results.on_card,
            buffers.meetings.at(0),
            buffers.scratch.at(0),
            self.slots.offsets(),
            buffers.wanted.at(0),
            self.slots.words() as u64,
            points as u64,
        ];
        let numbers = points * (self.dim + 1);
        let averaging = match self.shards {
            ..=FEW_SHARDS => Grid::of(numbers.div_ceil(32 * MOST_WARPS), MOST_WARPS),
            shards => Grid::of(numbers, shards.div_ceil(128).min(MOST_WARPS)),
        };
        let staged = &mut buffers.staged.values_mut()[..positions.len()];
        staged.copy_from_slice(positions);
        // SAFETY: the arguments are the fields of `Arguments` in density.cuh, the buffers have room
        // for these points and slots, the model's code is trusted as `CudaCode::new` demands, and
        // the last line waits on every path.
        let queued = unsafe {
            (self.stream.queue_upload(staged, &buffers.positions, 0))
                .and_then(|()| {
                    self.stream.launch(&self.density, self.team.density_grid(points * self.shards), &arguments)
                })
                .and_then(|()| self.stream.launch(&self.average, averaging, &arguments))
        };
        queued.and(self.stream.wait())
    }

    fn evaluate(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) -> Result<()> {
        let (dim, mut done) = (self.dim, 0);
        while done < logps.len() {
            let points = self.width.min(logps.len() - done);
            let kept = self.buffers.take().filter(|buffers| buffers.points >= points);
            let mut buffers = match kept.map_or_else(|| self.allocate(points), Ok) {
                Err(_) if points > 1 => {
                    self.width = points / 2;
                    continue;
                }
                buffers => buffers?,
            };
            self.launch(&mut buffers, &positions[done * dim..][..points * dim], points)?;
            let (wanted, results) = buffers.results.values().split_at(self.slots.count());
            if self.slots.grow(wanted, &self.stream)? {
                continue;
            }
            for result in results.chunks(dim + 1).take(points) {
                gradients[done * dim..][..dim].copy_from_slice(&result[..dim]);
                logps[done] = if result[dim].is_nan() { f64::NEG_INFINITY } else { result[dim] };
                done += 1;
            }
            self.buffers = Some(buffers);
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
