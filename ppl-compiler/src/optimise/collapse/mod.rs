//! Replaces the rows of a sum of squares, linear in its latents, by those of a QR factor.
//!
//! With the data of each row as a vector `d` and the latents' part as `c`, the sum of `(d . c)^2`
//! is `|R c|^2`. Where `c` depends on the row only through indices, each group has its own factor.

mod vectors;

use super::table::Table;
use super::terms::{Product, Step, Term, multiply};
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction, Routine, Type};

pub const PASS: Pass = Pass { on_terms: Some(collapse_each), ..Pass::named("collapse") };

/// A larger term is left alone, since looking through it would take too long.
const MAX_SIZE: usize = 2048;

/// `data * coefficient`, summed over `block` if there is one.
#[derive(Clone, Copy)]
struct Column {
    block: Option<Range>,
    data: Id,
    coefficient: Id,
    /// It comes from a branch, which it may be that no row takes.
    is_conditional: bool,
}

impl Column {
    fn new(data: Id, coefficient: Id) -> Self {
        Column { block: None, data, coefficient, is_conditional: false }
    }
}

struct Linear<'a> {
    graph: &'a mut Graph,
    rows: Vec<Range>,
    /// Each index that varies by row, and the variable that stands for it in coefficients.
    keys: Vec<(Id, Id)>,
    blocks: Vec<Id>,
}

fn collapse_each(graph: &mut Graph, terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    let each = |term: Term| {
        if graph.size(term.value) > MAX_SIZE {
            return vec![term];
        }
        collapse(graph, &term, log).unwrap_or_else(|| vec![vectors::collapse(graph, &term, log).unwrap_or(term)])
    };
    terms.into_iter().flat_map(each).collect()
}

fn collapse(graph: &mut Graph, term: &Term, log: &mut Log) -> Option<Vec<Term>> {
    let rows: Vec<Range> = term.loops().collect();
    let rectangular = rows.iter().all(|range| graph.free(range.start).is_empty() && graph.free(range.end).is_empty());
    if rows.is_empty() || !rectangular {
        return None;
    }
    let mut linear = Linear { graph, rows, keys: Vec::new(), blocks: Vec::new() };
    let (mut outer, mut filters) = (Vec::new(), Vec::new());
    for step in &term.steps {
        match *step {
            Step::Guard(condition) if !linear.varies(condition) => outer.push(*step),
            Step::Guard(condition) if linear.graph.is_data(condition) => filters.push(condition),
            Step::Guard(_) => return None,
            Step::Loop(_) => {}
        }
    }
    let Product { constant, factors } = Product::of(linear.graph, term.value);
    let (mut varying, outside): (Vec<_>, Vec<_>) = factors.into_iter().partition(|&(factor, _)| linear.varies(factor));
    let (mut root, mut weights) = (Vec::new(), Vec::new());
    while let Some(factor) = varying.pop() {
        match varying.iter().position(|&other| other == factor) {
            Some(twin) => root.push(varying.remove(twin)),
            None if linear.graph.is_data(factor.0) => weights.push(factor),
            None => return None,
        }
    }
    // A scale that is squared stays inside the square, where it cannot overflow.
    let mut rest: Vec<(Id, bool)> = Vec::new();
    for factor in outside {
        match rest.iter().position(|&other| other == factor) {
            Some(twin) => root.push(rest.remove(twin)),
            None => rest.push(factor),
        }
    }
    root.sort_by_key(|&(_, divides)| divides);
    let root = multiply(linear.graph, &root);
    let columns = linear.columns(root)?;
    let columns = linear.merge_alike(columns);
    let Linear { graph, rows, mut keys, .. } = linear;
    keys.retain(|&(_, key)| columns.iter().any(|column| graph.uses(column.coefficient, key)));
    let identifies = |range: &Range| {
        keys.iter().any(|&(index, _)| graph.linear_terms(index).0.iter().any(|&(id, _)| id == range.variable))
    };
    if rows.iter().all(identifies) {
        return None;
    }
    let factor = if keys.is_empty() { "one QR factor" } else { "a QR factor for each group" };
    log.note(format!("the squares of the rows of {} become {factor}", log.subject(graph, term.value)));

    let (filter, rest) = (graph.all(&filters), multiply(graph, &rest));
    let signs: &[f64] = if weights.is_empty() { &[1.0] } else { &[1.0, -1.0] };
    let terms = signs.iter().map(|&sign| {
        let (weight, zero) = (multiply(graph, &weights), graph.real(0.0));
        let signed = graph.scale(sign, weight);
        let positive = graph.op(Op::Max, &[signed, zero]);
        let scale = graph.op(Op::Sqrt, &[positive]);
        let (range, root) = factorise(graph, &rows, &keys, &columns, filter, scale);
        let square = graph.mul(root, root);
        let steps = [&outer[..], &[Step::Loop(range)]].concat();
        Term::new(term.origin, steps, term.coefficient * constant * sign, graph.mul(rest, square))
    });
    Some(terms.collect())
}

