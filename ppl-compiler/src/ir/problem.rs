//! What a solver is asked: an equation or an integral, in terms of stand-ins for all that it reads.
//!
//! To every pass a solve is one `Routine::Solver`, whose arguments take the places of those stand-ins. Only
//! the scheduler has it written out, so no rewrite can change a step of it.

use super::{Graph, Id, Kind, Op, Routine, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Ode { is_stiff: bool },
    Root,
    System,
    Integral,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Problem {
    pub method: Method,
    /// A buffer or a loop variable for each argument of the call. An ODE's first is its times.
    pub parameters: Vec<Id>,
    /// A buffer for the closure's number: the time, the unknown of a root, or the variable of an integral.
    pub scalar: Id,
    /// A buffer for its vector: the state, or the unknowns of a system.
    pub vector: Id,
    /// The closure's value.
    pub body: Id,
    /// The vector's first value.
    pub start: Id,
    /// Those of a bracket or an integral. An ODE begins at the first.
    pub ends: [Id; 2],
    pub limits: Limits,
    /// With any, the call gives the solution's slopes along these parameters, on a last axis. An ODE's ends with the
    /// solution that they were found with.
    pub along: Vec<usize>,
    /// With any, an ODE's solution is the one that comes with its slopes along these.
    pub shares_slopes: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub rtol: Id,
    pub atol: Id,
    pub max_steps: Id,
}

impl Problem {
    /// Whether a parameter is an ODE's times. Each row moves with its own time alone, so they share one slope.
    pub fn is_times(&self, parameter: usize) -> bool {
        parameter == 0 && matches!(self.method, Method::Ode { .. })
    }

    /// Where the slopes of each of `along` begin, and last how many there are in all.
    pub fn columns(&self, graph: &mut Graph) -> Vec<Id> {
        let mut offsets = vec![graph.int(0)];
        for &parameter in &self.along {
            let shape = if self.is_times(parameter) { Vec::new() } else { graph.shape(self.parameters[parameter]) };
            let count = graph.volume(&shape);
            offsets.push(graph.add(offsets[offsets.len() - 1], count));
        }
        offsets
    }

    /// `id`, with a call's arguments in place of the parameters.
    pub fn applied(&self, graph: &mut Graph, id: Id, arguments: &[Id]) -> Id {
        graph.substitute(id, &Vec::from_iter(self.parameters.iter().copied().zip(arguments.iter().copied())))
    }
}

impl Graph {
    pub fn solve(&mut self, problem: Problem, arguments: &[Id]) -> Id {
        let position = self.problems.iter().position(|known| *known == problem).unwrap_or_else(|| {
            self.problems.push(problem);
            self.problems.len() - 1
        });
        self.call(Routine::Solver(position), arguments)
    }

    /// What a node solves, if it is a solve.
    pub fn problem_of(&self, id: Id) -> Option<&Problem> {
        let Kind::Call(Routine::Solver(position)) = *self.kind(id) else { return None };
        Some(&self.problems[position])
    }

    pub(super) fn shape_of_solution(&mut self, problem: usize, arguments: &[Id]) -> Vec<Id> {
        let problem = self.problems[problem].clone();
        let mut shape = match problem.method {
            Method::Ode { .. } => [self.shape(problem.parameters[0]), self.shape(problem.vector)].concat(),
            Method::System => self.shape(problem.vector),
            Method::Root | Method::Integral => vec![self.int(1)],
        };
        if !problem.along.is_empty() {
            let count = problem.columns(self)[problem.along.len()];
            shape.push(self.offset(count, i64::from(matches!(problem.method, Method::Ode { .. }))));
        }
        shape.into_iter().map(|extent| problem.applied(self, extent, arguments)).collect()
    }

    /// How much the element `at` of a solution moves, to first order, if its arguments move by `changes`.
    ///
    /// This is linear in `changes` and has no other derivative, so it serves forward and reverse mode alike.
    pub fn change_of_solution(&mut self, call: Id, changes: &[Option<Id>], at: &[Id]) -> Id {
        let (arguments, zero) = (self.arguments(call).to_vec(), self.real(0.0));
        let along = Vec::from_iter((0..changes.len()).filter(|&parameter| changes[parameter].is_some()));
        let Some(problem) = self.problem_of(call).filter(|_| !along.is_empty()) else { return zero };
        let problem = Problem { along, shares_slopes: Vec::new(), ..problem.clone() };
        let (slopes, columns) = (self.solve(problem.clone(), &arguments), problem.columns(self));
        let mut terms = Vec::new();
        for ((&parameter, &change), first) in problem.along.iter().zip(changes.iter().flatten()).zip(columns) {
            let (ranges, change) = match problem.is_times(parameter) {
                true => (Vec::new(), self.index(change, &at[..1])),
                false => self.each_element(change),
            };
            let (shape, index): (Vec<Id>, Vec<Id>) = ranges.iter().map(|range| (range.end, range.variable)).unzip();
            let (first, place) = (problem.applied(self, first, &arguments), self.flatten(&shape, &index));
            let column = self.add(first, place);
            let slope = self.index(slopes, &[at, &[column]].concat());
            let slope = self.op(Op::Detach, &[slope]);
            let term = self.mul(slope, change);
            terms.push(ranges.iter().rev().fold(term, |inner, &range| self.sum(range, inner)));
        }
        self.total(&terms)
    }

    /// Those arguments of a solve that have derivatives, unless they are constant.
    pub fn moving_arguments(&self, call: Id, is_constant: impl Fn(Id) -> bool) -> Vec<Option<Id>> {
        let moves = |&argument: &Id| self.ty(argument) != Type::Int && !is_constant(argument);
        self.arguments(call).iter().map(|&argument| Some(argument).filter(moves)).collect()
    }
}
