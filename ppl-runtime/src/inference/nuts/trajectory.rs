//! One transition of multinomial NUTS (Betancourt 2017, arXiv:1701.02434), built a leaf at a time.
//!
//! The recursion of the usual statement is a stack here, so that the caller owns the loop: it
//! evaluates the density at [`Trajectory::pending`] and calls [`Trajectory::advance`].

use std::hint::select_unpredictable;

use ppl_math::lanes::Real;
use ppl_math::random;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::angles::Angles;
use super::phase::{PhaseSpace, Step};
use super::vectors::{BLOCK, Block};
use super::whitening::Whitening;
use crate::backends::ensemble::DIVERGENCE;
use crate::base::archive::Archive;
use crate::base::digest::Digest;
use crate::run::stats::DrawStats;

/// Deeper trees need more slots than a `u64` has bits.
pub(super) const DEEPEST: usize = 24;

/// Keeps sums of weights finite. Only a chain far from equilibrium ever loses this much energy.
const LARGEST_LOG_WEIGHT: f64 = 600.0;

/// A point that may become the draw.
#[derive(Clone, Copy, Default)]
struct Candidate {
    slot: usize,
    logp: f64,
    energy: f64,
}

impl Candidate {
    /// Without a branch, which a coin toss would mispredict.
    #[inline(always)]
    fn or_if(self, wins: bool, other: Self) -> Self {
        let pick = |own: f64, other: f64| f64::from_bits(select_unpredictable(wins, other.to_bits(), own.to_bits()));
        Self {
            slot: select_unpredictable(wins, other.slot, self.slot),
            logp: pick(self.logp, other.logp),
            energy: pick(self.energy, other.energy),
        }
    }
}

/// A finished subtree that waits for its sibling.
#[derive(Clone, Copy, Default)]
struct Subtree {
    first: usize,
    last: usize,
    /// A bit for each slot that it, or a subtree below it on the stack, still needs.
    slots: u64,
}

/// A chain's random streams. With a draw's number they fix all that draw's random numbers, so there
/// is no generator to save.
pub(super) struct Streams {
    /// Both halves of a key for each lane of a block.
    momentum: [Block; 2],
    choices: Digest,
}

impl Streams {
    pub fn new(seed: u64, chain: usize) -> Self {
        let keys: [_; BLOCK] = std::array::from_fn(|lane| random::key(seed, "momentum", "", chain as u64, lane as u64));
        Self {
            momentum: [0, 1].map(|half| keys.map(|key| key[half])),
            choices: Digest::new().bytes(b"nuts").word(seed).word(chain as u64),
        }
    }
}

pub(super) struct Trajectory {
    pub angles: Angles,
    streams: Streams,
    space: PhaseSpace,
    rng: Xoshiro256PlusPlus,
    max_depth: usize,
    /// Signed by the direction of the current doubling.
    step: Step,
    /// The tree's ends: the one that is being extended, and the other.
    near: usize,
    far: usize,
    origin: Candidate,
    draw: Candidate,
    weight: f64,
    /// The state of the current doubling.
    stack: [Subtree; DEEPEST + 1],
    height: usize,
    leaves: usize,
    proposal: Candidate,
    new_weight: f64,
    /// The slot whose gradient is awaited.
    leaf: usize,
    stats: DrawStats,
}

impl Trajectory {
    pub fn new(streams: Streams, position: &[f64], gradient: &[f64], logp: f64, max_depth: usize) -> Self {
        let mut space = PhaseSpace::new(position.len(), 2 * max_depth + 8);
        let start = space.position_and_gradient(0);
        start.0.copy_from_slice(position);
        start.1.copy_from_slice(gradient);
        let origin = Candidate { logp, ..Candidate::default() };
        Self {
            angles: Angles::default(),
            streams,
            space,
            rng: Xoshiro256PlusPlus::seed_from_u64(0),
            max_depth,
            step: Step::default(),
            near: 0,
            far: 0,
            origin,
            draw: origin,
            weight: 0.0,
            stack: Default::default(),
            height: 0,
            leaves: 0,
            proposal: Candidate::default(),
            new_weight: 0.0,
            leaf: 0,
            stats: DrawStats::default(),
        }
    }

