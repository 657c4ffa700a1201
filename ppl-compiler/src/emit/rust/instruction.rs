//! Prints instructions: control flow, masks, storage and writes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Name, Usage, real};
use crate::elaborate::Model;
use crate::ir::{Graph, Op, Routine, Type, Write};
use crate::schedule::{Array, Constant, Instruction, Kernel, Rhs, Spread, Value, walk};

/// An array this short, by constant dimensions, goes on the stack and so can live in registers.
const STACK_ELEMENTS: i64 = 16;

/// How many instructions of one kernel may be printed twice, since each costs time to compile.
const COPY_BUDGET: usize = 800;

pub(super) const ALL_LANES: &str = "zero.splat_mask(true)";

pub(super) struct Printer<'a> {
    pub graph: &'a Graph,
    pub model: &'a Model,
    pub kernel: &'a Kernel,
    pub usage: Usage,
    /// The multiplications of each open block, which an addition there may absorb.
    pub products: Vec<FxHashMap<Value, (String, String)>>,
    /// The loads that are known to lie inside their arrays, in the copy of a loop being printed.
    pub whole_loads: FxHashSet<Value>,
    pub whole_writes: FxHashSet<(Array, Value)>,
    pub copy_budget: usize,
    pub code: String,
    /// Storage that is declared once, ahead of all loops.
    declarations: String,
    /// How many of the scratch vectors are taken, for plain numbers and for lanes.
    slots: [usize; 2],
    slot_of: FxHashMap<Array, usize>,
    /// The active lanes under each open loop in lanes and each varying guard.
    pub masks: Vec<String>,
    masks_at_allocation: FxHashMap<Array, usize>,
    /// Arrays whose writes an open loop gathers on the side, and whether it does so in lanes.
    pub proxies: FxHashMap<Array, bool>,
    /// The arrays and addresses whose additions the open loop in lanes keeps apart.
    pub apart: Vec<(Array, Value)>,
    pub open_loops: usize,
    /// How many loops were open when each array was allocated.
    pub loops_at_allocation: FxHashMap<Array, usize>,
    /// Whether a loop in lanes is being printed without them.
    pub is_plain_copy: bool,
    published: Vec<Array>,
    serial: usize,
}

impl<'a> Printer<'a> {
    pub fn print(graph: &'a Graph, model: &'a Model, kernel: &'a Kernel) -> String {
        let (code, declarations, slots, slot_of, masks, masks_at_allocation, proxies, published, serial) =
            Default::default();
        let (usage, products) = (Usage::of(kernel), Vec::new());
        let mut printer = Printer {
            graph,
            model,
            kernel,
            usage,
            products,
            whole_loads: FxHashSet::default(),
            whole_writes: FxHashSet::default(),
            copy_budget: COPY_BUDGET,
            apart: Vec::new(),
            open_loops: 0,
            loops_at_allocation: FxHashMap::default(),
            is_plain_copy: false,
            code,
            declarations,
            slots,
            slot_of,
            masks,
            masks_at_allocation,
            proxies,
            published,
            serial,
        };
        walk(&kernel.body, &mut |instruction| {
            if let Instruction::Publish { array, .. } = instruction {
                printer.published.push(*array);
            }
        });
        printer.pass(&kernel.body, None);
        printer.publish();
        let names =
            |prefix: &str, count: usize| Vec::from_iter((0..count).map(|slot| format!("{prefix}{slot}"))).join(", ");
        let (uniform, varying) = (names("plain", printer.slots[0]), names("wide", printer.slots[1]));
        let slots = format!(
            "let [{uniform}] = rt::slots(&mut scratch.uniform); let [{varying}] = rt::slots(&mut scratch.varying);\n"
        );
        slots + &printer.declarations + &printer.code
    }

    /// Ends the kernel that fills the cache, by handing over its vectors without a copy.
    fn publish(&mut self) {
        if !self.published.is_empty() {
            let lengths =
                Vec::from_iter(self.published.iter().map(|&array| format!("{}.len()", self.array(array)))).join(", ");
            let take =
                |(entry, array): (usize, &Array)| format!("rt::take(plain{}, lengths[{entry}])", self.slot_of[array]);
            let entries = Vec::from_iter(self.published.iter().enumerate().map(take)).join(", ");
            line!(self, "let lengths = [{lengths}]; ::std::vec![{entries}]");
        }
    }

