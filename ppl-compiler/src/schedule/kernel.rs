//! The scheduled form that backends print: instructions in order, on values and flat arrays.

use crate::ir::{Buffer, Op, Order, Routine, Setting, Type, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Array(pub usize);

/// What the lanes of a kernel hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Nothing: every value is a plain number.
    None,
    /// Consecutive passes of a loop.
    Rows,
    /// Different points or draws, for the whole kernel.
    Inputs,
}

/// How a value differs between lanes. A varying integer is held as a real.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    Uniform,
    /// An integer plus the number of the lane. Only that integer is held.
    Consecutive,
    Varying,
}

#[derive(Default)]
pub struct Kernel {
    pub values: Vec<ValueInfo>,
    pub arrays: Vec<ArrayInfo>,
    pub body: Vec<Instruction>,
    pub has_rows_in_lanes: bool,
}

pub struct ValueInfo {
    pub ty: Type,
    pub spread: Spread,
    /// No instruction defines a value that is known throughout the kernel.
    pub constant: Option<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Real(f64),
    Int(i64),
    Bool(bool),
    Dim(usize),
    Setting(Setting),
}

pub struct ArrayInfo {
    /// `None` for one that the kernel allocates.
    pub external: Option<Buffer>,
    /// It is one number, and needs no memory.
    pub scalar: bool,
    /// Each element has a value for each lane.
    pub varying: bool,
    /// Its length depends on dimensions alone.
    pub sized_by_dims: bool,
}

#[derive(Clone)]
pub enum Instruction {
    Let(Value, Rhs),
    /// `length` is `None` for a scalar. Without `fill`, the elements hold any values.
    Allocate {
        array: Array,
        length: Option<Value>,
        fill: Option<f64>,
    },
    /// A write outside the array does nothing.
    Write {
        mode: Write,
        array: Array,
        at: Option<Value>,
        value: Value,
    },
    Loop(Loop),
    /// Runs if the condition holds in any active lane, and then only those lanes write arrays that
    /// were allocated outside it. What it defines stays in scope until the end of the enclosing
    /// loop's pass, and holds any value if it did not run.
    Guard {
        condition: Value,
        body: Vec<Instruction>,
    },
    /// Table routines allocate their own output. `work` has as many elements as the first input.
    Call {
        routine: Routine,
        sizes: Vec<Value>,
        inputs: Vec<Array>,
        output: Array,
        work: Option<Array>,
    },
    Report {
        check: usize,
        holds: Value,
        numbers: Vec<Value>,
    },
    /// Makes the array the next entry of the cache.
    Publish {
        array: Array,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Rhs {
    Op(Op, Vec<Value>),
    Affine(Vec<(Value, i64)>, i64),
    Select(Value, Value, Value),
    /// NaN outside the array.
    Load(Array, Option<Value>),
    Length(Array),
    /// The greatest of an integer over the active lanes.
    Greatest(Value),
}

#[derive(Clone)]
pub struct Loop {
    pub variable: Value,
    pub start: Value,
    pub end: Value,
    pub order: Order,
    /// No pass reads what another writes, and every pass runs the same inner loops.
    pub independent: bool,
    /// No pass reads what another writes to the kernel's own arrays, as their indices show.
    pub keeps_apart: bool,
    /// It reads some of those arrays, and each pass reads and writes a part of its own.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub owns_rereads: bool,
    /// Its passes must run one after another.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub is_ordered: bool,
    pub in_lanes: bool,
    /// It runs in each pass of a recurrence, where lanes pay only if it is long.
    pub is_carried: bool,
    /// It runs in each pass of a solver.
    pub is_in_solver: bool,
    /// It reads an array that it also writes.
    pub rereads: bool,
    /// It may stop once this scalar is a number in every lane.
    pub until: Option<Array>,
    pub body: Vec<Instruction>,
}

impl Kernel {
    /// A value that an instruction will define.
    pub(super) fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, spread: Spread::Uniform, constant: None });
        Value(self.values.len() - 1)
    }
}

