//! Lets lanes share inner loops and arrays whose sizes differ between them.
//!
//! A loop runs from the least start to the greatest end, and each lane is active for its own passes.

use rustc_hash::FxHashSet;

use super::kernel::{Instruction, Kernel, Rhs, Value};
use crate::ir::{Op, Type};

/// `changing` holds the values that differ between lanes.
pub(super) fn even_out(kernel: &mut Kernel, body: &mut Vec<Instruction>, changing: &FxHashSet<Value>) {
    for mut instruction in std::mem::take(body) {
        match &mut instruction {
            Instruction::Allocate { length: Some(length), .. } if changing.contains(length) => {
                *length = define(kernel, body, Type::Int, Rhs::Greatest(*length));
            }
            Instruction::Guard { body, .. } => even_out(kernel, body, changing),
            Instruction::Loop(repeat) => {
                even_out(kernel, &mut repeat.body, changing);
                let (mut tests, mut conditions) = (Vec::new(), Vec::new());
                if changing.contains(&repeat.start) {
                    conditions.push(define(
                        kernel,
                        &mut tests,
                        Type::Bool,
                        Rhs::Op(Op::LessEqual, vec![repeat.start, repeat.variable]),
                    ));
                    let negated = define(kernel, body, Type::Int, Rhs::Affine(vec![(repeat.start, -1)], 0));
                    let greatest = define(kernel, body, Type::Int, Rhs::Greatest(negated));
                    repeat.start = define(kernel, body, Type::Int, Rhs::Affine(vec![(greatest, -1)], 0));
                }
                if changing.contains(&repeat.end) {
                    conditions.push(define(
                        kernel,
                        &mut tests,
                        Type::Bool,
                        Rhs::Op(Op::Less, vec![repeat.variable, repeat.end]),
                    ));
                    repeat.end = define(kernel, body, Type::Int, Rhs::Greatest(repeat.end));
                }
                let both = |a: Value, b: Value| define(kernel, &mut tests, Type::Bool, Rhs::Op(Op::And, vec![a, b]));
                if let Some(condition) = conditions.into_iter().reduce(both) {
                    tests.push(Instruction::Guard { condition, body: std::mem::take(&mut repeat.body) });
                    repeat.body = tests;
                }
            }
            _ => {}
        }
        body.push(instruction);
    }
}

fn define(kernel: &mut Kernel, body: &mut Vec<Instruction>, ty: Type, rhs: Rhs) -> Value {
    let value = kernel.new_value(ty);
    body.push(Instruction::Let(value, rhs));
    value
}