/// A loop over the rows of the factor, and the linear form at one of them.
fn factorise(
    graph: &mut Graph,
    rows: &[Range],
    keys: &[(Id, Id)],
    columns: &[Column],
    filter: Id,
    scale: Id,
) -> (Range, Id) {
    let (grouped, shared): (Vec<Column>, Vec<Column>) =
        columns.iter().partition(|c| keys.iter().any(|&(_, key)| graph.uses(c.coefficient, key)));
    let mut entries: Vec<(Option<Range>, Id)> = keys.iter().map(|&(index, _)| (None, graph.as_number(index))).collect();
    entries.extend(grouped.iter().chain(&shared).map(|column| (column.block, graph.mul(scale, column.data))));
    entries.iter_mut().for_each(|entry| entry.1 = graph.select_or(filter, entry.1, 0.0));
    let table = Table::new(graph, rows, &entries);
    let key_count = graph.int(keys.len() as i64);
    let grouped_count = graph.sub(table.starts[keys.len() + grouped.len()], key_count);
    let factor = graph.call(Routine::Collapse, &[table.array, key_count, grouped_count]);
    let end = graph.shape(factor)[1];
    let range = graph.range(end);
    let key_values = keys.iter().enumerate().map(|(position, &(_, key))| {
        let stored = table.read(graph, factor, position, None, range.variable);
        (key, graph.op(Op::ToInt, &[stored]))
    });
    let key_values: Vec<(Id, Id)> = key_values.collect();
    let products = grouped.iter().chain(&shared).enumerate().map(|(position, column)| {
        let entry = table.read(graph, factor, keys.len() + position, column.block, range.variable);
        let mut coefficient = graph.substitute(column.coefficient, &key_values);
        if column.is_conditional {
            // A column of zeros would not hide an infinite coefficient.
            let (size, zero) = (graph.op(Op::Abs, &[entry]), graph.real(0.0));
            let size = graph.sum(range, size);
            let is_empty = graph.equal(size, zero);
            coefficient = graph.select(is_empty, zero, coefficient);
        }
        let product = graph.mul(entry, coefficient);
        column.block.map_or(product, |block| graph.sum(block, product))
    });
    let products: Vec<Id> = products.collect();
    (range, graph.total(&products))
}

