//! The same for rows that are vectors, as those of a multivariate normal are.
//!
//! Each element of a row is then linear in the row's data, perhaps through a triangular solve. The sum of
//! squares depends on the data only through their cross products, which the rows of the QR factor share.

use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction, Routine, Type};
use crate::optimise::Log;
use crate::optimise::leaves::{self, Leaves};
use crate::optimise::table::Table;
use crate::optimise::terms::{Product, Step, Term, multiply};

pub(super) fn collapse(graph: &mut Graph, term: &Term, log: &mut Log) -> Option<Term> {
    let loops = Vec::from_iter(term.loops());
    let (&rows, elements) = loops.split_first().filter(|(_, elements)| !elements.is_empty())?;
    if !loops.iter().all(|&range| graph.is_fixed(range)) || graph.is_short(rows) {
        return None;
    }
    let filters = Vec::from_iter(term.guards().filter(|&guard| graph.uses(guard, rows.variable)));
    let Product { constant, factors } = Product::of(graph, term.value);
    let (varying, rest): (Vec<_>, Vec<_>) = factors.into_iter().partition(|factor| graph.uses(factor.0, rows.variable));
    let root = match varying[..] {
        [(root, false), twin] if twin == (root, false) && !graph.is_data(root) => root,
        _ => return None,
    };
    if !filters.iter().all(|&filter| graph.is_data(filter) && graph.free(filter).len() == 1) {
        return None;
    }
    let one = graph.local(&[]);
    let mut leaves = Leaves { graph, row: rows.variable, inner: elements.to_vec(), found: Vec::new() };
    let root = homogeneous(&mut leaves, root, one, &mut Memo::default())?;
    let leaves = leaves.found;
    log.note(format!("the squares of the rows of {} become one QR factor", log.subject(graph, term.value)));

    let filter = graph.all(&filters);
    let entries = leaves.iter().map(|leaf| (leaf.block, leaf.value)).chain([(None, graph.real(1.0))]);
    let entries: Vec<(Option<Range>, Id)> =
        entries.map(|(block, value)| (block, graph.select_or(filter, value, 0.0))).collect();
    let (table, none) = (Table::new(graph, &[rows], &entries), graph.int(0));
    let factor = graph.call(Routine::Collapse, &[table.array, none, none]);
    let end = graph.shape(factor)[1];
    let range = graph.range(end);
    let mut pairs = leaves::read(graph, &leaves, &table, factor, range.variable);
    pairs.push((one, table.read(graph, factor, leaves.len(), None, range.variable)));

    let (root, rest) = (graph.substitute(root, &pairs), multiply(graph, &rest));
    let square = graph.mul(root, root);
    let steps = term.steps.iter().filter_map(|&step| match step {
        Step::Guard(guard) if filters.contains(&guard) => None,
        Step::Loop(own) if own == rows => Some(Step::Loop(range)),
        other => Some(other),
    });
    Some(Term::new(term.origin, steps.collect(), term.coefficient * constant, graph.mul(rest, square)))
}

/// The expression as a sum of multiples of the row's stand-ins, of which `one` stands for a column of ones.
fn homogeneous(leaves: &mut Leaves, id: Id, one: Id, memo: &mut Memo) -> Option<Id> {
    if let Some(&done) = memo.get(&id) {
        return Some(done);
    }
    let (graph, row) = (&mut *leaves.graph, leaves.row);
    let (kind, arguments) = graph.parts(id);
    let result = if !graph.uses(id, row) {
        let one = (graph.ty(id) == Type::Real).then(|| graph.index(one, &[]))?;
        graph.mul(id, one)
    } else if graph.is_data(id) && graph.ty(id) == Type::Real && graph.free(id).len() <= 2 {
        leaves.stand_in(id)?
    } else {
        let varies = Vec::from_iter(arguments.iter().map(|&argument| graph.uses(argument, row)));
        let last = arguments.len().checked_sub(1)?;
        let linear_in = match kind {
            Kind::Op(Op::Add | Op::Sub | Op::Neg) => 0..=last,
            Kind::Op(Op::Mul) if varies[1] => 1..=1,
            Kind::Op(Op::Mul | Op::Div) | Kind::Index => 0..=0,
            Kind::If => 1..=2,
            Kind::Build | Kind::Reduce(Reduction::Sum) | Kind::Call(Routine::SolveLower | Routine::Solve) => {
                last..=last
            }
            _ => return None,
        };
        leaves.descend(id, memo, |leaves, position, argument, memo| match linear_in.contains(&position) {
            true => homogeneous(leaves, argument, one, memo),
            false => (!varies[position]).then_some(argument),
        })?
    };
    memo.insert(id, result);
    Some(result)
}
