//! Finds the dimensions whose order the model uses.
//!
//! Shuffling a dimension changes nothing if its positions only pick elements of its own axes, or
//! are tested for equality with each other. Any other use of a position, and any other index into
//! such an axis, gives its order a meaning. Distributions are inlined by now, so this one rule
//! covers ordinal outcomes, recurrences, slices and the user's own definitions alike.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::elaborate::{Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind, Op, Range, Reduction, Symbol, Type};
use crate::model::{Coordinates, Element, Role};

/// Positions among the model's dimensions.
pub fn dims_used_in_order(graph: &mut Graph, model: &Model) -> Vec<usize> {
    let mut elements: FxHashMap<Id, Element> = model.data.iter().map(|data| (data.buffer, data.element)).collect();
    for variable in &model.variables {
        elements.insert(variable.buffer, variable.element);
        if let Role::Observed { early, .. } = variable.role {
            elements.insert(early, variable.element);
        }
    }
    for site in model.terms.iter().flat_map(|term| &term.site) {
        elements.insert(site.value, model.variables[site.variable].element);
    }
    let derived = model.derived.iter().map(|own| (Kind::Buffer(Buffer::Data(own.entry), 0), own.element));
    let elements =
        elements.into_iter().map(|(buffer, element)| (unversioned(graph, buffer), element)).chain(derived).collect();
    let mut uses =
        Uses { graph, model, elements, loops: Vec::new(), seen: FxHashMap::default(), found: BTreeSet::new() };
    uses.visit(model.body);
    uses.found.into_iter().collect()
}

fn unversioned(graph: &Graph, id: Id) -> Kind {
    match *graph.kind(id) {
        Kind::Buffer(buffer, _) => Kind::Buffer(buffer, 0),
        ref other => other.clone(),
    }
}

/// The axis in which a value, or each element of an array, is a mere position.
type PositionIn = Option<Id>;

struct Uses<'a> {
    graph: &'a mut Graph,
    model: &'a Model,
    /// What the data and the variables hold. Any other buffer carries a value through a loop.
    elements: FxHashMap<Kind, Element>,
    loops: Vec<(Option<Symbol>, PositionIn)>,
    /// Loops share their variables, so a node's meaning depends on what those run over.
    seen: FxHashMap<(Id, Vec<PositionIn>), PositionIn>,
    found: BTreeSet<usize>,
}

