//! The adjoint of an eigendecomposition, which is `V G V'`.
//!
//! The diagonal of `G` is the adjoint of the values. With `M` as `V'` times the adjoint of the vectors, the rest is
//! `(M - M') / 2` over the gaps between the values. For close values that difference cancels: it is about their gap
//! over the scale on which the density changes with them. That scale is the model's, such as a noise that it adds, so
//! `eigh` cannot choose a gap to suit it. But `M` and `G` show it. Where the gaps prove too narrow, `M` is found again
//! with wider ones, and only the close pairs take their entries of `G` from that.

use super::replay::Repeat;
use super::ties::{VALUES, VALUES_APART, VECTORS};
use super::transposes::transposed;
use crate::ir::{Graph, Id, Op, Reduction, Routine, Write};

/// The most that rounding puts into `M - M'`, as a share of the largest entry of `M`. It allows for long sums.
const ROUNDING: f64 = 1e3 * f64::EPSILON;

/// How far a repeat may contradict the first difference, if it keeps adjoints that might change with the values.
const ROUNDING_IF_PARTIAL: f64 = 32.0 * f64::EPSILON;

/// The matched entries of `M` count as at least this share of the largest, since they can be zero by accident.
const LEAST_MATCHED: f64 = 1e-4;

/// A widening that is within this factor of the best is not worth another repeat.
const NEAR_ENOUGH: f64 = 16.0;

/// `M` with its transpose, and the values at which they were found.
#[derive(Clone, Copy)]
struct Turned {
    entries: Id,
    mirrored: Id,
    values: Id,
}

impl Turned {
    fn new(graph: &mut Graph, rows: Id, adjoint: Id, values: Id) -> Self {
        let of_vectors = vectors_in(graph, adjoint);
        let entries = graph.call(Routine::Matmul, &[rows, of_vectors]);
        Self { entries, mirrored: transposed(graph, entries), values }
    }

    fn skew(self, graph: &mut Graph, at: &[Id]) -> Id {
        let (entry, mirror) = (graph.index(self.entries, at), graph.index(self.mirrored, at));
        let difference = graph.sub(entry, mirror);
        graph.scale(0.5, difference)
    }

    fn gap(self, graph: &mut Graph, at: &[Id]) -> Id {
        let [own, other] = [at[0], at[1]].map(|at| graph.inline(self.values, &[at]));
        graph.sub(other, own)
    }

    fn mixing(self, graph: &mut Graph, at: &[Id]) -> Id {
        let (skew, gap) = (self.skew(graph, at), self.gap(graph, at));
        graph.div(skew, gap)
    }
}

/// A decomposition, with the adjoint that the density gave its table.
pub(super) struct Decomposition {
    /// `V` and `V'`.
    vectors: Id,
    rows: Id,
    adjoint: Id,
    side: Id,
    narrow: Turned,
    /// The sizes of the largest entry of `M`, and of the largest that its mirror image matches, as at a tie.
    largest: Id,
    matched: Id,
}

impl Decomposition {
    pub fn new(graph: &mut Graph, table: Id, adjoint: Id) -> Self {
        let (side, row) = (graph.shape(table)[1], graph.int(VALUES_APART));
        let (values, vectors) = (graph.part(table, &[row]), vectors_in(graph, table));
        let rows = transposed(graph, vectors);
        let narrow = Turned::new(graph, rows, adjoint, values);
        let size = |graph: &mut Graph, matrix: Id, at: &[Id]| {
            let entry = graph.index(matrix, at);
            graph.op(Op::Abs, &[entry])
        };
        let largest = greatest(graph, &[side; 2], |graph, at| size(graph, narrow.entries, at));
        let matched = greatest(graph, &[side; 2], |graph, at| {
            let sizes = [narrow.entries, narrow.mirrored].map(|matrix| size(graph, matrix, at));
            graph.op(Op::Min, &sizes)
        });
        Self { vectors, rows, adjoint, side, narrow, largest, matched }
    }

