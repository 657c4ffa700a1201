//! Shows that whatever a model computes either belongs to one row and reads no other, or reads no row at all.
//!
//! Rows then meet only in the total of the log density. Throughout, `row` is the variable of the loop over all rows
//! that a node stands in, if there is one.

use ppl_abi::{SOLVERS, Treatment};
use rustc_hash::{FxHashMap, FxHashSet};

use super::obstacle::{Fault, Obstacle};
use crate::analyse::reuse::settle_pins;
use crate::elaborate::{Event, Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind, Limits, Op, Range, Reduction, Routine, Symbol};
use crate::model::{Class, Element, Role, Support};

type Shown = Result<(), Fault>;

pub(super) struct Locality<'a> {
    pub graph: &'a mut Graph,
    pub model: &'a Model,
    dim: usize,
    /// The dimension as a node.
    pub rows: Id,
    /// For each pin, whether it is given its value over all the rows.
    is_shared: Vec<bool>,
    /// The buffers that are declared anew for each row.
    of_one_row: FxHashSet<Symbol>,
    /// The statement that was last entered, as a message names it.
    subject: String,
    involving: FxHashMap<Id, bool>,
    shown: FxHashSet<(Id, Option<Id>)>,
}

impl<'a> Locality<'a> {
    pub fn new(graph: &'a mut Graph, model: &'a Model, dim: usize) -> Self {
        let rows = graph.leaf(Kind::Dim(dim));
        let (is_shared, of_one_row, subject, involving, shown) = Default::default();
        Self { graph, model, dim, rows, is_shared, of_one_row, subject, involving, shown }
    }

    /// Whether a node mentions the rows. A buffer has its extents for arguments, so every read along them does.
    pub fn involves(&mut self, id: Id) -> bool {
        if let Some(&known) = self.involving.get(&id) {
            return known;
        }
        let involves = id == self.rows
            || self.is_derived_from_rows(id)
            || self.inputs(id).into_iter().any(|inner| self.involves(inner));
        self.involving.insert(id, involves);
        involves
    }

    /// A node's arguments. For a solve, they are its formulas with the arguments put in, as those may read data too.
    fn inputs(&mut self, id: Id) -> Vec<Id> {
        let arguments = self.graph.arguments(id).to_vec();
        let Some(problem) = self.graph.problem_of(id).cloned() else { return arguments };
        let Limits { rtol, atol, max_steps } = problem.limits;
        let formulas = [problem.body, problem.start, problem.ends[0], problem.ends[1], rtol, atol, max_steps];
        let formulas = formulas.map(|formula| problem.applied(self.graph, formula, &arguments));
        formulas.into_iter().chain(problem.is_times(0).then(|| arguments[0])).collect()
    }

    fn is_derived_from_rows(&mut self, id: Id) -> bool {
        let Kind::Buffer(Buffer::Data(entry), _) = *self.graph.kind(id) else { return false };
        let model = self.model;
        let mut pending = vec![entry];
        while let Some(input) = pending.pop() {
            match model.derived.iter().find(|derived| derived.entry == input) {
                Some(derived) if derived.dims.contains(&self.dim) => return true,
                Some(derived) => pending.extend(&derived.data),
                None if input != entry && model.data.get(input).is_some_and(|data| self.involves(data.buffer)) => {
                    return true;
                }
                None => {}
            }
        }
        false
    }

    pub fn spans_rows(&self, range: Range) -> bool {
        range.end == self.rows && self.graph.as_int(range.start) == Some(0)
    }

    /// Checks the types of the data and the variables.
    pub fn declarations(&mut self) -> Result<(), Obstacle> {
        let model = self.model;
        for data in &model.data {
            self.declaration(data.buffer, data.element).map_err(|fault| fault.of(format!("`{}`", data.name)))?;
        }
        for variable in &model.variables {
            let is_along = self.involves(variable.buffer);
            let shown = match variable.treatment {
                Treatment::Gibbs => Err(Fault::Gibbs),
                Treatment::Moved if is_along && variable.role == Role::Latent => Err(Fault::Latent),
                Treatment::Summed if is_along && variable.cap.is_some() => Err(Fault::Capped),
                _ if variable.cap.is_some_and(|cap| self.involves(cap)) => Err(Fault::Together),
                _ => self.declaration(variable.buffer, variable.element),
            };
            shown.map_err(|fault| fault.of(format!("`{}`", variable.name)))?;
        }
        Ok(())
    }

