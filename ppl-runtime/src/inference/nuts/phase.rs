//! Points in phase space and the fused vector loops over them. Points are written once, into
//! numbered slots, and never copied.

use ppl_math::lanes::Real;
use ppl_math::random::std_normal;

use super::vectors::{Block, Vectors, sweep};
use super::whitening::Whitening;

/// The vectors of a slot, in order. The last three are in whitened coordinates.
const POSITION: usize = 0;
const GRADIENT: usize = 1;
const MOMENTUM: usize = 2;
// Part 3 is the force: the gradient again, whitened.
/// The position relative to the start of the trajectory.
const OFFSET: usize = 4;
const PARTS: usize = 5;

/// A leapfrog step. Any kick and drift give a reversible map that preserves volume, so they decide
/// only how often proposals are accepted, and never what is sampled.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// Signed, like the others, by the direction of time.
    pub size: f64,
    half_kick: f64,
    drift: f64,
}

impl Step {
    pub fn plain(size: f64) -> Self {
        Self::with_ratio(size, 1.0)
    }

    /// On a standard normal the plain step follows an ellipse, and so errs in energy. This one
    /// follows the circle exactly, by three shears, and errs only as far as the whitened posterior
    /// is not a standard normal. `size` must be below 2.
    pub fn balanced(size: f64) -> Self {
        Self::with_ratio(size, (1.0 - 0.25 * size * size).sqrt())
    }

    fn with_ratio(size: f64, ratio: f64) -> Self {
        Self { size, half_kick: 0.5 * size / ratio, drift: size * ratio }
    }

    #[inline(always)]
    pub fn times(self, sign: f64) -> Self {
        Self { size: sign * self.size, half_kick: sign * self.half_kick, drift: sign * self.drift }
    }
}

pub(super) struct PhaseSpace {
    dim: usize,
    slots: Vectors,
    scratch: Vectors,
}

#[inline(always)]
fn parts(slot: &mut [Block], blocks: usize) -> [&mut [Block]; PARTS] {
    let (position, rest) = slot.split_at_mut(blocks);
    let (gradient, rest) = rest.split_at_mut(blocks);
    let (momentum, rest) = rest.split_at_mut(blocks);
    let (force, rest) = rest.split_at_mut(blocks);
    [position, gradient, momentum, force, &mut rest[..blocks]]
}

impl PhaseSpace {
    pub fn new(dim: usize, slots: usize) -> Self {
        Self { dim, slots: Vectors::zeros(slots * PARTS, dim), scratch: Vectors::zeros(1, dim) }
    }

    #[inline(always)]
    fn part(&self, slot: usize, part: usize) -> &[Block] {
        self.slots.get(slot * PARTS + part)
    }

    #[inline]
    pub fn position(&self, slot: usize) -> &[f64] {
        &self.part(slot, POSITION).as_flattened()[..self.dim]
    }

    pub fn gradient(&self, slot: usize) -> &[f64] {
        &self.part(slot, GRADIENT).as_flattened()[..self.dim]
    }

    #[inline]
    pub fn position_and_gradient(&mut self, slot: usize) -> (&mut [f64], &mut [f64]) {
        let blocks = self.slots.blocks();
        let slot = &mut self.slots.all_mut()[slot * PARTS * blocks..];
        let (position, rest) = slot.split_at_mut(blocks);
        (&mut position.as_flattened_mut()[..self.dim], &mut rest.as_flattened_mut()[..self.dim])
    }

    /// Makes `slot` the start of a trajectory, and returns its kinetic energy. The momentum takes
    /// one random counter for each block, from `counter` on.
    #[inline(always)]
    pub fn launch<R: Real>(&mut self, zero: R, slot: usize, keys: &[Block; 2], counter: u64) -> f64 {
        let blocks = self.slots.blocks();
        let slot = &mut self.slots.all_mut()[slot * PARTS * blocks..];
        let [_, _, momentum, _, offset] = parts(slot, blocks);
        let (dim, mut squares) = (zero.splat(self.dim as f64), zero);
        sweep(
            zero,
            blocks,
            #[inline(always)]
            |at| {
                let key = [at.lanes_of(&keys[0]), at.lanes_of(&keys[1])];
                let normal = std_normal(key, counter + at.block as u64);
                let normal = R::select(at.indices().less(dim), normal, zero);
                at.set(momentum, normal);
                at.set(offset, zero);
                squares = normal.mul_add(normal, squares);
            },
        );
        0.5 * squares.sum_lanes()
    }

