//! Rearranges the rows of a sum that depends on the row only through data: equal rows become one
//! with a weight, and otherwise rows are sorted by the group that they gather from.
//!
//! Whether rows repeat is known only when data is bound, so the sum is kept in both forms and one
//! of them gets no rows.

use super::leaves::{self, Leaf, Leaves};
use super::table::Table;
use super::terms::{Step, Term};
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Routine, Type};

pub const PASS: Pass = Pass { on_terms: Some(merge), ..Pass::named("merge") };

fn merge(graph: &mut Graph, mut terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    let mut done = Vec::new();
    while let Some(first) = terms.first() {
        let only_loop = |term: &Term| term.loops().next().filter(|_| term.loops().count() == 1);
        let range = only_loop(first);
        let alike: Vec<Term>;
        (alike, terms) = terms.into_iter().partition(|term| only_loop(term) == range);
        done.extend(range.and_then(|range| rearrange(graph, range, &alike, log)).unwrap_or(alike));
    }
    done
}

fn rearrange(graph: &mut Graph, range: Range, terms: &[Term], log: &mut Log) -> Option<Vec<Term>> {
    let collapsed = graph.reachable(range.end).iter().any(|&id| matches!(graph.kind(id), Kind::Call(_)));
    if collapsed || graph.is_short(range) {
        return None;
    }
    let mut leaves = Leaves { graph, row: range.variable, inner: Vec::new(), found: Vec::new() };
    let mut templates = Vec::new();
    for term in terms {
        let mut template = term.clone();
        for id in template.expressions() {
            *id = replace(&mut leaves, *id, &mut Memo::default())?;
        }
        templates.push(template);
    }
    let mut leaves = leaves.found;
    leaves.sort_by_key(|leaf| graph.ty(leaf.value) != Type::Int || leaf.block.is_some());
    let key =
        leaves.first().filter(|leaf| graph.ty(leaf.value) == Type::Int && leaf.block.is_none()).map(|leaf| leaf.value);
    let values: Vec<Id> = terms.iter().map(|term| term.value).collect();
    let whole = graph.total(&values);
    let otherwise = if key.is_some() { ", and rows are sorted by group" } else { "" };
    log.note(format!("equal rows of {} count once, if that halves them{otherwise}", log.subject(graph, whole)));

    let repeats = rows_repeat(graph, range, &leaves);
    let (repeated, distinct) =
        (graph.select(repeats, range.end, range.start), graph.select(repeats, range.start, range.end));
    let mut rearranged = weighted(graph, Range { end: repeated, ..range }, &leaves, key.is_some(), &templates);
    let (sorted, row) = match key {
        Some(key) => in_order_of(graph, Range { end: distinct, ..range }, key),
        None => (Range { end: distinct, ..range }, range.variable),
    };
    rearranged.extend(terms.iter().map(|term| term.moved(graph, sorted, &[(range.variable, row)])));
    Some(rearranged)
}

/// Judges by one number for each row, to spare a copy of the data. A collision only wastes time.
fn rows_repeat(graph: &mut Graph, range: Range, leaves: &[Leaf]) -> Id {
    let parts = leaves.iter().enumerate().map(|(position, leaf)| {
        let scaled = graph.scale((position as f64 + 2.3).ln(), leaf.value);
        let Some(block) = leaf.block else { return scaled };
        let (column, shift) = (graph.sub(block.variable, block.start), graph.real(std::f64::consts::PI));
        let divisor = graph.add(column, shift);
        let part = graph.div(scaled, divisor);
        graph.sum(block, part)
    });
    let parts: Vec<Id> = parts.collect();
    let (fingerprint, no_keys) = (graph.total(&parts), graph.int(0));
    let table = Table::new(graph, &[range], &[(None, fingerprint)]);
    let merged = graph.call(Routine::Merge, &[table.array, no_keys]);
    let (distinct, all) = (graph.shape(merged)[1], graph.passes(range));
    graph.less(distinct, all)
}

fn weighted(graph: &mut Graph, range: Range, leaves: &[Leaf], keyed: bool, templates: &[Term]) -> Vec<Term> {
    let entries: Vec<_> = leaves.iter().map(|leaf| (leaf.block, leaf.value)).collect();
    let (table, keys) = (Table::new(graph, &[range], &entries), graph.int(i64::from(keyed)));
    let merged = graph.call(Routine::Merge, &[table.array, keys]);
    let end = graph.shape(merged)[1];
    let rows = graph.range(end);
    let pairs = leaves::read(graph, leaves, &table, merged, rows.variable);
    let count = table.read(graph, merged, leaves.len(), None, rows.variable);
    let weigh = |template: &Term| {
        let term = template.moved(graph, rows, &pairs);
        Term { value: graph.mul(count, term.value), ..term }
    };
    templates.iter().map(weigh).collect()
}

/// A loop over the same rows in order of `key`, and the row that each of its passes takes.
fn in_order_of(graph: &mut Graph, range: Range, key: Id) -> (Range, Id) {
    let (table, one) = (Table::new(graph, &[range], &[(None, key), (None, range.variable)]), graph.int(1));
    let sorted = graph.call(Routine::Merge, &[table.array, one]);
    let passes = graph.passes(range);
    let rows = graph.range(passes);
    let row = table.read(graph, sorted, 1, None, rows.variable);
    (rows, graph.op(Op::ToInt, &[row]))
}

impl Term {
    fn expressions(&mut self) -> impl Iterator<Item = &mut Id> {
        let guards = self
            .steps
            .iter_mut()
            .filter_map(|step| if let Step::Guard(condition) = step { Some(condition) } else { None });
        guards.chain([&mut self.value])
    }

    /// The same term in another loop.
    fn moved(&self, graph: &mut Graph, range: Range, pairs: &[(Id, Id)]) -> Term {
        let mut term = self.clone();
        term.expressions().for_each(|id| *id = graph.substitute(*id, pairs));
        term.steps.iter_mut().filter(|step| matches!(step, Step::Loop(_))).for_each(|step| *step = Step::Loop(range));
        term
    }
}

/// The expression with stand-ins for the row's data, unless it uses the row in another way.
fn replace(leaves: &mut Leaves, id: Id, memo: &mut Memo) -> Option<Id> {
    let graph = &*leaves.graph;
    if !graph.uses(id, leaves.row) {
        return Some(id);
    }
    if let Some(&done) = memo.get(&id) {
        return Some(done);
    }
    let is_one_value = graph.free(id).len() == 1 || *graph.kind(id) == Kind::Index;
    let result = match graph.is_data(id) && graph.ty(id) != Type::Array && is_one_value {
        true => leaves.stand_in(id)?,
        false => leaves.descend(id, memo, |leaves, _, argument, memo| replace(leaves, argument, memo))?,
    };
    memo.insert(id, result);
    Some(result)
}
