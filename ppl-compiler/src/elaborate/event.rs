//! The formulas of one event.

use ppl_abi::Treatment;

use super::{Elaborator, Event, Family, Spread, Standard, Transform};
use crate::diagnostics::Place;
use crate::evaluate::{Checked, Requirement, optional};
use crate::ir::{Id, Op};
use crate::model::{Class, Distribution, Role, Site, Support, Term, element_name};
use crate::syntax::Trait;

/// What a distribution, restricted or not, says about one event.
pub(super) struct Formulas {
    pub log_density: Id,
    pub arguments: Vec<Requirement>,
    pub membership: Vec<Requirement>,
    pub transform: Option<Transform>,
    pub draw: Option<Id>,
    pub cuts_off_mass: bool,
    pub moment: Option<Id>,
    pub marginal: Option<Id>,
}

impl<'a> Elaborator<'a, '_> {
    /// A site's log density, and all its other formulas.
    pub(super) fn inline(&mut self, term: &Term<'a>, site: &Site<'a>) -> Checked<(Id, Event)> {
        let formulas = match &site.restriction {
            Some(restriction) => self.restricted(site, restriction)?,
            None => {
                let x = self.graph.part(site.value, &[]);
                let formulas = self.formulas(site, x)?;
                let moves = site.is_continuous && self.may_be_unknown(site);
                Formulas {
                    transform: moves.then(|| self.transform(site.support, x, term.place)).transpose()?,
                    ..formulas
                }
            }
        };
        self.check_literal_arguments(&formulas, &site.distribution, term.place)?;
        let distribution = &site.distribution;
        let family = Family {
            name: distribution.name(),
            is_custom: distribution.is_custom(),
            has_atoms: distribution.has_atoms(),
            is_binary: distribution.is(Trait::Binary),
            is_gaussian: distribution.is(Trait::Gaussian),
            is_improper: distribution.is(Trait::Improper),
            is_process: distribution.is(Trait::Process),
            is_circular: site.support == Support::Circular && site.restriction.is_none(),
        };
        let standard = self.standard(site)?;
        let draw = formulas.draw.map(|draw| self.nan_if_invalid(draw, &formulas.arguments, site.value));
        let moment = match &formulas.transform {
            Some(transform) => Some(self.interior_moment(&formulas, transform, site.value)),
            None => formulas.moment,
        };
        let conditional = self.conditional(site, &formulas.arguments)?;
        let Formulas { mut log_density, arguments, membership, transform, cuts_off_mass, marginal, .. } = formulas;
        let mut checks = self.checks(term, site, arguments, membership);
        if let (Some(marginal), Treatment::Drawn) =
            (marginal.filter(|_| conditional.is_some()), self.host.variables[site.variable].treatment)
        {
            (log_density, checks) = (marginal, self.ignoring_gaps(checks, site.value));
        }
        let (index, inputs, &Site { variable, value, support, start, .. }) =
            (site.index.clone(), site.inputs.clone(), site);
        let event = Event {
            variable,
            family,
            inputs,
            index,
            value,
            support,
            checks,
            transform: transform.filter(|_| self.host.variables[variable].treatment == Treatment::Moved),
            draw,
            cuts_off_mass,
            standard,
            moment,
            start,
            marginal,
            conditional,
        };
        Ok((log_density, event))
    }

    /// A restriction changes the transform, and with it what the coordinates mean.
    fn standard(&mut self, site: &Site<'a>) -> Checked<Option<Standard>> {
        if self.host.variables[site.variable].role != Role::Latent {
            return Ok(None);
        }
        if let Some(restriction) = &site.restriction
            && (restriction.order.is_some() || self.ends_within(site, restriction) != self.ends(site.support))
        {
            return self.restricted_standard(site, restriction);
        }
        let mut declared = |name| optional(self.formula(&site.distribution, name, None));
        let (location, scale, factor) = (declared("location")?, declared("scale")?, declared("factor")?);
        let spread = factor.map(Spread::Factor).or(scale.map(Spread::Scale));
        Ok(location.zip(spread).map(|(location, spread)| Standard { location, spread }))
    }

    fn may_be_unknown(&self, site: &Site) -> bool {
        self.host.variables[site.variable].role.may_be_unknown(&self.host.data)
    }

    /// Everything but the transform, at the value `x`.
    pub(super) fn formulas(&mut self, site: &Site<'a>, x: Id) -> Checked<Formulas> {
        let distribution = &site.distribution;
        let log_density = self.formula(distribution, "logp", Some(x))?;
        let (arguments, membership) = (self.requirements(distribution)?, self.membership(distribution, x)?);
        let draw = self.drawing(site.variable, |elaborator| elaborator.formula(distribution, "draw", None))?;
        let moment =
            if self.may_be_unknown(site) { optional(self.formula(distribution, "moment", None))? } else { None };
        let may_be_partial = self.may_be_unknown(site)
            && self.host.variables[site.variable].role != Role::Latent
            && distribution.event_rank() > 0;
        let marginal = if may_be_partial { optional(self.formula(distribution, "marginal", Some(x)))? } else { None };
        Ok(Formulas {
            log_density,
            arguments,
            membership,
            transform: None,
            draw,
            cuts_off_mass: false,
            moment,
            marginal,
        })
    }

    /// Refuses now what no data could make valid.
    fn check_literal_arguments(
        &mut self,
        formulas: &Formulas,
        distribution: &Distribution<'a>,
        place: Place,
    ) -> Checked<()> {
        for need in formulas.arguments.iter().filter(|need| self.graph.as_bool(need.holds) == Some(false)) {
            let fill = |text: String, &number: &Id| {
                let value = self.graph.as_real(number).or(self.graph.as_int(number).map(|whole| whole as f64))?;
                Some(text.replacen("{}", &value.to_string(), 1))
            };
            if let Some(text) =
                need.numbers.iter().try_fold(need.text.clone(), fill).filter(|_| self.blocks.branches.is_empty())
            {
                return self.fail(place, format!("`{}` {text}", distribution.name()));
            }
        }
        Ok(())
    }

    pub(super) fn nan_if_invalid(&mut self, draw: Id, arguments: &[Requirement], value: Id) -> Id {
        let valid: Vec<Id> = arguments.iter().map(|need| self.graph.always(&need.ranges, need.holds)).collect();
        let (valid, shape) = (self.graph.all(&valid), self.graph.shape(value));
        self.graph.tabulate(&shape, |graph, at| {
            let element = graph.inline_part(draw, at);
            graph.select_or(valid, element, f64::NAN)
        })
    }

    fn checks(&mut self, term: &Term, site: &Site, arguments: Vec<Requirement>, membership: Vec<Requirement>) -> Id {
        let element = element_name(&self.host.variables[site.variable].name, site.index.len());
        let (mut checks, name) = (Vec::new(), site.distribution.name());
        for requirement in arguments {
            checks.push(self.requirement_check(requirement, &format!("`{element} ~ {name}(..)`"), &site.index));
        }
        for mut requirement in membership {
            if requirement.class == Class::Finite {
                requirement.class = Class::Support;
            }
            requirement.text += &format!(", in `{}`", term.text.replace("{ .. }", ".."));
            checks.push(self.requirement_check(requirement, &format!("`{element}`"), &site.index));
        }
        self.graph.sequence(checks)
    }

    /// The moment, or the middle of the unconstrained space where the moment is of no use.
    fn interior_moment(&mut self, formulas: &Formulas, transform: &Transform, value: Id) -> Id {
        let (shape, zero) = (self.graph.shape(transform.position), self.graph.real(0.0));
        let origin = self.graph.tabulate(&shape, |_, _| zero);
        let centre = self.graph.substitute(transform.constrain, &[(transform.position, origin)]);
        let Some(moment) = formulas.moment else { return centre };
        let [position, density] =
            [transform.unconstrain, formulas.log_density].map(|of| self.graph.substitute(of, &[(value, moment)]));
        let (ranges, coordinate) = self.graph.each_element(position);
        let finite = [self.graph.is_finite(coordinate), self.graph.is_finite(density)];
        let interior = self.graph.always(&ranges, finite[0]);
        let usable = self.graph.op(Op::And, &[interior, finite[1]]);
        self.graph.choose(usable, moment, centre)
    }
}
