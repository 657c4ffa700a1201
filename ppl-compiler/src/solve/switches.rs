//! The comparisons and roundings at which a closure may jump.
//!
//! A step that spans a jump has no useful estimate of its error, and may miss a short pulse altogether. So a solver
//! walks up to each switch, and crosses it in a step too small to matter. If the place of the switch depends on a
//! parameter, moving it trades the value on one side for that on the other, and the slopes get a term for that.

use rustc_hash::FxHashSet;

use super::formula::{Formula, Sheet};
use crate::differentiate::Tangents;
use crate::ir::loops::loops_of;
use crate::ir::{Graph, Id, Kind, Op, Problem, Range, Reduction, Type};

/// Values for the stand-ins of a closure's arguments.
pub(super) type Point<'g> = Vec<(Id, Formula<'g>)>;

struct Switch<'g> {
    /// Those of the closure's loops that it differs in.
    loops: Vec<Range>,
    /// A number that is the same throughout each stretch between switches.
    side: Formula<'g>,
    /// A smooth quantity that the switch is a level of, and how fast the solver's progress changes it.
    level: Formula<'g>,
    rate: Formula<'g>,
    /// How far ahead the switch is if that rate lasts: negative or NaN if it is not coming.
    wait: Formula<'g>,
    reads_state: bool,
    is_rounding: bool,
    /// Its rate along the closure's number alone, if that is not constant.
    curving_rate: Option<Formula<'g>>,
}

pub(super) struct Switches<'g> {
    sheet: Sheet<'g>,
    all: Vec<Switch<'g>>,
    /// Stand-ins for the closure's number and vector, and for their rates.
    arguments: [Id; 2],
    rates: [Id; 2],
}

impl<'g> Switches<'g> {
    pub fn of(sheet: Sheet<'g>, problem: &Problem) -> Self {
        let arguments = [problem.scalar, problem.vector];
        let rates = arguments.map(|argument| sheet.buffer(&sheet.of(argument).shape()));
        let mut found = Vec::new();
        sheet.with(|graph| find(graph, problem, problem.body, &[], &mut FxHashSet::default(), &mut found));
        let seeds = [0, 1].map(|at| (arguments[at], rates[at].at(&[])));
        let switch = |(node, loops): (Id, Vec<Range>)| {
            let ((kind, operands), reads_state) =
                sheet.with(|graph| (graph.parts(node), graph.uses(node, problem.vector)));
            let first = sheet.of(operands[0]);
            let level = operands.get(1).map_or(first, |&second| first - second);
            let (rate, node) = (level.along(&seeds), sheet.of(node));
            let (side, wait) = match kind {
                Kind::Op(Op::Floor) => (node, (rate.above(0.0).pick(node + 1.0, node) - level) / rate),
                Kind::Op(Op::Less | Op::LessEqual) => (node.pick(1.0, 0.0), -level / rate),
                _ => (level.below(0.0).pick(1.0, 0.0), -level / rate),
            };
            let own_rate = level.along(&[(problem.scalar, sheet.of(1.0))]);
            let curving_rate = Some(own_rate).filter(|rate| sheet.with(|graph| graph.uses(rate.id, problem.scalar)));
            let (wait, is_rounding) = (rate.equals(0.0).pick(f64::NAN, wait), kind == Kind::Op(Op::Floor));
            Switch { loops, side, level, rate, wait, reads_state, is_rounding, curving_rate }
        };
        Switches { sheet, all: found.into_iter().map(switch).collect(), arguments, rates: rates.map(|rate| rate.id) }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The closure's number and vector, and how fast each is changing.
    pub fn point(&self, values: &[Formula<'g>], rates: &[Formula<'g>]) -> Point<'g> {
        let values = self.arguments.into_iter().zip(values.iter().copied());
        values.chain(self.rates.into_iter().zip(rates.iter().copied())).collect()
    }

    fn reduce(&self, reduction: Reduction, mut term: impl FnMut(&Switch<'g>) -> Formula<'g>) -> Formula<'g> {
        let is_sum = reduction == Reduction::Sum;
        self.all.iter().fold(self.sheet.of(if is_sum { 0.0 } else { f64::NEG_INFINITY }), |so_far, switch| {
            let own = term(switch).id;
            let own = self
                .sheet
                .make(|graph| switch.loops.iter().rev().fold(own, |own, &range| graph.reduce(reduction, range, own)));
            if is_sum { so_far + own } else { so_far.max(own) }
        })
    }

    /// How far ahead the nearest is, among those that are `wanted`. It is infinite if none is coming.
    fn nearest(&self, from: &Point<'g>, wanted: impl Fn(&Switch<'g>) -> Formula<'g>) -> Formula<'g> {
        -self.reduce(Reduction::Max, |switch| {
            let wait = switch.wait.given(from);
            (wanted(switch) & wait.at_least(0.0)).pick(-wait, f64::NEG_INFINITY)
        })
    }

    /// How far ahead the next switch is that depends on the closure's number alone, and so can be foreseen.
    pub fn next_by_clock(&self, from: &Point<'g>) -> Formula<'g> {
        self.nearest(from, |switch| self.sheet.of(!switch.reads_state))
    }

    pub fn any_between(&self, from: &Point<'g>, to: &Point<'g>) -> Formula<'g> {
        self.reduce(Reduction::Sum, |switch| switch.flips(from, to).pick(1.0, 0.0)).above(0.0)
    }

