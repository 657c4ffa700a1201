//! Plans a second copy of a loop in lanes, for the passes in which every lane is active.
//!
//! That copy needs no masks. Its loads and stores need no slow path either, because a test ahead of the loop
//! finds that they all stay inside their arrays.

use rustc_hash::FxHashSet;

use super::instruction::Printer;
use super::names::Name;
use crate::ir::{Buffer, Type};
use crate::schedule::{Array, Instruction, Loop, Rhs, Spread, Value, walk};

pub(super) struct WholePasses {
    /// Statements that clear `inside` unless `rows` passes fit.
    pub test: String,
    /// The results of the loads that it covers.
    pub loads: FxHashSet<Value>,
    /// The arrays and addresses of the writes that it covers.
    pub writes: FxHashSet<(Array, Value)>,
    /// What the loop defines, and the test does not.
    unknown: FxHashSet<Name>,
}

impl WholePasses {
    /// Only loops over data, or over the effects of groups, are taken to be long enough.
    pub fn plan(printer: &Printer, repeat: &Loop, budget: &mut usize) -> Option<Self> {
        let (mut size, mut over_data) = (0, false);
        walk(&repeat.body, &mut |instruction| {
            size += 1;
            if let Instruction::Let(_, Rhs::Load(array, Some(at))) = *instruction {
                over_data |= printer.spread(at) == Spread::Consecutive
                    && matches!(
                        printer.kernel.arrays[array.0].external,
                        Some(Buffer::Data(_) | Buffer::Cache(_) | Buffer::Centring(..))
                    );
            }
        });
        *budget = budget.checked_sub(size).filter(|_| over_data)?;
        let mut plan = Self {
            test: String::new(),
            loads: FxHashSet::default(),
            writes: FxHashSet::default(),
            unknown: FxHashSet::default(),
        };
        plan.block(printer, &repeat.body);
        Some(plan)
    }

    /// Repeats the integer arithmetic of the first pass. Later passes only move each load along.
    fn block(&mut self, printer: &Printer, body: &[Instruction]) {
        for instruction in body {
            let (values, arrays) = instruction.uses();
            let mut names = values.into_iter().map(Name::Value).chain(arrays.into_iter().map(Name::Array));
            let known = names.all(|name| !self.unknown.contains(&name));
            match *instruction {
                Instruction::Let(value, Rhs::Load(array, Some(at)))
                    if known && !printer.is_varying(array) && printer.spread(at) == Spread::Consecutive =>
                {
                    self.test +=
                        &format!("inside &= rt::spans({}, {}, rows);\n", printer.array(array), printer.value(at));
                    self.loads.insert(value);
                    self.unknown.insert(Name::Value(value));
                }
                Instruction::Write { array, at: Some(at), .. }
                    if [Name::Array(array), Name::Value(at)].iter().all(|name| !self.unknown.contains(name))
                        && !printer.is_varying(array)
                        && printer.spread(at) == Spread::Consecutive =>
                {
                    self.test +=
                        &format!("inside &= rt::spans({}, {}, rows);\n", printer.array(array), printer.value(at));
                    self.writes.insert((array, at));
                }
                Instruction::Let(value, ref rhs)
                    if known
                        && !matches!(rhs, Rhs::Greatest(_))
                        && printer.kernel.values[value.0].ty == Type::Int
                        && printer.spread(value) != Spread::Varying =>
                {
                    self.test += &format!("let {} = {};\n", printer.value(value), printer.rhs(value, rhs));
                }
                Instruction::Let(value, _) => drop(self.unknown.insert(Name::Value(value))),
                Instruction::Allocate { array, .. } => drop(self.unknown.insert(Name::Array(array))),
                Instruction::Loop(ref inner) if known => {
                    let [variable, start, end] =
                        [inner.variable, inner.start, inner.end].map(|value| printer.value(value));
                    self.test += &format!("for {variable} in {start}..{end} {{\n");
                    self.block(printer, &inner.body);
                    self.test += "}\n";
                }
                Instruction::Guard { ref body, .. } => self.block(printer, body),
                _ => {}
            }
        }
    }
}
