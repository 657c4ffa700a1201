//! Updates each unknown element of the `#[gibbs]` variables in turn, given all else.

use ppl_abi::{Element, Role};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::backends::evaluator::Evaluator;
use crate::program::bound::Bound;

/// With at most this many values, all are weighed.
const FEW: usize = 16;

/// An integer with no known range looks within a window of up to this many bits, of a width that is chosen anew
/// each time. So there is nothing to tune, and some widths suit any scale.
const WIDEST_WINDOW: u32 = 20;

/// Changes what `bound` holds, and returns the log density after that. `logp` is the one before.
pub(super) fn sweep(bound: &Bound, evaluator: &mut dyn Evaluator, position: &[f64], logp: f64, seed: u64) -> f64 {
    let (gradient, rng) = (vec![0.0; position.len()], Xoshiro256PlusPlus::seed_from_u64(seed));
    let mut updater = Updater { bound, evaluator, position, gradient, rng, logp };
    for variable in bound.gibbs_variables() {
        let own = &bound.info.variables[variable];
        let mut terms = bound.info.terms.iter().filter(|term| term.variable == Some(variable));
        let count = match own.element {
            Element::Index(dim) => Some(bound.dims[dim]),
            _ => terms.all(|term| term.binary).then_some(2),
        };
        let unknown = if own.role == Role::Latent {
            Vec::from_iter(0..bound.size(variable))
        } else {
            bound.gaps(variable).collect()
        };
        for element in unknown {
            let now = bound.held()[variable][element] as i64;
            let next = match count {
                Some(count) if count <= FEW => updater.among_all((variable, element), now, count as i64),
                _ => updater.by_slice((variable, element), now, count),
            };
            bound.held_mut()[variable][element] = next as f64;
        }
    }
    updater.logp
}

/// A variable, and a row-major position in it.
type Place = (usize, usize);

struct Updater<'a> {
    bound: &'a Bound,
    evaluator: &'a mut dyn Evaluator,
    position: &'a [f64],
    gradient: Vec<f64>,
    rng: Xoshiro256PlusPlus,
    logp: f64,
}

impl Updater<'_> {
    fn logp_at(&mut self, (variable, element): Place, value: i64) -> f64 {
        self.bound.held_mut()[variable][element] = value as f64;
        self.evaluator.logp_grad(self.position, &mut self.gradient)
    }

    fn exponential(&mut self) -> f64 {
        -(1.0 - self.rng.random::<f64>()).ln()
    }

    /// An exact draw, by the race of an exponential clock for each value.
    fn among_all(&mut self, place: Place, now: i64, count: i64) -> i64 {
        let (mut best, before) = ((now, f64::NEG_INFINITY), self.logp);
        for value in 0..count {
            let logp = if value == now { before } else { self.logp_at(place, value) };
            let score = logp - self.exponential().ln();
            if score > best.1 {
                (best, self.logp) = ((value, score), logp);
            }
        }
        best.0
    }

    /// Slice sampling with a window that shrinks (Neal, "Slice sampling", 2003).
    fn by_slice(&mut self, place: Place, now: i64, count: Option<usize>) -> i64 {
        let level = self.logp - self.exponential();
        let (mut least, mut most) = match count {
            Some(count) => (0, count as i64 - 1),
            None => {
                let width = 1_i64 << self.rng.random_range(2..=WIDEST_WINDOW);
                let least = now - self.rng.random_range(0..width);
                (least, least + width - 1)
            }
        };
        loop {
            let value = self.rng.random_range(least..=most);
            if value == now {
                return now;
            }
            let logp = self.logp_at(place, value);
            if logp > level {
                self.logp = logp;
                return value;
            }
            if value < now { least = value + 1 } else { most = value - 1 }
        }
    }
}
