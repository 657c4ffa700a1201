//! `#[bounds]` and `#[ordered]`: a smaller support with the same density.

use std::rc::Rc;

use super::event::Formulas;
use super::{Elaborator, Spread, Standard};
use crate::evaluate::{Checked, Requirement, optional};
use crate::ir::{Id, Op, Range, Reduction, Routine};
use crate::model::{Class, Distribution, Element, Order, Restriction, Site, Support, Tensor, Value};

/// How often unequal components are drawn in the hope that they come out in order.
const ORDERING_ATTEMPTS: i64 = 100_000;

/// The site's distribution and its bounds, as the library's functions take them.
fn within<'a>(site: &Site<'a>, lower: Id, upper: Id) -> Vec<Value<'a>> {
    let base = Value::Distribution(Rc::new(Distribution { wrapped: true, ..site.distribution.clone() }));
    vec![base, Tensor::real(lower).into(), Tensor::real(upper).into()]
}

impl<'a> Elaborator<'a, '_> {
    pub(super) fn restricted(&mut self, site: &Site<'a>, restriction: &Restriction) -> Checked<Formulas> {
        if let Some(order) = restriction.order {
            return self.ordered(site, restriction, order);
        }
        let x = self.graph.part(site.value, &[]);
        let (formulas, lower, upper) = self.bounded(site, restriction, x)?;
        Ok(Formulas {
            transform: Some(self.transform(Support::Interval(lower, upper), x, restriction.place)?),
            ..formulas
        })
    }

    pub(super) fn ends_within(&mut self, site: &Site, restriction: &Restriction) -> (Id, Id) {
        let (lower, upper) = self.ends(site.support);
        (self.graph.op(Op::Max, &[lower, restriction.lower]), self.graph.op(Op::Min, &[upper, restriction.upper]))
    }

    /// The coordinates of an ordered vector are its gaps, which have no one location.
    pub(super) fn restricted_standard(
        &mut self,
        site: &Site<'a>,
        restriction: &Restriction,
    ) -> Checked<Option<Standard>> {
        if restriction.order.is_some() || !site.distribution.has("scale") {
            return Ok(None);
        }
        let (lower, upper) = self.ends_within(site, restriction);
        let mut call = |function: &str| self.call_library_with(function, within(site, lower, upper), restriction.place);
        Ok(Some(Standard { location: call("location_within")?, spread: Spread::Scale(call("scale_within")?) }))
    }

    /// One scalar within its bounds, and the ends of what is left of its support.
    fn bounded(&mut self, site: &Site<'a>, restriction: &Restriction, x: Id) -> Checked<(Formulas, Id, Id)> {
        let (mut formulas, whole) = (self.formulas(site, x)?, self.ends(site.support));
        let &Restriction { lower: start, upper: end, place, .. } = restriction;
        let (lower, upper) = self.ends_within(site, restriction);
        if (lower, upper) == whole {
            return Ok((formulas, lower, upper));
        }
        formulas.membership.extend(self.between(x, start, end, "its `#[bounds]`"));
        let (room, message) = (self.graph.less(lower, upper), "has no values within its bounds {}..{}");
        formulas.arguments.push(Requirement::new(Class::Argument, room, message, &[lower, upper]));
        if formulas.moment.is_some() && site.distribution.has("logcdf") {
            let central = self.call_library_with("bounded_moment", within(site, lower, upper), place);
            formulas.moment = optional(central)?.or(formulas.moment);
        }
        if formulas.draw.is_some() {
            let values = within(site, lower, upper);
            formulas.draw = self.drawing(site.variable, |own| own.call_library_with("draw_between", values, place))?;
            formulas.cuts_off_mass = true;
        }
        Ok((formulas, lower, upper))
    }

    fn ordered(&mut self, site: &Site<'a>, restriction: &Restriction, order: Order) -> Checked<Formulas> {
        let (Order { along, are_alike }, value, place) = (order, site.value, restriction.place);
        let (shape, limit) = (self.graph.shape(value), self.graph.int(ORDERING_ATTEMPTS));
        let (attempts, x) = (self.graph.range(limit), self.graph.index(value, &[along.variable]));
        // Only the draws depend on the attempt, so it needs no loop among the statements.
        self.blocks.ranges.extend((!are_alike).then_some(attempts));
        let result = self.in_loop(along, |elaborator| {
            let (formulas, lower, upper) = elaborator.bounded(site, restriction, x)?;
            let quantile = match formulas.moment.filter(|_| site.distribution.has("logcdf")) {
                Some(moment) => {
                    let mut values = within(site, lower, upper);
                    values.push(Tensor::real(moment).into());
                    values.extend([along.variable, shape[0]].map(|whole| Tensor::new(whole, Element::Int).into()));
                    optional(elaborator.call_library_with("spaced_point", values, place))?
                }
                None => None,
            };
            Ok((formulas, lower, upper, quantile))
        });
        self.blocks.ranges.truncate(site.loops.len());
        let (mut formulas, lower, upper, quantile) = result?;
        if [lower, upper].iter().any(|&bound| self.graph.uses(bound, along.variable)) {
            return self.fail(place, "the elements of an ordered vector must all have the same bounds");
        }
        formulas.log_density = self.graph.sum(along, formulas.log_density);
        formulas.arguments.iter_mut().chain(&mut formulas.membership).for_each(|need| need.ranges.insert(0, along));
        let increasing = self.is_increasing(value);
        formulas.membership.push(Requirement::new(Class::Support, increasing, "must be strictly increasing", &[]));
        let extra = self.bound_arguments(lower, upper);
        formulas.transform = Some(self.transform_of_family("ordered", &shape, value, &extra, place)?);
        if let Some(moment) = formulas.moment {
            let moments = self.graph.build(&[along.variable], &shape, moment);
            formulas.moment = Some(match quantile {
                Some(quantile) => {
                    let quantiles = self.graph.build(&[along.variable], &shape, quantile);
                    let sorted = self.graph.call(Routine::Sort, &[quantiles]);
                    self.call_library("spread_within", &[moments, sorted], place)?
                }
                None => self.call_library("spread", &[moments], place)?,
            });
        }
        if let Some(draw) = formulas.draw {
            let draws = self.graph.build(&[along.variable], &shape, draw);
            let sorted =
                if are_alike { self.graph.call(Routine::Sort, &[draws]) } else { self.first_in_order(draws, attempts) };
            formulas.draw = Some(sorted);
            formulas.cuts_off_mass |= !are_alike;
        }
        Ok(formulas)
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
