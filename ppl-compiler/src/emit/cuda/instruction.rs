//! Prints instructions: which threads run them, and where arrays live.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::names::{external, real};
use super::touches::Touches;
use super::uses::Uses;
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Op, Routine, Write};
use crate::schedule::{Array, Instruction, Kernel, Rhs, Spread, Value, walk};

/// Matrices with a side this long are worth a barrier of many warps for each column.
const LARGE_MATRIX: usize = 64;

/// Which threads share a kernel's arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Team {
    /// The density's: one warp or many, whose threads are the lanes of the schedule.
    Lanes,
    /// The forward sampler's: one thread from each of some warps.
    Workers,
}

/// How the team runs a stretch of code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Every member computes the same values.
    Together,
    /// Members take different passes of a loop, under masks, so that a warp can keep in step to share sums.
    InLanes,
    /// A thread that meets no other: it has its own passes of a loop, or is the only one running.
    Alone,
}

/// Where an array was allocated.
#[derive(Clone, Copy)]
pub(super) struct Home {
    mode: Mode,
    masks: usize,
    pub length: Option<Value>,
}

pub(super) struct Printer<'a> {
    pub graph: &'a Graph,
    pub model: &'a Model,
    pub kernel: &'a Kernel,
    pub definitions: FxHashMap<Value, &'a Rhs>,
    pub uses: Uses,
    pub team: Team,
    pub mode: Mode,
    /// Whether each warp runs the present code as a team by itself.
    pub is_in_warps: bool,
    /// Whether the present code is in a loop whose inner loops the team shares.
    pub is_nested: bool,
    pub code: String,
    /// The open masks. Code under one runs in every thread, and only its writes are conditional.
    pub masks: Vec<String>,
    /// What members may have touched since their last barrier.
    pub unsettled: Touches,
    /// The arrays to which the open loop in lanes adds through a `Sums`.
    pub summed: BTreeSet<Array>,
    /// The scalars to which it adds logarithms.
    pub logged: BTreeSet<Array>,
    homes: FxHashMap<Array, Home>,
    /// How many arrays may need scratch memory.
    slots: usize,
}

macro_rules! print_line {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.code += &text;
        $printer.code.push('\n');
    }};
}
pub(super) use print_line;

pub(super) fn contains(body: &[Instruction], test: impl Fn(&Instruction) -> bool) -> bool {
    let mut found = false;
    walk(body, &mut |instruction| found |= test(instruction));
    found
}

impl<'a> Printer<'a> {
    /// The body of the kernel's function, and its number of scratch slots.
    pub fn print(graph: &'a Graph, model: &'a Model, kernel: &'a Kernel, team: Team) -> (String, usize) {
        let (definitions, code, masks, unsettled, summed, logged, homes, slots) = Default::default();
        let (mode, is_in_warps, is_nested) = (Mode::Together, false, false);
        let mut printer = Printer {
            graph,
            model,
            kernel,
            definitions,
            uses: Uses::of(kernel),
            logged,
            team,
            mode,
            is_in_warps,
            is_nested,
            code,
            masks,
            unsettled,
            summed,
            homes,
            slots,
        };
        let mut drawn = BTreeSet::new();
        walk(&kernel.body, &mut |instruction| {
            if let Instruction::Let(value, rhs) = instruction {
                printer.definitions.insert(*value, rhs);
                if let Rhs::Op(Op::Draw { variable, .. }, _) = rhs {
                    drawn.insert(*variable);
                }
            }
        });
        for name in kernel.arrays.iter().filter_map(|array| external(array.external?)) {
            print_line!(printer, "auto {name} = {};", name.to_uppercase());
        }
        for variable in drawn {
            print_line!(printer, "auto key_{variable} = frame.key({variable});");
        }
        printer.pass(&kernel.body);
        (printer.code, printer.slots)
    }

    /// The number of the first of so many new slots.
    pub fn take_slots(&mut self, count: usize) -> usize {
        self.slots += count;
        self.slots - count
    }

    pub fn home(&self, array: Array) -> Home {
        self.homes.get(&array).copied().unwrap_or(Home { mode: Mode::Together, masks: 0, length: None })
    }

    /// Every thread has its own copy of a scalar, and of an array that it allocated by itself.
    pub fn is_shared(&self, array: Array) -> bool {
        !self.kernel.arrays[array.0].scalar && self.home(array).mode == Mode::Together
    }

