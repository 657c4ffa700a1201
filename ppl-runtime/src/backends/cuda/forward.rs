//! Forward sampling on the card, in batches that fit its memory.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::compile::{Kernel, Module};
use super::driver::{Card, Memory, Stream};
use super::program::{Loaded, Program, Slots};
use super::teams::Team;
use super::tiles::{TILE, Tiles};
use crate::backends::forward::engine::Engine;
use crate::backends::forward::failed::{FailedDraws, Failure};
use crate::backends::forward::moments::Moments;
use crate::backends::forward::plan::{Plan, Span};
use crate::backends::forward::undrawn::Undrawn;
use crate::base::error::Result;

/// A batch takes at most one part in this many of the card's memory.
const MEMORY_SHARE: usize = 8;

static KERNEL_NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// How long this process has waited for forward kernels, from launch to end, for the benchmark.
pub fn forward_kernel_time() -> Duration {
    Duration::from_nanos(KERNEL_NANOSECONDS.load(Ordering::Relaxed))
}

/// Where a plan's numbers lie on the card.
#[derive(Default)]
struct Layout {
    /// Each variable's elements within a draw; none if it is not needed.
    values: Vec<Range<usize>>,
    elements: usize,
    /// The variables that take values from a trace, with their places in a draw's fitted row.
    fitted: Vec<(usize, Range<usize>)>,
    fitted_words: usize,
    constants: Vec<f64>,
    definitions: String,
}

impl Layout {
    fn of(plan: &Plan) -> Self {
        let streams = plan.streams.iter().flat_map(|stream| stream.words());
        let mut layout = Self { constants: streams.map(f64::from_bits).collect(), ..Self::default() };
        for (variable, &needed) in plan.needed.iter().enumerate() {
            let size = usize::from(needed) * plan.bound.size(variable);
            let given = match plan.given[variable].as_ref().filter(|_| needed) {
                Some(given) if given.fitted.is_some() => {
                    let first = layout.fitted_words;
                    layout.fitted_words += size;
                    layout.fitted.push((variable, first..first + size));
                    format!("Input<{size}>{{frame.fitted + {first}}}")
                }
                Some(given) => {
                    let first = layout.constants.len();
                    layout.constants.extend(&given.constant);
                    format!("Input<{}>{{frame.constants + {first}}}", given.constant.len())
                }
                None => "Input<0>{}".to_owned(),
            };
            layout.definitions += &format!(
                "#define NEEDED_{variable} {needed}\n#define GIVEN_{variable} {given}\n\
                 #define VALUES_{variable} Output<{size}, {TILE}>{{frame.values + {}}}\n",
                layout.elements * TILE
            );
            layout.values.push(layout.elements..layout.elements + size);
            layout.elements += size;
        }
        layout.definitions +=
            &format!("constexpr i64 ELEMENTS = {}, FITTED = {};\n", layout.elements, layout.fitted_words);
        layout
    }

    /// The fitted row of each draw, with NaN for the elements that are to be drawn.
    fn fitted_rows(&self, plan: &Plan, batch: &Span) -> Vec<f64> {
        let mut rows = vec![f64::NAN; batch.draws.len() * self.fitted_words];
        for (variable, place) in &self.fitted {
            let Some(given) = &plan.given[*variable] else {
                continue;
            };
            let Some(fitted) = &given.fitted else {
                continue;
            };
            for (row, draw) in batch.draws.clone().enumerate() {
                let target = &mut rows[row * self.fitted_words..][place.clone()];
                let source =
                    |column: usize| fitted.values.real((batch.chain * plan.draws + draw) * fitted.width + column);
                target[..given.constant.len()].copy_from_slice(&given.constant);
                match &fitted.columns {
                    Some(columns) => columns.iter().for_each(|&(to, from)| target[to] = source(from)),
                    None => (0..fitted.width).for_each(|element| target[element] = source(element)),
                }
            }
        }
        rows
    }
}

struct Buffers {
    tiles: Tiles,
    fitted: Memory,
    scratch: Memory,
    /// The threads that share a tile: more when there are too few tiles to fill the card.
    team: Team,
    meetings: Memory,
}

pub(crate) struct ForwardOnCard<'a> {
    plan: &'a Plan,
    stream: Stream,
    program: Loaded,
    kernel: Kernel,
    layout: Layout,
    constants: Memory,
    slots: Slots,
    /// Whether any value was NaN, and then the slot sizes that the kernel wants.
    status: Memory,
    buffers: Option<Buffers>,
    undrawn: Undrawn<'a>,
}

impl<'a> ForwardOnCard<'a> {
    pub fn open(program: &Program, plan: &'a Plan, undrawn: Undrawn<'a>) -> Result<Self> {
        let ((program, stream), layout) = (program.load(&plan.bound)?, Layout::of(plan));
        let source = program.source(&layout.definitions, include_str!("device/forward.cuh"));
        Ok(Self {
            kernel: Module::load(source)?.kernel(c"forward")?,
            constants: stream.store(&layout.constants)?,
            slots: Slots::new(program.slots, &stream)?,
            status: Memory::new(1 + program.slots)?,
            buffers: None,
            undrawn,
            plan,
            stream,
            program,
            layout,
        })
    }

