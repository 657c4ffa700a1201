//! Which elements of a `let mut` array each pass of a loop can assign, as far as its text shows.

use std::mem::take;

use proc_macro2::Ident;

use super::{Evaluator, Host};
use crate::ir::{Id, Range, Type};
use crate::syntax::{Binary, Expr, ExprKind, Loop, Pattern, Statement, Target, Visit, text};

/// Bounds the `let`s that are followed to work out an index.
const MAX_LETS: usize = 32;

pub(super) struct Footprint {
    pub axes: Vec<Reach>,
    /// Whether the loop only adds to elements, and never reads the array.
    pub only_adds: bool,
    /// Whether a pass may read an element that it then assigns.
    pub updates: bool,
}

/// The indices that a loop's assignments have on one axis.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Reach {
    /// One that is the same in every pass.
    Fixed(Id),
    /// These, which are data and depend on the loop's variable.
    Moving(Vec<Id>),
    Any,
}

/// The names whose meaning changes inside a loop, each with its value if a plain `let` gives that.
type Changing<'a> = Vec<(&'a Ident, Option<&'a Expr>)>;

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// `None` if the loop assigns the local whole, or has another of its name.
    pub(super) fn footprint(&mut self, name: &str, rank: usize, repeat: &'a Loop, range: Range) -> Option<Footprint> {
        let (mut targets, mut changing): (Vec<(&Target, Option<Binary>)>, Changing) = Default::default();
        let (mut is_read, mut reads, mut is_shadowed) = (false, Vec::new(), text(&repeat.variable) == name);
        repeat.body.walk(|visit| {
            is_read |= visit.name().is_some_and(|read| text(read) == name);
            is_shadowed |= visit.bound_names().into_iter().any(|own| text(own) == name);
            match visit {
                Visit::Statement(
                    Statement::Let { pattern: Pattern::Name { name, mutable: false }, pinned: false, value, .. },
                    _,
                ) => {
                    changing.push((name, Some(value)));
                }
                Visit::Statement(Statement::Assign(target, operator, _), _) => {
                    changing.push((&target.name, None));
                    targets.extend((text(&target.name) == name).then_some((target, *operator)));
                }
                Visit::Expr(read @ Expr { kind: ExprKind::Index(..), .. }) => reads.push(read.to_string()),
                other => changing.extend(other.bound_names().into_iter().map(|name| (name, None))),
            }
        });
        if is_shadowed || targets.iter().any(|(target, _)| target.indices.is_empty()) {
            return None;
        }
        let reach = |axis: usize| {
            let mut indices = Vec::new();
            for (target, _) in &targets {
                let index = target.indices.get(axis).and_then(|index| self.foresee(index, &changing, repeat, range));
                let Some(index) = index else { return Reach::Any };
                indices.extend((!indices.contains(&index)).then_some(index));
            }
            match indices[..] {
                [only] if !self.graph.uses(only, range.variable) => Reach::Fixed(only),
                _ if !indices.iter().all(|&index| self.graph.is_data(index)) => Reach::Any,
                _ if indices.iter().any(|&index| self.graph.uses(index, range.variable)) => Reach::Moving(indices),
                _ => Reach::Any,
            }
        };
        Some(Footprint {
            axes: (0..rank).map(reach).collect(),
            only_adds: !is_read && targets.iter().all(|own| matches!(own.1, Some(Binary::Add | Binary::Sub))),
            updates: targets.iter().any(|(target, operator)| operator.is_some() || reads.contains(&target.to_string())),
        })
    }

    /// The value that an index will have inside the loop, if the loop's variable alone settles it.
    /// Its checks and its mistakes are left for when the loop reaches it.
    fn foresee(&mut self, index: &'a Expr, changing: &Changing<'a>, repeat: &'a Loop, range: Range) -> Option<Id> {
        let mut lets = Vec::new();
        self.lets_behind(index, changing, &repeat.variable, &mut lets, &mut 0)?;
        let (diagnostics, depth) = (take(&mut self.diagnostics), self.scope.bindings.len());
        let (too_large, conditions) = (self.effort.too_large, self.tables.conditions.len());
        let (value, _) = self.collect_loop(range, |evaluator| {
            evaluator.bind(text(&repeat.variable), Some(evaluator.loop_value(range)), false);
            for (name, value) in lets {
                let value = evaluator.sealing(|inner| inner.evaluate(value)).ok()?;
                evaluator.bind(text(name), Some(value), false);
            }
            let index = evaluator.sealing(|inner| inner.evaluate_tensor(index)).ok()?;
            evaluator.index_value(index, repeat.range.place).ok()
        });
        self.scope.bindings.truncate(depth);
        self.tables.conditions.truncate(conditions);
        (self.diagnostics, self.effort.too_large) = (diagnostics, too_large);
        value.map(|index| index.node).filter(|&index| self.graph.ty(index) == Type::Int)
    }

    /// Lists the loop's own `let`s that an expression needs, in order. `None` if it needs anything else
    /// that changes, or a variable of the model.
    fn lets_behind(
        &self,
        expr: &'a Expr,
        changing: &Changing<'a>,
        counter: &Ident,
        lets: &mut Vec<(&'a Ident, &'a Expr)>,
        followed: &mut usize,
    ) -> Option<()> {
        let mut names = Vec::new();
        expr.walk(|visit| names.extend(visit.name()));
        for name in names {
            let is_outer = name == counter || self.is_bound(&text(name)) || self.host.data_named(&text(name)).is_some();
            match Vec::from_iter(changing.iter().filter(|own| own.0 == name))[..] {
                _ if self.variable(&text(name)).is_some() => return None,
                [] => {}
                [&(name, Some(value))] if !is_outer && *followed < MAX_LETS => {
                    *followed += 1;
                    self.lets_behind(value, changing, counter, lets, followed)?;
                    lets.push((name, value));
                }
                _ => return None,
            }
        }
        Some(())
    }
}
