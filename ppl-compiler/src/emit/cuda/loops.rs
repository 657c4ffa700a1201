//! Prints loops, each in the way that spreads it over most of the team.

use std::collections::BTreeSet;

use super::instruction::{Mode, Printer, Team, contains, print_line};
use super::touches::Touches;
use crate::ir::{Op, Order, Write};
use crate::schedule::{Array, Instruction, Loop, Rhs, Spread, Value, walk};

/// A loop in lanes of this many passes is worth a few barriers of many warps.
const LONG_LOOP: usize = 1024;

/// The most instructions in a loop that is unrolled.
const SMALL_BODY: usize = 48;

/// As many numbers as the warps of a team can combine at once.
const LANES: usize = 32;

/// A write to an array that the loop does not allocate.
#[derive(Clone, Copy)]
struct OuterWrite {
    array: Array,
    mode: Write,
    at: Option<Value>,
}

fn outer_writes(body: &[Instruction]) -> Vec<OuterWrite> {
    let (mut own, mut writes) = (BTreeSet::new(), Vec::new());
    walk(body, &mut |instruction| match *instruction {
        Instruction::Allocate { array, .. } => drop(own.insert(array)),
        Instruction::Write { mode, array, at, .. } if !own.contains(&array) => {
            writes.push(OuterWrite { array, mode, at })
        }
        _ => {}
    });
    writes
}

fn arrays_where(writes: &[OuterWrite], test: impl Fn(&OuterWrite) -> bool) -> BTreeSet<Array> {
    writes.iter().filter(|write| test(write)).map(|write| write.array).collect()
}

fn reads_no_other_pass(repeat: &Loop) -> bool {
    repeat.owns_rereads || !repeat.rereads
}

/// Threads that read what others have written, or meet in every pass of a recurrence, would have to
/// wait at a barrier each time.
fn suits_lanes(repeat: &Loop) -> bool {
    repeat.in_lanes && !repeat.is_carried && reads_no_other_pass(repeat)
}

/// Whether a loop mostly waits for memory, so that unrolling lets several passes wait at once.
fn is_small(body: &[Instruction]) -> bool {
    let mut size = 0;
    walk(body, &mut |instruction| {
        size += match instruction {
            Instruction::Loop(_) | Instruction::Call { .. } => SMALL_BODY,
            Instruction::Let(_, Rhs::Op(Op::Exp | Op::Ln | Op::Ln1p | Op::Primitive(_), _)) => SMALL_BODY / 2,
            _ => 1,
        }
    });
    size <= SMALL_BODY
}

/// Whether its passes can run in any order, with sums of their own that are combined afterwards.
fn suits_warps(repeat: &Loop, writes: &[OuterWrite]) -> bool {
    let is_sum = |write: &OuterWrite| matches!(write.mode, Write::Add | Write::AddLog);
    let can_be_split = |write: &OuterWrite| {
        let is_alike = |other: &OuterWrite| other.mode == write.mode || is_sum(other) && is_sum(write);
        let is_allowed = is_sum(write) || write.mode == if write.at.is_some() { Write::Set } else { Write::Max };
        is_allowed && writes.iter().filter(|other| other.array == write.array).all(is_alike)
    };
    !repeat.is_ordered && reads_no_other_pass(repeat) && writes.iter().all(can_be_split)
}

