//! How a kernel uses its values, where that changes how they are printed.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::{Op, Setting};
use crate::schedule::{Constant, Instruction, Kernel, Rhs, Value, walk};

#[derive(Default)]
pub(super) struct Uses {
    pub counts: FxHashMap<Value, usize>,
    /// The values that become bounds, strides or flags.
    pub structural: BTreeSet<Value>,
    /// The shard's number, and what is computed from it.
    pub of_shard: BTreeSet<Value>,
}

impl Uses {
    pub fn of(kernel: &Kernel) -> Self {
        let is_shard =
            |value: &Value| matches!(kernel.values[value.0].constant, Some(Constant::Setting(Setting::ShardIndex)));
        let mut uses =
            Self { of_shard: (0..kernel.values.len()).map(Value).filter(is_shard).collect(), ..Self::default() };
        walk(&kernel.body, &mut |instruction| {
            let operands = instruction.uses().0;
            operands.iter().for_each(|&operand| *uses.counts.entry(operand).or_default() += 1);
            if let Instruction::Let(value, rhs) = instruction {
                if matches!(rhs, Rhs::Op(Op::ToInt | Op::Nonzero, _)) {
                    uses.structural.extend(&operands);
                }
                if operands.iter().any(|operand| uses.of_shard.contains(operand)) {
                    uses.of_shard.insert(*value);
                }
            }
        });
        uses
    }
}
