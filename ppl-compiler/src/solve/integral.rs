//! An integral, by panels of the 21-point Gauss-Kronrod rule.
//!
//! One panel settles a smooth integrand on a finite range. Any other is taken from the middle out to each end in
//! turn, after a double exponential change of variable (Takahasi and Mori, 1974), which makes both an infinite end
//! and a singular one fade fast. Each panel's error is judged against the mass found so far, so that a faint tail
//! leads to its peak.

use std::f64::consts::FRAC_PI_4;

use super::formula::{Formula, Sheet};
use super::slopes::Directions;
use super::state::State;
use super::switches::Switches;
use crate::differentiate::Tangents;
use crate::ir::{Problem, Write};

/// The nodes from the edge to the middle, each with its Kronrod weight and its Gauss weight.
const RULE: [[f64; 3]; 11] = [
    [0.9956571630258081, 0.011694638867371874, 0.0],
    [0.9739065285171717, 0.032558162307964725, 0.06667134430868814],
    [0.9301574913557082, 0.054755896574351995, 0.0],
    [0.8650633666889845, 0.07503967481091996, 0.1494513491505806],
    [0.7808177265864169, 0.0931254545836976, 0.0],
    [0.6794095682990244, 0.10938715880229764, 0.21908636251598204],
    [0.5627571346686047, 0.12349197626206584, 0.0],
    [0.4333953941292472, 0.13470921731147334, 0.26926671930999635],
    [0.2943928627014602, 0.14277593857706009, 0.0],
    [0.14887433898163122, 0.14773910490133849, 0.29552422471475287],
    [0.0, 0.1494455540029169, 0.0],
];
const NODES: usize = 2 * RULE.len() - 1;

/// The stages of a solve, in order.
const WHOLE: f64 = 0.0;
const UPPER_HALF: f64 = 1.0;
const DONE: f64 = 3.0;

/// In the changed variable, these are within 1e-13 of a finite range's end, past 1e18 on an infinite one, and as
/// far as numbers go.
const NEAR_END: f64 = 3.0;
const FAR_OUT: f64 = 4.0;
const FARTHEST: f64 = 6.0;

/// The widest panels: where the integrand has been seen, and where it has been 0 throughout.
const WIDEST: f64 = 1.0;
const WIDEST_IN_THE_DARK: f64 = 1.0 / 16.0;
/// The panel that crosses a switch, unless rounding needs a wider one.
const TINY: f64 = 1e-13;

const SHARE_OF_TOLERANCE: f64 = 0.1;
/// Smaller errors are those of numbers that underflow.
const UNDERFLOW: f64 = 1e-280;

pub(super) fn solve<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    sheet.list(&[integrate(sheet, problem, None)])
}

/// Leibniz's rule.
pub(super) fn slopes<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    let directions = Directions::of(sheet, problem);
    let weights = directions.weights();
    let slope = |p| {
        let tangents = &mut directions.tangents(p, &[]);
        let [low, high] = problem.ends.map(|end| {
            let end = sheet.of(end);
            let value = end.is_finite().pick(sheet.of(problem.body).given(&[(problem.scalar, end)]), 0.0);
            end.tangent(tangents).weighing(value)
        });
        integrate(sheet, problem, Some((tangents, weights.at(&[p])))) + high - low
    };
    sheet.of(1).array(|_| directions.count.array(slope))
}

/// The change of variable at one stage.
struct Map<'g> {
    low: Formula<'g>,
    high: Formula<'g>,
    stage: Formula<'g>,
}

impl<'g> Map<'g> {
    /// The end that the stage moves towards, the other end, and 1 or -1 for the way between them.
    fn heading(&self) -> [Formula<'g>; 3] {
        let is_up = self.stage.at_most(UPPER_HALF);
        [is_up.pick(self.high, self.low), is_up.pick(self.low, self.high), is_up.pick(1.0, -1.0)]
    }

