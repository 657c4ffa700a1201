//! Chains that move together on the card. A transition is one launch, and the chains stay there between them.

use std::sync::Arc;

use ppl_math::random;

use super::compile::{Kernel, Module};
use super::density::with_frame;
use super::driver::{Card, Memory, Pinned, Stream};
use super::program::{Loaded, Program, Slots};
use super::teams::{Grid, MOST_WARPS, Team};
use crate::backends::ensemble::{DIVERGENCE, Ensemble, MOST_DIRECTIONS, Outcome, Shape, Totals, Transition};
use crate::base::error::{Result, refuse};
use crate::program::bound::Bound;

/// The numbers in an `Outcome` and in `Totals`, as ensemble.cuh lays them out.
const OUTCOME: usize = 8;
const TOTALS: usize = 6;
/// The centre, weights and axis of a `Transition`.
const GUIDES: usize = 3;
/// The kernel counts coordinates in 32 bits.
const MOST_COORDINATES: usize = 1 << 30;

pub(crate) struct EnsembleOnCard {
    stream: Stream,
    program: Loaded,
    transit: Kernel,
    add_up: Kernel,
    dim: usize,
    chains: usize,
    team: Team,
    random: random::Stream,
    slots: Slots,
    scratch: Memory,
    meetings: Memory,
    /// The chains before the transition that is under way, and after it.
    states: [Memory; 2],
    velocities: Memory,
    /// The step sizes, and then the guides.
    guides: Memory,
    /// The shape that `shape_numbers` holds: its scales, room for all variances, and its directions.
    shape: Option<Arc<Shape>>,
    shape_numbers: Memory,
    /// The slot sizes that the kernel wants, the outcomes, and the totals.
    report: Memory,
    /// The guides on their way to the card, and then the report on its way back.
    staged: Pinned,
    positions: Pinned,
    /// The number, steps and rank of the transition that is under way.
    under_way: Option<[u64; 3]>,
}

impl EnsembleOnCard {
    /// The model has at least one coordinate.
    pub fn open(program: &Program, bound: &Bound, starts: &[f64], random: random::Stream) -> Result<Self> {
        let (dim, multiprocessors) = (bound.dim(), Card::current()?.multiprocessors);
        if dim > MOST_COORDINATES {
            return refuse(format!(
                "chains that move together on a card can have at most {MOST_COORDINATES} coordinates"
            ));
        }
        let ((program, stream), chains) = (program.load(bound)?, starts.len() / dim);
        let team = Team::for_density(&bound.work_plan(), dim, 1, chains, multiprocessors);
        let definitions = team.density_definitions(chains, multiprocessors)
            + &format!("constexpr double DIVERGENCE = {DIVERGENCE:?};\n")
            + &with_frame(bound, 1, |length| format!("Output<{length}, 1>"));
        let module = Module::load(program.source(&definitions, include_str!("device/ensemble.cuh")))?;
        let state = [starts, &vec![0.0; starts.len()], &vec![f64::NEG_INFINITY; chains]].concat();
        let report = program.slots + OUTCOME * chains + TOTALS * dim;
        Ok(Self {
            transit: module.kernel(c"transit")?,
            add_up: module.kernel(c"add_up")?,
            slots: Slots::new(program.slots, &stream)?,
            scratch: Memory::new(0)?,
            meetings: team.meetings(chains, &stream)?,
            states: [stream.store(&state)?, Memory::new(state.len())?],
            velocities: Memory::new(starts.len())?,
            guides: Memory::new(chains + GUIDES * dim)?,
            shape: None,
            shape_numbers: Memory::new(0)?,
            report: stream.store(&vec![0.0; report])?,
            staged: Pinned::new(report)?,
            positions: Pinned::new(starts.len())?,
            under_way: None,
            stream,
            program,
            dim,
            chains,
            team,
            random,
        })
    }

    fn launch(&self, kernel: &Kernel, grid: Grid, [number, steps, rank]: [u64; 3]) -> Result<()> {
        let guide = |number: usize| self.guides.at(self.chains + number * self.dim);
        let arguments = [
            self.program.inputs.at(0),
            self.states[0].at(0),
            self.states[1].at(0),
            self.velocities.at(0),
            self.shape_numbers.at(0),
            self.shape_numbers.at(self.dim),
            self.shape_numbers.at(self.dim + MOST_DIRECTIONS),
            self.guides.at(0),
            guide(0),
            guide(1),
            guide(2),
            self.report.at(self.slots.count()),
            self.report.at(self.slots.count() + OUTCOME * self.chains),
            self.meetings.at(0),
            self.scratch.at(0),
            self.slots.offsets(),
            self.report.at(0),
            self.random.words()[0],
            self.random.words()[1],
            self.slots.words() as u64,
            self.chains as u64,
            number,
            steps,
            rank,
        ];
        assert!(self.scratch.words() >= self.chains * self.slots.words());
        // SAFETY: the arguments are the fields of `Arguments` in ensemble.cuh, the memory has room for these
        // chains and slots, the model's code is trusted as `CudaCode::new` demands, and `drop` waits.
        unsafe { self.stream.launch(kernel, grid, &arguments) }
    }

