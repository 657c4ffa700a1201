//! Keeps a recurrence's state in a register, where one pass reads what the last one wrote.
//!
//! Through memory, each step of a short recurrence would wait longer for its load than it takes
//! to compute.

use super::kernel::{Array, ArrayInfo, Instruction, Kernel, Loop, Rhs, Value, walk};
use crate::ir::{Order, Type, Write};

pub(super) fn carry(kernel: &mut Kernel, body: &mut Vec<Instruction>) {
    for mut instruction in std::mem::take(body) {
        match &mut instruction {
            Instruction::Guard { body, .. } => carry(kernel, body),
            Instruction::Loop(repeat) => {
                carry(kernel, &mut repeat.body);
                for read in 0..repeat.body.len() {
                    body.extend(carry_read(kernel, repeat, read).into_iter().flatten());
                }
            }
            _ => {}
        }
        body.push(instruction);
    }
}

/// How far an address is from the loop's variable, if that is a constant.
fn distance(repeat: &Loop, at: Value) -> Option<i64> {
    let defined = |instruction: &Instruction| match instruction {
        Instruction::Let(value, Rhs::Affine(terms, constant))
            if *value == at && terms[..] == [(repeat.variable, 1)] =>
        {
            Some(*constant)
        }
        _ => None,
    };
    if at == repeat.variable { Some(0) } else { repeat.body.iter().find_map(defined) }
}

/// Makes the instruction at `read` take a carried value, and returns what starts that value off.
fn carry_read(kernel: &mut Kernel, repeat: &mut Loop, read: usize) -> Option<Vec<Instruction>> {
    let Instruction::Let(result, Rhs::Load(array, Some(from))) = repeat.body[read] else { return None };
    let writes = |instruction: &Instruction| matches!(instruction, Instruction::Write { array: written, .. } if *written == array);
    let mut count = 0;
    walk(&repeat.body, &mut |instruction| count += usize::from(writes(instruction)));
    let write = read + repeat.body[read..].iter().position(writes)?;
    let Instruction::Write { at: Some(to), .. } = repeat.body[write] else { return None };
    let allocates =
        |instruction: &Instruction| matches!(instruction, Instruction::Allocate { array: own, .. } if *own == array);
    let (offset, backward) = (distance(repeat, from)?, repeat.order == Order::Backward);
    if count != 1
        || repeat.body.iter().any(allocates)
        || distance(repeat, to)? - offset != if backward { -1 } else { 1 }
    {
        return None;
    }
    let [first_at, first, written] = [Type::Int, Type::Real, Type::Real].map(|ty| kernel.new_value(ty));
    let state = Array(kernel.arrays.len());
    kernel.arrays.push(ArrayInfo { external: None, scalar: true, varying: false, sized_by_dims: true });
    let keep = |value: Value| Instruction::Write { mode: Write::Set, array: state, at: None, value };
    repeat.body[read] = Instruction::Let(result, Rhs::Load(state, None));
    // Reading straight back what was just written costs nothing once compiled.
    repeat.body.splice(write + 1..write + 1, [Instruction::Let(written, Rhs::Load(array, Some(to))), keep(written)]);
    let (bound, offset) = if backward { (repeat.end, offset - 1) } else { (repeat.start, offset) };
    Some(vec![
        Instruction::Allocate { array: state, length: None, fill: None },
        Instruction::Let(first_at, Rhs::Affine(vec![(bound, 1)], offset)),
        Instruction::Let(first, Rhs::Load(array, Some(first_at))),
        keep(first),
    ])
}