    /// The body of the loop with this variable, or of the kernel.
    pub fn pass(&mut self, body: &[Instruction], variable: Option<Value>) {
        let mut escaping =
            Vec::from_iter(self.usage.escaping.iter().filter(|(_, home)| **home == variable).map(|(name, _)| *name));
        escaping.sort();
        for name in escaping {
            match name {
                Name::Value(value) => {
                    let blank = match (self.spread(value) == Spread::Varying, self.kernel.values[value.0].ty) {
                        (true, Type::Bool) => "zero.splat_mask(false)",
                        (true, _) => "zero",
                        (false, Type::Bool) => "false",
                        (false, Type::Int) => "0i64",
                        (false, _) => "0.0f64",
                    };
                    line!(self, "let mut v{} = {blank};", value.0);
                }
                Name::Array(array) if self.kernel.arrays[array.0].scalar => {
                    line!(self, "let mut a{} = {};", array.0, witness(self.is_varying(array)))
                }
                Name::Array(array) => line!(
                    self,
                    "let mut a{}: &mut [{}] = &mut [];",
                    array.0,
                    if self.is_varying(array) { "__R" } else { "f64" }
                ),
            }
        }
        self.block(body);
    }

    fn block(&mut self, body: &[Instruction]) {
        self.products.push(FxHashMap::default());
        body.iter().for_each(|instruction| self.instruction(instruction));
        self.products.pop();
    }

