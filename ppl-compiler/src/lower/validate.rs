//! The checks that need only data, and so run when it is bound.

use super::no_rows::with_row_checks;
use super::{Program, has_unknown_gaps, optional_data, read_bound_data};
use crate::analyse::reuse::pin_read_by;
use crate::elaborate::{Event, Model};
use crate::ir::{Buffer, Graph, Id, Kind, Op};
use crate::marginalise::Sums;
use crate::model::{Class, Role};

pub fn validate(graph: &mut Graph, model: &mut Model, sums: Option<&Sums>) -> Program {
    let mut statements = vec![with_row_checks(graph, model)];
    statements.extend(sums.map(|sums| sums.checks(graph, model)));
    let (body, model) = (graph.sequence(statements), &*model);
    let body = Validator { graph, model }.statement(body, true);
    let body = read_bound_data(graph, model, body, |_| false);
    let own = model.variables.iter().flat_map(|variable| [variable.buffer, variable.marks]);
    let buffers: Vec<Id> = own.filter(|&buffer| graph.uses(body, buffer)).collect();
    let body = graph.scope(&buffers, body);
    graph.slice(body, &[Buffer::Failures]).into()
}

struct Validator<'a> {
    graph: &'a mut Graph,
    model: &'a Model,
}

impl Validator<'_> {
    /// `certain` is false under a condition on latents, which may never hold.
    fn statement(&mut self, statement: Id, certain: bool) -> Id {
        let (kind, mut arguments) = self.graph.parts(statement);
        match kind {
            Kind::Site(term) => match &self.model.terms[term].site {
                Some(site) => self.site(site),
                None => self.graph.nothing(),
            },
            Kind::Check(position) => self.check(statement, self.model.conditions[position].class, certain),
            Kind::Write(_) if self.is_known(statement) => statement,
            Kind::Write(_) => self.graph.nothing(),
            Kind::When if !self.is_known(arguments[0]) => self.statement(arguments[1], false),
            _ => {
                let first = if kind == Kind::Sequence { 0 } else { arguments.len() - 1 };
                arguments[first..].iter_mut().for_each(|inner| *inner = self.statement(*inner, certain));
                self.graph.make(kind, arguments)
            }
        }
    }

    fn is_known(&self, id: Id) -> bool {
        let graph = &*self.graph;
        let marks = |symbol| self.model.variables.iter().any(|variable| graph.symbol(variable.marks) == Some(symbol));
        let known = |&symbol: &_| !graph.is_buffer(symbol) || self.model.fixed.contains(&symbol) || marks(symbol);
        !graph.varies(id) && graph.free(id).iter().all(known)
    }

    fn site(&mut self, site: &Event) -> Id {
        let Role::Observed { data, .. } = self.model.variables[site.variable].role else {
            return self.statement(site.checks, true);
        };
        let value = self.graph.part(self.model.data[data].buffer, &site.index);
        self.graph.map_leaves(site.checks, &mut |graph, check| {
            let mut check_of_data = graph.substitute(check, &[(site.value, value)]);
            if optional_data(self.model, site.variable).is_some() && check_of_data != check {
                let present = shown_value_is_present(graph, check_of_data, site.index.len());
                check_of_data = graph.when(present, check_of_data);
            }
            Validator { graph, model: self.model }.statement(check_of_data, true)
        })
    }

    fn check(&mut self, check: Id, class: Class, certain: bool) -> Id {
        let wanted = match class {
            Class::Pieces(variable) => self.model.variables[variable].needs_marks,
            Class::Gaps(variable) => {
                has_unknown_gaps(self.model, variable) && self.model.variables[variable].needs_marks
            }
            Class::Structure | Class::NeedsObserved(_) => true,
            _ => certain,
        };
        if !wanted || !self.is_known(check) {
            return self.graph.nothing();
        }
        if matches!(class, Class::NeedsObserved(_) | Class::Pieces(_)) {
            return check;
        }
        // Observed data may be absent, and a local may have been made from it.
        let reached = self.graph.reachable(check);
        let mut given = Vec::new();
        for data in self.model.data.iter().filter(|data| data.observed) {
            if self.graph.reads_locals(check) || reached.contains(&data.buffer) {
                let (length, zero) = (self.graph.make(Kind::Length, vec![data.buffer]), self.graph.int(0));
                given.push(self.graph.less(zero, length));
            }
        }
        let given = [self.graph.all(&given), self.pins_are_final(&reached)];
        let given = self.graph.all(&given);
        self.graph.when(given, check)
    }

    /// Without its observed data, a model may be for a prediction, which will replace its pins.
    fn pins_are_final(&mut self, reached: &[Id]) -> Id {
        let (graph, model) = (&mut *self.graph, self.model);
        let is_read = |&id: &Id| *graph.kind(id) == Kind::Index && pin_read_by(graph, model, id).is_some();
        let Some(read) = reached.iter().copied().find(is_read) else { return graph.bool(true) };
        let (pin, zero) = (graph.arguments(read)[0], graph.int(0));
        let first = graph.index(pin, &vec![zero; graph.arguments(pin).len()]);
        let mut given = Vec::new();
        for data in model.data.iter().filter(|data| data.observed) {
            let length = graph.make(Kind::Length, vec![data.buffer]);
            given.push(graph.less(zero, length));
        }
        let either = [graph.is_number(first), graph.all(&given)];
        graph.op(Op::Or, &either)
    }
}

/// Whether the value that a check shows after its indices is not a gap.
fn shown_value_is_present(graph: &mut Graph, check: Id, rank: usize) -> Id {
    match graph.arguments(check).get(1 + rank) {
        Some(&value) => graph.op(Op::Equal, &[value, value]),
        None => graph.bool(false),
    }
}