    fn declaration(&mut self, buffer: Id, element: Element) -> Shown {
        if matches!(element, Element::Index(axis) if self.involves(axis)) {
            return Err(Fault::Indexes);
        }
        self.axis_of_rows(buffer).map(drop).map_err(|_| Fault::Axis)
    }

    /// The one axis of an array that runs along the rows, if any does.
    fn axis_of_rows(&mut self, array: Id) -> Result<Option<usize>, Fault> {
        let shape = self.graph.shape(array);
        match Vec::from_iter((0..shape.len()).filter(|&axis| self.is_made_of_rows(shape[axis])))[..] {
            [] => Ok(None),
            [axis] if shape[axis] == self.rows => Ok(Some(axis)),
            [_] => Err(Fault::OtherRows),
            _ => Err(Fault::Together),
        }
    }

    /// Whether an integer is the number of rows, times something, plus something.
    fn is_made_of_rows(&self, integer: Id) -> bool {
        self.graph.linear_terms(integer).0.iter().any(|term| term.0 == self.rows)
    }

    pub fn model_body(&mut self, is_shared: Vec<bool>) -> Result<(), Obstacle> {
        self.is_shared = is_shared;
        let body = self.as_it_runs(self.model.body);
        let body = self.without_checks_of_data(body);
        self.statement(body, None).map_err(|fault| fault.of(std::mem::take(&mut self.subject)))
    }

    fn as_it_runs(&mut self, id: Id) -> Id {
        settle_pins(self.graph, self.model, id, |pin| Some(self.is_shared.get(pin) == Some(&true)))
    }

    /// Binding runs those on each rank's rows, and they add nothing to the density.
    fn without_checks_of_data(&mut self, statement: Id) -> Id {
        let model = self.model;
        self.graph.map_leaves(statement, &mut |graph, leaf| {
            let is_of_data = match *graph.kind(leaf) {
                Kind::Check(check) => {
                    let class = model.conditions[check].class;
                    matches!(class, Class::Pieces(_) | Class::Gaps(_) | Class::NeedsObserved(_) | Class::Structure)
                        || model.is_fixed(graph, leaf)
                }
                Kind::Write(_) => model.variables.iter().any(|variable| variable.marks == graph.arguments(leaf)[0]),
                _ => false,
            };
            if is_of_data { graph.nothing() } else { leaf }
        })
    }

    fn statement(&mut self, statement: Id, row: Option<Id>) -> Shown {
        let (kind, arguments) = self.graph.parts(statement);
        match kind {
            Kind::Sequence => arguments.into_iter().try_for_each(|inner| self.statement(inner, row)),
            Kind::Scope => {
                if row.is_some() {
                    self.of_one_row.extend(arguments.iter().filter_map(|&buffer| self.graph.symbol(buffer)));
                }
                self.statement(self.graph.body(statement), row)
            }
            // What a condition or a loop holds comes first, and so gives the message its subject.
            Kind::When => self.statement(arguments[1], row).and_then(|()| self.value(arguments[0], row)),
            Kind::For(_) => {
                let range = self.graph.range_of(statement);
                if !self.is_made_of_rows(range.end) {
                    if row == Some(range.variable) {
                        return Err(Fault::Together);
                    }
                    self.statement(arguments[3], row)?;
                    return self.value(range.start, row).and_then(|()| self.value(range.end, row));
                }
                self.statement(arguments[3], Some(range.variable))?;
                match row {
                    None if self.spans_rows(range) => Ok(()),
                    None => Err(Fault::OtherRows),
                    Some(_) => Err(Fault::Together),
                }
            }
            Kind::Write(_) => {
                let owner = self.model.variables.iter().find(|variable| variable.buffer == arguments[0]);
                self.subject = owner.map_or("a `let`".to_owned(), |variable| format!("`{}`", variable.name));
                self.target(arguments[0], &arguments[2..], row)?;
                self.value(arguments[1], row)
            }
            Kind::Check(check) => {
                self.subject = "a condition on the latents".to_owned();
                if let Class::Solved { solver, .. } = self.model.conditions[check].class {
                    self.subject = format!("`{}`", SOLVERS[solver]);
                    // The test of an ODE reads its last row, which is not what the user should hear of.
                    for node in self.graph.reachable(arguments[0]) {
                        if self.graph.problem_of(node).is_some() && self.axis_of_rows(node)?.is_some() {
                            return Err(Fault::Together);
                        }
                    }
                }
                self.value(arguments[0], row)
            }
            Kind::Site(term) => self.term(&self.model.terms[term], row),
            _ => Err(Fault::Together),
        }
    }

