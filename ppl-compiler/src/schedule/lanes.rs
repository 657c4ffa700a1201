//! Picks the loops that run in lanes, and finds which values then differ between lanes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::{Array, Instruction, Kernel, Lanes, Loop, Rhs, Spread, Value, walk};
use crate::ir::{Buffer, Op, Order, Write};

pub(super) fn assign(kernel: &mut Kernel, lanes: Lanes) {
    let mut body = std::mem::take(&mut kernel.body);
    choose_loops(&mut body, lanes == Lanes::Rows);
    for array in &mut kernel.arrays {
        array.varying = lanes == Lanes::Inputs
            && array.external.is_some_and(|name| !matches!(name, Buffer::Data(_) | Buffer::Cache(_)));
    }
    let mut spreader =
        Spreader { kernel, lanes, masks_at_allocation: FxHashMap::default(), changed: lanes != Lanes::None };
    while std::mem::take(&mut spreader.changed) {
        spreader.block(&body, 0);
    }
    kernel.body = body;
}

enum Passes {
    Independent,
    /// Independent, but their inner loops or arrays differ in size.
    Ragged,
    Sequential,
}

fn choose_loops(body: &mut [Instruction], allowed: bool) {
    for instruction in body {
        match instruction {
            Instruction::Guard { body, .. } => choose_loops(body, allowed),
            Instruction::Loop(repeat) => {
                let passes = classify(repeat);
                repeat.independent = matches!(passes, Passes::Independent);
                repeat.in_lanes = allowed && repeat.independent && repeat.order != Order::Leading;
                // Short vector stores that the next pass reads back would stall a recurrence.
                choose_loops(&mut repeat.body, allowed && !repeat.in_lanes && !matches!(passes, Passes::Sequential));
            }
            _ => {}
        }
    }
}

fn classify(repeat: &Loop) -> Passes {
    let (mut own, mut read, mut written) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    let mut changing: FxHashSet<Value> = FxHashSet::from_iter([repeat.variable]);
    let (mut ragged, mut ordered) = (false, repeat.until.is_some());
    walk(&repeat.body, &mut |instruction| {
        let (values, arrays) = instruction.uses();
        let changes = values.iter().any(|value| changing.contains(value));
        match *instruction {
            Instruction::Let(value, _) => {
                if changes || arrays.iter().any(|array| own.contains(array)) {
                    changing.insert(value);
                }
                read.extend(arrays);
            }
            Instruction::Allocate { array, .. } => {
                own.insert(array);
                ragged |= changes;
            }
            Instruction::Write { mode, array, at, .. } if !own.contains(&array) => {
                written.insert(array);
                ordered |= mode == Write::Set && !at.is_some_and(|at| changing.contains(&at));
            }
            Instruction::Loop(_) => ragged |= changes,
            Instruction::Call { .. } => {
                read.extend(arrays);
                ragged |= changes;
            }
            Instruction::Report { .. } | Instruction::Publish { .. } => ordered = true,
            _ => {}
        }
    });
    match (ordered || !written.is_disjoint(&read), ragged) {
        (true, _) => Passes::Sequential,
        (_, true) => Passes::Ragged,
        _ => Passes::Independent,
    }
}

struct Spreader<'a> {
    kernel: &'a mut Kernel,
    lanes: Lanes,
    masks_at_allocation: FxHashMap<Array, usize>,
    changed: bool,
}

impl Spreader<'_> {
    fn spread(&self, value: Value) -> Spread {
        self.kernel.values[value.0].spread
    }

    fn raise(&mut self, value: Value, spread: Spread) {
        self.changed |= spread > self.spread(value);
        self.kernel.values[value.0].spread = self.spread(value).max(spread);
    }

    fn make_varying(&mut self, array: Array) {
        self.changed |= !std::mem::replace(&mut self.kernel.arrays[array.0].varying, true);
    }

    /// `masks` counts the loops in lanes and the varying guards around the block.
    fn block(&mut self, body: &[Instruction], masks: usize) {
        for instruction in body {
            match instruction {
                Instruction::Let(value, rhs) => self.raise(*value, self.of(rhs)),
                Instruction::Allocate { array, .. } => drop(self.masks_at_allocation.insert(*array, masks)),
                Instruction::Write { array, at, value, .. } => {
                    let outside = self.masks_at_allocation.get(array).copied().unwrap_or(0);
                    let differs = at.iter().chain([value]).any(|&operand| self.spread(operand) != Spread::Uniform);
                    // Rows in lanes all write the one array that was made outside their loop.
                    let shared = self.lanes == Lanes::Rows && outside == 0;
                    if !shared && (differs || masks > outside) {
                        self.make_varying(*array);
                    }
                }
                Instruction::Loop(repeat) => {
                    if repeat.in_lanes {
                        self.raise(repeat.variable, Spread::Consecutive);
                    }
                    self.block(&repeat.body, masks + usize::from(repeat.in_lanes));
                }
                Instruction::Guard { condition, body } => {
                    self.block(body, masks + usize::from(self.spread(*condition) != Spread::Uniform))
                }
                Instruction::Call { inputs, output, work, .. } => {
                    if inputs.iter().any(|input| self.kernel.arrays[input.0].varying) {
                        work.iter().chain([output]).for_each(|&array| self.make_varying(array));
                    }
                }
                Instruction::Report { .. } | Instruction::Publish { .. } => {}
            }
        }
    }

    fn of(&self, rhs: &Rhs) -> Spread {
        let differing: Vec<Value> =
            rhs.operands().into_iter().filter(|&value| self.spread(value) != Spread::Uniform).collect();
        match (rhs, differing.as_slice()) {
            (Rhs::Load(array, _), _) if self.kernel.arrays[array.0].varying => Spread::Varying,
            (Rhs::Op(Op::Draw { .. }, _), _) if self.lanes == Lanes::Inputs => Spread::Varying,
            (_, []) => Spread::Uniform,
            (Rhs::Affine(terms, _), &[only]) if terms.contains(&(only, 1)) => self.spread(only),
            _ => Spread::Varying,
        }
    }
}
