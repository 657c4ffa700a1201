//! What generated code calls things, and which of them must be declared ahead of their guards.

use rustc_hash::FxHashMap;

use crate::ir::Buffer;
use crate::schedule::{Array, Instruction, Kernel, Value};

pub(super) fn external(buffer: Buffer) -> String {
    match buffer {
        Buffer::Data(position) => format!("data{position}"),
        Buffer::Cache(position) => format!("cache{position}"),
        Buffer::Held(variable) => format!("held{variable}"),
        Buffer::Position(variable) => format!("position{variable}"),
        Buffer::Given(variable) => format!("given{variable}"),
        Buffer::Gradient(variable) => format!("gradient{variable}"),
        Buffer::Values(variable) => format!("values{variable}"),
        Buffer::Unconstrained(variable) => format!("unconstrained{variable}"),
        Buffer::Centring(part, variable) => format!("{}{variable}", source(part)),
        Buffer::Terms => "terms".to_owned(),
        Buffer::Total | Buffer::Failures | Buffer::Local(_) => "total".to_owned(),
    }
}

/// The argument that holds a part for all variables.
pub(super) fn source(part: ppl_abi::Part) -> String {
    format!("{part:?}_part").to_lowercase()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Name {
    Value(Value),
    Array(Array),
}

#[derive(Default)]
pub(super) struct Usage {
    /// What is used outside the guard that defines it, by the variable of the loop around both.
    pub escaping: FxHashMap<Name, Option<Value>>,
    pub counts: FxHashMap<Value, usize>,
    defined: FxHashMap<Name, (usize, Option<Value>)>,
    open: Vec<usize>,
    blocks: usize,
}

impl Usage {
    pub fn of(kernel: &Kernel) -> Self {
        let mut usage = Usage::default();
        usage.block(&kernel.body, None);
        usage
    }

    fn block(&mut self, body: &[Instruction], repeat: Option<Value>) {
        self.blocks += 1;
        let block = self.blocks;
        self.open.push(block);
        for instruction in body {
            let (values, arrays) = instruction.uses();
            values.iter().for_each(|&value| *self.counts.entry(value).or_default() += 1);
            for name in values.into_iter().map(Name::Value).chain(arrays.into_iter().map(Name::Array)) {
                if let Some(&(_, repeat)) = self.defined.get(&name).filter(|(home, _)| !self.open.contains(home)) {
                    self.escaping.insert(name, repeat);
                }
            }
            match instruction {
                Instruction::Let(value, _) => drop(self.defined.insert(Name::Value(*value), (block, repeat))),
                Instruction::Allocate { array, .. } => drop(self.defined.insert(Name::Array(*array), (block, repeat))),
                Instruction::Call { output, .. } => {
                    self.defined.entry(Name::Array(*output)).or_insert((block, repeat));
                }
                Instruction::Loop(inner) => self.block(&inner.body, Some(inner.variable)),
                Instruction::Guard { body, .. } => self.block(body, repeat),
                _ => {}
            }
        }
        self.open.pop();
    }
}

pub(super) fn real(value: f64) -> String {
    match value {
        f64::INFINITY => "f64::INFINITY".to_owned(),
        f64::NEG_INFINITY => "f64::NEG_INFINITY".to_owned(),
        _ if value.is_nan() => "f64::NAN".to_owned(),
        _ => format!("({value:?}f64)"),
    }
}
