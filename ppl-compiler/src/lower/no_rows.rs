//! Checks for statistics of too few rows: a mean or an extreme of none, a spread of one.
//!
//! Each check runs under the loops and conditions through which its statistic reaches a variable or
//! the density. So one that is only used in the rows that are not there, or that the model itself
//! guards against, raises nothing.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::elaborate::Model;
use crate::ir::{Graph, Id, Kind, Op, Order, Reduction, Type};
use crate::model::{Class, Role};

/// The model's statements, with these checks before each that needs them.
pub fn with_row_checks(graph: &mut Graph, model: &mut Model) -> Id {
    graph.map_leaves(model.body, &mut |graph, statement| {
        let mut is_used = graph.bool(true);
        let (values, subject, fit_only) = match *graph.kind(statement) {
            Kind::Site(term) => {
                let term = &model.terms[term];
                let role = term.site.as_ref().map(|site| model.variables[site.variable].role);
                let text = term.text.replace("{ .. }", "..");
                let start = term.site.as_ref().and_then(|site| site.start);
                (
                    start.into_iter().chain([term.log_density]).collect(),
                    format!("`{text}`"),
                    !matches!(role, Some(Role::Observed { .. })),
                )
            }
            Kind::Write(_) => {
                let (buffer, value) = (graph.arguments(statement)[0], graph.arguments(statement)[1]);
                match model.variables.iter().find(|variable| variable.buffer == buffer) {
                    Some(own) => {
                        (vec![value], format!("`{}`", own.name), own.role == Role::Deterministic { pinned: true })
                    }
                    None => {
                        // A loop carries it, in one slot more than it has passes, and may have no pass.
                        let one = graph.int(1);
                        is_used = graph.shape(buffer).first().map_or(is_used, |&slots| graph.less(one, slots));
                        (vec![value], "a `let mut`".to_owned(), true)
                    }
                }
            }
            _ => return statement,
        };
        let checks = Reach { graph, model, subject, fit_only, done: FxHashMap::default() }.of_all(&values, false);
        let checks = graph.when(is_used, checks);
        graph.sequence(vec![checks, statement])
    })
}

struct Reach<'a> {
    graph: &'a mut Graph,
    model: &'a mut Model,
    /// What the statistics end up in, as a message names it.
    subject: String,
    /// Whether prediction takes the subject from the fit, or does without it.
    fit_only: bool,
    done: FxHashMap<(Id, bool), Id>,
}