    /// A pass for one row may write only what is that row's.
    fn target(&mut self, buffer: Id, index: &[Id], row: Option<Id>) -> Shown {
        self.subscripts(buffer, index, row)?;
        let is_own = self.axis_of_rows(buffer)?.is_some_and(|axis| axis < index.len())
            || self.graph.symbol(buffer).is_some_and(|symbol| self.of_one_row.contains(&symbol));
        if row.is_none() || is_own { Ok(()) } else { Err(Fault::OtherRows) }
    }

    fn subscripts(&mut self, array: Id, index: &[Id], row: Option<Id>) -> Shown {
        let along = self.axis_of_rows(array)?;
        for (axis, extent) in self.graph.shape(array).into_iter().enumerate() {
            match index.get(axis) {
                Some(&at) if Some(axis) == along && Some(at) != row => return Err(Fault::OtherRows),
                _ if Some(axis) == along => {}
                at => at.into_iter().chain([&extent]).try_for_each(|&integer| self.value(integer, row))?,
            }
        }
        Ok(())
    }

    fn term(&mut self, term: &Term, row: Option<Id>) -> Shown {
        let subject = format!("`{}`", term.text);
        self.subject.clone_from(&subject);
        let log_density = self.as_it_runs(term.log_density);
        let shown = match &term.site {
            Some(event) => self.event(event, row).and_then(|()| self.value(log_density, row)),
            None if row.is_none() => self.additive(log_density),
            None => self.value(log_density, row),
        };
        self.subject = subject;
        shown?;
        if row.is_some() || self.involves(log_density) { self.shared_states(term) } else { Ok(()) }
    }

    fn event(&mut self, event: &Event, row: Option<Id>) -> Shown {
        if self.axis_of_rows(event.value)?.is_some() {
            return Err(Fault::Together);
        }
        self.target(self.model.variables[event.variable].buffer, &event.index, row)?;
        let mut formulas = event.inputs.values.clone();
        formulas.extend(event.start.into_iter().chain(event.marginal));
        formulas.extend(event.transform.iter().flat_map(|own| [own.constrain, own.log_jacobian, own.unconstrain]));
        if let Support::Interval(lower, upper) = event.support {
            formulas.extend([lower, upper]);
        }
        // Draws of what lies along the rows reach no trace.
        if row.is_none() {
            formulas.extend(event.moment.into_iter().chain(event.draw));
        }
        for formula in formulas {
            let formula = self.as_it_runs(formula);
            self.value(formula, row)?;
        }
        let checks = self.as_it_runs(event.checks);
        let checks = self.without_checks_of_data(checks);
        self.statement(checks, row)
    }

    /// A sum over a state factors by row only if the state is one row's.
    fn shared_states(&mut self, term: &Term) -> Shown {
        let model = self.model;
        let (mut pending, mut seen) = (term.reads.clone(), FxHashSet::default());
        while let Some(position) = pending.pop() {
            let variable = &model.variables[position];
            if matches!(variable.role, Role::Deterministic { .. }) {
                pending.extend(variable.parents.iter().filter(|&&parent| seen.insert(parent)));
            } else if variable.treatment == Treatment::Summed && !self.involves(variable.buffer) {
                return Err(Fault::SharedState(variable.name.clone()));
            }
        }
        Ok(())
    }