impl Printer<'_> {
    fn bounds(&self, repeat: &Loop) -> [String; 3] {
        [repeat.variable, repeat.start, repeat.end].map(|value| self.value(value))
    }

    /// A constant expression for the number of passes, if the extents alone decide it.
    fn passes(&self, repeat: &Loop) -> Option<String> {
        Some(format!("{} - {}", self.constant(repeat.end)?, self.constant(repeat.start)?))
    }

    pub fn repeat(&mut self, repeat: &Loop) {
        if self.mode != Mode::Together {
            return self.plain_loop(repeat);
        }
        let (writes, touches) = (outer_writes(&repeat.body), Touches::of(&repeat.body));
        // Where a loop is split, a pass that reads an array too has its own part of that, which no other touches.
        let contested = Vec::from_iter(writes.iter().copied().filter(|write| !touches.reads(write.array)));
        let needs_team = |inner: &Instruction| {
            matches!(inner, Instruction::Loop(inner) if suits_lanes(inner)) || matches!(inner, Instruction::Call { .. })
        };
        let [variable, start, end] = self.bounds(repeat);
        self.settle(&touches);
        print_line!(self, "if ({start} < {end}) {{");
        match self.team {
            Team::Lanes if suits_lanes(repeat) => self.loop_in_lanes(repeat, &contested),
            Team::Lanes if contains(&repeat.body, needs_team) => match self.is_in_warps {
                true => self.loop_together(repeat),
                false if suits_warps(repeat, &contested) => self.loop_in_warps(repeat, &contested),
                false => self.loop_in_order(repeat, &writes),
            },
            // Sums are never split, or a draw's rounding would depend on the size of the team.
            Team::Workers
                if repeat.independent && writes.iter().all(|write| write.mode == Write::Set && write.at.is_some()) =>
            {
                print_line!(
                    self,
                    "for (i64 {variable} = {start} + Team::rank(); {variable} < {end}; {variable} += Team::size()) {{"
                );
                self.within(Mode::Alone, |printer| printer.pass(&repeat.body));
                print_line!(self, "}}");
            }
            _ => {
                self.by_first(|printer| printer.plain_loop(repeat));
                for scalar in arrays_where(&writes, |write| write.at.is_none()) {
                    print_line!(self, "{0} = Team::from_first({0});", self.array(scalar));
                }
            }
        }
        print_line!(self, "}}");
    }

    fn plain_loop(&mut self, repeat: &Loop) {
        let [variable, start, end] = self.bounds(repeat);
        // Unrolling makes the indices of short arrays constant, and so keeps them in registers.
        let is_innermost =
            repeat.until.is_none() && !contains(&repeat.body, |inner| matches!(inner, Instruction::Loop(_)));
        if let (Mode::InLanes, true, Some(passes)) = (self.mode, is_innermost, self.passes(repeat)) {
            print_line!(
                self,
                "constexpr int unroll_{variable} = unrolling({passes});\n#pragma unroll unroll_{variable}"
            );
        }
        match repeat.order {
            Order::Backward => {
                print_line!(self, "for (i64 {variable} = {end} - 1; {variable} >= {start}; {variable}--) {{")
            }
            _ => print_line!(self, "for (i64 {variable} = {start}; {variable} < {end}; {variable}++) {{"),
        }
        self.pass(&repeat.body);
        self.settle(&Touches::of(&repeat.body));
        if let Some(found) = repeat.until {
            let varies = self.kernel.arrays[found.0].varying;
            let active = self.masks.last().filter(|_| varies).map_or("true", String::as_str);
            let voters = self.voters();
            print_line!(self, "if (!{voters}::any({active} && is_nan({}))) break;", self.array(found));
        }
        print_line!(self, "}}");
    }

    /// Prints a loop whose passes each begin with the team settled. Its barriers may never be reached,
    /// so they settle nothing for what follows.
    fn with_own_barriers(&mut self, print: impl FnOnce(&mut Self)) {
        let outer = (std::mem::take(&mut self.unsettled), std::mem::replace(&mut self.is_nested, true));
        print(self);
        (self.unsettled, self.is_nested) = outer;
    }

    /// Every member runs every pass.
    fn loop_together(&mut self, repeat: &Loop) {
        self.with_own_barriers(|printer| printer.plain_loop(repeat));
    }

    /// The whole team runs it only if there are few passes, each with much to share. Otherwise one warp does.
    fn loop_in_order(&mut self, repeat: &Loop, writes: &[OuterWrite]) {
        let mut long = vec!["false".to_owned()];
        walk(&repeat.body, &mut |instruction| {
            if let Instruction::Loop(inner) = instruction
                && suits_lanes(inner)
            {
                long.push(self.passes(inner).map_or("true".to_owned(), |passes| format!("{passes} >= {LONG_LOOP}")));
            }
        });
        let is_short = self.passes(repeat).map_or("false".to_owned(), |passes| format!("{passes} <= SHORT"));
        print_line!(self, "typedef Part<Team, ({is_short} && ({}))> Some;", long.join(" || "));
        print_line!(self, "if (Some::takes_part()) {{ typedef Some::Team Team;");
        self.loop_together(repeat);
        print_line!(self, "}}");
        for scalar in arrays_where(writes, |write| write.at.is_none()) {
            print_line!(self, "{0} = Some::publish({0});", self.array(scalar));
        }
    }

    /// The names of the scalars that the loop adds to, and of those that it raises.
    fn reductions(&self, writes: &[OuterWrite]) -> [Vec<String>; 2] {
        [false, true].map(|is_max| {
            let scalars = arrays_where(writes, |write| write.at.is_none() && (write.mode == Write::Max) == is_max);
            scalars.into_iter().map(|scalar| self.array(scalar)).collect()
        })
    }

    fn combine_warps(&mut self, [sums, maxima]: &[Vec<String>; 2]) {
        for (change, scalars) in [("Add", sums), ("Max", maxima)] {
            scalars
                .chunks(LANES)
                .for_each(|some| print_line!(self, "combine_warps<Team, {change}>({});", some.join(", ")));
        }
    }

    /// Each warp takes whole passes, and its lanes share the loops inside them.
    fn loop_in_warps(&mut self, repeat: &Loop, writes: &[OuterWrite]) {
        let ([variable, start, end], reductions) = (self.bounds(repeat), self.reductions(writes));
        let copied = arrays_where(writes, |write| write.at.is_some() && write.mode != Write::Set);
        let copied = Vec::from_iter(copied.into_iter().map(|array| self.array(array)));
        let elements: String = copied.iter().map(|name| format!(" + {name}.length")).collect();
        print_line!(self, "int warps = sharing<Team>({end} - {start}, 0{elements}), warp = Team::warp();");
        reductions[0].iter().for_each(|sum| print_line!(self, "if (warp != 0) {sum} = 0.0;"));
        for name in &copied {
            let slot = self.take_slots(1);
            print_line!(self, "Copies<Team> copies_{name}({name}, frame.scratch, {slot}, warps);");
            print_line!(self, "auto own_{name} = copies_{name}.in_place_of({name});");
        }
        let have_memory: String = copied.iter().map(|name| format!(" && copies_{name}.has_memory()")).collect();
        print_line!(self, "if (warp < warps{have_memory}) {{ typedef Warp Team;");
        copied.iter().for_each(|name| print_line!(self, "auto {name} = own_{name};"));
        print_line!(self, "for (i64 {variable} = {start} + warp; {variable} < {end}; {variable} += warps) {{");
        self.is_in_warps = true;
        self.with_own_barriers(|printer| {
            printer.pass(&repeat.body);
            printer.settle(&Touches::of(&repeat.body));
        });
        self.is_in_warps = false;
        print_line!(self, "}} }} Team::sync();");
        self.combine_warps(&reductions);
        copied.iter().for_each(|name| print_line!(self, "copies_{name}.finish({name});"));
    }

    /// Whether no two passes of the loop give this index the same value.
    fn is_own_to_each_pass(&self, at: Value, repeat: &Loop) -> bool {
        let changes = |value: Value| {
            contains(&repeat.body, |inner| match inner {
                Instruction::Let(defined, _) => *defined == value,
                Instruction::Loop(inner) => inner.variable == value,
                _ => false,
            })
        };
        at == repeat.variable
            || self.spread(at) == Spread::Consecutive
                && matches!(self.definitions.get(&at), Some(Rhs::Affine(terms, _)) if terms.iter().all(|term| !changes(term.0)))
    }

    fn loop_in_lanes(&mut self, repeat: &Loop, writes: &[OuterWrite]) {
        let ([variable, start, end], reductions) = (self.bounds(repeat), self.reductions(writes));
        let may_collide = |write: &OuterWrite| {
            write.at.is_some_and(|at| {
                let is_elsewhere = |other: &OuterWrite| other.array == write.array && other.at != write.at;
                write.mode != Write::Set && (writes.iter().any(is_elsewhere) || !self.is_own_to_each_pass(at, repeat))
            })
        };
        let summed = arrays_where(writes, may_collide);
        reductions[0].iter().for_each(|sum| print_line!(self, "if (Team::rank() != 0) {sum} = 0.0;"));
        for &array in &summed {
            let (name, slot) = (self.array(array), self.take_slots(2));
            let length = match self.home(array).length {
                Some(length) => self.constant(length).unwrap_or("UNKNOWN".to_owned()),
                None => format!("decltype({name})::length"),
            };
            print_line!(self, "Sums<Team, {length}> sums_{name}({name}, frame.scratch, {slot});");
        }
        let logged = arrays_where(writes, |write| write.mode == Write::AddLog);
        logged.iter().for_each(|&scalar| print_line!(self, "LogSum logs_{};", self.array(scalar)));
        let in_step: String =
            summed.iter().map(|&array| format!(" || decltype(sums_{})::NEEDS_WHOLE_WARP", self.array(array))).collect();
        print_line!(self, "typedef InStep<(false{in_step})> Lanes;");
        // The ends of the first and last shards are mostly constants, which show the C compiler that reads are in range.
        let (least, most) = match self.is_nested {
            true => (start.clone(), end.clone()),
            false => (self.in_shard(repeat.start, "0ll"), self.in_shard(repeat.end, "(SHARDS - 1)")),
        };
        print_line!(self, "i64 first = {start}, end = {end}, least = {least}, most = {most};");
        let may_be_long = self.passes(repeat).map_or("true".to_owned(), |passes| format!("{passes} > 2 * SHORT"));
        let is_small = is_small(&repeat.body);
        print_line!(self, "constexpr int unroll = {is_small} && {may_be_long} ? UNROLLING : 1;\n#pragma unroll unroll");
        print_line!(self, "for (i64 row = first + Team::rank(); row - Lanes::rank() < end; row += Team::size()) {{");
        match contains(&repeat.body, |inner| matches!(inner, Instruction::Loop(_))) {
            true => print_line!(self, "i64 {variable} = greater(lesser(row, most - 1), least);"),
            false => print_line!(self, "i64 {variable} = row;"),
        }
        self.masks.push("row < end".to_owned());
        (self.summed, self.logged) = (summed, logged);
        self.within(Mode::InLanes, |printer| printer.pass(&repeat.body));
        self.masks.pop();
        print_line!(self, "}}");
        for scalar in std::mem::take(&mut self.logged) {
            print_line!(self, "{0} += logs_{0}.total();", self.array(scalar));
        }
        reductions[0].iter().for_each(|sum| print_line!(self, "{sum} = Warp::sum({sum});"));
        reductions[1].iter().for_each(|maximum| print_line!(self, "{maximum} = Warp::greatest({maximum});"));
        self.combine_warps(&reductions);
        for array in std::mem::take(&mut self.summed) {
            print_line!(self, "sums_{0}.finish({0});", self.array(array));
        }
    }
}