    /// The body of a loop, or of the kernel. What a guard defines outlives it, so all is declared first.
    pub fn pass(&mut self, body: &[Instruction]) {
        self.declare(body);
        self.block(body);
    }

    fn declare(&mut self, body: &[Instruction]) {
        for instruction in body {
            match *instruction {
                Instruction::Let(value, _) => {
                    print_line!(self, "{} v{} = 0;", self.c_type(value), value.0)
                }
                Instruction::Allocate { array, length: None, .. } => print_line!(self, "double a{} = 0;", array.0),
                Instruction::Allocate { array, .. } if self.mode == Mode::Together => {
                    print_line!(self, "Frame::Shared a{};", array.0)
                }
                Instruction::Allocate { array, length: Some(length), .. } => {
                    print_line!(self, "Own<{}> a{};", self.constant(length).as_deref().unwrap_or("UNKNOWN"), array.0);
                }
                Instruction::Guard { ref body, .. } => self.declare(body),
                _ => {}
            }
        }
    }

    fn block(&mut self, body: &[Instruction]) {
        for instruction in body {
            match instruction {
                Instruction::Let(value, Rhs::Greatest(own)) if self.mode == Mode::InLanes => {
                    let (own, active) = (self.value(*own), self.masks.last().map_or("true", String::as_str));
                    let own = format!("{active} ? (double)to_integer({own}) : -9e15");
                    print_line!(self, "v{} = to_integer(Lanes::greatest({own}));", value.0)
                }
                Instruction::Let(value, rhs) => {
                    self.settle(&Touches::of(std::slice::from_ref(instruction)));
                    print_line!(self, "v{} = {};", value.0, self.rhs(*value, rhs))
                }
                &Instruction::Allocate { array, length, fill } => self.allocate(array, length, fill),
                &Instruction::Write { mode, array, at, value } => {
                    self.settle(&Touches::of(std::slice::from_ref(instruction)));
                    self.write(mode, array, at, value);
                }
                Instruction::Loop(repeat) => self.repeat(repeat),
                Instruction::Guard { condition, body } => self.guard(*condition, body),
                Instruction::Call { routine, sizes, inputs, output, work } => {
                    self.settle(&Touches::of(std::slice::from_ref(instruction)));
                    self.call(*routine, sizes, &Vec::from_iter(inputs.iter().chain([output]).chain(work).copied()));
                }
                Instruction::Report { .. } | Instruction::Publish { .. } => {}
            }
        }
    }

    fn allocate(&mut self, array: Array, length: Option<Value>, fill: Option<f64>) {
        self.homes.insert(array, Home { mode: self.mode, masks: self.masks.len(), length });
        let Some(length) = length else {
            return print_line!(self, "a{} = {};", array.0, real(fill.unwrap_or(0.0)));
        };
        let (owner, filler) = match self.is_shared(array) {
            true if self.is_in_warps => ("in_warp", "Team"),
            true => ("shared", "Team"),
            false => ("own", "Solo"),
        };
        let slot = self.take_slots(1);
        print_line!(self, "frame.allocate_{owner}(a{}, {slot}, {});", array.0, self.value(length));
        if let Some(fill) = fill {
            self.settle(&Touches::writing(array));
            print_line!(self, "fill<{filler}>(a{}, {});", array.0, real(fill));
        }
    }

    fn guard(&mut self, condition: Value, body: &[Instruction]) {
        let name = self.value(condition);
        // Warps need agree on a branch only if they may meet within it.
        let touches = Touches::of(body);
        let may_meet = touches.has_writes() || contains(body, |inner| matches!(inner, Instruction::Loop(_)));
        let voters = if self.mode == Mode::Together && !may_meet { "Warp" } else { self.voters() };
        if !may_meet {
            self.settle(&touches);
        }
        let before = self.unsettled.clone();
        if self.mode == Mode::Alone || self.kernel.values[condition.0].constant.is_some() {
            print_line!(self, "if ({name}) {{");
            self.block(body);
        } else if self.spread(condition) == Spread::Uniform {
            // A value read ahead of its definition is arbitrary, and must not split the team.
            print_line!(self, "if ({voters}::any({name})) {{");
            self.block(body);
        } else {
            let mask = self.masks.last().map_or(name.clone(), |outer| format!("{outer} && {name}"));
            print_line!(self, "if ({voters}::any({mask})) {{");
            self.masks.push(mask);
            self.block(body);
            self.masks.pop();
        }
        print_line!(self, "}}");
        self.unsettled.extend(&before);
    }

