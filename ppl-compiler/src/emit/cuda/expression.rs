//! Prints values, and the right side of a definition.

use super::instruction::Printer;
use super::names::{external, integer, real};
use crate::ir::{Buffer, Op, Setting, Type};
use crate::schedule::{Array, Constant, Rhs, Spread, Value};

impl Printer<'_> {
    pub(super) fn spread(&self, value: Value) -> Spread {
        self.kernel.values[value.0].spread
    }

    /// As on the CPU, a varying integer is held as a real, so that a failed draw stays NaN.
    pub(super) fn c_type(&self, value: Value) -> &'static str {
        match (self.kernel.values[value.0].ty, self.spread(value)) {
            (Type::Bool, _) => "bool",
            (Type::Int, Spread::Uniform | Spread::Consecutive) => "i64",
            _ => "double",
        }
    }

    pub(super) fn array(&self, array: Array) -> String {
        match self.kernel.arrays[array.0].external {
            Some(buffer) => external(buffer).unwrap_or_else(|| "frame.total".to_owned()),
            None => format!("a{}", array.0),
        }
    }

    pub(super) fn value(&self, value: Value) -> String {
        match self.kernel.values[value.0].constant {
            None => format!("v{}", value.0),
            Some(Constant::Real(number)) => real(number),
            Some(Constant::Int(number)) => integer(number),
            Some(Constant::Bool(truth)) => truth.to_string(),
            Some(Constant::Dim(dim)) => format!("DIM_{dim}"),
            Some(Constant::Setting(Setting::Needed(variable))) => format!("NEEDED_{variable}"),
            Some(Constant::Setting(Setting::ExtentsAreKnown)) => "true".to_owned(),
            Some(Constant::Setting(Setting::ShardIndex)) => "frame.shard".to_owned(),
            Some(Constant::Setting(Setting::ShardCount)) => "SHARDS".to_owned(),
            Some(Constant::Setting(setting)) => {
                unreachable!("{setting:?} belongs to starting points")
            }
        }
    }

    /// A constant expression for an integer that the extents alone decide.
    pub(super) fn constant(&self, value: Value) -> Option<String> {
        match self.kernel.values[value.0].constant {
            Some(Constant::Int(_) | Constant::Dim(_)) => return Some(self.value(value)),
            Some(_) => return None,
            None => {}
        }
        let rhs = *self.definitions.get(&value).filter(|_| self.c_type(value) == "i64")?;
        let is_arithmetic = matches!(rhs, Rhs::Affine(..) | Rhs::Op(Op::Mul | Op::Max | Op::Min | Op::Quotient, _));
        let operands: Vec<String> = is_arithmetic
            .then(|| rhs.operands().into_iter().map(|operand| self.constant(operand)).collect::<Option<_>>())??;
        Some(self.combine(value, rhs, &operands))
    }

    /// The place in the cache of a number that the host writes in as a constant. Loops that the data leaves empty
    /// then cost no registers, and strides are known.
    fn known(&self, value: Value) -> Option<String> {
        let &&Rhs::Load(array, Some(at)) = self.definitions.get(&value)? else { return None };
        match (self.kernel.arrays[array.0].external?, self.kernel.values[at.0].constant?) {
            (Buffer::Cache(entry), Constant::Int(at @ 0..)) if self.uses.structural.contains(&value) => {
                Some(format!("{entry}_{at}"))
            }
            _ => None,
        }
    }

    /// What a bound of a loop is in another shard.
    pub(super) fn in_shard(&self, value: Value, shard: &str) -> String {
        match self.definitions.get(&value) {
            _ if !self.uses.of_shard.contains(&value) => self.value(value),
            None => shard.to_owned(),
            Some(rhs) => {
                let operands = Vec::from_iter(rhs.operands().into_iter().map(|operand| self.in_shard(operand, shard)));
                format!("({})({})", self.c_type(value), self.combine(value, rhs, &operands))
            }
        }
    }

    /// Those of a product of reals that has one use. As on the processor, no other is fused with a sum.
    pub(super) fn factors(&self, value: Value) -> Option<[String; 2]> {
        let Rhs::Op(Op::Mul, factors) = self.definitions.get(&value)? else { return None };
        let is_fusable = self.kernel.values[value.0].ty == Type::Real && self.uses.counts.get(&value) == Some(&1);
        is_fusable.then(|| [0, 1].map(|side| format!("(double){}", self.value(factors[side]))))
    }

    fn fused(&self, rhs: &Rhs) -> Option<String> {
        let Rhs::Op(op @ (Op::Add | Op::Sub), terms) = rhs else { return None };
        let sign = if *op == Op::Sub { "-" } else { "" };
        if let Some([a, b]) = self.factors(terms[1]) {
            return Some(format!("fma({sign}{a}, {b}, (double){})", self.value(terms[0])));
        }
        let [a, b] = self.factors(terms[0])?;
        Some(format!("fma({a}, {b}, {sign}(double){})", self.value(terms[1])))
    }

    pub(super) fn rhs(&self, result: Value, rhs: &Rhs) -> String {
        if let Some(fused) = self.fused(rhs) {
            return fused;
        }
        let as_reals =
            self.spread(result) == Spread::Varying && !matches!(rhs, Rhs::Load(..) | Rhs::Op(Op::Draw { .. }, _));
        let operand = |value: Value| match self.c_type(value) {
            "i64" if as_reals => format!("(double){}", self.value(value)),
            _ => self.value(value),
        };
        self.combine(result, rhs, &Vec::from_iter(rhs.operands().into_iter().map(operand)))
    }

    fn combine(&self, result: Value, rhs: &Rhs, operands: &[String]) -> String {
        match *rhs {
            // NVRTC does not fold the conversion of a constant until too late.
            Rhs::Op(Op::ToInt, ref real)
                if let Some(place) = self.known(real[0])
                    && self.c_type(result) == "i64" =>
            {
                format!("WHOLE_{place}")
            }
            Rhs::Op(op, _) => self.operation(op, operands, self.c_type(result) == "i64"),
            Rhs::Affine(ref terms, constant) => {
                let ty = self.c_type(result);
                let terms = operands.iter().zip(terms);
                terms.fold(format!("({ty}){}", integer(constant)), |sum, (operand, &(_, times))| match times {
                    1 => format!("plus({sum}, {operand})"),
                    _ => format!("plus({sum}, times({operand}, ({ty}){}))", integer(times)),
                })
            }
            Rhs::Select(..) => format!("{} ? {} : {}", operands[0], operands[1], operands[2]),
            Rhs::Load(..) if let Some(place) = self.known(result) => format!("KNOWN_{place}"),
            Rhs::Load(array, Some(_)) => format!("read({}, {})", self.array(array), operands[0]),
            Rhs::Load(array, None) => self.array(array),
            Rhs::Greatest(_) => format!("to_integer({})", operands[0]),
            Rhs::Length(array) => format!("{}.length", self.array(array)),
        }
    }

    fn operation(&self, op: Op, operands: &[String], gives_integer: bool) -> String {
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let call = |function: &str| format!("{function}({})", operands.join(", "));
        match op {
            Op::Add => format!("{a} + {b}"),
            Op::Sub => format!("{a} - {b}"),
            Op::Mul if gives_integer => call("times"),
            Op::Mul => format!("{a} * {b}"),
            Op::Div => format!("{a} / {b}"),
            Op::Neg => format!("-{a}"),
            Op::Abs => call("fabs"),
            Op::Sqrt => call("sqrt"),
            Op::Exp => call("exp"),
            Op::Ln => call("log"),
            Op::Ln1p => call("log1p"),
            Op::Floor => call("floor"),
            Op::Max => call("greater"),
            Op::Min => call("lesser"),
            Op::Quotient => call("quotient"),
            Op::Less => format!("{a} < {b}"),
            Op::LessEqual => format!("{a} <= {b}"),
            Op::Equal => format!("{a} == {b}"),
            Op::Nonzero => format!("{a} != 0.0"),
            Op::And => format!("{a} && {b}"),
            Op::Or => format!("{a} || {b}"),
            Op::Not => format!("!{a}"),
            Op::ToInt if gives_integer => call("to_integer"),
            Op::ToReal | Op::ToInt | Op::Detach | Op::Chain => a.clone(),
            Op::Primitive(primitive) => match self.graph.primitives[primitive].name.as_str() {
                "power" => call("pow"),
                name => call(&format!("special::{name}")),
            },
            Op::Count => call("sampler::count"),
            Op::Draw { sampler, variable } => {
                format!("sampler::{}(key_{variable}, {})", self.model.samplers[sampler], operands.join(", "))
            }
            Op::External { .. } => unreachable!("a kernel that calls Rust is not printed"),
        }
    }
}