    /// The latest draw.
    pub fn position(&self) -> &[f64] {
        self.space.position(self.draw.slot)
    }

    pub fn logp(&self) -> f64 {
        self.draw.logp
    }

    pub fn gradient(&self) -> &[f64] {
        self.space.gradient(self.draw.slot)
    }

    /// The statistics of a finished transition.
    pub fn stats(&self) -> DrawStats {
        DrawStats {
            lp: self.draw.logp,
            energy: self.draw.energy,
            energy_error: self.draw.energy - self.origin.energy,
            acceptance_rate: self.stats.acceptance_rate / self.stats.n_steps as f64,
            ..self.stats
        }
    }

    /// The position at which the density is needed, and where its gradient goes.
    #[inline]
    pub fn pending(&mut self) -> (&[f64], &mut [f64]) {
        let (position, gradient) = self.space.position_and_gradient(self.leaf);
        (position, gradient)
    }

    #[inline]
    pub fn pending_slot(&self) -> usize {
        self.leaf
    }

    #[inline]
    pub fn draw_slot(&self) -> usize {
        self.draw.slot
    }

    /// Moves the latest draw to the same angles nearer zero, between transitions.
    pub fn unwind(&mut self) {
        self.angles.unwind(self.space.position_and_gradient(self.draw.slot).0);
    }

    /// Replaces the latest draw, between transitions.
    pub fn set_draw(&mut self, position: &[f64], gradient: &[f64], logp: f64) {
        let draw = self.space.position_and_gradient(self.draw.slot);
        draw.0.copy_from_slice(position);
        draw.1.copy_from_slice(gradient);
        self.draw.logp = logp;
    }

    /// Brings the draw's whitened gradient up to date after a change of metric.
    #[inline(always)]
    pub fn rewhiten<R: Real>(&mut self, zero: R, whitening: &Whitening) {
        self.space.kick(zero, whitening, self.draw.slot, Step::default());
    }

    /// Begins a transition from the latest draw. No two may share a `number`. Momenta repeat only after 2^33.
    #[inline(always)]
    pub fn begin<R: Real>(&mut self, zero: R, whitening: &Whitening, number: u64, step: Step, max_depth: usize) {
        self.rng = Xoshiro256PlusPlus::seed_from_u64(self.streams.choices.word(number).finish());
        let start = self.draw.slot;
        let kinetic = self.space.launch(zero, start, &self.streams.momentum, number << 31);
        self.draw.energy = kinetic - self.draw.logp;
        self.origin = self.draw;
        (self.near, self.far, self.weight) = (start, start, 1.0);
        (self.step, self.max_depth) = (step, max_depth);
        self.stats = DrawStats { step_size: step.size, ..DrawStats::default() };
        self.begin_doubling();
        self.step_from(zero, whitening, start, 0);
    }

    #[inline(always)]
    fn begin_doubling(&mut self) {
        let turns_back = self.rng.random();
        self.step = self.step.times(select_unpredictable(turns_back, -1, 1).into());
        let (near, far) = (self.near, self.far);
        self.near = select_unpredictable(turns_back, far, near);
        self.far = near ^ far ^ self.near;
        (self.height, self.leaves, self.new_weight) = (0, 0, 0.0);
        self.proposal = self.draw;
        self.stack[0].slots = 1 << self.near | 1 << self.far | 1 << self.origin.slot;
    }