impl Linear<'_> {
    fn varies(&self, id: Id) -> bool {
        self.rows.iter().any(|range| self.graph.uses(id, range.variable))
    }

    /// The expression with its row indices replaced by keys, if it depends on the row in no other way.
    fn keyed(&mut self, id: Id, memo: &mut Memo) -> Option<Id> {
        if !self.varies(id) {
            return Some(id);
        }
        if let Some(&done) = memo.get(&id) {
            return Some(done);
        }
        if self.graph.is_data(id) {
            let only_rows =
                self.graph.free(id).iter().all(|&s| self.rows.iter().any(|r| self.graph.symbol(r.variable) == Some(s)));
            if self.graph.ty(id) != Type::Int || !only_rows {
                return None;
            }
            if !self.keys.iter().any(|key| key.0 == id) {
                self.keys.push((id, self.graph.variable()));
            }
            return self.keys.iter().find(|key| key.0 == id).map(|key| key.1);
        }
        let (kind, arguments) = self.graph.parts(id);
        // A loop or an array that changes with the row cannot be shared by a group.
        let bounds_vary = matches!(kind, Kind::Reduce(_)) && (self.varies(arguments[1]) || self.varies(arguments[2]));
        if bounds_vary || self.graph.ty(id) == Type::Array {
            return None;
        }
        let arguments = arguments.into_iter().map(|argument| self.keyed(argument, memo)).collect::<Option<_>>()?;
        let result = self.graph.make(kind, arguments);
        memo.insert(id, result);
        Some(result)
    }

    fn columns(&mut self, id: Id) -> Option<Vec<Column>> {
        let one = self.graph.real(1.0);
        if self.graph.is_data(id) && self.varies(id) {
            return Some(vec![Column::new(id, one)]);
        }
        if let Some(coefficient) = self.keyed(id, &mut Memo::default()) {
            return Some(vec![Column::new(one, coefficient)]);
        }
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Op(Op::Add) => Some([self.columns(arguments[0])?, self.columns(arguments[1])?].concat()),
            Kind::Op(Op::Sub) => {
                let negated = self.graph.neg(arguments[1]);
                Some([self.columns(arguments[0])?, self.columns(negated)?].concat())
            }
            Kind::Op(Op::Neg) => {
                let minus_one = self.graph.real(-1.0);
                self.scaled(Op::Mul, arguments[0], minus_one)
            }
            Kind::Op(Op::Mul) => self
                .scaled(Op::Mul, arguments[0], arguments[1])
                .or_else(|| self.scaled(Op::Mul, arguments[1], arguments[0])),
            Kind::Op(Op::Div) => self.scaled(Op::Div, arguments[0], arguments[1]),
            Kind::If if self.graph.is_data(arguments[0]) && self.varies(arguments[0]) => {
                let mut all = Vec::new();
                for (condition, side) in [(arguments[0], arguments[1]), (self.graph.not(arguments[0]), arguments[2])] {
                    let mut columns = self.columns(side)?;
                    for column in &mut columns {
                        column.coefficient = self.only_where(condition, column.coefficient)?;
                        column.data = self.graph.select_or(condition, column.data, 0.0);
                        column.is_conditional = true;
                    }
                    all.extend(columns);
                }
                Some(all)
            }
            Kind::Reduce(Reduction::Sum) => self.block(id),
            _ => None,
        }
    }

    /// A side that is not taken may be NaN, or read outside an array. Zeros in the data would not
    /// hide that, so unless it is the same for every group, rows are also grouped by the condition.
    fn only_where(&mut self, condition: Id, coefficient: Id) -> Option<Id> {
        let graph = &mut *self.graph;
        let is_element = |&id: &Id| *graph.kind(id) == Kind::Index && graph.arguments(id).len() > 1;
        if !graph.is_costly(coefficient) && !graph.reachable(coefficient).iter().any(is_element) {
            return Some(coefficient);
        }
        let (zero, one) = (graph.int(0), graph.int(1));
        let taken = graph.select(condition, one, zero);
        let key = self.keyed(taken, &mut Memo::default())?;
        let taken = self.graph.equal(key, one);
        Some(self.graph.select_or(taken, coefficient, 0.0))
    }

    fn scaled(&mut self, op: Op, linear: Id, factor: Id) -> Option<Vec<Column>> {
        let of_data = self.graph.is_data(factor) && self.varies(factor);
        let factor = if of_data { factor } else { self.keyed(factor, &mut Memo::default())? };
        let mut columns = self.columns(linear)?;
        for column in &mut columns {
            let part = if of_data { &mut column.data } else { &mut column.coefficient };
            *part = self.graph.op(op, &[*part, factor]);
        }
        Some(columns)
    }

    fn block(&mut self, sum: Id) -> Option<Vec<Column>> {
        let range = self.graph.range_of(sum);
        if !self.blocks.is_empty() || self.varies(range.start) || self.varies(range.end) {
            return None;
        }
        let block = Range { variable: self.graph.variable(), ..range };
        let body = self.graph.substitute(self.graph.body(sum), &[(range.variable, block.variable)]);
        self.blocks.push(block.variable);
        let columns = self.columns(body);
        self.blocks.pop();
        let place = |column: Column| match self.graph.uses(column.data, block.variable) {
            true => Column { block: Some(block), ..column },
            false => Column { coefficient: self.graph.sum(block, column.coefficient), ..column },
        };
        Some(columns?.into_iter().map(place).collect())
    }

    fn merge_alike(&mut self, columns: Vec<Column>) -> Vec<Column> {
        let mut merged: Vec<Column> = Vec::new();
        for column in columns {
            match merged.iter_mut().find(|other| (other.block, other.data) == (column.block, column.data)) {
                Some(other) => {
                    other.coefficient = self.graph.add(other.coefficient, column.coefficient);
                    other.is_conditional |= column.is_conditional;
                }
                None => merged.push(column),
            }
        }
        merged
    }
}