    /// The first half of a leapfrog step: all that comes before the gradient at `to`.
    #[inline(always)]
    pub fn drift<R: Real>(&mut self, zero: R, whitening: &Whitening, [from, to]: [usize; 2], step: Step) {
        let blocks = self.slots.blocks();
        let size = PARTS * blocks;
        let (lower, upper) = self.slots.all_mut().split_at_mut(from.max(to) * size);
        let lower = &mut lower[from.min(to) * size..];
        let (from, to) = if from < to { (lower, upper) } else { (upper, lower) };
        let [old_position, _, old_momentum, force, old_offset] = parts(from, blocks);
        let [position, _, momentum, _, offset] = parts(to, blocks);
        let (half, step) = (zero.splat(step.half_kick), zero.splat(step.drift));
        sweep(
            zero,
            blocks,
            #[inline(always)]
            |at| {
                let midway = at.get(force).mul_add(half, at.get(old_momentum));
                at.set(momentum, midway);
                at.set(offset, midway.mul_add(step, at.get(old_offset)));
            },
        );
        let velocity = if whitening.rank() == 0 {
            momentum
        } else {
            let velocity = self.scratch.get_mut(0);
            whitening.correct(zero, momentum, velocity);
            &mut velocity[..blocks]
        };
        let scale = &whitening.scale()[..blocks];
        sweep(
            zero,
            blocks,
            #[inline(always)]
            |at| {
                let moved = (at.get(scale) * step).mul_add(at.get(velocity), at.get(old_position));
                at.set(position, moved);
            },
        );
    }

    /// The second half of a leapfrog step, once the gradient at `slot` is known. Returns the
    /// kinetic energy.
    #[inline(always)]
    pub fn kick<R: Real>(&mut self, zero: R, whitening: &Whitening, slot: usize, step: Step) -> f64 {
        let blocks = self.slots.blocks();
        let slot = &mut self.slots.all_mut()[slot * PARTS * blocks..];
        let [_, gradient, momentum, force, _] = parts(slot, blocks);
        let scale = &whitening.scale()[..blocks];
        let scaled = match whitening.rank() {
            0 => &mut *force,
            _ => &mut self.scratch.get_mut(0)[..blocks],
        };
        sweep(
            zero,
            blocks,
            #[inline(always)]
            |at| at.set(scaled, at.get(scale) * at.get(gradient)),
        );
        if whitening.rank() > 0 {
            whitening.correct(zero, self.scratch.get(0), force);
        }
        let (half, mut squares) = (zero.splat(step.half_kick), zero);
        sweep(
            zero,
            blocks,
            #[inline(always)]
            |at| {
                let kicked = at.get(force).mul_add(half, at.get(momentum));
                at.set(momentum, kicked);
                squares = kicked.mul_add(kicked, squares);
            },
        );
        0.5 * squares.sum_lanes()
    }

    /// Whether continuing at either end would bring two points closer. `last` lies after `first`
    /// in the direction of time that has the sign of `step`.
    #[inline(always)]
    pub fn turns<R: Real>(&self, zero: R, [first, last]: [usize; 2], step: f64) -> bool {
        let blocks = self.slots.blocks();
        let (start, end) = (self.part(first, OFFSET), self.part(last, OFFSET));
        let (leaving, arriving) = (self.part(first, MOMENTUM), self.part(last, MOMENTUM));
        let (mut at_start, mut at_end) = (zero, zero);
        let half = zero.splat(0.5 * step);
        sweep(
            zero,
            blocks,
            #[inline(always)]
            |at| {
                let (leaving, arriving) = (at.get(leaving), at.get(arriving));
                // Half a step more at each end makes this nearly Stan's sum of momenta.
                let span = (leaving + arriving).mul_add(half, at.get(end) - at.get(start));
                at_start = span.mul_add(leaving, at_start);
                at_end = span.mul_add(arriving, at_end);
            },
        );
        (at_start.sum_lanes() * step < 0.0) | (at_end.sum_lanes() * step < 0.0)
    }
}
