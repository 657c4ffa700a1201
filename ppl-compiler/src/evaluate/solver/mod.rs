//! `ode`, `root`, `solve_system` and `integral`: checks a call, and states its problem.

mod capture;
mod tuning;

use proc_macro2::Ident;

use super::{Checked, Evaluator, Host, all};
use crate::diagnostics::Place;
use crate::ir::{Graph, Id, Kind, Method, Op, Order, Problem, Routine, Type};
use crate::model::{Class, Element, Tensor, Value};
use crate::syntax::{Expr, ExprKind, text};

pub use tuning::Tuning;

/// A vector of at most this many elements, by its literal size, is taken apart.
const MOST_LISTED: i64 = 16;

/// A closure's parameters and its body.
type Closure<'a> = (Vec<&'a Ident>, &'a Expr);

fn as_closure(mut expr: &Expr) -> Closure<'_> {
    let mut parameters = Vec::new();
    while let ExprKind::Closure(parameter, body) = &expr.kind {
        parameters.push(parameter);
        expr = body;
    }
    (parameters, expr)
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn solver(&mut self, name: &str, exprs: &'a [Expr], place: Place) -> Checked<Tensor> {
        let closure = exprs.last().map(as_closure);
        match (name, exprs, closure) {
            ("ode", [start, t0, times, _], Some(closure)) if closure.0.len() == 2 => {
                self.ode([start, t0, times], &closure)
            }
            ("solve_system", [guess, _], Some(closure)) if closure.0.len() == 1 => self.system(guess, &closure),
            ("root" | "integral", [range, _], Some(closure)) if closure.0.len() == 1 => {
                self.on_interval(name, range, &closure)
            }
            ("ode", ..) => {
                let form = "the form is `ode(start, t0, times, |t, y| slope)`";
                self.fail(
                    place,
                    format!("{form}; the closure reads what it needs, or passes it on, as in `|t, y| f(y, rate)`"),
                )
            }
            ("solve_system", ..) => self.fail(place, "the form is `solve_system(guess, |x| residuals)`"),
            _ => self.fail(place, format!("the form is `{name}(a..b, |x| expression)`")),
        }
    }

    fn ode(&mut self, exprs: [&'a Expr; 3], closure: &Closure<'a>) -> Checked<Tensor> {
        let values = all(exprs.map(|expr| self.evaluate_tensor(expr)))?;
        let [start, t0, times] = [0, 1, 2].map(|at| self.typed(values[at].node, Element::Real).node);
        let (shape, own) = (self.graph.shape(start), self.graph.shape(times));
        if self.graph.ty(t0) == Type::Array || own.len() > 1 {
            let (t0, times) = (self.describe(values[1]), self.describe(values[2]));
            let message =
                format!("`ode` takes one time to start from and then a vector of times, not `{t0}` and `{times}`");
            return self.fail(exprs[1].place.to(exprs[2].place), message);
        }
        let times = flat(&mut self.graph, times);
        self.check_times(t0, times, exprs[2]);
        let method = Method::Ode { is_stiff: self.tuning.is_stiff };
        let solution = self.pose(method, closure, start, [t0; 2], &[times])?;
        let failure = format!(
            "did not reach the end of `{}`: its solution blew up, its slope was NaN or read outside an array, or it \
             took more than `max_steps`",
            shown(exprs[2])
        );
        self.expect_solved(solution, "ode", failure);
        let zero = self.graph.int(0);
        Ok(Tensor::real(self.graph.tabulate(&[&own[..], &shape].concat(), |graph, at| {
            let place = graph.flatten(&shape, &at[own.len()..]);
            graph.index(solution, &[if own.is_empty() { zero } else { at[0] }, place])
        })))
    }

    fn check_times(&mut self, t0: Id, times: Id, written: &Expr) {
        let (count, name) = (self.graph.shape(times), shown(written));
        self.over_shape(&count, |evaluator, at| {
            let graph = &mut evaluator.graph;
            let (time, earlier, zero) = (graph.index(times, at), graph.offset(at[0], -1), graph.int(0));
            let (earlier, is_finite, is_first) =
                (graph.index(times, &[earlier]), graph.is_finite(time), graph.equal(at[0], zero));
            let (is_later, follows_start) = (graph.at_most(earlier, time), graph.at_most(t0, time));
            let is_in_order = graph.op(Op::Or, &[is_first, is_later]);
            let mut numbers = vec![at[0], time, time];
            let passes = evaluator.passes_behind(times, &mut numbers);
            let element = format!(
                "the times of `ode` must be finite and in order, but{passes} element {{0}} of `{name}` is {{1}}"
            );
            // A check is made when data is bound only if all that it shows is known by then.
            let failures = [
                (is_finite, "", time),
                (is_in_order, ", after {2}", earlier),
                (follows_start, ", before the start at {2}", t0),
            ];
            for (holds, why, other) in failures {
                numbers[2] = other;
                evaluator.expect(Class::Argument, format!("{element}{why}"), holds, &numbers);
            }
        });
    }

    fn system(&mut self, guess: &'a Expr, closure: &Closure<'a>) -> Checked<Tensor> {
        let start = self.evaluate_tensor(guess)?;
        let (start, zero) = (self.typed(start.node, Element::Real).node, self.graph.real(0.0));
        let (solution, shape) = (self.pose(Method::System, closure, start, [zero; 2], &[])?, self.graph.shape(start));
        self.expect_solved(solution, "solve_system", format!("found no zero from `{}`", shown(guess)));
        Ok(Tensor::real(self.graph.tabulate(&shape, |graph, at| {
            let place = graph.flatten(&shape, at);
            graph.index(solution, &[place])
        })))
    }

    /// With arrays for ends, there is a solve for each element.
    fn on_interval(&mut self, name: &str, range: &'a Expr, closure: &Closure<'a>) -> Checked<Tensor> {
        let method = if name == "root" { Method::Root } else { Method::Integral };
        let Value::Range(low, high) = self.evaluate(range)? else {
            return self.fail(range.place, "this should be a range, such as `0.0..1.0`");
        };
        if method == Method::Root
            && [low, high].iter().any(|&end| self.graph.as_real(end).is_some_and(f64::is_infinite))
        {
            return self.fail(
                range.place,
                "`root` needs both ends of a bracket; with none, use `solve_system(guess, |x| ..)`",
            );
        }
        let failure = match method {
            Method::Root => {
                format!("found no zero in `{}`: the signs at its ends must differ, with no jump between", shown(range))
            }
            _ => format!("over `{}` did not converge: it may be infinite, or meet NaN", shown(range)),
        };
        self.elementwise(&[Tensor::real(low), Tensor::real(high)], range.place, |evaluator, ends| {
            let (unused, zero) = (evaluator.graph.real(0.0), evaluator.graph.int(0));
            let solution = evaluator.pose(method, closure, unused, [ends[0].node, ends[1].node], &[])?;
            evaluator.expect_solved(solution, name, failure);
            Ok(Tensor::real(evaluator.graph.index(solution, &[zero])))
        })
    }

    /// The solve of a problem, whose closure gives a value with the shape of `start`.
    fn pose(&mut self, method: Method, closure: &Closure<'a>, start: Id, ends: [Id; 2], given: &[Id]) -> Checked<Id> {
        let (limits, shape) = (self.limits_of(method), self.graph.shape(start));
        let size = self.graph.volume(&shape);
        let (scalar, vector) = (self.graph.local(&[]), self.graph.local(&[size]));
        let number = self.graph.index(scalar, &[]);
        let shaped = self.graph.tabulate(&shape, |graph, at| {
            let place = graph.flatten(&shape, at);
            graph.index(vector, &[place])
        });
        let value = match method {
            Method::Ode { .. } => self.inside_solver(closure, &[number, shaped], [scalar, vector]),
            Method::System => self.inside_solver(closure, &[shaped], [scalar, vector]),
            Method::Root | Method::Integral => self.inside_solver(closure, &[number], [scalar, vector]),
        }?;
        if self.graph.shape(value.node) != shape || value.element == Element::Bool {
            let (wanted, found) = (self.type_text(Element::Real, &shape), self.describe(value));
            let why = match method {
                Method::Ode { .. } => "as the state is",
                Method::System => "as the guess is",
                Method::Root => "so use `solve_system` for several unknowns",
                Method::Integral => "so put the integral inside `array(..)` for several",
            };
            return self.fail(closure.1.place, format!("this is `{found}`, but must be `{wanted}`, {why}"));
        }
        let mut body = self.typed(value.node, Element::Real).node;
        if matches!(method, Method::Ode { .. } | Method::System) {
            body = flat(&mut self.graph, body);
        }
        let (start, (parameters, along, shares_slopes)) = (flat(&mut self.graph, start), Default::default());
        let problem = Problem { method, parameters, scalar, vector, body, start, ends, limits, along, shares_slopes };
        let solution = capture::solve(&mut self.graph, &problem, given);
        let inside = self.graph.problem_of(solution).map_or_else(Vec::new, |closed| self.graph.reachable(closed.body));
        if inside.iter().any(|&id| *self.graph.kind(id) == Kind::Call(Routine::Eigh)) {
            return self
                .fail(closure.1.place, "in a solver's closure, `eigh` cannot depend on the closure's parameters");
        }
        Ok(solution)
    }

    fn inside_solver(&mut self, (names, body): &Closure<'a>, values: &[Id], stand_ins: [Id; 2]) -> Checked<Tensor> {
        let depth = self.scope.bindings.len();
        let named = all(names.iter().zip(values).map(|(name, &value)| {
            // `t` and `y` are the usual names both here and for data, so these may shadow anything but a dimension.
            let allowed = if self.host.dims().contains(&text(name)) { self.check_local_name(name) } else { Ok(()) };
            self.note_local(name, &Tensor::real(value).into());
            self.bind(text(name), allowed.is_ok().then(|| Tensor::real(value).into()), false);
            allowed
        }));
        let (value, checks) = self.collect(|evaluator| evaluator.sealing(|inner| inner.evaluate_tensor(body)));
        self.scope.bindings.truncate(depth);
        let checks = self.checks_outside(checks, stand_ins, false);
        self.emit(checks);
        named.and(value)
    }

    /// Those of a closure's checks that can be made without its arguments. Under a condition on those, as under one
    /// on latents, only indices are checked.
    fn checks_outside(&mut self, statement: Id, stand_ins: [Id; 2], is_doubtful: bool) -> Id {
        let (kind, arguments) = self.graph.parts(statement);
        let is_inside = |id: &Id| stand_ins.iter().any(|&own| self.graph.uses(*id, own));
        match kind {
            Kind::Sequence => {
                let parts = arguments.iter().map(|&inner| self.checks_outside(inner, stand_ins, is_doubtful)).collect();
                self.graph.sequence(parts)
            }
            Kind::When if is_inside(&arguments[0]) => self.checks_outside(arguments[1], stand_ins, true),
            Kind::When | Kind::For(Order::Forward | Order::Leading) => {
                let head = &arguments[..arguments.len() - 1];
                let body = self.checks_outside(arguments[head.len()], stand_ins, is_doubtful);
                self.graph.make(kind, [head, &[body]].concat())
            }
            Kind::Check(check)
                if !is_inside(&statement)
                    && (!is_doubtful || self.tables.conditions[check].class == Class::Structure) =>
            {
                statement
            }
            _ => self.graph.nothing(),
        }
    }

    /// A solve that has failed stays NaN to its last element.
    fn expect_solved(&mut self, solution: Id, name: &str, failure: String) {
        let Kind::Call(Routine::Solver(problem)) = *self.graph.kind(solution) else { return };
        let (shape, graph) = (self.graph.shape(solution), &mut self.graph);
        let last = Vec::from_iter(shape.iter().map(|&extent| graph.offset(extent, -1)));
        let (last, size, zero) = (graph.index(solution, &last), graph.volume(&shape), graph.int(0));
        let either = [graph.at_most(size, zero), graph.is_number(last)];
        let holds = graph.op(Op::Or, &either);
        let solver = ppl_abi::SOLVERS.iter().take_while(|&&known| known != name).count();
        self.expect(Class::Solved { problem, solver }, format!("`{name}` {failure}"), holds, &[]);
    }
}

/// An expression as a message shows it, in which braces would stand for numbers.
fn shown(expr: &Expr) -> String {
    expr.to_string().replace("{ .. }", "..")
}

/// The elements of an array or a number, as a vector.
fn flat(graph: &mut Graph, value: Id) -> Id {
    let shape = graph.shape(value);
    let element = |graph: &mut Graph, mut place: Id| {
        let mut index = Vec::new();
        for &extent in shape.iter().skip(1).rev() {
            let rest = graph.op(Op::Quotient, &[place, extent]);
            let whole = graph.mul(rest, extent);
            index.insert(0, graph.sub(place, whole));
            place = rest;
        }
        graph.inline_part(value, &[&[place], &index[..]].concat())
    };
    let size = graph.volume(&shape);
    match graph.as_int(size) {
        Some(count @ 1..=MOST_LISTED) => {
            let places = Vec::from_iter((0..count).map(|place| graph.int(place)));
            let elements = places.into_iter().map(|place| element(graph, place)).collect();
            graph.make(Kind::List(vec![count]), elements)
        }
        _ if shape.len() == 1 => value,
        _ => graph.tabulate(&[size], |graph, at| element(graph, at[0])),
    }
}
