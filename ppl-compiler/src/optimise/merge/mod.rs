//! Rearranges the rows of a sum that depends on the row only through data: equal rows become one
//! with a weight, and otherwise rows are sorted by the group that they gather from.
//!
//! Whether rows repeat is known only when data is bound, so the sum is kept in both forms and one
//! of them gets no rows. The form that reads a table also takes any rows that are rare.

mod columns;
mod rare;
mod within;

use super::leaves::{self, Leaf, Leaves};
use super::table::Table;
use super::terms::{Step, Term};
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Routine, Type};
use rare::Rare;

pub const PASS: Pass = Pass { on_terms: Some(merge), on_sums: Some(within::within_rows), ..Pass::named("merge") };

fn merge(graph: &mut Graph, mut terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    let mut done = Vec::new();
    while let Some(first) = terms.first() {
        let only_loop = |term: &Term| term.loops().next().filter(|_| term.loops().count() == 1);
        let range = only_loop(first);
        let mut alike: Vec<Term>;
        (alike, terms) = terms.into_iter().partition(|term| only_loop(term) == range);
        let Some(range) = range.filter(|&range| !is_collapsed(graph, range) && !graph.is_short(range)) else {
            done.extend(alike);
            continue;
        };
        while let Some((own, rest)) = columns::split_off(graph, range.variable, &alike)
            && let Some(template) = Template::of(graph, range.variable, &own)
        {
            log.note(format!("special functions of {} are taken once for each value", subject(graph, &own, log)));
            done.extend(template.weighted(graph, range, range.variable, range.variable));
            alike = rest;
        }
        done.extend(rearrange(graph, range, &alike, log).unwrap_or(alike));
    }
    done
}

fn is_collapsed(graph: &Graph, range: Range) -> bool {
    graph.reachable(range.end).iter().any(|&id| matches!(graph.kind(id), Kind::Call(_)))
}

fn subject(graph: &mut Graph, terms: &[Term], log: &Log) -> String {
    let whole = graph.total(&Vec::from_iter(terms.iter().map(|term| term.value)));
    log.subject(graph, whole)
}

/// Those that a term calls in each row, on latents.
fn special_functions(graph: &Graph, term: &Term, row: Id) -> Vec<Id> {
    let is_call = |&id: &Id| matches!(graph.kind(id), Kind::Op(Op::Primitive(_))) && graph.uses(id, row);
    graph.reachable(term.value).into_iter().filter(|id| is_call(id) && !graph.is_data(*id)).collect()
}

fn rearrange(graph: &mut Graph, range: Range, terms: &[Term], log: &mut Log) -> Option<Vec<Term>> {
    let template = Template::of(graph, range.variable, terms)?;
    let (subject, keys) = (subject(graph, terms, log), &template.leaves[..template.keys]);
    let otherwise = if keys.is_empty() { "" } else { ", and rows are sorted by group" };
    log.note(format!("equal rows of {subject} count once, if that halves them{otherwise}"));

    let mut takes_all = rows_repeat(graph, range, &template.leaves);
    let (listed, row, others) = match Rare::find(graph, range.variable, terms) {
        None => (graph.only_if(takes_all, range), range.variable, terms.to_vec()),
        Some(rare) => {
            log.note(format!("the rows of {subject} that take a costly branch have a loop of their own"));
            let is_common = rare.is_common(graph, range);
            takes_all = graph.op(Op::Or, &[takes_all, is_common]);
            let (listed, row) = rare_rows(graph, range, &rare, takes_all);
            (listed, row, rare.others(graph, terms))
        }
    };
    let mut rearranged = template.weighted(graph, listed, range.variable, row);
    let leaves_some = graph.not(takes_all);
    let (left, keys) = (graph.only_if(leaves_some, range), Vec::from_iter(keys.iter().map(|key| key.value)));
    let (sorted, row) = if keys.is_empty() { (left, range.variable) } else { in_order_of(graph, left, &keys) };
    rearranged.extend(others.iter().map(|term| term.moved(graph, sorted, &[(range.variable, row)])));
    Some(rearranged)
}