impl Reach<'_> {
    /// The checks of the statistics that a node depends on. `tested` says that the value of some
    /// expression around it has been found not to be finite.
    fn checks(&mut self, id: Id, tested: bool) -> Id {
        if let Some(&done) = self.done.get(&(id, tested)) {
            return done;
        }
        let checks = if !tested && self.graph.ty(id) == Type::Real && self.is_fixed(id) {
            // Where the value can be known, it settles whether a statistic did any harm.
            let inner = self.checks(id, true);
            self.under(inner, |graph| {
                let finite = graph.is_finite(id);
                graph.not(finite)
            })
        } else {
            self.of_parts(id, tested)
        };
        self.done.insert((id, tested), checks);
        checks
    }

    fn of_parts(&mut self, id: Id, tested: bool) -> Id {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Buffer(..) | Kind::Op(Op::Detach) => self.graph.nothing(),
            Kind::If if crate::analyse::reuse::pin_tested_by(self.graph, self.model, arguments[0]).is_some() => {
                let (subject, done) = (self.subject.clone(), FxHashMap::default());
                Reach { graph: self.graph, model: self.model, subject, fit_only: true, done }
                    .checks(arguments[2], tested)
            }
            Kind::If => {
                let [test, then, otherwise] = [0, 1, 2].map(|at| self.checks(arguments[at], tested));
                if self.is_fixed(arguments[0]) {
                    let then = self.under(then, |_| arguments[0]);
                    let otherwise = self.under(otherwise, |graph| graph.not(arguments[0]));
                    self.union([then, otherwise])
                } else if self.graph.is_nothing(test) {
                    self.union([then, otherwise])
                } else {
                    // The model looks at the statistic before it uses it.
                    self.graph.nothing()
                }
            }
            // A bound beside the extreme of no rows takes its place.
            Kind::Op(Op::Max | Op::Min) if !tested => {
                let is_extreme = |graph: &Graph, id: Id| {
                    let inner = graph.as_op(id, Op::Neg).map_or(id, |[inner]| inner);
                    *graph.kind(inner) == Kind::Reduce(Reduction::Max)
                };
                let others: Vec<Id> = arguments.into_iter().filter(|&id| !is_extreme(self.graph, id)).collect();
                self.of_all(&others, tested)
            }
            Kind::Index if *self.graph.kind(arguments[0]) == Kind::Build => {
                let inner = self.checks(self.graph.body(arguments[0]), tested);
                let variables = self.graph.arguments(arguments[0]).iter().copied();
                let pairs: Vec<(Id, Id)> = variables.zip(arguments[1..].iter().copied()).collect();
                if pairs.iter().all(|&(_, index)| self.is_fixed(index)) {
                    self.graph.substitute(inner, &pairs)
                } else {
                    self.checks(arguments[0], tested)
                }
            }
            Kind::Build => {
                let (inner, shape) = (self.checks(self.graph.body(id), tested), self.graph.shape(id));
                arguments.iter().zip(shape).rev().fold(inner, |inner, (&variable, end)| {
                    let start = self.graph.int(0);
                    self.graph.make(Kind::For(Order::Forward), vec![variable, start, end, inner])
                })
            }
            Kind::Reduce(_) | Kind::For(_) => {
                let (range, inner) = (self.graph.range_of(id), self.checks(self.graph.body(id), tested));
                let inner = self.graph.repeat(Order::Forward, range, inner);
                if kind != Kind::Reduce(Reduction::Max) {
                    return inner;
                }
                let is_empty = self.graph.at_most(range.end, range.start);
                let own = self.report(id, "the least or greatest", "no rows", is_empty);
                self.union([own, inner])
            }
            Kind::Op(Op::Div)
                if *self.graph.kind(arguments[0]) == Kind::Reduce(Reduction::Sum) && self.is_count(arguments[1]) =>
            {
                let zero = self.graph.real(0.0);
                let is_empty = self.graph.equal(arguments[1], zero);
                let own = self.report(arguments[0], "a mean or a standard deviation", "too few rows", is_empty);
                let inner = self.of_all(&arguments, tested);
                self.union([own, inner])
            }
            _ => self.of_all(&arguments, tested),
        }
    }

    fn is_fixed(&self, id: Id) -> bool {
        // An event's own value is not bound outside its term, and is not among the fixed buffers.
        self.model.is_fixed(self.graph, id)
    }

    /// Whether a divisor is a number of rows, or a total of their weights.
    fn is_count(&self, divisor: Id) -> bool {
        let is_total = *self.graph.kind(divisor) == Kind::Reduce(Reduction::Sum);
        let counts_rows =
            |&id: &Id| matches!(self.graph.kind(id), Kind::Dim(_)) || self.graph.ty(id) == Type::Int && id != divisor;
        self.is_fixed(divisor) && (is_total || self.graph.reachable(divisor).iter().any(counts_rows))
    }

    fn of_all(&mut self, nodes: &[Id], tested: bool) -> Id {
        let checks: Vec<Id> = nodes.iter().map(|&id| self.checks(id, tested)).collect();
        self.union(checks)
    }

    /// Each check once, however many paths lead to it.
    fn union(&mut self, checks: impl IntoIterator<Item = Id>) -> Id {
        let mut distinct = BTreeSet::new();
        for check in checks {
            match self.graph.kind(check) {
                Kind::Sequence => distinct.extend(self.graph.arguments(check)),
                _ => distinct.extend([check]),
            }
        }
        self.graph.sequence(distinct.into_iter().collect())
    }

    fn under(&mut self, checks: Id, condition: impl FnOnce(&mut Graph) -> Id) -> Id {
        if self.graph.is_nothing(checks) {
            return checks;
        }
        let condition = condition(self.graph);
        self.graph.when(condition, checks)
    }

    /// A check that fails where a reduction `is_empty`.
    fn report(&mut self, reduction: Id, statistic: &str, rows: &str, is_empty: Id) -> Id {
        if self.graph.as_bool(is_empty) == Some(false) || !self.is_fixed(is_empty) {
            return self.graph.nothing();
        }
        let (graph, model) = (&*self.graph, &*self.model);
        let reached = graph.reachable(reduction);
        let data = model.data.iter().filter(|data| reached.contains(&data.buffer)).map(|data| &data.name);
        let variables = model.variables.iter().filter(|variable| {
            graph.uses(reduction, variable.buffer)
                || matches!(variable.role, Role::Observed { early, .. } if graph.uses(reduction, early))
        });
        let names: BTreeSet<&String> = data.chain(variables.map(|variable| &variable.name)).collect();
        let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
        let of = if names.is_empty() { String::new() } else { format!(" of {}", names.join(" and ")) };
        let mut message = format!("{} depends on {statistic}{of} over {rows}, which has no value", self.subject);
        let mut extents = Vec::new();
        for (id, _) in graph.linear_terms(graph.range_of(reduction).end).0 {
            if let Kind::Dim(dim) = *graph.kind(id) {
                message += &format!("; `{}` is {{{}}}", model.dims[dim], extents.len());
                extents.push(id);
            }
        }
        let check = self.model.condition(Class::TooFewRows { fit_only: self.fit_only }, message);
        let mut arguments = vec![self.graph.bool(false)];
        arguments.extend(extents.into_iter().map(|extent| self.graph.as_number(extent)));
        let check = self.graph.make(Kind::Check(check), arguments);
        self.graph.when(is_empty, check)
    }
}