    /// What the matrix gets, if the gaps are left as they are.
    pub fn share(&self, graph: &mut Graph) -> Id {
        let middle = self.middle(graph, |graph, at| self.narrow.mixing(graph, at));
        self.share_given(graph, middle)
    }

    /// What the matrix gets, given `G`.
    pub fn share_given(&self, graph: &mut Graph, middle: Id) -> Id {
        let right = graph.call(Routine::Matmul, &[middle, self.rows]);
        graph.call(Routine::Matmul, &[self.vectors, right])
    }

    /// A statement that sets `middle` to `G`.
    pub fn set_middle(&self, graph: &mut Graph, middle: Id, repeat: &Repeat) -> Id {
        let steepest = self.steepest(graph, self.narrow);
        let widening = self.best_gap(graph, self.narrow, steepest);
        let widen = self.widened(graph, repeat, widening, |graph, wide| {
            // The entries that were lost to rounding may prove to be the largest.
            let revealed = self.steepest(graph, wide);
            let steepest = graph.op(Op::Max, &[steepest, revealed]);
            let better = self.best_gap(graph, wide, steepest);
            let [too_wide, too_narrow] = [[better, widening], [widening, better]].map(|[less, more]| {
                let scaled = graph.scale(NEAR_ENOUGH, less);
                graph.less(scaled, more)
            });
            let is_far_off = graph.op(Op::Or, &[too_wide, too_narrow]);
            let again =
                self.widened(graph, repeat, better, |graph, wide| self.mend(graph, middle, repeat, wide, better));
            let mend = self.mend(graph, middle, repeat, wide, widening);
            either(graph, is_far_off, again, mend)
        });
        let (gaps, zero) = (graph.offset(self.side, -1), graph.real(0.0));
        let lack = greatest(graph, &[gaps], |graph, at| {
            let next = graph.offset(at[0], 1);
            let gap = self.narrow.gap(graph, &[at[0], next]);
            graph.sub(widening, gap)
        });
        let is_too_narrow = graph.less(zero, lack);
        let leave = self.set(graph, middle, |graph, at| self.narrow.mixing(graph, at));
        either(graph, is_too_narrow, widen, leave)
    }

    /// The size of the largest entry of `G`, counting only what rounding cannot explain.
    fn steepest(&self, graph: &mut Graph, turned: Turned) -> Id {
        let rounding = graph.scale(ROUNDING, self.largest);
        greatest(graph, &[self.side; 2], |graph, at| {
            let parts = [self.of_value(graph, at[0]), turned.skew(graph, at), turned.gap(graph, at)];
            let [of_value, skew, gap] = parts.map(|part| graph.op(Op::Abs, &[part]));
            let sure = graph.sub(skew, rounding);
            let (on_diagonal, mixing) = (graph.equal(at[0], at[1]), graph.div(sure, gap));
            graph.select(on_diagonal, of_value, mixing)
        })
    }

    /// The gap at which rounding costs `G` as much as moving all the values does. The first error is
    /// `epsilon * largest / gap`. The second is `steepest * count * gap / scale`, where the density changes on the
    /// scale `matched / steepest`.
    fn best_gap(&self, graph: &mut Graph, turned: Turned, steepest: Id) -> Id {
        let least = graph.scale(LEAST_MATCHED, self.largest);
        let matched = graph.op(Op::Max, &[self.matched, least]);
        let [reach, scale] = [self.largest, matched].map(|size| graph.div(size, steepest));
        let (error, count) = (graph.scale(f64::EPSILON, reach), graph.as_number(self.side));
        let scale = graph.div(scale, count);
        let square = graph.mul(error, scale);
        // If no entry of `G` shows, all that is known is that the scale is at least this.
        let ends = [graph.int(0), graph.offset(self.side, -1)];
        let spread = turned.gap(graph, &ends);
        let (best, most) = (graph.op(Op::Sqrt, &[square]), graph.scale(1.0 / ROUNDING, spread));
        graph.op(Op::Min, &[best, most])
    }

