//! What the density does about solvers: it is minus infinity where one that it needs fails.
//!
//! A failure's NaN would mostly do that by itself, but a test such as `if x > 0.0` can hide it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::elaborate::{Model, Term};
use crate::ir::{Graph, Id, Kind, Memo, Method, Op, Problem, Routine, Setting, Symbol, Write};
use crate::model::{Class, Share};

/// For each problem that the density needs, the first term that does.
pub(super) struct Needs(FxHashMap<usize, usize>);

/// What each buffer and each term is made from.
#[derive(Default)]
struct Sources {
    of_buffer: FxHashMap<Symbol, Vec<Id>>,
    of_term: Vec<(usize, Vec<Id>)>,
}

impl Needs {
    pub fn of(graph: &Graph, model: &Model, wanted: impl Fn(&Term) -> bool) -> Self {
        let (mut sources, mut needs, mut seen) = (Sources::default(), FxHashMap::default(), FxHashSet::default());
        if has_solvers(model) {
            sources.gather(graph, model, model.body, &[]);
        }
        for (term, mut pending) in sources.of_term {
            while let Some(id) =
                pending.pop().filter(|_| wanted(&model.terms[term]) && model.terms[term].share != Share::Dropped)
            {
                if !seen.insert(id) {
                    continue;
                }
                if let Kind::Call(Routine::Solver(problem)) = *graph.kind(id) {
                    needs.entry(problem).or_insert(term);
                }
                pending.extend(graph.arguments(id));
                pending
                    .extend(graph.symbol(id).and_then(|symbol| sources.of_buffer.get(&symbol)).into_iter().flatten());
            }
        }
        Needs(needs)
    }

    /// If `check` is that of a solve which the density needs: the term that answers for it, and what to add to that.
    pub fn penalty(&self, graph: &mut Graph, model: &Model, check: Id) -> Option<(usize, Id)> {
        let Kind::Check(position) = *graph.kind(check) else { return None };
        let Class::Solved { problem, .. } = model.conditions[position].class else { return None };
        let is_unknown = graph.free(check).iter().any(|symbol| model.unsettled.is_unknown_to_density(symbol));
        let term = *self.0.get(&problem).filter(|_| !is_unknown)?;
        let (holds, zero) = (graph.arguments(check)[0], graph.real(0.0));
        Some((term, graph.select_or(holds, zero, f64::NEG_INFINITY)))
    }
}

impl Sources {
    fn gather(&mut self, graph: &Graph, model: &Model, statement: Id, conditions: &[Id]) {
        let arguments = graph.arguments(statement);
        match *graph.kind(statement) {
            Kind::Sequence => arguments.iter().for_each(|&inner| self.gather(graph, model, inner, conditions)),
            Kind::Scope | Kind::For(_) => self.gather(graph, model, graph.body(statement), conditions),
            Kind::When => self.gather(graph, model, arguments[1], &[conditions, &arguments[..1]].concat()),
            Kind::Write(_) if let Some(buffer) = graph.symbol(arguments[0]) => {
                self.of_buffer.entry(buffer).or_default().extend(conditions.iter().chain(&arguments[1..]));
            }
            Kind::Site(position) => {
                let term = &model.terms[position];
                let transform = term.site.iter().flat_map(|site| &site.transform).map(|transform| transform.constrain);
                self.of_term
                    .push((position, conditions.iter().copied().chain([term.log_density]).chain(transform).collect()));
            }
            _ => {}
        }
    }
}

/// Has each ODE outside the loops found once, together with its slopes. That takes other steps than a solve without
/// them, so it is settled here, alike for every form of the density.
pub(super) fn share_slopes(graph: &mut Graph, model: &Model, statements: Id) -> Id {
    if !has_solvers(model) {
        return statements;
    }
    graph.transform(statements, &mut Memo::default(), &mut |graph, id| {
        let is_alone = |problem: &&Problem| {
            matches!(problem.method, Method::Ode { .. }) && graph.free(id).iter().all(|&symbol| graph.is_buffer(symbol))
        };
        let Some(problem) = graph.problem_of(id).filter(is_alone).cloned() else { return id };
        let moving = graph.moving_arguments(id, |argument| model.is_fixed(graph, argument));
        let shares_slopes = Vec::from_iter((0..moving.len()).filter(|&parameter| moving[parameter].is_some()));
        graph.solve(Problem { shares_slopes, ..problem }, &graph.parts(id).1)
    })
}

fn has_solvers(model: &Model) -> bool {
    model.conditions.iter().any(|condition| matches!(condition.class, Class::Solved { .. }))
}

/// A solution that gives dual numbers its slopes. Plain numbers are spared finding them.
pub(super) fn with_slopes(graph: &mut Graph, model: &Model, solution: Id) -> Id {
    let (shape, moving) =
        (graph.shape(solution), graph.moving_arguments(solution, |argument| model.is_fixed(graph, argument)));
    let (buffer, has_duals, one) = (graph.local(&shape), graph.leaf(Kind::Setting(Setting::HasDuals)), graph.real(1.0));
    let both = [(has_duals, &moving[..]), (graph.not(has_duals), &[])].map(|(condition, changes)| {
        let fill = graph.for_each(&shape, |graph, at| {
            let (value, change) = (graph.index(solution, at), graph.change_of_solution(solution, changes, at));
            let value = graph.op(Op::Detach, &[value]);
            let value = graph.op(Op::Chain, &[value, change, one]);
            graph.write(Write::Set, buffer, at, value)
        });
        graph.when(condition, fill)
    });
    let both = graph.sequence(both.to_vec());
    graph.results(&[buffer], both)[0]
}