    /// Whether any could flip and flip back within a step, as `sin(t) > 0.5` can.
    pub fn may_bend(&self) -> bool {
        self.all.iter().any(|switch| switch.curving_rate.is_some())
    }

    /// Whether some level is so far from straight, as the closure's number goes on to `end`, that it may do that.
    pub fn any_bends(&self, from: &Point<'g>, end: Formula<'g>) -> Formula<'g> {
        // No period fits a whole number of times into these shares of a step, and into the step as well.
        const INSIDE: [f64; 2] = [0.381_966, std::f64::consts::FRAC_1_SQRT_2];
        let (start, length) = (from[0].1, end - from[0].1);
        let at = |formula: Formula<'g>, x: Formula<'g>| formula.given(&[&[(from[0].0, x)], &from[1..]].concat());
        let bends = |switch: &Switch<'g>| {
            let Some(rate) = switch.curving_rate else { return self.sheet.of(0.0) };
            let [first, last] = [start, end].map(|x| at(switch.level, x));
            let rise = last - first;
            let of_rates = [start, end].map(|x| length * at(rate, x) - rise);
            let of_levels = INSIDE.map(|share| 4.0 * (at(switch.level, start + share * length) - first - share * rise));
            let distance = |level: Formula<'g>| match switch.is_rounding {
                true => (level - (level + 0.5).unary(Op::Floor)).abs(),
                false => level.abs(),
            };
            let room = 0.5 * distance(first).max(distance(last)).max(rise.abs());
            let departures = of_rates.into_iter().chain(of_levels);
            departures.fold(self.sheet.of(false), |any, departure| any | departure.abs().above(room)).pick(1.0, 0.0)
        };
        self.reduce(Reduction::Sum, bends).above(0.0)
    }

    /// A step that should end just short of the first switch that one of `length` has passed.
    pub fn shorter_step(&self, from: &Point<'g>, to: &Point<'g>, length: Formula<'g>) -> Formula<'g> {
        let wait = self.nearest(from, |switch| switch.flips(from, to));
        wait.below(1.05 * length).pick((0.99 * wait).min(0.9 * length), 0.5 * length)
    }

    /// How fast the switch that a tiny step of `length` crosses is put off, along the direction of `tangents`.
    pub fn delay(&self, from: &Point<'g>, to: &Point<'g>, length: Formula<'g>, tangents: &mut Tangents) -> Formula<'g> {
        // A comparison of `t % period` also flips where that jumps, but it is the rounding which says where.
        let is_cause =
            |switch: &Switch<'g>| switch.flips(from, to) & switch.wait.given(from).abs().at_most(16.0 * length);
        let total = self.reduce(Reduction::Sum, |switch| {
            is_cause(switch).pick(-switch.level.given(from).tangent(tangents) / switch.rate.given(from), 0.0)
        });
        total / self.reduce(Reduction::Sum, |switch| is_cause(switch).pick(1.0, 0.0)).max(1.0)
    }
}

impl<'g> Switch<'g> {
    fn flips(&self, from: &Point<'g>, to: &Point<'g>) -> Formula<'g> {
        let is_known = (self.level.given(from) - self.level.given(to)).is_finite();
        is_known & !self.side.given(from).equals(self.side.given(to))
    }
}

/// Adds each switch inside `id` to `found`, with the loops that it needs.
fn find(
    graph: &mut Graph,
    problem: &Problem,
    id: Id,
    around: &[Range],
    seen: &mut FxHashSet<(Id, Vec<Range>)>,
    found: &mut Vec<(Id, Vec<Range>)>,
) {
    let mut loops: Vec<Range> = Vec::new();
    for &range in around.iter().rev() {
        let mut users = loops.iter().flat_map(|inner| [inner.start, inner.end]).chain([id]);
        if loops.iter().all(|inner| inner.variable != range.variable)
            && users.any(|user| graph.uses(user, range.variable))
        {
            loops.insert(0, range);
        }
    }
    let moves = graph.uses(id, problem.scalar) || graph.uses(id, problem.vector);
    if !moves || !seen.insert((id, loops.clone())) {
        return;
    }
    if is_switch(graph, problem, id) {
        found.push((id, loops.clone()));
    }
    let (inner, arguments) = ([loops.clone(), loops_of(graph, id)].concat(), graph.parts(id).1);
    for (position, &argument) in arguments.iter().enumerate() {
        find(graph, problem, argument, if position + 1 == arguments.len() { &inner } else { &loops }, seen, found);
    }
}

fn is_switch(graph: &Graph, problem: &Problem, id: Id) -> bool {
    let may_jump = match graph.kind(id) {
        Kind::Op(Op::Less | Op::LessEqual | Op::Floor) => true,
        // A kink is no jump, but two of them can make a pulse.
        Kind::Op(Op::Abs | Op::Max | Op::Min) => !graph.uses(id, problem.vector),
        _ => false,
    };
    let is_ordinary = |&side: &Id| graph.ty(side) == Type::Real && graph.as_real(side).is_none_or(f64::is_finite);
    // What a loop of the closure carries from pass to pass cannot be had outside it.
    let stand_ins = || problem.parameters.iter().chain([&problem.scalar, &problem.vector]);
    let is_given = |&symbol| !graph.is_buffer(symbol) || stand_ins().any(|&own| graph.symbol(own) == Some(symbol));
    may_jump && graph.arguments(id).iter().all(is_ordinary) && graph.free(id).iter().all(is_given)
}
