//! Turns loops inside out: finds, for one element of an array, the passes that reach it.

use crate::ir::{Graph, Id, Memo, Op, Range, Step, Type};

/// The passes of some steps in which an index is at the element of a plate.
pub(super) struct Anchor {
    /// Variables of loops, in terms of the plate's.
    pub places: Vec<(Id, Id)>,
    /// What is left of the steps, already in those terms.
    pub steps: Vec<Step>,
}

impl Anchor {
    /// `None` if the passes can only be found by a search, as for an index that is looked up.
    pub fn of(graph: &mut Graph, steps: &[Step], index: &[Id], plate: &[Range]) -> Option<Self> {
        let loops = Vec::from_iter(steps.iter().filter_map(Step::as_loop));
        let (mut places, mut conditions) = (Vec::<(Id, Id)>::new(), Vec::new());
        for (&at, axis) in index.iter().zip(plate) {
            let moving = loops.iter().filter(|range| places.iter().all(|place| place.0 != range.variable));
            match Vec::from_iter(moving.filter(|range| graph.uses(at, range.variable)))[..] {
                [] => conditions.push(graph.equal(axis.variable, at)),
                [&Range { variable, .. }] => {
                    let rest = graph.sub(at, variable);
                    (!graph.uses(rest, variable)).then_some(())?;
                    let place = graph.sub(axis.variable, rest);
                    places.push((variable, graph.substitute(place, &places)));
                }
                _ => return None,
            }
        }
        let mut left = Vec::from_iter(conditions.into_iter().map(Step::Guard));
        for &step in steps {
            match step {
                Step::Loop(range) if places.iter().any(|place| place.0 == range.variable) => {
                    let mut searched = left.iter().filter_map(Step::as_loop);
                    if searched
                        .any(|outer| graph.uses(range.start, outer.variable) || graph.uses(range.end, outer.variable))
                    {
                        return None;
                    }
                    left.extend(
                        [graph.at_most(range.start, range.variable), graph.less(range.variable, range.end)]
                            .map(Step::Guard),
                    );
                }
                _ => left.push(step),
            }
        }
        let steps = left.into_iter().map(|step| match step {
            Step::Loop(range) => {
                let [start, end] = [range.start, range.end].map(|bound| graph.substitute(bound, &places));
                Step::Loop(Range { start, end, ..range })
            }
            Step::Guard(condition) => {
                let condition = graph.substitute(condition, &places);
                Step::Guard(within(graph, condition, plate))
            }
        });
        Some(Anchor { steps: steps.collect(), places })
    }
}

/// The expression, less the comparisons of integers that have one answer throughout some loops.
pub(super) fn within(graph: &mut Graph, id: Id, loops: &[Range]) -> Id {
    graph.transform(id, &mut Memo::default(), &mut |graph, id| {
        let compared =
            [Op::Less, Op::LessEqual, Op::Equal].into_iter().find_map(|op| Some((op, graph.as_op::<2>(id, op)?)));
        let Some((op, [left, right])) = compared.filter(|(_, sides)| graph.ty(sides[0]) == Type::Int) else {
            return id;
        };
        let (gap, zero) = (graph.sub(right, left), graph.int(0));
        let [least, most] = [false, true].map(|is_greatest| extreme(graph, gap, loops, is_greatest));
        let tests =
            [graph.less(zero, least), graph.at_most(zero, least), graph.at_most(most, zero), graph.less(most, zero)];
        match (op, tests.map(|test| graph.as_bool(test) == Some(true))) {
            (Op::Less, [true, ..]) | (Op::LessEqual, [_, true, ..]) => graph.bool(true),
            (Op::Less, [.., true, _]) | (_, [.., true]) | (Op::Equal, [true, ..]) => graph.bool(false),
            _ => id,
        }
    })
}

fn extreme(graph: &mut Graph, sum: Id, loops: &[Range], is_greatest: bool) -> Id {
    loops.iter().rev().fold(sum, |sum, range| {
        let Some((_, times)) = graph.linear_terms(sum).0.into_iter().find(|term| term.0 == range.variable) else {
            return sum;
        };
        let end = if (times > 0) == is_greatest { graph.offset(range.end, -1) } else { range.start };
        let (distance, times) = (graph.sub(end, range.variable), graph.int(times));
        let change = graph.mul(times, distance);
        graph.add(sum, change)
    })
}
