//! Keeps a chain from running round and round a circle.
//!
//! The density repeats along an angle's coordinate. Where it is nearly flat no trajectory would ever
//! turn back, and warm-up would take the ever wider draws for a wide posterior.

use std::f64::consts::{PI, TAU};

use crate::program::bound::Bound;

/// The standard deviation of a uniform angle, which no other needs to exceed.
const WIDEST: f64 = 1.8;

/// The coordinates that are angles.
#[derive(Default)]
pub(crate) struct Angles(Vec<usize>);

impl Angles {
    pub fn of(bound: &Bound) -> Self {
        let circular = (0..bound.info.variables.len()).filter(|&variable| bound.info.is_circular(variable));
        Self(circular.flat_map(|variable| bound.offsets[variable]..bound.offsets[variable + 1]).collect())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn coordinates(&self) -> &[usize] {
        &self.0
    }

    /// Whether some angle differs by a whole turn between two positions.
    pub fn are_a_turn_apart(&self, first: &[f64], last: &[f64]) -> bool {
        self.0.iter().any(|&at| (first[at] - last[at]).abs() > TAU)
    }

    /// Takes whole turns off. It leaves room for an angle near ±π to stay in one piece.
    pub fn unwind(&self, position: &mut [f64]) {
        for &at in &self.0 {
            if position[at].abs() > TAU {
                position[at] = (position[at] + PI).rem_euclid(TAU) - PI;
            }
        }
    }

    pub fn limit(&self, scale: &mut [f64]) {
        self.0.iter().for_each(|&at| scale[at] = scale[at].min(WIDEST));
    }
}