    fn upload_shape(&mut self, shape: Arc<Shape>) -> Result<()> {
        let rank = shape.variances.len();
        assert!(rank <= MOST_DIRECTIONS && shape.scales.len() == self.dim && shape.directions.len() == rank * self.dim);
        let mut numbers =
            [&shape.scales[..], &shape.variances, &[0.0; MOST_DIRECTIONS][rank..], &shape.directions].concat();
        // The kernel reads four directions at a time.
        numbers.resize(numbers.len() + (rank.next_multiple_of(4) - rank) * self.dim, 0.0);
        if self.shape_numbers.words() < numbers.len() {
            self.shape_numbers = Memory::new(numbers.len())?;
        }
        self.stream.upload(&numbers, &self.shape_numbers, 0)?;
        self.shape = Some(shape);
        Ok(())
    }
}

impl Ensemble for EnsembleOnCard {
    fn begin(&mut self, transition: Transition) -> Result<()> {
        let Transition { number, steps, step_sizes, shape, centre, weights, axis } = transition;
        let transition = [number, steps, shape.variances.len()].map(|count| count as u64);
        self.stream.wait()?;
        if self.shape.as_ref().is_none_or(|known| !Arc::ptr_eq(known, &shape)) {
            self.upload_shape(shape)?;
        }
        let staged = &mut self.staged.values_mut()[..self.guides.words()];
        staged.copy_from_slice(&[step_sizes, centre, weights, axis].concat());
        // SAFETY: every use of `staged` first waits for the stream.
        unsafe { self.stream.queue_upload(staged, &self.guides, 0) }?;
        self.under_way = Some(transition);
        self.launch(&self.transit, self.team.density_grid(self.chains), transition)
    }

    fn end(&mut self, outcomes: &mut [Outcome], totals: &mut [Totals]) -> Result<()> {
        let Some(transition) = self.under_way.take() else {
            return Ok(());
        };
        let slots = self.slots.count();
        loop {
            if !totals.is_empty() {
                self.launch(&self.add_up, Grid::of(self.dim.div_ceil(32), MOST_WARPS), transition)?;
            }
            self.stream.wait()?;
            let report = &mut self.staged.values_mut()[..slots + OUTCOME * self.chains + TOTALS * totals.len()];
            self.stream.download(&self.report, 0, report)?;
            if !self.slots.grow(&report[..slots], &self.stream)? {
                break;
            }
            self.scratch = Memory::new(0)?;
            self.scratch = Memory::new(self.chains.saturating_mul(self.slots.words()))?;
            self.launch(&self.transit, self.team.density_grid(self.chains), transition)?;
        }
        self.states.swap(0, 1);
        let (of_chains, of_coordinates) = self.staged.values()[slots..].split_at(OUTCOME * self.chains);
        for (outcome, numbers) in outcomes.iter_mut().zip(of_chains.as_chunks::<OUTCOME>().0) {
            let [logp, energy, energy_error, max_energy_error, steps, acceptance, gain, projection] = *numbers;
            let steps = steps as usize;
            *outcome = Outcome { logp, energy, energy_error, max_energy_error, steps, acceptance, gain, projection };
        }
        for (total, numbers) in totals.iter_mut().zip(of_coordinates.as_chunks::<TOTALS>().0) {
            let [origin, position, position_squared, slope, slope_squared, position_by_projection] = *numbers;
            *total = Totals { origin, position, position_squared, slope, slope_squared, position_by_projection };
        }
        Ok(())
    }

    fn fetch_positions(&mut self) -> Result<()> {
        self.stream.download(&self.states[0], 0, self.positions.values_mut())
    }

    fn positions(&self) -> &[f64] {
        self.positions.values()
    }

    fn gradients(&mut self, chains: usize) -> Result<Vec<f64>> {
        let mut gradients = vec![0.0; chains * self.dim];
        self.stream.download(&self.states[0], self.chains * self.dim, &mut gradients).map(|()| gradients)
    }
}

impl Drop for EnsembleOnCard {
    fn drop(&mut self) {
        let _ = self.stream.wait();
    }
}