    /// A statement that finds `M` with `widening` added to every gap, and then does what `next` makes of it.
    fn widened(
        &self,
        graph: &mut Graph,
        repeat: &Repeat,
        widening: Id,
        next: impl FnOnce(&mut Graph, Turned) -> Id,
    ) -> Id {
        let values = graph.tabulate(&[self.side], |graph, at| {
            let (value, rank) = (graph.inline(self.narrow.values, at), graph.as_number(at[0]));
            let shift = graph.mul(rank, widening);
            graph.add(value, shift)
        });
        let (adjoint, find) = repeat.at(graph, values);
        let wide = Turned::new(graph, self.rows, adjoint, values);
        let both = vec![find, next(graph, wide)];
        let both = graph.sequence(both);
        graph.scope(&[adjoint], both)
    }

    /// A statement that sets `middle` to `G`, where the pairs that are closer than `widening` take after `wide`.
    fn mend(&self, graph: &mut Graph, middle: Id, repeat: &Repeat, wide: Turned, widening: Id) -> Id {
        let rounding = graph.scale(if repeat.is_partial { ROUNDING_IF_PARTIAL } else { ROUNDING }, self.largest);
        self.set(graph, middle, |graph, at| {
            let (skew, gap, better) = (self.narrow.skew(graph, at), self.narrow.gap(graph, at), wide.mixing(graph, at));
            // A density that tells the two vectors apart has a slope that does depend on their gap. Then the second
            // answer does not explain the first difference, and is dropped.
            let implied = graph.mul(better, gap);
            let unexplained = graph.sub(skew, implied);
            let [unexplained, width] = [unexplained, gap].map(|part| graph.op(Op::Abs, &[part]));
            let conditions = [graph.less(width, widening), graph.at_most(unexplained, rounding)];
            let (is_better, first) = (graph.all(&conditions), self.narrow.mixing(graph, at));
            graph.select(is_better, better, first)
        })
    }

    fn set(&self, graph: &mut Graph, middle: Id, mixing: impl FnOnce(&mut Graph, &[Id]) -> Id) -> Id {
        let entries = self.middle(graph, mixing);
        graph.for_each(&[self.side; 2], |graph, at| {
            let entry = graph.inline(entries, at);
            graph.write(Write::Set, middle, at, entry)
        })
    }

    /// `G`, given its entries off the diagonal.
    fn middle(&self, graph: &mut Graph, mixing: impl FnOnce(&mut Graph, &[Id]) -> Id) -> Id {
        graph.tabulate(&[self.side; 2], |graph, at| {
            let (on_diagonal, of_value) = (graph.equal(at[0], at[1]), self.of_value(graph, at[0]));
            let mixing = mixing(graph, at);
            graph.select(on_diagonal, of_value, mixing)
        })
    }

    fn of_value(&self, graph: &mut Graph, at: Id) -> Id {
        let shares = [VALUES, VALUES_APART].map(|row| {
            let row = graph.int(row);
            graph.inline(self.adjoint, &[row, at])
        });
        graph.total(&shares)
    }
}

/// The eigenvectors in a table, or their adjoint in its adjoint.
fn vectors_in(graph: &mut Graph, table: Id) -> Id {
    let side = graph.shape(table)[1];
    graph.tabulate(&[side; 2], |graph, at| {
        let row = graph.offset(at[0], VECTORS);
        graph.inline(table, &[row, at[1]])
    })
}

fn greatest(graph: &mut Graph, shape: &[Id], body: impl FnOnce(&mut Graph, &[Id]) -> Id) -> Id {
    let ranges = Vec::from_iter(shape.iter().map(|&extent| graph.range(extent)));
    let body = body(graph, &Vec::from_iter(ranges.iter().map(|range| range.variable)));
    ranges.iter().rev().fold(body, |inner, &range| graph.reduce(Reduction::Max, range, inner))
}

fn either(graph: &mut Graph, condition: Id, then: Id, otherwise: Id) -> Id {
    let opposite = graph.not(condition);
    let cases = vec![graph.when(condition, then), graph.when(opposite, otherwise)];
    graph.sequence(cases)
}
