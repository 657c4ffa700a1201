//! Takes values out of loops and keeps them in arrays. The passes say which values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::share::share;
use super::{Log, Pass};
use crate::ir::loops::{inside, is_recurrence, loops_of, tabulate};
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction, Type};

/// A pass's rule for what is worth storing.
#[derive(Clone, Copy)]
pub struct Store {
    /// Whether a value should leave these loops, which are around it, outermost first.
    pub applies: fn(&Graph, Id, &[(Range, Role)]) -> bool,
    /// The line for `explain()`, given the names of what the value reads.
    pub note: fn(&str) -> String,
}

/// What a loop is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Parallel,
    Recurrence,
    /// A sum that the gradient runs a second time.
    Repeated,
    /// An axis of an array, which the gradient also runs over again.
    Element,
}

type Context = Vec<(Range, Role)>;

struct Storer<'a, 'b> {
    graph: &'a mut Graph,
    passes: &'a [&'a Pass],
    log: &'a mut Log<'b>,
    done: FxHashMap<(Id, Context), Id>,
    /// Arrays made from the same variables are shared by the loops that need them.
    variables: Vec<Id>,
    /// The solves that fill tables, and so are where they belong.
    placed: FxHashSet<Id>,
}

pub fn store(graph: &mut Graph, statement: Id, passes: &[&Pass], log: &mut Log) -> Id {
    let (done, variables, placed) = Default::default();
    let stored = Storer { graph, passes, log, done, variables, placed }.visit(statement, &[]);
    share(graph, stored)
}

impl Storer<'_, '_> {
    fn visit(&mut self, id: Id, mut context: &[(Range, Role)]) -> Id {
        let graph = &*self.graph;
        if graph.ty(id) != Type::Statement && (graph.is_data(id) || graph.arguments(id).is_empty()) {
            return id;
        }
        if !graph.reads_locals(id) {
            context = &context
                [..context.iter().rposition(|(range, _)| graph.uses(id, range.variable)).map_or(0, |last| last + 1)];
        }
        let key = (id, context.to_vec());
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let result = self.store(id, context).unwrap_or_else(|| self.descend(id, context));
        self.done.insert(key, result);
        result
    }

    fn descend(&mut self, id: Id, context: &[(Range, Role)]) -> Id {
        let (kind, mut arguments) = self.graph.parts(id);
        let role = match kind {
            Kind::Reduce(Reduction::Sum) => Role::Repeated,
            Kind::Build if *self.graph.kind(self.graph.body(id)) != Kind::Op(Op::Exp) => Role::Element,
            _ if is_recurrence(self.graph, id) => Role::Recurrence,
            _ => Role::Parallel,
        };
        let inner = loops_of(self.graph, id)
            .into_iter()
            .fold(context.to_vec(), |outer, range| inside(self.graph, &outer, range, role));
        let last = arguments.len().saturating_sub(1);
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.visit(*argument, if position == last { &inner } else { context });
        }
        self.graph.make(kind, arguments)
    }

    fn store(&mut self, id: Id, context: &[(Range, Role)]) -> Option<Id> {
        let graph = &*self.graph;
        let is_work = match graph.kind(id) {
            Kind::Index | Kind::Op(Op::Neg) => false,
            Kind::Call(_) => !self.placed.contains(&id),
            _ => graph.ty(id) == Type::Real,
        };
        if !is_work || graph.reads_locals(id) {
            return None;
        }
        let (from, pass, rule) = (0..context.len()).find_map(|depth| {
            let mut rules = self.passes.iter().filter_map(|&pass| Some((depth, pass, pass.stores?)));
            rules.find(|(.., rule)| (rule.applies)(graph, id, &context[depth..]))
        })?;
        let mut used: Vec<(Range, Role)> =
            context[from..].iter().copied().filter(|(range, _)| graph.uses(id, range.variable)).collect();
        let shape = self.graph.shape(id);
        let ragged = |end: Id| context[from..].iter().any(|(range, _)| self.graph.uses(end, range.variable));
        if used.iter().flat_map(|(range, _)| [range.start, range.end]).chain(shape).any(ragged) {
            return None;
        }
        let subject = self.log.subject(self.graph, id);
        self.log.of(pass).note((rule.note)(&subject));
        // Lanes run along the last axis, and a recurrence is the long one. But a call is made anew in each pass
        // of the loops that it uses, so those come first.
        let mut calls = self.graph.reachable(id);
        calls.retain(|&inner| matches!(self.graph.kind(inner), Kind::Call(_)) && !self.graph.is_data(inner));
        used.sort_by_key(|&(range, role)| {
            (calls.iter().all(|&call| !self.graph.uses(call, range.variable)), role == Role::Recurrence)
        });
        let ranges: Vec<Range> = used.iter().map(|&(range, _)| range).collect();
        let (array, index) = tabulate(self.graph, id, &ranges, &mut self.variables);
        let solves = self.graph.reachable(array).into_iter().filter(|&inner| self.graph.problem_of(inner).is_some());
        self.placed.extend(solves.filter(|&inner| self.graph.kind(inner) == self.graph.kind(id)));
        let array = self.visit(array, &context[..from]);
        Some(self.graph.part(array, &index))
    }
}