impl Uses<'_> {
    fn mark(&mut self, axis: PositionIn) {
        for (term, _) in axis.map_or_else(Vec::new, |axis| self.graph.linear_terms(axis).0) {
            if let Kind::Dim(dim) = *self.graph.kind(term) {
                self.found.insert(dim);
            }
        }
    }

    /// Visits something that is used as a number.
    fn number(&mut self, id: Id) {
        let axis = self.visit(id);
        self.mark(axis);
    }

    /// Two things that must be positions in one axis, or else are numbers.
    fn pair(&mut self, a: PositionIn, b: PositionIn) -> PositionIn {
        if a == b {
            return a;
        }
        self.mark(a);
        self.mark(b);
        None
    }

    fn runs_over(&self, symbol: Symbol) -> PositionIn {
        self.loops.iter().rfind(|(bound, _)| *bound == Some(symbol))?.1
    }

    fn visit(&mut self, id: Id) -> PositionIn {
        let key = (id, self.graph.free(id).iter().map(|&symbol| self.runs_over(symbol)).collect());
        if let Some(&axis) = self.seen.get(&key) {
            return axis;
        }
        let axis = self.examine(id);
        // What a term holds is not among the free symbols of the statement that stands for it.
        if self.graph.ty(id) != Type::Statement {
            self.seen.insert(key, axis);
        }
        axis
    }

    fn examine(&mut self, id: Id) -> PositionIn {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Variable(symbol) => return self.runs_over(symbol),
            Kind::Buffer(..) => return self.holds(id),
            Kind::Op(Op::ToInt | Op::ToReal) => return self.visit(arguments[0]),
            Kind::Build => return self.inside_array(id, Self::visit),
            Kind::If => return self.choice(arguments[0], arguments[1], arguments[2]),
            Kind::Index => {
                self.subscripts(arguments[0], &arguments[1..], false);
                return self.visit(arguments[0]);
            }
            Kind::Op(Op::Equal) => {
                let (a, b) = (self.visit(arguments[0]), self.visit(arguments[1]));
                self.pair(a, b);
            }
            Kind::For(_) | Kind::Reduce(_) => {
                let Range { variable, start, end } = self.graph.range_of(id);
                self.number(start);
                self.number(end);
                if self.graph.as_int(start) != Some(0) || kind == Kind::Reduce(Reduction::First) {
                    self.mark(Some(end));
                }
                self.loops.push((self.graph.symbol(variable), Some(end)));
                self.number(self.graph.body(id));
                self.loops.pop();
            }
            Kind::Write(_) => {
                let (buffer, value) = (arguments[0], arguments[1]);
                self.subscripts(buffer, &arguments[2..], true);
                if !(self.is_carried(buffer) && self.accumulates(value, buffer, None)) {
                    let (value, held) = (self.visit(value), self.holds(buffer));
                    self.pair(value, held);
                }
            }
            Kind::Site(term) => self.term(&self.model.terms[term]),
            Kind::Scope => self.number(self.graph.body(id)),
            Kind::Check(_) | Kind::Length => {}
            _ => arguments.into_iter().for_each(|argument| self.number(argument)),
        }
        None
    }

    fn holds(&self, buffer: Id) -> PositionIn {
        match self.elements.get(&unversioned(self.graph, buffer)) {
            Some(&Element::Index(axis)) => Some(axis),
            _ => None,
        }
    }

    /// Whether an array holds a value for each pass of a loop, along its first axis.
    fn is_carried(&self, array: Id) -> bool {
        matches!(self.graph.kind(array), Kind::Buffer(..) | Kind::Result(_))
            && !self.elements.contains_key(&unversioned(self.graph, array))
    }

    fn inside_array<T>(&mut self, build: Id, visit: impl FnOnce(&mut Self, Id) -> T) -> T {
        let (depth, shape) = (self.loops.len(), self.graph.shape(build));
        for (at, extent) in shape.into_iter().enumerate() {
            self.number(extent);
            self.loops.push((self.graph.symbol(self.graph.arguments(build)[at]), Some(extent)));
        }
        let result = visit(self, self.graph.body(build));
        self.loops.truncate(depth);
        result
    }

    fn subscripts(&mut self, array: Id, indices: &[Id], is_write: bool) {
        for (at, (&index, axis)) in indices.iter().zip(self.graph.shape(array)).enumerate() {
            // Only a read of what a loop carries between its first and last pass shows its order.
            let is_end = self.graph.free(index).is_empty() && self.graph.size(index) == 0;
            if !(at == 0 && self.is_carried(array) && (is_write || is_end)) {
                let index = self.visit(index);
                self.pair(index, Some(axis));
            }
        }
    }

    fn choice(&mut self, condition: Id, then: Id, otherwise: Id) -> PositionIn {
        // A test of validity, as every `logp` makes of its value and arguments, changes no valid result.
        let is_invalid = |value: f64| value.is_nan() || value == f64::NEG_INFINITY;
        let is_guard = self.graph.as_real(otherwise).is_some_and(is_invalid) && self.graph.as_real(then).is_none();
        let fills_gap = self.graph.as_op(condition, Op::Equal).is_some_and(|[a, b]| a == b);
        if is_guard {
            return self.visit(then);
        }
        self.number(condition);
        let (then, otherwise) = (self.visit(then), self.visit(otherwise));
        if fills_gap && otherwise.is_none() { then } else { self.pair(then, otherwise) }
    }

    /// Whether a pass only joins something to the carried value, by one operation that commutes.
    /// It visits what is joined.
    fn accumulates(&mut self, value: Id, carried: Id, by: Option<Op>) -> bool {
        let (kind, arguments) = self.graph.parts(value);
        let (carrying, rest): (Vec<Id>, Vec<Id>) = arguments.iter().partition(|&&id| self.graph.uses(id, carried));
        let by = match (&kind, &carrying[..]) {
            (Kind::Index, &[array]) if *self.graph.kind(array) == Kind::Build => {
                self.subscripts(array, &rest, false);
                return self.inside_array(array, |uses, body| uses.accumulates(body, carried, by));
            }
            (Kind::Index, &[array]) if array == carried => {
                self.subscripts(array, &rest, true);
                return true;
            }
            (Kind::If, [_, _]) if rest == arguments[..1] && self.graph.size(value) < 4096 => by,
            (&Kind::Op(op @ (Op::Add | Op::Mul | Op::Max | Op::Min)), [_]) if by.is_none_or(|by| by == op) => Some(op),
            (Kind::Op(Op::Sub), [_]) if rest == arguments[1..] && by.is_none_or(|by| by == Op::Add) => Some(Op::Add),
            _ => return false,
        };
        rest.into_iter().for_each(|joined| self.number(joined));
        carrying.into_iter().all(|inner| self.accumulates(inner, carried, by))
    }

    fn term(&mut self, term: &Term) {
        let Some(site) = &term.site else { return self.number(term.log_density) };
        let variable = &self.model.variables[site.variable];
        self.subscripts(variable.buffer, &site.index, false);
        // A correlation factor is triangular in any order of its rows, and stands for a matrix that has none.
        if !matches!(variable.coordinates, Coordinates::Triangles(..)) {
            self.number(term.log_density);
        }
        // Likewise it does not matter which element a transform with fewer coordinates leaves out.
        if let Some(transform) = &site.transform
            && self.graph.shape(transform.position) == self.graph.shape(site.value)
        {
            self.number(transform.constrain);
        }
    }
}