    fn binding(&self, name: Name, keyword: &'static str) -> &'static str {
        if self.usage.escaping.contains_key(&name) { "" } else { keyword }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        match instruction {
            Instruction::Let(value, rhs) => {
                line!(self, "{}v{} = {};", self.binding(Name::Value(*value), "let "), value.0, self.rhs(*value, rhs));
                let wide = self.spread(*value) == Spread::Varying;
                let factors = match rhs {
                    Rhs::Op(Op::Mul, factors) => Some((self.operand(factors[0], wide), self.operand(factors[1], wide))),
                    Rhs::Op(Op::Neg, inner) => self.product(inner[0], wide).map(|(a, b)| (format!("(-{a})"), b)),
                    _ => None,
                };
                if let (Some(factors), Some(products)) = (factors, self.products.last_mut()) {
                    products.insert(*value, factors);
                }
            }
            &Instruction::Allocate { array, length, fill } => self.allocate(array, length, fill),
            &Instruction::Write { mode, array, at, value } => self.write(mode, array, at, value),
            Instruction::Loop(repeat) => self.repeat(repeat),
            Instruction::Guard { condition, body } if self.spread(*condition) == Spread::Uniform => {
                line!(self, "if {} {{", self.value(*condition));
                self.block(body);
                line!(self, "}}");
            }
            Instruction::Guard { condition, body } => {
                let outer = self.masks.last().map_or(String::new(), |outer| format!("{outer} & "));
                let mask = self.open_mask(&format!("{outer}{}", self.value(*condition)));
                // A few cheap operations cost less than a branch that is hard to predict.
                if body.len() > 8 || body.iter().any(is_heavy) {
                    line!(self, "if rt::Mask::any({mask})");
                }
                line!(self, "{{");
                self.block(body);
                line!(self, "}}");
                self.masks.pop();
            }
            Instruction::Call { routine, sizes, inputs, output, work } => {
                self.call(*routine, sizes, inputs, *output, *work)
            }
            Instruction::Report { check, holds, numbers } => {
                let plain = |&number: &Value| match self.spread(number) {
                    Spread::Uniform => self.value(number),
                    _ => format!("{}.lane(0)", self.value(number)),
                };
                let (holds, numbers) = (self.value(*holds), Vec::from_iter(numbers.iter().map(plain)).join(", "));
                line!(self, "if !rt::Mask::all({holds}) {{ rt::report(&mut failures, {check}, &[{numbers}]); }}");
            }
            Instruction::Publish { .. } => {}
        }
    }

    pub fn open_mask(&mut self, lanes: &str) -> String {
        self.serial += 1;
        let mask = format!("mask{}", self.serial);
        line!(self, "let {mask} = {lanes};");
        self.masks.push(mask.clone());
        mask
    }

    fn slot(&mut self, wide: bool) -> String {
        self.slots[usize::from(wide)] += 1;
        format!("{}{}", if wide { "wide" } else { "plain" }, self.slots[usize::from(wide)] - 1)
    }

    /// An expression for `length` elements of working memory.
    pub fn storage(&mut self, length: &str, known: Option<i64>, sized_by_dims: bool, wide: bool) -> String {
        let witness = witness(wide);
        let elements = known.filter(|&known| known <= STACK_ELEMENTS);
        // Plain numbers that lanes will load and store come in whole vectors.
        let lanes = if self.kernel.has_rows_in_lanes && !wide { "__R::WIDTH" } else { "1" };
        if !sized_by_dims || known.is_some() && elements.is_none() {
            return format!("rt::on_heap({witness}, {}, {length}, {lanes})", self.slot(wide));
        }
        self.serial += 1;
        let stack = format!("stack{}", self.serial);
        self.declarations +=
            &format!("let mut {stack} = [{witness}; {}];\n", elements.unwrap_or(STACK_ELEMENTS).max(0));
        match elements {
            Some(_) => format!("&mut {stack}[..]"),
            None => format!(
                "rt::on_either({witness}, &mut {stack}, {}, {length}, {lanes}, const {{ rt::any_constant(Self::EXTENTS) }})",
                self.slot(wide)
            ),
        }
    }

    fn allocate(&mut self, array: Array, length: Option<Value>, fill: Option<f64>) {
        self.masks_at_allocation.insert(array, self.masks.len());
        self.loops_at_allocation.insert(array, self.open_loops);
        let (wide, name) = (self.is_varying(array), self.array(array));
        let fill = fill.map(|fill| if wide { format!("zero.splat({})", real(fill)) } else { real(fill) });
        let Some(length) = length else {
            let fill = fill.unwrap_or_else(|| witness(wide).to_owned());
            return line!(self, "{}{name} = {fill};", self.binding(Name::Array(array), "let mut "));
        };
        let known =
            if let Some(Constant::Int(known)) = self.kernel.values[length.0].constant { Some(known) } else { None };
        let on_stack = self.kernel.arrays[array.0].sized_by_dims && !self.published.contains(&array);
        self.slot_of.insert(array, self.slots[0]);
        let storage = self.storage(&self.value(length), known, on_stack, wide);
        line!(self, "{}{name} = {storage};", self.binding(Name::Array(array), "let "));
        if let Some(fill) = fill {
            line!(self, "{name}.fill({fill});");
        }
    }

    fn write(&mut self, mode: Write, array: Array, at: Option<Value>, value: Value) {
        let outside = self.masks_at_allocation.get(&array).copied().unwrap_or(0);
        let mask = self.masks.last().filter(|&mask| self.masks.len() > outside && mask != ALL_LANES).cloned();
        let spread = at.map_or(Spread::Uniform, |at| self.spread(at));
        if let Some(at) = at.filter(|_| spread != Spread::Uniform) {
            let side = if self.apart.contains(&(array, at)) { format!("_at{}", at.0) } else { String::new() };
            let name = self.array(array) + &side;
            if mask.is_none() && self.whole_writes.contains(&(array, at)) {
                let old = format!("rt::load_whole(zero, {name}, {})", self.value(at));
                let new = match (mode, self.product(value, true)) {
                    (Write::Add, Some((a, b))) => Self::multiply_add(&a, &b, &old, true),
                    (Write::Add, None) => format!("{old} + {}", self.operand(value, true)),
                    _ => self.operand(value, true),
                };
                return line!(self, "rt::store_whole({new}, {name}, {});", self.value(at));
            }
            let (value, mask) = (self.operand(value, true), mask.unwrap_or_else(|| ALL_LANES.to_owned()));
            let adds = mode == Write::Add;
            return match (self.is_varying(array), spread) {
                (true, _) => {
                    line!(self, "rt::write_each({name}, {}, {value}, {mask}, {adds});", self.operand(at, true))
                }
                (_, Spread::Consecutive) => line!(
                    self,
                    "{value}.{}({name}, {}, {mask});",
                    if adds { "add_into" } else { "store" },
                    self.value(at)
                ),
                _ => line!(self, "rt::scatter({name}, {}, {value}, {mask}, {adds});", self.value(at)),
            };
        }
        let proxy = self.proxies.get(&array).copied();
        if let (None, Some(at), false, true) = (proxy, at, self.is_varying(array), self.masks.len() > outside) {
            // All the lanes add to one element, in a loop too short to repay a proxy.
            let mut sum = self.operand(value, true);
            if let Some(mask) = mask {
                sum = format!("__R::select({mask}, {sum}, zero)");
            }
            return self.set_element(&self.array(array), at, &format!("*slot + {sum}.sum_lanes()"));
        }
        let wide = proxy.unwrap_or(self.is_varying(array));
        let name = format!("{}{}", if proxy.is_some() { "side_" } else { "" }, self.array(array));
        let operand = self.operand(value, wide);
        if mode == Write::AddLog && proxy.is_some() {
            let all = if wide { ALL_LANES } else { "true" };
            return line!(self, "{name}.add({operand}, {});", mask.as_deref().unwrap_or(all));
        }
        // Choosing between the new and the old element compiles to a masked store, which is slow.
        if let (Write::Add, Some(at), Some(mask)) = (mode, at, &mask) {
            let sum = format!("*slot + __R::select({mask}, {operand}, zero)");
            return self.set_element(&name, at, &sum);
        }
        let old = if at.is_some() { "(*slot)" } else { &name };
        let mut new = match (mode, self.product(value, wide)) {
            (Write::Set, _) => operand,
            (Write::Add, Some((a, b))) => Self::multiply_add(&a, &b, old, wide),
            (Write::Add, None) => format!("{old} + {operand}"),
            (Write::AddLog, _) => format!("{old} + {operand}.ln()"),
            (Write::Max, _) => format!("rt::max({old}, {operand})"),
            (Write::First, _) => format!("rt::first({old}, {operand})"),
        };
        if let Some(mask) = mask {
            new = format!("__R::select({mask}, {new}, {old})");
        }
        match at {
            Some(at) => self.set_element(&name, at, &new),
            None => line!(self, "{name} = {new};"),
        }
    }

    /// `new` may read the old element as `*slot`. Unoptimised, `get_mut` would cost two calls.
    fn set_element(&mut self, name: &str, at: Value, new: &str) {
        let at = self.value(at);
        line!(self, "if ({at} as usize) < {name}.len() {{ let slot = &mut {name}[{at} as usize]; *slot = {new}; }}");
    }

    fn call(&mut self, routine: Routine, sizes: &[Value], inputs: &[Array], output: Array, work: Option<Array>) {
        let wide = self.is_varying(output);
        let mut arguments: Vec<String> = sizes.iter().map(|&size| format!("rt::size({})", self.value(size))).collect();
        for &input in inputs {
            let name = self.array(input);
            let copy = (wide && !self.is_varying(input))
                .then(|| self.storage(&format!("{name}.len() as i64"), None, true, true));
            arguments.push(copy.map_or_else(|| name.clone(), |copy| format!("rt::widen({name}, {copy})")));
        }
        let function = match routine {
            Routine::Cholesky => "cholesky",
            Routine::CholeskyAdjoint => "cholesky_adjoint",
            Routine::SolveLower => "solve_lower",
            Routine::SolveLowerTransposed => "solve_lower_transposed",
            Routine::Solve => "solve",
            Routine::LogDet => "log_det",
            Routine::Matmul => "matmul",
            Routine::Transpose => "transpose",
            Routine::Eigh => "eigh",
            Routine::MatrixExp => "matrix_exp",
            Routine::MatrixExpAdjoint => "matrix_exp_adjoint",
            Routine::Sort => "sort",
            Routine::Collapse => "collapse",
            Routine::Merge => "merge",
            Routine::Solver(_) => unreachable!("the scheduler writes a solver out"),
        };
        if matches!(routine, Routine::Collapse | Routine::Merge) {
            self.slot_of.insert(output, self.slots[0]);
            let (slot, keyword) = (self.slot(false), self.binding(Name::Array(output), "let "));
            return line!(
                self,
                "*{slot} = rt::rows::{function}({}); {keyword}a{} = &mut {slot}[..];",
                arguments.join(", "),
                output.0
            );
        }
        // Only the card's `eigh` takes working memory from its caller.
        let work = work.filter(|_| routine != Routine::Eigh);
        arguments.extend([output].iter().chain(&work).map(|&array| self.array(array)));
        let arguments = format!("{}, {}", witness(wide), arguments.join(", "));
        if matches!(routine, Routine::Eigh | Routine::Sort) {
            return line!(self, "rt::linalg::{function}({arguments});");
        }
        let known = Vec::from_iter(sizes.iter().map(|&size| self.is_known(size))).join(" && ");
        let [inlined, shared] = [true, false].map(|known| format!("rt::linalg::{function}::<_, {known}>({arguments})"));
        line!(self, "if const {{ {known} }} {{ {inlined} }} else {{ {shared} }}");
    }

    /// An expression for whether the Rust compiler knows an extent.
    fn is_known(&self, extent: Value) -> String {
        match self.kernel.values[extent.0].constant {
            Some(Constant::Int(_)) => "true".to_owned(),
            Some(Constant::Dim(dim)) => format!("rt::any_constant(&[r#{}])", self.model.dims[dim]),
            _ => "rt::any_constant(Self::EXTENTS)".to_owned(),
        }
    }
}

/// A zero of the type of an element.
pub(super) fn witness(wide: bool) -> &'static str {
    if wide { "zero" } else { "0.0f64" }
}

fn is_heavy(instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Let(_, Rhs::Op(op, _)) => crate::ir::Kind::Op(*op).is_costly(),
        Instruction::Let(..) | Instruction::Write { .. } => false,
        _ => true,
    }
}