    /// The threads that must agree on a branch.
    pub fn voters(&self) -> &'static str {
        match self.mode {
            Mode::Together => "Team",
            Mode::InLanes => "Lanes",
            Mode::Alone => "Solo",
        }
    }

    /// Prints a barrier if the team, about to make these touches together, needs one.
    pub fn settle(&mut self, touches: &Touches) {
        if self.mode != Mode::Together {
            return;
        }
        if self.unsettled.clashes_with(touches) {
            print_line!(self, "Team::sync();");
            self.unsettled = Touches::default();
        }
        self.unsettled.extend(touches);
    }

    pub fn within(&mut self, mode: Mode, print: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.mode, mode);
        print(self);
        self.mode = outer;
    }

    /// Code for the first member alone.
    pub fn by_first(&mut self, print: impl FnOnce(&mut Self)) {
        print_line!(self, "if (Team::rank() == 0) {{");
        self.within(Mode::Alone, print);
        print_line!(self, "}}");
    }

    fn write(&mut self, mode: Write, array: Array, at: Option<Value>, value: Value) {
        if self.mode == Mode::Together && self.is_shared(array) {
            return self.by_first(|printer| printer.write(mode, array, at, value));
        }
        let name = self.array(array);
        let operand = match (mode, self.factors(value)) {
            (Write::AddLog, _) => format!("log({})", self.value(value)),
            (Write::Add, Some([left, right])) => format!("Product{{{left}, {right}}}"),
            _ => self.value(value),
        };
        let mask = self.masks.last().filter(|_| self.masks.len() > self.home(array).masks);
        if let Some(at) = at.filter(|_| self.summed.contains(&array) && mode != Write::Set) {
            let method = match self.spread(at) {
                Spread::Uniform => "add_common",
                Spread::Consecutive => "add_distinct",
                Spread::Varying => "add_scattered",
            };
            let active = mask.map_or("true", String::as_str);
            return print_line!(self, "sums_{name}.{method}({name}, {}, {operand}, {active});", self.value(at));
        }
        let condition = mask.map_or(String::new(), |mask| format!("if ({mask}) "));
        if mode == Write::AddLog && self.logged.contains(&array) {
            return print_line!(self, "{condition}logs_{name}.add({});", self.value(value));
        }
        let change = match mode {
            Write::Set => "Set",
            Write::Add | Write::AddLog => "Add",
            Write::Max => "Max",
            Write::First => "First",
        };
        match at {
            Some(at) => print_line!(self, "{condition}write<{change}>({name}, {}, {operand});", self.value(at)),
            None => print_line!(self, "{condition}{change}::apply({name}, {operand});"),
        }
        if let Some(Buffer::Values(_)) = self.kernel.arrays[array.0].external {
            print_line!(self, "{condition}frame.has_nan |= is_nan({operand});");
        }
    }

    /// `arrays` are the inputs, the output and any working memory.
    fn call(&mut self, routine: Routine, sizes: &[Value], arrays: &[Array]) {
        if self.mode == Mode::Together && self.team == Team::Workers {
            return self.by_first(|printer| printer.call(routine, sizes, arrays));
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
            Routine::Solver(_) => unreachable!("the scheduler writes a solver out"),
            Routine::Collapse | Routine::Merge => {
                unreachable!("tables are made when data is bound")
            }
        };
        let arrays = Vec::from_iter(arrays.iter().map(|&array| self.array(array))).join(", ");
        let extents: String = sizes.iter().map(|&size| format!("{}, ", self.value(size))).collect();
        let call = |team: &str| format!("if (have_memory({arrays})) linalg::{function}<{team}>({extents}{arrays});");
        if self.mode != Mode::Together {
            return print_line!(self, "{}", call("Solo"));
        }
        let is_large = |&size: &Value| Some(format!("{} >= {LARGE_MATRIX}", self.constant(size)?));
        let is_large = Vec::from_iter(sizes.iter().filter_map(is_large).chain(["false".to_owned()])).join(" || ");
        print_line!(
            self,
            "{{ typedef Part<Team, ({is_large})> Some; if (Some::takes_part()) {} }}",
            call("Some::Team")
        );
    }
}
