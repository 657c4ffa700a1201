//! What instructions need and what they change, which says whether they can trade places.

use rustc_hash::FxHashSet;

use crate::ir::Write;
use crate::schedule::{Array, Instruction, Value, walk};

#[derive(Default)]
pub(super) struct Effects {
    pub defines: FxHashSet<Value>,
    pub uses: FxHashSet<Value>,
    pub allocates: FxHashSet<Array>,
    pub reads: FxHashSet<Array>,
    pub adds_to: FxHashSet<Array>,
    /// The arrays that they write in any other way.
    pub sets: FxHashSet<Array>,
    pub calls: bool,
}

impl Effects {
    pub fn of(body: &[Instruction]) -> Self {
        let mut effects = Effects::default();
        effects.include(body);
        effects
    }

    pub fn include(&mut self, body: &[Instruction]) {
        walk(body, &mut |instruction| {
            let (values, arrays) = instruction.uses();
            self.uses.extend(values);
            match *instruction {
                Instruction::Let(value, _) => drop(self.defines.insert(value)),
                Instruction::Allocate { array, .. } => drop(self.allocates.insert(array)),
                Instruction::Write { mode: Write::Add | Write::AddLog, .. } => return self.adds_to.extend(arrays),
                Instruction::Write { .. } => return self.sets.extend(arrays),
                Instruction::Call { output, work, .. } => self.sets.extend(work.into_iter().chain([output])),
                _ => {}
            }
            self.calls |= matches!(instruction, Instruction::Call { .. });
            self.reads.extend(arrays);
        });
    }

    pub fn writes(&self, array: Array) -> bool {
        self.adds_to.contains(&array) || self.sets.contains(&array)
    }

    /// The arrays that they both write and read, apart from their own.
    pub fn rereads(&self) -> impl Iterator<Item = Array> {
        self.reads.iter().copied().filter(|&array| self.writes(array) && !self.allocates.contains(&array))
    }

    /// Whether these must stay after `earlier`, for any reason but that they read what it writes.
    pub fn overwrites_or_needs(&self, earlier: &Effects) -> bool {
        let touches = |array: &Array| self.reads.contains(array) || self.writes(*array);
        !self.uses.is_disjoint(&earlier.defines)
            || earlier.allocates.iter().any(touches)
            || earlier.reads.iter().chain(&earlier.sets).any(|&array| self.writes(array))
            || !self.sets.is_disjoint(&earlier.adds_to)
    }

    pub fn must_follow(&self, earlier: &Effects) -> bool {
        self.overwrites_or_needs(earlier) || self.reads.iter().any(|&array| earlier.writes(array))
    }
}
