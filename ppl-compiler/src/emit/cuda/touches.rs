//! Which arrays some code reads and writes. That decides where a team needs a barrier.

use std::collections::BTreeSet;

use crate::schedule::{Array, Instruction, Rhs, walk};

/// Scalars are left out, as every thread has its own.
#[derive(Clone, Default)]
pub(super) struct Touches {
    read: BTreeSet<Array>,
    written: BTreeSet<Array>,
}

impl Touches {
    pub fn of(body: &[Instruction]) -> Self {
        let mut touches = Self::default();
        walk(body, &mut |instruction| match *instruction {
            Instruction::Let(_, Rhs::Load(array, Some(_))) => drop(touches.read.insert(array)),
            Instruction::Write { array, at: Some(_), .. } | Instruction::Allocate { array, length: Some(_), .. } => {
                touches.written.insert(array);
            }
            Instruction::Call { ref inputs, output, work, .. } => {
                touches.read.extend(inputs);
                touches.written.extend([output].into_iter().chain(work));
            }
            _ => {}
        });
        touches
    }

    pub fn writing(array: Array) -> Self {
        Self { read: BTreeSet::new(), written: BTreeSet::from([array]) }
    }

    pub fn reads(&self, array: Array) -> bool {
        self.read.contains(&array)
    }

    pub fn has_writes(&self) -> bool {
        !self.written.is_empty()
    }

    /// Whether the order of the two matters.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let spoils = |writer: &Self, other: &Self| !writer.written.is_disjoint(&other.read);
        spoils(self, other) || spoils(other, self) || !self.written.is_disjoint(&other.written)
    }

    pub fn extend(&mut self, other: &Self) {
        self.read.extend(&other.read);
        self.written.extend(&other.written);
    }
}