    /// The point at `u`, the size of its slope along `u`, and about how far it is from the end or from the middle.
    fn at(&self, u: Formula<'g>) -> [Formula<'g>; 3] {
        let ([end, other, way], length, growth) = (self.heading(), self.high - self.low, u.exp());
        let (inner, inner_slope) = (FRAC_PI_4 * (growth - 1.0 / growth), FRAC_PI_4 * (growth + 1.0 / growth));
        let (far, near) = (inner.exp(), 1.0 / inner.exp());
        let gap = length * near / (near + far);
        let by_ends = |both: Formula<'g>, own: Formula<'g>, only_other: Formula<'g>, neither: Formula<'g>| {
            end.is_finite().pick(other.is_finite().pick(both, own), other.is_finite().pick(only_other, neither))
        };
        let x = by_ends(end - way * gap, end - way * near, other + way * far, 0.5 * way * (far - near));
        let reach = by_ends(2.0 * gap * (far / (near + far)), near, far, 0.5 * (far + near));
        let is_whole = self.stage.equals(WHOLE);
        [is_whole.pick(self.low + length * u, x), is_whole.pick(length, reach * inner_slope), reach]
    }
}

/// What the rule makes of one panel.
struct Panel<'g> {
    total: Formula<'g>,
    error: Formula<'g>,
    /// The integral of the absolute value.
    mass: Formula<'g>,
    /// About how much mass lies beyond it, if the integrand goes on fading.
    tail: Formula<'g>,
}

/// With `tangents` comes the weight of their direction, and it is the integrand's tangent that is integrated.
fn integrate<'g>(
    sheet: Sheet<'g>,
    problem: &Problem,
    mut tangents: Option<(&mut Tangents, Formula<'g>)>,
) -> Formula<'g> {
    let [from, to, body, rtol, atol] =
        [problem.ends[0], problem.ends[1], problem.body, problem.limits.rtol, problem.limits.atol]
            .map(|id| sheet.of(id));
    let (low, high, mut state) = (from.min(to), from.max(to), State::new(sheet));
    let (is_finite_range, switches) = (low.is_finite() & high.is_finite(), Switches::of(sheet, problem));
    let first = (is_finite_range & !switches.may_bend()).pick(WHOLE, UPPER_HALF);
    let stage = state.variable(low.equals(high).pick(DONE, first));
    let [u, width, limit, total, mass, tail] =
        [0.0, WIDEST, f64::INFINITY, 0.0, 0.0, f64::INFINITY].map(|first| state.variable(first));
    let faint = state.variable(0.0);
    let (map, is_whole) = (Map { low, high, stage }, stage.equals(WHOLE));

    let [x, steepness, _] = map.at(u);
    let tiny = TINY + (8.0 * f64::EPSILON * x.abs() / steepness).min(1e-3);
    let (is_tiny, is_seen) = (limit.at_most(tiny), mass.above(0.0) | u.equals(0.0) & is_finite_range);
    // Where the integrand has faded, its switches no longer matter, and there may be no end to them.
    let is_watched = is_whole | (u.below(NEAR_END) | !map.heading()[0].is_finite()) & faint.equals(0.0);
    let widest = (is_whole | is_seen & !(is_watched & switches.may_bend())).pick(WIDEST, WIDEST_IN_THE_DARK);
    let length = width.min(widest).min(FARTHEST - u).min(limit.max(tiny));
    // The ends themselves may be where a support's test flips.
    let [here, there] = [is_whole.pick(TINY, u), is_whole.pick(1.0 - TINY, u + length)].map(|u| {
        let [x, slope, _] = map.at(u);
        switches.point(&[x], &[map.heading()[2] * slope])
    });
    let [crosses, bends] =
        [switches.any_between(&here, &there), switches.any_bends(&here, there[0].1)].map(|own| own & is_watched);
    let is_overshoot = (crosses | bends) & !is_tiny;

    let slope = tangents.as_mut().map(|(tangents, weight)| (body.tangent(tangents), *weight));
    let mut panel = panel(&map, u, length, &|x| {
        let at_x = [(problem.scalar, x)];
        [
            vec![(body.given(&at_x), sheet.of(1.0))],
            Vec::from_iter(slope.map(|(slope, weight)| (slope.given(&at_x), weight))),
        ]
        .concat()
    });
    if let Some((tangents, _)) = tangents {
        // The point is the solver's own choice, whatever the ends depend on.
        tangents.hold(here[0].1.id);
        let (delay, jump) = (switches.delay(&here, &there, length, tangents), body.given(&here) - body.given(&there));
        panel.total = panel.total + is_tiny.pick(delay.weighing(jump * steepness), 0.0);
    }
    let unless_overshoot = |x: Formula<'g>| is_overshoot.pick(f64::NAN, x);
    let [added, error, heavier, beyond] = [panel.total, panel.error, panel.mass, panel.tail].map(unless_overshoot);
    let tolerance = SHARE_OF_TOLERANCE * (rtol * (mass + heavier)).max(atol.max(UNDERFLOW));
    let is_finite = heavier.is_finite();
    let is_taken = is_finite & (is_tiny | error.at_most(tolerance)) & (!is_whole | heavier.above(0.0));

    let has_faded =
        is_taken & (u + length).at_least(is_finite_range.pick(NEAR_END, FAR_OUT)) & beyond.at_most(1e-2 * tolerance);
    // Far out the integrand may overflow, and at a singular end the point rounds to the end itself.
    let is_out_of_reach =
        u.at_least(FARTHEST) | !is_finite & !is_overshoot & (u.at_least(NEAR_END) | !map.heading()[0].is_finite());
    let is_negligible = tail.at_most((10.0 * rtol * mass).max(atol));
    let is_over = is_whole | has_faded | is_out_of_reach & is_negligible;
    state.update(stage, (is_whole & is_taken).pick(DONE, is_over.pick(stage + 1.0, stage)));
    state.update(u, is_over.pick(0.0, is_taken.pick(u + length, u)));
    let grown = error.at_most(1e-3 * tolerance).pick(2.0 * length, length).max(width);
    state.update(width, is_over.pick(WIDEST, is_overshoot.pick(width, is_taken.pick(grown, 0.5 * length))));
    let shorter = bends.pick(0.4 * length, switches.shorter_step(&here, &there, length));
    state.update(
        limit,
        is_over.pick(f64::INFINITY, is_overshoot.pick(shorter, crosses.pick(f64::INFINITY, limit.max(3.0 * length)))),
    );
    let is_telling = is_taken & heavier.above(0.0) & length.above(1e-3);
    state.update(faint, is_over.pick(0.0, is_telling.pick(heavier.below(1e-2 * tolerance).pick(1.0, 0.0), faint)));
    state.update(total, is_taken.pick(total + added, total));
    state.update(mass, is_taken.pick(mass + heavier, mass));
    state.update(tail, is_over.pick(f64::INFINITY, is_taken.pick(beyond, tail)));
    let last = state.run(
        stage.below(DONE) & (u.below(FARTHEST) | is_negligible) & width.above(0.01 * TINY),
        problem.limits.max_steps,
    );
    last(stage).equals(DONE).pick(from.at_most(to).pick(1.0, -1.0) * last(total), f64::NAN)
}

