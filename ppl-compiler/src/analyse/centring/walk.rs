//! Follows a walk that is written by its steps, as in `cumsum(tau * z)` or `x[t] = x[t - 1] + tau * z[t]`.
//!
//! Each step's location is where the walk stands before it. The map must know that while it is still
//! finding `z`, so it keeps its own copy of the walk, with one element for each element of `z`.

use super::element::{Elements, parts};
use super::piece::{Piece, pieces_of};
use crate::ir::{Graph, Id, Kind, Memo, Op, Write};

/// The map's copy of a walk.
#[derive(Clone, Copy)]
pub struct Walk {
    /// It has some elements in front, so that looking back needs no test of the index.
    pub buffer: Id,
    /// Sets those.
    pub padding: Id,
    /// Sets the element that goes with one of `z`, from earlier ones and the two stand-ins below.
    pub advance: Id,
    /// How much of where the walk stood is kept, and the step that is taken from there. With 1 and the
    /// element of `z`, the copy is the walk as it is written.
    pub share: Id,
    pub z: Id,
    /// The element's location, without the part that the walk gives.
    pub other_location: Id,
}

/// What stands between a read of the variable and the root of an expression.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Times(Id),
    Over(Id),
    Plus(Id),
    /// A sum over several elements, whose other addends are no one element's location.
    Mixed,
    /// The same, unless it is a walk that the map can follow.
    Recurs(Recurrence),
    /// A condition on the data and the indices.
    Where(Id),
}

impl Step {
    /// What a factor does.
    pub fn op(self) -> Op {
        if matches!(self, Step::Over(_)) { Op::Div } else { Op::Mul }
    }
}

/// A write that reads its own buffer.
#[derive(Clone, Copy)]
pub(super) struct Recurrence {
    pub write: Id,
    /// Holds the writes that begin the recurrence.
    pub scope: Id,
}

/// What a recurrence makes of an element of `z`.
pub(super) struct Stride {
    pub location: Id,
    pub scale: Id,
    /// Whether the element only begins the walk, so that the location and the scale are not its own.
    pub is_beginning: Id,
    pub walk: Walk,
}

/// `steps` lead from the recurrence's value down to a read of `z` at `index`. `None` if the two do not move
/// together, or the value is not an earlier element plus a multiple of `z`.
pub(super) fn follow(
    graph: &mut Graph,
    elements: &Elements,
    recurrence: Recurrence,
    index: &[Id],
    steps: &[Step],
) -> Option<Stride> {
    let axes = match_axes(graph, recurrence.write, index)?;
    let (along, earlier) = earlier_reads(graph, recurrence.write)?;
    let (axis, longest_lag) = (axes[along].0, earlier.iter().map(|&(_, lag)| lag).max()?);
    let moved = |graph: &mut Graph, list: &[Id], by: i64| {
        let mut list = list.to_vec();
        list[axis] = graph.offset(list[axis], by);
        list
    };
    let mut shape = graph.shape(elements.buffer);
    let padded = moved(graph, &shape, longest_lag);
    let (buffer, share, z) = (graph.local(&padded), graph.local(&[]), graph.local(&[]));
    let in_copy = |(read, lag): (Id, i64)| {
        let at = moved(graph, &elements.index, longest_lag - lag);
        (read, graph.index(buffer, &at))
    };
    let earlier: Memo = earlier.into_iter().map(in_copy).collect();
    let addend = |graph: &mut Graph, addend: Id| {
        let own = elements.in_stand_ins(graph, addend, index, earlier.clone(), &[buffer])?;
        Some(elements.where_defined(graph, own, 0.0))
    };
    let [location, scale] = location_and_scale(graph, elements, index, steps, addend)?;
    if !graph.uses(location, buffer) {
        return None;
    }

    let beginnings = Beginnings { elements, recurrence, index, axes: &axes, along, z };
    let [own_share, own_z] = [share, z].map(|stand_in| graph.index(stand_in, &[]));
    let (zero, step) = (graph.real(0.0), graph.mul(scale, own_z));
    let (step, is_beginning) = beginnings.or(graph, step, false);
    let own_share = graph.select(is_beginning, zero, own_share);
    let kept = graph.mul(own_share, location);
    let (next, at) = (graph.add(kept, step), moved(graph, &elements.index, longest_lag));
    let advance = graph.write(Write::Set, buffer, &at, next);

    let (before, _) = beginnings.or(graph, zero, true);
    shape[axis] = graph.int(longest_lag);
    let padding = graph.for_each(&shape, |graph, at| {
        let pairs = elements.index.iter().copied().zip(moved(graph, at, -longest_lag)).chain([(z, zero)]);
        let value = graph.substitute(before, &Vec::from_iter(pairs));
        graph.write(Write::Set, buffer, at, value)
    });
    let walk = Walk { buffer, padding, advance, share, z, other_location: zero };
    Some(Stride { location, scale, is_beginning, walk })
}

fn reads_of(graph: &Graph, buffer: Id, value: Id) -> Vec<Id> {
    let mut nodes = graph.reachable(value);
    nodes.retain(|&id| *graph.kind(id) == Kind::Index && graph.arguments(id)[0] == buffer);
    nodes
}

fn is_at(graph: &mut Graph, index: &[Id], other: &[Id]) -> Id {
    let matches: Vec<Id> = index.iter().zip(other).map(|(&a, &b)| graph.equal(a, b)).collect();
    graph.all(&matches)
}

