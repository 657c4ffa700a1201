//! Puts the passes of two loops into one, with each element handed over as a value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Writers;
use super::effects::Effects;
use crate::ir::{Op, Type, Write};
use crate::schedule::{Array, Instruction, Kernel, Loop, Rhs, Value, walk};

/// `None` unless all that the second reads of the first one's writes is the element of the same pass.
pub(super) fn joined(
    kernel: &mut Kernel,
    [first, second]: [&Loop; 2],
    writers: &Writers,
    fresh: &FxHashSet<Array>,
) -> Option<Loop> {
    let [earlier, later] = [first, second].map(|repeat| Effects::of(&repeat.body));
    let is_plain = |repeat: &Loop, effects: &Effects| {
        repeat.keeps_apart && repeat.until.is_none() && !effects.calls && effects.rereads().next().is_none()
    };
    if !is_plain(first, &earlier) || !is_plain(second, &later) || later.overwrites_or_needs(&earlier) {
        return None;
    }
    let (mut joined, mut pass) = (first.clone(), Pass::default());
    for instruction in &first.body {
        // An array of the pass itself may change before the second loop's turn.
        if let Instruction::Let(value, rhs) = instruction
            && instruction.uses().1.iter().all(|array| !earlier.allocates.contains(array))
        {
            pass.known.insert(rhs.clone(), *value);
        }
    }
    let mut handed = Vec::from_iter(later.reads.iter().copied().filter(|&array| earlier.writes(array)));
    handed.sort_unstable();
    for &array in &handed {
        let (at, values) = own_element(first, &earlier, array)?;
        let is_whole_sum = fresh.contains(&array) && writers.get(&array) == Some(&values.len());
        (if earlier.adds_to.contains(&array) { is_whole_sum } else { values.len() == 1 }).then_some(())?;
        let total = values.into_iter().reduce(|so_far, next| {
            let sum = kernel.new_value(Type::Real);
            joined.body.push(Instruction::Let(sum, Rhs::Op(Op::Add, vec![so_far, next])));
            sum
        })?;
        pass.known.insert(Rhs::Load(array, Some(at)), total);
    }
    pass.renamed.insert(second.variable, first.variable);
    let mut rest = second.body.clone();
    pass.reuse(&mut rest);
    let still_read = Effects::of(&rest).reads;
    joined.body.extend(rest);
    handed.iter().all(|array| !still_read.contains(array)).then_some(joined)
}

/// The one address at which every pass writes an array, if it moves with the pass, and what is written.
fn own_element(repeat: &Loop, effects: &Effects, array: Array) -> Option<(Value, Vec<Value>)> {
    let as_write = |instruction: &Instruction| match *instruction {
        Instruction::Write { array: own, mode, at, value } if own == array => Some((mode, at, value)),
        _ => None,
    };
    let (writes, mut all) = (Vec::from_iter(repeat.body.iter().filter_map(as_write)), 0);
    walk(&repeat.body, &mut |instruction| all += usize::from(as_write(instruction).is_some()));
    let &(mode @ (Write::Set | Write::Add), Some(at), _) = writes.first()? else { return None };
    let steps_along = |instruction: &Instruction| {
        let Instruction::Let(value, Rhs::Affine(terms, _)) = instruction else { return false };
        *value == at
            && terms.iter().any(|&(term, _)| term == repeat.variable)
            && terms.iter().all(|(term, _)| !effects.defines.contains(term))
    };
    let moves = at == repeat.variable || repeat.body.iter().any(steps_along);
    (moves && all == writes.len() && writes.iter().all(|write| (write.0, write.1) == (mode, Some(at))))
        .then(|| (at, writes.iter().map(|write| write.2).collect()))
}

#[derive(Default)]
struct Pass {
    /// What the first loop's part computes whatever its guards say.
    known: FxHashMap<Rhs, Value>,
    renamed: FxHashMap<Value, Value>,
}

impl Pass {
    /// Drops what is known, and uses the known values in its place.
    fn reuse(&mut self, body: &mut Vec<Instruction>) {
        body.retain_mut(|instruction| {
            for operand in instruction.operands_mut() {
                *operand = self.renamed.get(operand).copied().unwrap_or(*operand);
            }
            instruction.body_mut().into_iter().for_each(|body| self.reuse(body));
            let Instruction::Let(value, rhs) = instruction else { return true };
            self.known.get(rhs).map(|&known| self.renamed.insert(*value, known)).is_none()
        });
    }
}
