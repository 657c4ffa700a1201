//! Picks the loops that run in lanes, and finds which values then differ between lanes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::{Array, Instruction, Kernel, Lanes, Loop, Rhs, Spread, Value, walk};
use super::ragged::even_out;
use crate::ir::{Buffer, Op, Order, Write};

pub(super) fn assign(kernel: &mut Kernel, lanes: Lanes) {
    let mut body = std::mem::take(&mut kernel.body);
    choose_loops(kernel, &mut body, if lanes == Lanes::Rows { Place::Free } else { Place::Plain });
    for array in &mut kernel.arrays {
        array.varying = lanes == Lanes::Inputs
            && array.external.is_some_and(|name| !matches!(name, Buffer::Data(_) | Buffer::Cache(_) | Buffer::Held(_)));
    }
    let mut spreader =
        Spreader { kernel, lanes, masks_at_allocation: FxHashMap::default(), changed: lanes != Lanes::None };
    while std::mem::take(&mut spreader.changed) {
        spreader.block(&body, 0);
    }
    kernel.body = body;
}

/// Where a loop stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Free,
    InRecurrence,
    /// The lanes are taken, or there are none.
    Plain,
}

fn choose_loops(kernel: &mut Kernel, body: &mut [Instruction], place: Place) {
    for instruction in body {
        match instruction {
            Instruction::Guard { body, .. } => choose_loops(kernel, body, place),
            Instruction::Loop(repeat) => {
                let passes = Passes::of(kernel, repeat);
                (repeat.rereads, repeat.is_ordered) = (passes.rereads, passes.are_ordered);
                repeat.independent = !(passes.are_ordered || passes.rereads || passes.are_ragged);
                repeat.in_lanes = place != Place::Plain
                    && repeat.order != Order::Leading
                    && !(passes.are_ordered || passes.have_ragged_calls);
                repeat.is_carried = place == Place::InRecurrence;
                let inner = match place {
                    _ if repeat.in_lanes => Place::Plain,
                    Place::Free if passes.are_ordered => Place::InRecurrence,
                    same => same,
                };
                choose_loops(kernel, &mut repeat.body, inner);
                if repeat.in_lanes && passes.are_ragged {
                    even_out(kernel, &mut repeat.body, &passes.changing);
                }
            }
            _ => {}
        }
    }
}

/// How the passes of a loop bear on one another.
#[derive(Default)]
struct Passes {
    are_ordered: bool,
    rereads: bool,
    /// Their inner loops or arrays differ in size.
    are_ragged: bool,
    have_ragged_calls: bool,
    /// The values that differ between them.
    changing: FxHashSet<Value>,
}

impl Passes {
    fn of(kernel: &Kernel, repeat: &Loop) -> Self {
        let (mut own, mut read, mut written) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        let mut passes = Passes { are_ordered: repeat.until.is_some(), ..Passes::default() };
        passes.changing.insert(repeat.variable);
        walk(&repeat.body, &mut |instruction| {
            let (values, arrays) = instruction.uses();
            let changes = values.iter().any(|value| passes.changing.contains(value));
            match *instruction {
                Instruction::Let(value, _) => {
                    if changes || arrays.iter().any(|array| own.contains(array)) {
                        passes.changing.insert(value);
                    }
                    read.extend(arrays);
                }
                Instruction::Allocate { array, .. } => {
                    own.insert(array);
                    passes.are_ragged |= changes;
                }
                Instruction::Write { mode, array, at, .. } if !own.contains(&array) => {
                    written.insert(array);
                    passes.are_ordered |= mode == Write::Set && !at.is_some_and(|at| passes.changing.contains(&at));
                }
                Instruction::Loop(_) => passes.are_ragged |= changes,
                Instruction::Call { .. } => {
                    read.extend(arrays);
                    passes.have_ragged_calls |= changes;
                }
                Instruction::Report { .. } | Instruction::Publish { .. } => passes.are_ordered = true,
                _ => {}
            }
        });
        for array in written.intersection(&read).map(|array| &kernel.arrays[array.0]) {
            passes.rereads = true;
            passes.are_ordered |= !repeat.keeps_apart || array.external.is_some() || array.scalar;
        }
        passes.are_ragged |= passes.have_ragged_calls;
        passes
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
            (Rhs::Greatest(_), _) | (_, []) => Spread::Uniform,
            (Rhs::Affine(terms, _), &[only]) if terms.contains(&(only, 1)) => self.spread(only),
            _ => Spread::Varying,
        }
    }
}