/// For each axis of the written buffer: the axis of `index` that moves with it, and how far it is ahead.
fn match_axes(graph: &mut Graph, write: Id, index: &[Id]) -> Option<Vec<(usize, i64)>> {
    let mut axes: Vec<(usize, i64)> = Vec::new();
    for &written in &graph.parts(write).1[2..] {
        let mut unused = (0..index.len()).rev().filter(|&axis| axes.iter().all(|&(used, _)| used != axis));
        let found = unused.find_map(|axis| Some((axis, graph.difference(written, index[axis])?)))?;
        axes.push(found);
    }
    Some(axes)
}

/// An axis along which a write reads earlier elements of its own buffer, and each such read with its lag.
fn earlier_reads(graph: &mut Graph, write: Id) -> Option<(usize, Vec<(Id, i64)>)> {
    let arguments = graph.arguments(write).to_vec();
    let reads = reads_of(graph, arguments[0], arguments[1]);
    let lagged = |read: Id| {
        let pairs = arguments[2..].iter().zip(graph.arguments(read)[1..].to_vec());
        let lags: Vec<i64> = pairs.map(|(&written, at)| graph.difference(written, at)).collect::<Option<_>>()?;
        let axis = lags.iter().position(|&lag| lag > 0)?;
        (lags.iter().filter(|&&lag| lag != 0).count() == 1).then(|| (axis, (read, lags[axis])))
    };
    let lagged: Vec<(usize, (Id, i64))> = reads.into_iter().filter_map(lagged).collect();
    let along = lagged.first()?.0;
    Some((along, lagged.into_iter().filter(|&(axis, _)| axis == along).map(|(_, read)| read).collect()))
}

/// Works outwards from the read of `z`, and leaves out the addends that `own_addend` refuses.
fn location_and_scale(
    graph: &mut Graph,
    elements: &Elements,
    index: &[Id],
    steps: &[Step],
    own_addend: impl Fn(&mut Graph, Id) -> Option<Id>,
) -> Option<[Id; 2]> {
    let (mut addends, mut scale) = (Vec::new(), graph.real(1.0));
    for &step in steps.iter().rev() {
        match step {
            Step::Plus(sum) => {
                addends.extend(parts(graph, sum, Op::Add).into_iter().filter_map(|part| own_addend(graph, part)))
            }
            Step::Times(factor) | Step::Over(factor) => {
                let (op, own) = (step.op(), elements.scale(graph, factor, index)?);
                addends.iter_mut().chain([&mut scale]).for_each(|part| *part = graph.op(op, &[*part, own]));
            }
            Step::Mixed | Step::Recurs(_) | Step::Where(_) => return None,
        }
    }
    Some([graph.total(&addends), scale])
}

/// The writes that begin a recurrence.
struct Beginnings<'a> {
    elements: &'a Elements,
    recurrence: Recurrence,
    index: &'a [Id],
    axes: &'a [(usize, i64)],
    along: usize,
    z: Id,
}

impl Beginnings<'_> {
    /// The element of the walk that goes with the stand-ins if the walk begins with it, or else `otherwise`,
    /// and whether it does. Elements that come before any `z` are the ones that are `in_padding`.
    fn or(&self, graph: &mut Graph, otherwise: Id, in_padding: bool) -> (Id, Id) {
        let Self { elements, recurrence, index, axes, along, z } = *self;
        let place = Vec::from_iter(axes.iter().map(|&(axis, ahead)| graph.offset(elements.index[axis], ahead)));
        let (buffer, own_z) = (graph.arguments(recurrence.write)[0], graph.index(z, &[]));
        let mut pieces = pieces_of(graph, recurrence.scope);
        pieces.retain(|piece| piece.buffer(graph) == buffer && !piece.recurs(graph));
        pieces.retain(|piece| {
            graph.as_int(graph.arguments(piece.write)[2 + along]).is_none_or(|at| (at < axes[along].1) == in_padding)
        });
        // The padding may reach further back than the walk itself.
        let zero = graph.int(0);
        let exists = if in_padding { graph.at_most(zero, place[along]) } else { graph.bool(true) };
        let (mut element, mut is_beginning) = (otherwise, graph.bool(false));
        for piece in pieces {
            let Piece { write, condition, within } = piece.in_pass_of(graph, &place);
            let arguments = graph.arguments(write).to_vec();
            // The other elements of `z` count as zero, since the map may not have found them yet.
            let mut steps = Memo::default();
            for read in reads_of(graph, elements.buffer, arguments[1]) {
                let is_present = is_at(graph, &graph.arguments(read).to_vec()[1..], &elements.index);
                steps.extend(
                    elements.condition(graph, is_present, index).map(|own| (read, graph.select_or(own, own_z, 0.0))),
                );
            }
            let is_here = is_at(graph, &arguments[2..], &place);
            let applies = graph.all(&[condition, within, is_here, exists]);
            let applies = elements.condition(graph, applies, index);
            let value = elements.in_stand_ins(graph, arguments[1], index, steps, &[z]);
            if let (Some(applies), Some(value)) = (applies, value) {
                element = graph.select(applies, value, element);
                is_beginning = graph.op(Op::Or, &[is_beginning, applies]);
            }
        }
        (element, is_beginning)
    }
}
