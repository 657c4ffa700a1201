//! `#[bounds]` and `#[ordered]`: a smaller support with the same density.

use std::rc::Rc;

use super::distribution::Distribution;
use super::site::Event;
use super::support::{Requirement, Support};
use super::value::{Tensor, Value};
use super::{Checked, Checker};
use crate::diagnostics::Place;
use crate::ir::{Id, Op, Range, Reduction, Routine};
use crate::model::{Class, Drawable, Element};

/// How often unequal components are drawn in the hope that they come out in order.
const ORDERING_ATTEMPTS: i64 = 100_000;

pub(super) struct Restriction {
    pub lower: Id,
    pub upper: Id,
    pub ordered: bool,
    pub place: Place,
}

impl<'a> Checker<'a> {
    pub(super) fn check_restriction(
        &mut self,
        restriction: &Restriction,
        distribution: &Distribution<'a>,
        shape: &[Id],
    ) -> Checked<()> {
        let (place, name) = (restriction.place, distribution.name());
        let (element, event) = self.event(distribution)?;
        if element != Element::Real || !event.is_empty() || distribution.has_atoms() {
            return self.fail(
                place,
                format!(
                    "`#[bounds]` and `#[ordered]` need a continuous distribution of scalars, which `{name}` is not"
                ),
            );
        }
        if restriction.ordered && shape.is_empty() {
            return self.fail(place, "`#[ordered]` goes on a whole vector, as in `mu: [f64; K] ~ ..`");
        }
        for bound in [restriction.lower, restriction.upper] {
            let own = self.graph.shape(bound);
            if !own.is_empty() && own != shape {
                let (own, shape) = (self.type_text(Element::Real, &own), self.type_text(Element::Real, shape));
                return self.fail(place, format!("mismatched axes: a bound is `{own}`, but the variable is `{shape}`"));
            }
        }
        match (self.graph.as_real(restriction.lower), self.graph.as_real(restriction.upper)) {
            (Some(lower), Some(upper)) if lower >= upper => {
                self.fail(place, format!("the bounds {lower}..{upper} hold no values"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn restricted_event(
        &mut self,
        variable: usize,
        distribution: &Distribution<'a>,
        restriction: &Restriction,
        at: &[Id],
        value: Id,
    ) -> Checked<Event> {
        if restriction.ordered {
            return self.ordered_event(variable, distribution, restriction, at, value);
        }
        let x = self.graph.part(value, &[]);
        let (event, lower, upper) = self.bounded_event(variable, distribution, restriction, at, x)?;
        Ok(Event { transform: Some(self.transform(Support::Interval(lower, upper), x, restriction.place)?), ..event })
    }

    /// One scalar within its bounds, and the ends of what is left of its support.
    fn bounded_event(
        &mut self,
        variable: usize,
        distribution: &Distribution<'a>,
        restriction: &Restriction,
        at: &[Id],
        x: Id,
    ) -> Checked<(Event, Id, Id)> {
        let one = self.distribution_at(distribution, at);
        let mut event = self.plain_event(variable, &one, x)?;
        let [start, end] = [restriction.lower, restriction.upper].map(|bound| self.part(Tensor::real(bound), at).node);
        let whole = self.bounds(&one)?;
        let (lower, upper) = (self.graph.op(Op::Max, &[whole.0, start]), self.graph.op(Op::Min, &[whole.1, end]));
        if (lower, upper) == whole {
            return Ok((event, lower, upper));
        }
        event.membership.extend(self.between(x, start, end, "its `#[bounds]`"));
        let room = self.graph.less(lower, upper);
        event.arguments.push(Requirement::new(
            Class::Argument,
            room,
            "has no values within its bounds {}..{}",
            &[lower, upper],
        ));
        if event.draw.is_some() {
            let base = Value::Distribution(Rc::new(Distribution { wrapped: true, ..one }));
            let values = vec![base, Tensor::real(lower).into(), Tensor::real(upper).into()];
            event.draw =
                self.drawing(variable, |checker| checker.call_library_with("draw_between", values, restriction.place))?;
            self.cuts_off_mass(variable);
        }
        Ok((event, lower, upper))
    }

    fn cuts_off_mass(&mut self, variable: usize) {
        if self.variables[variable].draw == Drawable::Yes {
            self.variables[variable].draw = Drawable::GivenParents;
        }
    }

    fn ordered_event(
        &mut self,
        variable: usize,
        distribution: &Distribution<'a>,
        restriction: &Restriction,
        at: &[Id],
        value: Id,
    ) -> Checked<Event> {
        let (shape, place) = (self.graph.shape(value), restriction.place);
        let alike = distribution.arguments.batch.is_empty();
        let limit = self.graph.int(ORDERING_ATTEMPTS);
        let (attempts, range) = (self.graph.range(limit), self.graph.range(shape[0]));
        let (index, x) = ([at, &[range.variable]].concat(), self.graph.index(value, &[range.variable]));
        let each = |checker: &mut Self| {
            checker.in_loop(range, |c| c.bounded_event(variable, distribution, restriction, &index, x))
        };
        // Only the draws depend on the attempt, so it needs no loop among the statements.
        self.ranges.extend((!alike).then_some(attempts));
        let result = each(self);
        self.ranges.truncate(self.ranges.len() - usize::from(!alike));
        let (mut event, lower, upper) = result?;
        if [lower, upper].iter().any(|&bound| self.graph.uses(bound, range.variable)) {
            return self.fail(place, "the elements of an ordered vector must all have the same bounds");
        }
        event.log_density = self.graph.sum(range, event.log_density);
        event.arguments.iter_mut().chain(&mut event.membership).for_each(|need| need.ranges.insert(0, range));
        let increasing = self.is_increasing(value);
        event.membership.push(Requirement::new(Class::Support, increasing, "must be strictly increasing", &[]));
        let extra = self.bound_arguments(lower, upper);
        event.transform = Some(self.transform_of_family("ordered", &shape, value, &extra, place)?);
        if let Some(moment) = event.moment {
            let moments = self.graph.build(&[range.variable], &shape, moment);
            event.moment = Some(self.call_library("spread", &[moments], place)?);
        }
        if let Some(draw) = event.draw {
            let draws = self.graph.build(&[range.variable], &shape, draw);
            event.draw = Some(if alike {
                self.graph.call(Routine::Sort, &[draws])
            } else {
                self.first_in_order(draws, attempts)
            });
            if !alike {
                self.cuts_off_mass(variable);
            }
        }
        Ok(event)
    }

    fn is_increasing(&mut self, vector: Id) -> Id {
        let end = self.graph.shape(vector)[0];
        let range = Range { variable: self.graph.variable(), start: self.graph.int(1), end };
        let before = self.graph.offset(range.variable, -1);
        let [before, here] = [before, range.variable].map(|at| self.graph.index(vector, &[at]));
        let rises = self.graph.less(before, here);
        self.graph.always(&[range], rises)
    }

    /// Draws are pure, so each element finds the same attempt.
    fn first_in_order(&mut self, draws: Id, attempts: Range) -> Id {
        let (accepted, shape) = (self.is_increasing(draws), self.graph.shape(draws));
        self.graph.tabulate(&shape, |graph, at| {
            let element = graph.index(draws, at);
            let candidate = graph.select_or(accepted, element, f64::NAN);
            graph.reduce(Reduction::First, attempts, candidate)
        })
    }
}
