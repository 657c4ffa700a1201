//! Prints loops, with the sums that they keep on the side.

use super::instruction::{ALL_LANES, Printer, witness};
use super::overlap::overlapping_additions;
use super::whole::WholePasses;
use crate::ir::{Kind, Order, Write};
use crate::schedule::{Array, Instruction, Loop, Rhs, Spread, walk};

/// In a recurrence, the next pass would wait for a short vector's store longer than this many numbers take.
const FEWEST_CARRIED: i64 = 6;

/// A pass of at most this many instructions takes less time than one addition's wait.
const LIGHT: usize = 6;

/// More sums than this keep the processor busy as they are.
const MOST_ALTERNATING: usize = 3;

impl Printer<'_> {
    pub fn repeat(&mut self, repeat: &Loop) {
        // A solver has so many loops that a second form of each would take long to compile.
        if !(repeat.in_lanes && repeat.is_carried) || repeat.is_in_solver {
            return self.one_form(repeat, repeat.in_lanes);
        }
        let (start, end) = (self.value(repeat.start), self.value(repeat.end));
        line!(self, "if const {{ __R::WIDTH > 1 }} && {end}.wrapping_sub({start}) >= {FEWEST_CARRIED} {{");
        self.one_form(repeat, true);
        line!(self, "}} else {{");
        self.is_plain_copy = true;
        self.one_form(repeat, false);
        self.is_plain_copy = false;
        line!(self, "}}");
    }

    fn one_form(&mut self, repeat: &Loop, in_lanes: bool) {
        let (variable, start, end) = (self.value(repeat.variable), self.value(repeat.start), self.value(repeat.end));
        let gathered = self.open_proxies(repeat, in_lanes);
        let alternating = self.alternating_sums(repeat);
        alternating.iter().for_each(|sum| line!(self, "let mut other_{sum} = zero;"));
        let swaps =
            String::from_iter(alternating.iter().map(|sum| format!("({sum}, other_{sum}) = (other_{sum}, {sum}); ")));
        self.open_loops += 1;
        if in_lanes {
            self.keep_apart(repeat);
            line!(self, "let mut {variable} = {start};");
            self.whole_passes(repeat, &swaps);
            line!(self, "while {variable} < {end} {{");
            self.open_mask(&format!("zero.first_lanes({end} - {variable})"));
            self.pass(&repeat.body, Some(repeat.variable));
            self.masks.pop();
            line!(self, "{swaps}{variable} += __R::WIDTH as i64; }}");
            for (array, at) in std::mem::take(&mut self.apart) {
                line!(self, "rt::add_lanes({0}, {0}_at{1});", self.array(array), at.0);
            }
        } else if repeat.order == Order::Backward {
            line!(self, "let mut {variable} = {end}; while {variable} > {start} {{ {variable} -= 1;");
            self.pass(&repeat.body, Some(repeat.variable));
            line!(self, "}}");
        } else {
            line!(self, "let mut {variable} = {start}; while {variable} < {end} {{");
            self.pass(&repeat.body, Some(repeat.variable));
            if let Some(found) = repeat.until {
                let idle = self
                    .masks
                    .last()
                    .filter(|_| self.is_varying(found))
                    .map_or(String::new(), |mask| format!(" | !{mask}"));
                line!(self, "if rt::Mask::all(rt::Real::equal(a{0}, a{0}){idle}) {{ break; }}", found.0);
            }
            line!(self, "{swaps}{variable} += 1; }}");
        }
        self.open_loops -= 1;
        alternating.iter().for_each(|sum| line!(self, "{sum} = {sum} + other_{sum};"));
        gathered.into_iter().for_each(|(array, mode)| self.close_proxy(array, mode));
    }

    /// The sums in lanes that a light loop adds to. Each pass would wait for the last one's addition, so
    /// they take turns with a second sum.
    fn alternating_sums(&self, repeat: &Loop) -> Vec<String> {
        let (mut sums, mut size) = (Vec::new(), 0);
        let mut is_light = self.kernel.has_rows_in_lanes && !self.is_plain_copy && !repeat.rereads;
        walk(&repeat.body, &mut |instruction| match *instruction {
            Instruction::Write { mode: Write::Add, array, at: None, .. } => sums.push(array),
            Instruction::Let(_, Rhs::Affine(..)) => {}
            Instruction::Let(_, Rhs::Op(op, _)) if Kind::Op(op).is_costly() => is_light = false,
            Instruction::Let(..) | Instruction::Write { .. } | Instruction::Guard { .. } => size += 1,
            _ => is_light = false,
        });
        let name = |&sum: &Array| match self.proxies.get(&sum) {
            Some(true) => Some(format!("side_{}", self.array(sum))),
            _ => (self.is_varying(sum) && self.loops_at_allocation.get(&sum) == Some(&self.open_loops))
                .then(|| self.array(sum)),
        };
        let is_light = is_light && size <= LIGHT * sums.len().min(2) && sums.len() <= MOST_ALTERNATING;
        sums.sort_unstable();
        sums.dedup();
        sums.iter().map(name).collect::<Option<_>>().filter(|_| is_light).unwrap_or_default()
    }

    fn keep_apart(&mut self, repeat: &Loop) {
        // Inside another loop, clearing and adding a whole array could outweigh the loop itself.
        let apart = if self.open_loops == 1 { overlapping_additions(repeat) } else { Vec::new() };
        for &(array, at) in &apart {
            let name = self.array(array);
            let storage = self.storage(&format!("{name}.len() as i64"), None, false, false);
            line!(self, "let {name}_at{0} = {storage}; {name}_at{0}.fill(0.0);", at.0);
        }
        self.apart = apart;
    }

    fn whole_passes(&mut self, repeat: &Loop, swaps: &str) {
        let mut budget = self.copy_budget;
        let Some(plan) = WholePasses::plan(self, repeat, &mut budget) else { return };
        let (variable, end) = (self.value(repeat.variable), self.value(repeat.end));
        line!(self, "if const {{ __R::WANTS_WHOLE_PASSES }} {{");
        line!(self, "let rows = ({end} - {variable}) & -(__R::WIDTH as i64); let mut inside = rows > 0;");
        line!(self, "if inside {{ {} }}", plan.test);
        line!(self, "let last = if inside {{ {variable} + rows }} else {{ {variable} }}; while {variable} < last {{");
        (self.copy_budget, self.whole_loads, self.whole_writes) = (budget, plan.loads, plan.writes);
        self.masks.push(ALL_LANES.to_owned());
        self.pass(&repeat.body, Some(repeat.variable));
        self.masks.pop();
        self.whole_loads.clear();
        self.whole_writes.clear();
        line!(self, "{swaps}{variable} += __R::WIDTH as i64; }} }}");
    }

    /// Lanes that add to one number each keep their own sum, and so does a product of logarithms.
    fn open_proxies(&mut self, repeat: &Loop, in_lanes: bool) -> Vec<(Array, Write)> {
        let (mut own, mut gathered, mut lanes_inside) = (Vec::new(), Vec::new(), false);
        walk(&repeat.body, &mut |instruction| match *instruction {
            Instruction::Allocate { array, .. } => own.push(array),
            Instruction::Loop(ref inner) => lanes_inside |= inner.in_lanes,
            Instruction::Write { mode, array, at, .. }
                if !own.contains(&array) && !gathered.contains(&(array, mode)) =>
            {
                // Clearing and adding up a proxy costs as much as its array is long, every time the loop runs.
                let is_as_fresh = self.loops_at_allocation.get(&array).copied().unwrap_or(0) == self.open_loops;
                let shared = in_lanes && at.is_none_or(|at| self.spread(at) == Spread::Uniform && is_as_fresh);
                if (shared || mode == Write::AddLog) && !self.proxies.contains_key(&array) {
                    gathered.push((array, mode));
                }
            }
            _ => {}
        });
        gathered.retain(|_| !lanes_inside);
        for &(array, mode) in &gathered {
            let (name, wide) = (self.array(array), in_lanes || self.is_varying(array));
            self.proxies.insert(array, wide);
            match mode {
                Write::AddLog => line!(self, "let mut side_{name} = rt::LogSum::new({});", witness(wide)),
                Write::Max => line!(self, "let mut side_{name} = zero.splat(f64::NEG_INFINITY);"),
                _ if self.kernel.arrays[array.0].scalar => line!(self, "let mut side_{name} = zero;"),
                _ => {
                    let storage = self.storage(&format!("{name}.len() as i64"), None, true, true);
                    line!(self, "let side_{name} = {storage}; side_{name}.fill(zero);");
                }
            }
        }
        gathered
    }

    fn close_proxy(&mut self, array: Array, mode: Write) {
        let name = self.array(array);
        let across =
            if self.proxies.remove(&array) == Some(true) && !self.is_varying(array) { ".sum_lanes()" } else { "" };
        match mode {
            Write::AddLog => line!(self, "{name} = {name} + side_{name}.total(){across};"),
            Write::Max => line!(self, "{name} = rt::max({name}, rt::max_lanes(side_{name}));"),
            _ if self.kernel.arrays[array.0].scalar => line!(self, "{name} = {name} + side_{name}{across};"),
            _ => line!(self, "rt::add_lanes({name}, side_{name});"),
        }
    }
}