    #[inline(always)]
    fn step_from<R: Real>(&mut self, zero: R, whitening: &Whitening, from: usize, spared: u64) {
        // The lowest free slot is the likeliest to be in cache.
        let taken = self.stack[self.height].slots | spared;
        self.leaf = taken.trailing_ones() as usize;
        self.space.drift(zero, whitening, [from, self.leaf], self.step);
    }

    /// Takes the log density at the pending position. Returns whether the transition is over.
    #[inline(always)]
    pub fn advance<R: Real>(&mut self, zero: R, whitening: &Whitening, logp: f64) -> bool {
        let leaf = self.leaf;
        // Sparing every slot that may win lets the next step begin before the winner is known.
        let spared = 1 << self.proposal.slot | 1 << self.draw.slot | 1 << leaf;
        let energy = self.space.kick(zero, whitening, leaf, self.step) - logp;
        if !self.weigh(logp, energy) {
            return true;
        }

        let mut first = leaf;
        let merges = self.leaves.trailing_ones() as usize;
        self.leaves += 1;
        let doubled = merges == self.stats.tree_depth;
        // The bottom of the stack is the old tree, with which a whole doubling merges last.
        (self.stack[0].first, self.stack[0].last) = (self.far, self.near);
        for level in 0..merges + usize::from(doubled) {
            let older = self.stack[self.height - level];
            if level == merges {
                self.accept_doubling();
            }
            // The last two spans catch a turn that falls between the halves.
            let spans = [[older.first, leaf], [older.first, first], [older.last, leaf]];
            for &span in &spans[..if level == 0 { 1 } else { 3 }] {
                if self.space.turns(zero, span, self.step.size) {
                    return true;
                }
            }
            first = older.first;
            if !self.angles.is_empty()
                && self.angles.are_a_turn_apart(self.space.position(first), self.space.position(leaf))
            {
                return true;
            }
        }

        let from = if !doubled {
            let below = self.height - merges;
            self.height = below + 1;
            self.stack[self.height] =
                Subtree { first, last: leaf, slots: self.stack[below].slots | 1 << first | 1 << leaf };
            leaf
        } else if self.stats.tree_depth < self.max_depth {
            self.near = leaf;
            self.begin_doubling();
            self.near
        } else {
            self.stats.reached_max_treedepth = true;
            return true;
        };
        self.step_from(zero, whitening, from, spared);
        false
    }

    /// Lets the new leaf compete to be the doubling's proposal. False if it diverged.
    #[inline(always)]
    fn weigh(&mut self, logp: f64, energy: f64) -> bool {
        let error = energy - self.origin.energy;
        let error = if error.is_finite() { error } else { f64::INFINITY };
        self.stats.n_steps += 1;
        let largest = self.stats.max_energy_error;
        self.stats.max_energy_error = select_unpredictable(error.abs() > largest.abs(), error, largest);
        if error > DIVERGENCE {
            self.stats.diverging = true;
            return false;
        }
        let weight = (-error).min(LARGEST_LOG_WEIGHT).exp();
        self.stats.acceptance_rate += weight.min(1.0);
        self.new_weight += weight;
        let wins = self.rng.random::<f64>() * self.new_weight < weight;
        let slot = self.leaf;
        self.proposal = self.proposal.or_if(wins, Candidate { slot, logp, energy });
        true
    }

    /// Prefers the new half of the tree to the old, which moves the chain further.
    #[inline(always)]
    fn accept_doubling(&mut self) {
        let wins = self.rng.random::<f64>() * self.weight < self.new_weight;
        self.draw = self.draw.or_if(wins, self.proposal);
        self.weight += self.new_weight;
        self.stats.tree_depth += 1;
    }

    /// Undoes the latest transition, finished or not.
    pub fn undo(&mut self) {
        self.draw = self.origin;
    }

    /// Between transitions, the draw is the whole state.
    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        let (position, gradient) = self.space.position_and_gradient(self.draw.slot);
        archive.reals(position);
        archive.reals(gradient);
        archive.real(&mut self.draw.logp);
    }
}