impl Rhs {
    pub fn operands(&self) -> Vec<Value> {
        match self {
            Rhs::Op(_, operands) => operands.clone(),
            Rhs::Affine(terms, _) => terms.iter().map(|&(value, _)| value).collect(),
            Rhs::Select(condition, then, otherwise) => vec![*condition, *then, *otherwise],
            Rhs::Load(_, at) => Vec::from_iter(*at),
            Rhs::Length(_) => Vec::new(),
            Rhs::Greatest(value) => vec![*value],
        }
    }
}

impl Instruction {
    pub fn body(&self) -> &[Instruction] {
        match self {
            Instruction::Loop(Loop { body, .. }) | Instruction::Guard { body, .. } => body,
            _ => &[],
        }
    }

    /// The values that it uses itself, apart from those of its body.
    pub(super) fn operands_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Instruction::Let(_, Rhs::Op(_, values)) | Instruction::Call { sizes: values, .. } => {
                values.iter_mut().collect()
            }
            Instruction::Let(_, Rhs::Affine(terms, _)) => terms.iter_mut().map(|(value, _)| value).collect(),
            Instruction::Let(_, Rhs::Select(condition, then, otherwise)) => vec![condition, then, otherwise],
            Instruction::Let(_, Rhs::Load(_, value)) | Instruction::Allocate { length: value, .. } => {
                value.iter_mut().collect()
            }
            Instruction::Let(_, Rhs::Greatest(value)) | Instruction::Guard { condition: value, .. } => vec![value],
            Instruction::Let(_, Rhs::Length(_)) | Instruction::Publish { .. } => Vec::new(),
            Instruction::Write { at, value, .. } => at.iter_mut().chain([value]).collect(),
            Instruction::Loop(Loop { start, end, .. }) => vec![start, end],
            Instruction::Report { holds, numbers, .. } => numbers.iter_mut().chain([holds]).collect(),
        }
    }

    pub(super) fn body_mut(&mut self) -> Option<&mut Vec<Instruction>> {
        match self {
            Instruction::Loop(Loop { body, .. }) | Instruction::Guard { body, .. } => Some(body),
            _ => None,
        }
    }

    /// The values and the arrays that it uses itself, apart from those of its body.
    pub fn uses(&self) -> (Vec<Value>, Vec<Array>) {
        match self {
            Instruction::Let(_, rhs @ (Rhs::Load(array, _) | Rhs::Length(array))) => (rhs.operands(), vec![*array]),
            Instruction::Let(_, rhs) => (rhs.operands(), Vec::new()),
            Instruction::Allocate { length, .. } => (Vec::from_iter(*length), Vec::new()),
            Instruction::Write { array, at, value, .. } => (at.iter().copied().chain([*value]).collect(), vec![*array]),
            Instruction::Loop(repeat) => (vec![repeat.start, repeat.end], Vec::from_iter(repeat.until)),
            Instruction::Guard { condition, .. } => (vec![*condition], Vec::new()),
            Instruction::Call { sizes, inputs, output, work, .. } => {
                (sizes.clone(), inputs.iter().chain([output]).chain(work).copied().collect())
            }
            Instruction::Report { holds, numbers, .. } => {
                (numbers.iter().copied().chain([*holds]).collect(), Vec::new())
            }
            Instruction::Publish { array, .. } => (Vec::new(), vec![*array]),
        }
    }
}

/// Visits each instruction, then those inside it.
pub fn walk<'a>(body: &'a [Instruction], visit: &mut dyn FnMut(&'a Instruction)) {
    for instruction in body {
        visit(instruction);
        walk(instruction.body(), visit);
    }
}

/// Whether a pass does so much that lanes pay even if there are only two passes.
pub(super) fn is_heavy(body: &[Instruction]) -> bool {
    const HEAVY: usize = 120;
    let mut size = 0;
    walk(body, &mut |_| size += 1);
    size >= HEAVY
}
