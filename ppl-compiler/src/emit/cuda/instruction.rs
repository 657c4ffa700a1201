//! Prints instructions: which threads run them, where arrays live, and the barriers between.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::names::{external, real};
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Op, Order, Routine, Write};
use crate::schedule::{Array, Instruction, Kernel, Loop, Rhs, Spread, Value, walk};

/// Which threads share a kernel's arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Team {
    Warp,
    Workers,
}

/// How the team runs a stretch of code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Every member computes the same values.
    Together,
    /// Members take different passes of a loop, in step and under masks, so they can share sums.
    InLanes,
    /// A thread that meets no other: it has its own passes of a loop, or is the only one running.
    Alone,
}

/// Where an array was allocated.
#[derive(Clone, Copy)]
struct Home {
    mode: Mode,
    masks: usize,
    length: Option<Value>,
}

pub(super) struct Printer<'a> {
    pub graph: &'a Graph,
    pub model: &'a Model,
    pub kernel: &'a Kernel,
    pub definitions: FxHashMap<Value, &'a Rhs>,
    team: Team,
    mode: Mode,
    code: String,
    /// The open masks. Code under one runs in every thread, and only its writes are conditional.
    masks: Vec<String>,
    homes: FxHashMap<Array, Home>,
    /// How many arrays may need scratch memory.
    slots: usize,
}

macro_rules! line {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.code += &text;
        $printer.code.push('\n');
    }};
}

/// The writes in `body` to arrays that it does not allocate.
fn outer_writes(body: &[Instruction]) -> Vec<(Array, Write, Option<Value>)> {
    let (mut own, mut writes) = (BTreeSet::new(), Vec::new());
    walk(body, &mut |instruction| match *instruction {
        Instruction::Allocate { array, .. } => drop(own.insert(array)),
        Instruction::Write { mode, array, at, .. } if !own.contains(&array) => writes.push((array, mode, at)),
        _ => {}
    });
    writes
}

/// Threads that read what others have written, or meet in every pass of a recurrence, would have to
/// wait at a barrier each time.
fn suits_a_warp(repeat: &Loop) -> bool {
    repeat.in_lanes && !repeat.is_carried && !repeat.rereads
}

fn contains(body: &[Instruction], test: impl Fn(&Instruction) -> bool) -> bool {
    let mut found = false;
    walk(body, &mut |instruction| found |= test(instruction));
    found
}

