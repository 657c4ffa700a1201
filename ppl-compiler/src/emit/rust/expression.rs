//! Prints the right side of a `let`, for plain numbers or for lanes.

use super::instruction::{ALL_LANES, Printer};
use super::names::{self, real};
use crate::ir::{Op, Setting, Type};
use crate::schedule::{Array, Constant, Rhs, Spread, Value};

impl Printer<'_> {
    pub(super) fn spread(&self, value: Value) -> Spread {
        if self.is_plain_copy { Spread::Uniform } else { self.kernel.values[value.0].spread }
    }

    fn is_number(&self, value: Value) -> bool {
        matches!(self.kernel.values[value.0].constant, Some(Constant::Real(number)) if !number.is_nan())
    }

    pub(super) fn is_varying(&self, array: Array) -> bool {
        self.kernel.arrays[array.0].varying && !self.is_plain_copy
    }

    pub(super) fn array(&self, array: Array) -> String {
        self.kernel.arrays[array.0].external.map_or_else(|| format!("a{}", array.0), names::external)
    }

    /// The value as it is held.
    pub(super) fn value(&self, value: Value) -> String {
        match self.kernel.values[value.0].constant {
            None => format!("v{}", value.0),
            Some(Constant::Real(number)) => real(number),
            Some(Constant::Int(number)) => format!("({number}i64)"),
            Some(Constant::Bool(truth)) => truth.to_string(),
            Some(Constant::Dim(dim)) => format!("d{dim}"),
            Some(Constant::Setting(Setting::Needed(variable))) => format!("needed[{variable}]"),
            Some(Constant::Setting(Setting::Strategy(variable))) => format!("(starts[{variable}].strategy as i64)"),
            Some(Constant::Setting(Setting::Jitter(variable))) => format!("starts[{variable}].jitter"),
            Some(Constant::Setting(Setting::ExtentsAreKnown)) => {
                "(const { rt::all_constant(Self::EXTENTS) })".to_owned()
            }
            Some(Constant::Setting(Setting::HasDuals)) => "(const { <__R as rt::Real>::IS_DUAL })".to_owned(),
            Some(Constant::Setting(Setting::ShardIndex)) => "(shard.index as i64)".to_owned(),
            Some(Constant::Setting(Setting::ShardCount)) => "(shard.count as i64)".to_owned(),
        }
    }

    /// The value with one copy in each lane, if `wide`.
    pub(super) fn operand(&self, value: Value, wide: bool) -> String {
        let name = self.value(value);
        match (self.spread(value), self.kernel.values[value.0].ty) {
            _ if !wide => name,
            (Spread::Varying, _) => name,
            (Spread::Consecutive, _) => format!("zero.count_from({name})"),
            (_, Type::Bool) => format!("zero.splat_mask({name})"),
            (_, Type::Int) => format!("zero.splat({name} as f64)"),
            _ => format!("zero.splat({name})"),
        }
    }

    /// The operand, with 1 in the lanes that are idle. What they hold could send a special function down its slow path.
    fn tamed(&self, value: Value, wide: bool) -> String {
        let operand = self.operand(value, wide);
        match self.masks.last().filter(|&mask| wide && mask != ALL_LANES && self.spread(value) != Spread::Uniform) {
            Some(mask) => format!("__R::select({mask}, {operand}, zero.splat(1.0))"),
            None => operand,
        }
    }

    pub(super) fn rhs(&self, result: Value, rhs: &Rhs) -> String {
        let (wide, ty) = (self.spread(result) == Spread::Varying, self.kernel.values[result.0].ty);
        match rhs {
            Rhs::Op(op, operands) => {
                self.fused(*op, operands, wide).unwrap_or_else(|| self.operation(*op, operands, ty, wide))
            }
            Rhs::Affine(terms, constant) if wide => {
                let term = |&(value, times): &(Value, i64)| match times {
                    1 => format!(" + {}", self.operand(value, true)),
                    _ => format!(" + {} * zero.splat({})", self.operand(value, true), real(times as f64)),
                };
                format!("zero.splat({}){}", real(*constant as f64), terms.iter().map(term).collect::<String>())
            }
            // An index that is never used may be anything, so its arithmetic must not panic.
            Rhs::Affine(terms, constant) => {
                terms.iter().fold(format!("({constant}i64)"), |sum, &(value, times)| match times {
                    1 if sum == "(0i64)" => self.value(value),
                    1 => format!("{sum}.wrapping_add({})", self.value(value)),
                    _ => format!("{sum}.wrapping_add({}.wrapping_mul({times}))", self.value(value)),
                })
            }
            &Rhs::Select(condition, then, otherwise) => {
                let (test, then, otherwise) =
                    (self.value(condition), self.operand(then, wide), self.operand(otherwise, wide));
                match (self.spread(condition), ty) {
                    (Spread::Uniform, _) => format!("if {test} {{ {then} }} else {{ {otherwise} }}"),
                    (_, Type::Bool) => format!("({test} & {then}) | (!{test} & {otherwise})"),
                    _ => format!("__R::select({test}, {then}, {otherwise})"),
                }
            }
            &Rhs::Load(array, Some(at)) if self.whole_loads.contains(&result) => {
                format!("rt::load_whole(zero, {}, {})", self.array(array), self.value(at))
            }
            &Rhs::Load(array, at) => self.load(array, at),
            &Rhs::Greatest(own) if self.spread(own) == Spread::Uniform => self.value(own),
            &Rhs::Greatest(own) => {
                format!(
                    "rt::greatest({}, {})",
                    self.operand(own, true),
                    self.masks.last().map_or(ALL_LANES, String::as_str)
                )
            }
            &Rhs::Length(array) => format!("{}.len() as i64", self.array(array)),
        }
    }

    fn load(&self, array: Array, at: Option<Value>) -> String {
        let name = self.array(array);
        let Some(at) = at else { return name };
        match (self.is_varying(array), self.spread(at)) {
            (false, Spread::Uniform) => format!("rt::read(0.0f64, {name}, {})", self.value(at)),
            (false, Spread::Consecutive) => format!("zero.load({name}, {})", self.value(at)),
            (false, Spread::Varying) => format!("rt::gather({name}, {})", self.value(at)),
            (true, Spread::Uniform) => format!("rt::read(zero, {name}, {})", self.value(at)),
            (true, _) => format!("rt::read_each({name}, {})", self.operand(at, true)),
        }
    }

    /// The factors of a product that is in scope and has no other use.
    pub(super) fn product(&self, value: Value, wide: bool) -> Option<(String, String)> {
        let factors = self.products.last()?.get(&value)?;
        (self.usage.counts.get(&value) == Some(&1) && (self.spread(value) == Spread::Varying) == wide)
            .then(|| factors.clone())
    }

    pub(super) fn multiply_add(a: &str, b: &str, c: &str, wide: bool) -> String {
        format!("<__R as rt::Real>::{}mul_add({a}, {b}, {c})", if wide { "" } else { "scalar_" })
    }

    fn fused(&self, op: Op, operands: &[Value], wide: bool) -> Option<String> {
        let (Op::Add | Op::Sub, &[left, right]) = (op, operands) else { return None };
        let sign = if op == Op::Sub { "-" } else { "" };
        if let Some((a, b)) = self.product(right, wide) {
            return Some(Self::multiply_add(&format!("{sign}{a}"), &b, &self.operand(left, wide), wide));
        }
        let (a, b) = self.product(left, wide)?;
        Some(Self::multiply_add(&a, &b, &format!("{sign}{}", self.operand(right, wide)), wide))
    }

    fn operation(&self, op: Op, operands: &[Value], ty: Type, wide: bool) -> String {
        let all: Vec<String> = operands.iter().map(|&operand| self.operand(operand, wide)).collect();
        let (a, b, list) = (&all[0], &all[all.len() - 1], all.join(", "));
        let integer = ty == Type::Int && !wide;
        match op {
            Op::Add => format!("{a} + {b}"),
            Op::Sub => format!("{a} - {b}"),
            Op::Mul if integer => format!("{a}.wrapping_mul({b})"),
            Op::Mul => format!("{a} * {b}"),
            Op::Div => format!("{a} / {b}"),
            Op::Neg => format!("-{a}"),
            Op::Abs => format!("{a}.abs()"),
            Op::Sqrt => format!("{a}.sqrt()"),
            Op::Exp => format!("{a}.exp()"),
            Op::Ln => format!("{a}.ln()"),
            Op::Ln1p => format!("{a}.ln_1p()"),
            Op::Floor => format!("{a}.floor()"),
            Op::Max | Op::Min if integer => {
                format!("::std::cmp::{}({list})", if op == Op::Max { "max" } else { "min" })
            }
            // Only the other operand can then be NaN.
            Op::Max | Op::Min if wide && operands.iter().any(|&operand| self.is_number(operand)) => {
                let (other, number) = if self.is_number(operands[1]) { (a, b) } else { (b, a) };
                let (lesser, greater) = if op == Op::Max { (other, number) } else { (number, other) };
                format!("__R::select({lesser}.less({greater}), {number}, {other})")
            }
            Op::Max => format!("rt::max({list})"),
            Op::Min => format!("rt::min({list})"),
            Op::Quotient if wide => format!("({a} / {b}).floor()"),
            Op::Quotient => format!("{a}.checked_div_euclid({b}).unwrap_or(0)"),
            Op::Less if wide => format!("{a}.less({b})"),
            Op::LessEqual if wide => format!("{a}.less_equal({b})"),
            Op::Equal if wide => format!("{a}.equal({b})"),
            Op::Nonzero if wide => format!("!{a}.equal(zero)"),
            Op::Less => format!("{a} < {b}"),
            Op::LessEqual => format!("{a} <= {b}"),
            Op::Equal => format!("{a} == {b}"),
            Op::Nonzero => format!("{a} != 0.0"),
            Op::And => format!("{a} & {b}"),
            Op::Or => format!("{a} | {b}"),
            Op::Not => format!("!{a}"),
            Op::ToReal | Op::ToInt | Op::Detach if wide => format!("{a}.detach()"),
            Op::ToReal => format!("{a} as f64"),
            Op::ToInt => format!("{a} as i64"),
            Op::Chain if wide => format!("{a}.chain({}, {b})", all[1]),
            Op::Detach | Op::Chain => a.clone(),
            Op::Primitive(primitive) => {
                let list = Vec::from_iter(operands.iter().map(|&operand| self.tamed(operand, wide))).join(", ");
                match self.graph.primitives[primitive].name.as_str() {
                    "power" => format!("rt::special::powf({list})"),
                    name => format!("rt::special::{name}({list})"),
                }
            }
            Op::External { function, output } => {
                format!("rt::external({:?}, __external_{function}, [{list}], {output})", self.model.externals[function])
            }
            Op::Count => format!("rt::random::count({a} as u64, {b}) as i64"),
            Op::Draw { sampler, variable } => {
                let arguments: String = all[1..].iter().map(|argument| format!(", {argument}")).collect();
                format!(
                    "rt::random::{}(keys[{variable}], {} as u64{arguments})",
                    self.model.samplers[sampler],
                    self.value(operands[0])
                )
            }
        }
    }
}