/// A loop over the rare rows, or over all if it `takes_all`, and the row that each of its passes takes.
fn rare_rows(graph: &mut Graph, range: Range, rare: &Rare, takes_all: Id) -> (Range, Id) {
    let count = rare.count(graph, range);
    let conditions = [graph.op(Op::Nonzero, &[count]), graph.not(takes_all)];
    let (must_search, is_usual) = (graph.all(&conditions), graph.not(rare.condition));
    let searched = graph.only_if(must_search, range);
    let (rows, found) = in_order_of(graph, searched, &[is_usual]);
    let (all, count, next) =
        (graph.passes(range), graph.op(Op::ToInt, &[count]), graph.add(range.start, rows.variable));
    (Range { end: graph.select(takes_all, all, count), ..rows }, graph.select(takes_all, next, found))
}

/// Terms with stand-ins for the row's data.
struct Template {
    terms: Vec<Term>,
    leaves: Vec<Leaf>,
    /// This many of the first leaves are indices into arrays that all rows share.
    keys: usize,
}

impl Template {
    /// `None` if they use the row in another way.
    fn of(graph: &mut Graph, row: Id, terms: &[Term]) -> Option<Self> {
        let (mut leaves, mut terms) = (Leaves { graph, row, inner: Vec::new(), found: Vec::new() }, terms.to_vec());
        for id in terms.iter_mut().flat_map(Term::expressions) {
            *id = replace(&mut leaves, *id, &mut Memo::default())?;
        }
        let mut leaves = leaves.found;
        let is_shared = |array: Id| leaves.iter().all(|leaf| !graph.uses(array, leaf.stand_in));
        let reached = terms.iter_mut().flat_map(Term::expressions).flat_map(|id| graph.reachable(*id));
        let gathers = reached.filter(|&id| *graph.kind(id) == Kind::Index && is_shared(graph.arguments(id)[0]));
        let gathers = Vec::from_iter(gathers.filter(|&id| graph.arguments(id).len() > 1));
        let is_key = |leaf: &Leaf| {
            graph.ty(leaf.value) == Type::Int
                && leaf.block.is_none()
                && gathers.iter().any(|&gather| graph.uses(gather, leaf.stand_in))
        };
        leaves.sort_by_key(|leaf| !is_key(leaf));
        Some(Template { terms, keys: leaves.partition_point(is_key), leaves })
    }

    /// The terms over a table, which has the data of `row` in place of `variable` for each pass of `listed`.
    fn weighted(&self, graph: &mut Graph, listed: Range, variable: Id, row: Id) -> Vec<Term> {
        let entries = self.leaves.iter().map(|leaf| (leaf.block, graph.substitute(leaf.value, &[(variable, row)])));
        let entries = Vec::from_iter(entries);
        let (table, keys) = (Table::new(graph, &[listed], &entries), graph.int(self.keys as i64));
        let merged = graph.call(Routine::Merge, &[table.array, keys]);
        let end = graph.shape(merged)[1];
        let rows = graph.range(end);
        let pairs = leaves::read(graph, &self.leaves, &table, merged, rows.variable);
        let count = table.read(graph, merged, self.leaves.len(), None, rows.variable);
        let weigh = |template: &Term| {
            let term = template.moved(graph, rows, &pairs);
            Term { value: graph.mul(count, term.value), ..term }
        };
        self.terms.iter().map(weigh).collect()
    }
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

/// A loop over the same rows grouped by `keys`, and the row that each of its passes takes.
fn in_order_of(graph: &mut Graph, range: Range, keys: &[Id]) -> (Range, Id) {
    let entries = Vec::from_iter(keys.iter().chain([&range.variable]).map(|&column| (None, column)));
    let (table, count) = (Table::new(graph, &[range], &entries), graph.int(keys.len() as i64));
    let sorted = graph.call(Routine::Merge, &[table.array, count]);
    let passes = graph.passes(range);
    let rows = graph.range(passes);
    let row = table.read(graph, sorted, keys.len(), None, rows.variable);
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