    /// The largest batch within the budget, or a smaller one if the card is partly in use.
    fn allocate(&self) -> Result<Buffers> {
        let (card, layout) = (Card::current()?, &self.layout);
        let largest = self.plan.outputs.iter().map(|&output| layout.values[output].len()).max().unwrap_or(0);
        let tile_words = TILE * (layout.elements + largest + layout.fitted_words + 1) + self.slots.words();
        let mut tiles = (card.words / MEMORY_SHARE / tile_words).min(self.plan.draws.div_ceil(TILE)).max(1);
        let attempt = |tiles: usize| {
            let team = Team::sharing(layout.elements, tiles, card.multiprocessors);
            Ok(Buffers {
                tiles: Tiles::new(tiles * TILE, layout.elements, largest)?,
                fitted: Memory::new(tiles * TILE * layout.fitted_words)?,
                scratch: Memory::new(tiles * self.slots.words())?,
                meetings: team.meetings(tiles, &self.stream)?,
                team,
            })
        };
        loop {
            match attempt(tiles) {
                Err(_) if tiles > 1 => tiles /= 2,
                result => return result,
            }
        }
    }

    /// Returns what `status` then holds.
    fn launch(&self, buffers: &Buffers, batch: &Span) -> Result<Vec<f64>> {
        let mut status = vec![0.0; 1 + self.slots.count()];
        self.stream.upload(&status, &self.status, 0)?;
        self.stream.upload(&self.layout.fitted_rows(self.plan, batch), &buffers.fitted, 0)?;
        let arguments = [
            self.program.inputs.at(0),
            self.constants.at(0),
            buffers.fitted.at(0),
            buffers.tiles.values.at(0),
            self.status.at(0),
            buffers.meetings.at(0),
            buffers.scratch.at(0),
            self.slots.offsets(),
            self.status.at(1),
            self.slots.words() as u64,
            self.plan.chains[batch.chain].number as u64,
            batch.draws.start as u64,
            batch.draws.len() as u64,
        ];
        let start = Instant::now();
        // SAFETY: the arguments are the fields of `Arguments` in forward.cuh, the buffers have room
        // for this batch and these slots, the model's code is trusted as `CudaCode::new` demands,
        // and the next line waits.
        unsafe { self.stream.launch(&self.kernel, buffers.team.grid(batch.draws.len().div_ceil(TILE)), &arguments) }?;
        self.stream.wait()?;
        KERNEL_NANOSECONDS.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        self.stream.download(&self.status, 0, &mut status).map(|()| status)
    }

    /// Makes the span's draws, and hands each batch to `read` while it is on the card.
    fn run(
        &mut self,
        span: &Span,
        mut read: impl FnMut(&Self, &Tiles, Range<usize>) -> Result<()>,
    ) -> Result<FailedDraws> {
        let (mut failed, mut next) = (FailedDraws::default(), span.draws.start);
        while next < span.draws.end {
            let buffers = self.buffers.take().map_or_else(|| self.allocate(), Ok)?;
            let batch = Span { chain: span.chain, draws: next..span.draws.end.min(next + buffers.tiles.capacity) };
            let status = self.launch(&buffers, &batch)?;
            if self.slots.grow(&status[1..], &self.stream)? {
                continue;
            }
            if status[0].to_bits() != 0 {
                self.find_failures(&buffers.tiles, &batch, &mut failed)?;
            }
            read(self, &buffers.tiles, next - span.draws.start..batch.draws.end - span.draws.start)?;
            (next, self.buffers) = (batch.draws.end, Some(buffers));
        }
        Ok(failed)
    }

    /// A draw is blamed on its first failed variable: the others may only follow from it.
    fn find_failures(&self, tiles: &Tiles, batch: &Span, failed: &mut FailedDraws) -> Result<()> {
        let mut is_blamed = vec![false; batch.draws.len()];
        for variable in self.plan.drawn() {
            let (first, mut nans) = (self.layout.values[variable].start, vec![None; batch.draws.len()]);
            for stretch in self.undrawn.others(variable) {
                let own = tiles.first_nans(&self.stream, &(first + stretch.start..first + stretch.end), nans.len())?;
                nans.iter_mut().zip(own).for_each(|(nan, own)| *nan = nan.or(own.map(|at| stretch.start + at)));
            }
            let found = nans.into_iter().enumerate().filter_map(|(row, element)| Some((row, element?)));
            let new: Vec<_> = found.filter(|&(row, _)| !std::mem::replace(&mut is_blamed[row], true)).collect();
            let Some(&(row, element)) = new.first() else {
                continue;
            };
            let parents = self.plan.scalar_parents(variable).filter(|&parent| self.plan.needed[parent]);
            let read =
                |parent: usize| Ok((parent, tiles.read_one(&self.stream, self.layout.values[parent].start, row)?));
            let scalars = parents.map(read).collect::<Result<_>>()?;
            failed.add(Failure {
                variable,
                count: new.len(),
                chain: batch.chain,
                draw: batch.draws.start + row,
                element,
                scalars,
            });
        }
        Ok(())
    }
}

impl Engine for ForwardOnCard<'_> {
    fn plan(&self) -> &Plan {
        self.plan
    }

    fn draw(&mut self, span: &Span, outputs: &mut [&mut [f64]]) -> Result<FailedDraws> {
        self.run(span, |engine, tiles, rows| {
            engine.plan.outputs.iter().zip(&mut *outputs).try_for_each(|(&variable, output)| {
                let elements = &engine.layout.values[variable];
                tiles.read_rows(&engine.stream, elements, rows.len(), &mut output[rows.start * elements.len()..])
            })
        })
    }

    fn summarise(&mut self, span: &Span, moments: &mut [Moments]) -> Result<FailedDraws> {
        self.run(span, |engine, tiles, rows| {
            engine.plan.outputs.iter().zip(&mut *moments).try_for_each(|(&variable, moments)| {
                tiles.add_to_moments(&engine.stream, &engine.layout.values[variable], rows.len(), moments)
            })
        })
    }

    fn concurrency(&self) -> usize {
        1
    }

    fn draw_span(&self) -> usize {
        self.plan.draws.max(1)
    }

    fn summary_span(&self) -> usize {
        self.draw_span()
    }
}