/// Functions at a point, each with a weight for its errors. The last is the one whose integral is wanted.
type Integrands<'g, 'a> = &'a dyn Fn(Formula<'g>) -> Vec<(Formula<'g>, Formula<'g>)>;

fn panel<'g>(map: &Map<'g>, start: Formula<'g>, length: Formula<'g>, integrands: Integrands<'g, '_>) -> Panel<'g> {
    let (sheet, half) = (start.sheet, 0.5 * length);
    let table = |entry: fn([f64; 3], f64) -> f64| {
        let of_node = |node: usize| entry(RULE[node.min(NODES - 1 - node)], if node < NODES / 2 { -1.0 } else { 1.0 });
        sheet.list(&Vec::from_iter((0..NODES).map(|node| sheet.of(of_node(node)))))
    };
    let (places, weights, excesses) =
        (table(|row, side| 1.0 + side * row[0]), table(|row, _| row[1]), table(|row, _| row[1] - row[2]));
    let sums = [(); 5].map(|()| sheet.buffer(&[]));
    let fill = sheet.of(NODES).repeat(|node| {
        let [x, slope, reach] = map.at(start + half * places.at(&[node]));
        let (values, weight, excess) = (integrands(x), slope * weights.at(&[node]), slope * excesses.at(&[node]));
        let size = values.iter().fold(sheet.of(0.0), |size, &(value, scale)| size + scale * value.abs());
        let [first, second] =
            [0, 1].map(|at| values.get(at).map_or(sheet.of(0.0), |&(value, scale)| excess * scale * value));
        let terms = [
            weight * values[values.len() - 1].0,
            first,
            second,
            weight * size,
            node.equals(NODES - 1).pick(reach * size, 0.0),
        ];
        sheet.sequence(&Vec::from_iter(sums.iter().zip(terms).map(|(sum, term)| sum.write(Write::Add, &[], term))))
    });
    let [total, first, second, mass, tail] = sheet.results(sums, fill).map(|sum| sum.at(&[]));
    Panel { total: half * total, error: half * (first.abs() + second.abs()), mass: half * mass, tail }
}