    /// A potential may hold sums over the rows, and their count, provided that it is linear in them.
    fn additive(&mut self, id: Id) -> Shown {
        if !self.involves(id) || id == self.rows {
            return Ok(());
        }
        let (kind, arguments) = self.graph.parts(id);
        let linear_in: &[Id] = match kind {
            Kind::Op(Op::Add | Op::Sub | Op::Neg | Op::ToReal) | Kind::Affine(..) => &arguments,
            Kind::Op(Op::Mul) | Kind::If if !self.involves(arguments[0]) => &arguments[1..],
            Kind::Op(Op::Mul | Op::Div) if !self.involves(arguments[1]) => &arguments[..1],
            Kind::Reduce(Reduction::Sum) if self.spans_rows(self.graph.range_of(id)) => {
                return self.value(arguments[3], Some(arguments[0]));
            }
            Kind::Reduce(Reduction::Sum) if !self.involves(arguments[1]) && !self.involves(arguments[2]) => {
                &arguments[3..]
            }
            _ => return self.value(id, None),
        };
        linear_in.iter().try_for_each(|&inner| self.additive(inner))
    }

    /// A number or an array. Each element of an array that runs along the rows belongs to its own row.
    pub fn value(&mut self, id: Id, row: Option<Id>) -> Shown {
        // Loops of the same depth share a variable, so this one may be bound again inside a node that does not use it.
        let row = row.filter(|&variable| self.graph.uses(id, variable));
        if row.is_none() && !self.involves(id) || self.shown.contains(&(id, row)) {
            return Ok(());
        }
        self.parts(id, row)?;
        self.shown.insert((id, row));
        Ok(())
    }

    fn parts(&mut self, id: Id, row: Option<Id>) -> Shown {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Dim(_) => Err(Fault::Count),
            Kind::Variable(_) => Err(Fault::Position),
            Kind::Length if self.axis_of_rows(arguments[0])?.is_some() => Err(Fault::Count),
            Kind::Buffer(..) if self.is_derived_from_rows(id) => Err(Fault::Derived),
            Kind::Buffer(..) => self.subscripts(id, &[], row),
            Kind::Index => {
                self.value(arguments[0], row)?;
                self.subscripts(arguments[0], &arguments[1..], row)
            }
            Kind::Reduce(_) if self.is_made_of_rows(arguments[2]) => Err(Fault::Statistic),
            Kind::Reduce(_) => {
                arguments[1..3].iter().try_for_each(|&end| self.value(end, row))?;
                self.value(arguments[3], row.filter(|&variable| variable != arguments[0]))
            }
            Kind::Build => {
                self.subscripts(id, &[], row)?;
                let (variables, body) = (&arguments[..arguments.len() / 2], self.graph.body(id));
                match self.axis_of_rows(id)? {
                    Some(_) if row.is_some() => Err(Fault::Together),
                    Some(axis) => self.value(body, Some(variables[axis])),
                    None => self.value(body, row.filter(|variable| !variables.contains(variable))),
                }
            }
            Kind::Result(_) => {
                let subject = self.subject.clone();
                let shown = self.statement(arguments[0], row);
                self.subject = subject;
                shown.and_then(|()| self.subscripts(id, &[], row))
            }
            Kind::Call(routine) => {
                for (position, argument) in self.inputs(id).into_iter().enumerate() {
                    let argument = self.as_it_runs(argument);
                    match self.axis_of_rows(argument)? {
                        // The rows of a product's left side, and the columns of its right, stay apart.
                        Some(axis) if routine == Routine::Matmul && axis == position => {}
                        Some(_) if routine == Routine::Matmul => return Err(Fault::Statistic),
                        Some(_) => return Err(Fault::Together),
                        None => {}
                    }
                    self.value(argument, row)?;
                }
                self.subscripts(id, &[], row)
            }
            _ => arguments.into_iter().try_for_each(|inner| self.value(inner, row)),
        }
    }
}