impl<'a> Printer<'a> {
    /// The body of the kernel's function, and its number of scratch slots.
    pub fn print(graph: &'a Graph, model: &'a Model, kernel: &'a Kernel, team: Team) -> (String, usize) {
        let (definitions, code, masks, homes, slots) = Default::default();
        let mut printer =
            Printer { graph, model, kernel, definitions, team, mode: Mode::Together, code, masks, homes, slots };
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
            line!(printer, "auto {name} = {};", name.to_uppercase());
        }
        for variable in drawn {
            line!(printer, "auto key_{variable} = frame.key({variable});");
        }
        printer.pass(&kernel.body);
        (printer.code, printer.slots)
    }

    fn home(&self, array: Array) -> Home {
        self.homes.get(&array).copied().unwrap_or(Home { mode: Mode::Together, masks: 0, length: None })
    }

    /// Every thread has its own copy of a scalar, and of an array that it allocated by itself.
    fn is_shared(&self, array: Array) -> bool {
        !self.kernel.arrays[array.0].scalar && self.home(array).mode == Mode::Together
    }

    /// The body of a loop, or of the kernel. What a guard defines outlives it, so all is declared first.
    fn pass(&mut self, body: &[Instruction]) {
        self.declare(body);
        self.block(body);
    }

    fn declare(&mut self, body: &[Instruction]) {
        for instruction in body {
            match *instruction {
                Instruction::Let(value, _) => {
                    line!(self, "{} v{} = 0;", self.c_type(value), value.0)
                }
                Instruction::Allocate { array, length: None, .. } => line!(self, "double a{} = 0;", array.0),
                Instruction::Allocate { array, .. } if self.mode == Mode::Together => {
                    line!(self, "Frame::Shared a{};", array.0)
                }
                Instruction::Allocate { array, length: Some(length), .. } => {
                    line!(self, "Own<{}> a{};", self.constant(length).as_deref().unwrap_or("UNKNOWN"), array.0);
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
                    line!(self, "v{} = to_integer(Team::greatest({own}));", value.0)
                }
                Instruction::Let(value, rhs) => {
                    line!(self, "v{} = {};", value.0, self.rhs(*value, rhs))
                }
                &Instruction::Allocate { array, length, fill } => self.allocate(array, length, fill),
                &Instruction::Write { mode, array, at, value } => self.write(mode, array, at, value),
                Instruction::Loop(repeat) => self.repeat(repeat),
                Instruction::Guard { condition, body } => self.guard(*condition, body),
                Instruction::Call { routine, sizes, inputs, output, work } => {
                    self.call(*routine, sizes, &Vec::from_iter(inputs.iter().chain([output]).chain(work).copied()));
                }
                Instruction::Report { .. } | Instruction::Publish { .. } => {}
            }
        }
    }

    fn allocate(&mut self, array: Array, length: Option<Value>, fill: Option<f64>) {
        self.homes.insert(array, Home { mode: self.mode, masks: self.masks.len(), length });
        let Some(length) = length else {
            return line!(self, "a{} = {};", array.0, real(fill.unwrap_or(0.0)));
        };
        let owner = if self.is_shared(array) { "shared" } else { "own" };
        line!(self, "frame.allocate_{owner}(a{}, {}, {});", array.0, self.slots, self.value(length));
        self.slots += 1;
        if let Some(fill) = fill {
            line!(self, "fill<{}>(a{}, {});", if self.is_shared(array) { "Team" } else { "Solo" }, array.0, real(fill));
        }
    }

    fn guard(&mut self, condition: Value, body: &[Instruction]) {
        let name = self.value(condition);
        if self.mode == Mode::Alone || self.kernel.values[condition.0].constant.is_some() {
            line!(self, "if ({name}) {{");
            self.block(body);
        } else if self.spread(condition) == Spread::Uniform {
            // A value read ahead of its definition is arbitrary, and must not split the team.
            line!(self, "if (Team::any({name})) {{");
            self.block(body);
        } else {
            let mask = self.masks.last().map_or(name.clone(), |outer| format!("{outer} && {name}"));
            line!(self, "if (Team::any({mask})) {{");
            self.masks.push(mask);
            self.block(body);
            self.masks.pop();
        }
        line!(self, "}}");
    }

    fn within(&mut self, mode: Mode, print: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.mode, mode);
        print(self);
        self.mode = outer;
    }

    /// Code for the first member alone, while the others wait.
    fn by_first(&mut self, print: impl FnOnce(&mut Self)) {
        line!(self, "Team::sync(); if (Team::rank() == 0) {{");
        self.within(Mode::Alone, print);
        line!(self, "}} Team::sync();");
    }

    fn repeat(&mut self, repeat: &Loop) {
        if self.mode != Mode::Together {
            return self.plain_loop(repeat);
        }
        let writes = outer_writes(&repeat.body);
        let needs_team = |inner: &Instruction| {
            matches!(inner, Instruction::Loop(inner) if suits_a_warp(inner))
                || matches!(inner, Instruction::Call { .. })
        };
        match self.team {
            Team::Warp if suits_a_warp(repeat) => self.loop_in_lanes(repeat, &writes),
            Team::Warp if contains(&repeat.body, needs_team) => self.plain_loop(repeat),
            // Sums are never split, or a draw's rounding would depend on the size of the team.
            Team::Workers
                if repeat.independent && writes.iter().all(|&(_, mode, at)| mode == Write::Set && at.is_some()) =>
            {
                let [variable, start, end] = [repeat.variable, repeat.start, repeat.end].map(|value| self.value(value));
                line!(
                    self,
                    "Team::sync(); for (i64 {variable} = {start} + Team::rank(); {variable} < {end}; {variable} += Team::size()) {{"
                );
                self.within(Mode::Alone, |printer| printer.pass(&repeat.body));
                line!(self, "}} Team::sync();");
            }
            _ => {
                self.by_first(|printer| printer.plain_loop(repeat));
                for scalar in BTreeSet::from_iter(writes.iter().filter(|write| write.2.is_none()).map(|write| write.0))
                {
                    line!(self, "{0} = Team::from_first({0});", self.array(scalar));
                }
            }
        }
    }

    fn plain_loop(&mut self, repeat: &Loop) {
        let [variable, start, end] = [repeat.variable, repeat.start, repeat.end].map(|value| self.value(value));
        // Unrolling makes the indices of short arrays constant, and so keeps them in registers.
        let is_innermost =
            repeat.until.is_none() && !contains(&repeat.body, |inner| matches!(inner, Instruction::Loop(_)));
        if let (Mode::InLanes, true, Some(start), Some(end)) =
            (self.mode, is_innermost, self.constant(repeat.start), self.constant(repeat.end))
        {
            line!(
                self,
                "constexpr int unroll_{variable} = unrolling({end} - {start});\n#pragma unroll unroll_{variable}"
            );
        }
        match repeat.order {
            Order::Backward => line!(self, "for (i64 {variable} = {end} - 1; {variable} >= {start}; {variable}--) {{"),
            _ => line!(self, "for (i64 {variable} = {start}; {variable} < {end}; {variable}++) {{"),
        }
        self.pass(&repeat.body);
        if let Some(found) = repeat.until {
            let varies = self.kernel.arrays[found.0].varying;
            let active = self.masks.last().filter(|_| varies).map_or("true", String::as_str);
            let voters = if self.mode == Mode::Alone { "Solo" } else { "Team" };
            line!(self, "if (!{voters}::any({active} && is_nan({}))) break;", self.array(found));
        }
        line!(self, "}}");
    }

    fn loop_in_lanes(&mut self, repeat: &Loop, writes: &[(Array, Write, Option<Value>)]) {
        let [variable, start, end] = [repeat.variable, repeat.start, repeat.end].map(|value| self.value(value));
        let scalars = |is_max: bool| {
            let chosen = writes.iter().filter(|&&(_, mode, at)| at.is_none() && (mode == Write::Max) == is_max);
            BTreeSet::from_iter(chosen.map(|write| self.array(write.0)))
        };
        let (sums, maxima) = (scalars(false), scalars(true));
        let pooled = writes.iter().filter(|write| write.2.is_some_and(|at| self.spread(at) == Spread::Uniform));
        let pooled = BTreeSet::from_iter(pooled.map(|write| write.0));
        line!(self, "{{ Team::sync();");
        for sum in &sums {
            line!(self, "if (Team::rank() != 0) {sum} = 0.0;");
        }
        for &array in &pooled {
            let name = self.array(array);
            let length = self
                .home(array)
                .length
                .map_or(Some(format!("decltype({name})::length")), |length| self.constant(length));
            line!(self, "Pool<{}> pool_{name};", length.as_deref().unwrap_or("UNKNOWN"));
        }
        line!(
            self,
            "for (i64 {variable} = {start} + Team::rank(); {variable} - Team::rank() < {end}; {variable} += Team::size()) {{"
        );
        self.masks.push(format!("{variable} < {end}"));
        self.within(Mode::InLanes, |printer| printer.pass(&repeat.body));
        self.masks.pop();
        line!(self, "}}");
        sums.iter().for_each(|sum| line!(self, "{sum} = Team::sum({sum});"));
        maxima.iter().for_each(|maximum| line!(self, "{maximum} = Team::greatest({maximum});"));
        pooled.iter().for_each(|&array| line!(self, "pool_{0}.finish({0});", self.array(array)));
        line!(self, "Team::sync(); }}");
    }

    fn write(&mut self, mode: Write, array: Array, at: Option<Value>, value: Value) {
        if self.mode == Mode::Together && self.is_shared(array) {
            return self.by_first(|printer| printer.write(mode, array, at, value));
        }
        let (name, mut operand) = (self.array(array), self.value(value));
        if mode == Write::AddLog {
            operand = format!("log({operand})");
        }
        let mask = self.masks.last().filter(|_| self.masks.len() > self.home(array).masks);
        if let Some(at) = at.filter(|_| self.mode == Mode::InLanes && self.is_shared(array) && mode != Write::Set) {
            let function = match self.spread(at) {
                Spread::Uniform => format!("pool_{name}.add"),
                Spread::Consecutive => "add_distinct".to_owned(),
                Spread::Varying => "add_scattered".to_owned(),
            };
            return line!(
                self,
                "{function}({name}, {}, {operand}, {});",
                self.value(at),
                mask.map_or("true", String::as_str)
            );
        }
        let condition = mask.map_or(String::new(), |mask| format!("if ({mask}) "));
        let change = match mode {
            Write::Set => "Set",
            Write::Add | Write::AddLog => "Add",
            Write::Max => "Max",
            Write::First => "First",
        };
        match at {
            Some(at) => line!(self, "{condition}write<{change}>({name}, {}, {operand});", self.value(at)),
            None => line!(self, "{condition}{change}::apply({name}, {operand});"),
        }
        if let Some(Buffer::Values(_)) = self.kernel.arrays[array.0].external {
            line!(self, "{condition}frame.has_nan |= is_nan({operand});");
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
            Routine::Collapse | Routine::Merge => {
                unreachable!("tables are made when data is bound")
            }
        };
        let team = if self.mode == Mode::Together { "Team" } else { "Solo" };
        let arrays = Vec::from_iter(arrays.iter().map(|&array| self.array(array))).join(", ");
        let sizes: String = sizes.iter().map(|&size| format!("{}, ", self.value(size))).collect();
        line!(self, "{team}::sync(); if (have_memory({arrays})) linalg::{function}<{team}>({sizes}{arrays});");
    }
}
