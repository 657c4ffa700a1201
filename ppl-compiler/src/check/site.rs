//! `x ~ D(..)`: makes a site of one event, with the loops of a whole array around it.

use ppl_abi::StartKind;

use super::Checker;
use super::options::{Bounds, Options};
use crate::evaluate::Checked;
use crate::ir::{Id, Kind};
use crate::model::{
    Coordinates, Distribution, Element, Order, Restriction, Role, Site, Statement, Support, Tensor, Value,
};
use crate::syntax::{Expr, Target, Trait};

impl<'a> Checker<'a> {
    pub(super) fn sample(&mut self, variable: usize, target: &'a Target, expr: &'a Expr) -> Checked<()> {
        let (name, role) = (&target.name, self.host.variables[variable].role);
        if let Role::Deterministic { .. } = role {
            let remedy = match target.indices.is_empty() {
                true => format!("for its density write `target += D(..).logp({name})`"),
                false => "to fix some elements of a latent, give them a sure distribution such as `Bernoulli(1.0)`"
                    .to_owned(),
            };
            let message = format!("`{name}` is a deterministic, which cannot have a `~`; {remedy}");
            return self.fail(name, message);
        }
        let (distribution, options) = (self.evaluate(expr), self.options(target, role));
        let Value::Distribution(distribution) = distribution? else {
            return self.fail(
                expr.place,
                format!("the right side of `~` is a distribution; for a value, write `{target} = ..`"),
            );
        };
        let options = options?;
        let known = self.known_shape(variable, target)?;
        let distribution = self.fit_distribution(&distribution, known.as_deref().unwrap_or_default())?;
        let (element, event) = self.event(&distribution)?;
        let shape = known.unwrap_or_else(|| [distribution.arguments.batch.as_slice(), &event].concat());
        let mut batch = self.batch_of(&distribution, &shape, &format!("`{target}`"), expr.place)?;
        let element = match element {
            Element::Index(axis) if !matches!(self.graph.kind(axis), Kind::Dim(_)) => Element::Int,
            element => element,
        };
        let piece = self.open_piece(variable, target, element, Some(&shape))?;
        self.check_element(variable, target, element, &distribution)?;
        self.check_options(&options, &distribution, target, &shape, element)?;
        if options.restriction.as_ref().is_some_and(|restriction| restriction.ordered) {
            batch.pop();
        }
        // A whole array is drawn at once, so its arguments see it as it was bound.
        let distribution = match role {
            Role::Observed { early, .. } if target.indices.is_empty() => {
                self.substitute_distribution(&distribution, piece.buffer, early)
            }
            _ => distribution,
        };
        let inputs = self.inputs_of(&distribution);
        self.over_shape(&batch, |checker, at| {
            let (one, support, restriction) = match &options.restriction {
                Some(bounds) => checker.restricted(&distribution, bounds, at, &shape)?,
                None => {
                    let one = checker.distribution_at(&distribution, at);
                    let support = checker.support(&one)?;
                    (one, support, None)
                }
            };
            let start = options.start_value.map(|(start, _)| checker.part(start, at).node);
            let site = Site {
                variable,
                index: [&piece.index, at].concat(),
                value: checker.graph.local(&shape[batch.len()..]),
                is_continuous: element == Element::Real && !one.has_atoms(),
                distribution: one,
                support,
                restriction,
                start: start.map(|start| checker.typed(start, Element::Real).node),
                inputs,
                loops: checker.blocks.ranges.clone(),
                is_conditional: !checker.blocks.branches.is_empty(),
            };
            checker.record_treatment(&site, target, options.treatment)?;
            checker.record_site(&site, target, &options)?;
            checker.add_term(
                format!("{}{target} ~ {expr}", checker.instance().prefix),
                expr.place,
                Statement::Site(Box::new(site)),
            );
            Ok(())
        })?;
        self.close_piece(variable, &piece);
        Ok(())
    }

    /// The distribution, support and bounds of one scalar. An ordered event is a vector of them.
    fn restricted(
        &mut self,
        distribution: &Distribution<'a>,
        bounds: &Bounds,
        at: &[Id],
        shape: &[Id],
    ) -> Checked<(Distribution<'a>, Support, Option<Restriction>)> {
        let are_alike = distribution.arguments.batch.is_empty();
        let order = bounds.ordered.then(|| Order { along: self.graph.range(shape[at.len()]), are_alike });
        let at: Vec<Id> = at.iter().copied().chain(order.map(|order| order.along.variable)).collect();
        let scalar = |checker: &mut Self| {
            let one = checker.distribution_at(distribution, &at);
            let support = checker.support(&one)?;
            let [lower, upper] = [bounds.lower, bounds.upper].map(|bound| checker.part(Tensor::real(bound), &at).node);
            Ok((one, support, Some(Restriction { lower, upper, order, place: bounds.place })))
        };
        match order {
            Some(order) => self.in_loop(order.along, scalar),
            None => scalar(self),
        }
    }

    fn check_element(
        &mut self,
        variable: usize,
        target: &Target,
        drawn: Element,
        distribution: &Distribution<'a>,
    ) -> Checked<()> {
        let draft = &self.host.variables[variable];
        let declared = match (&target.ty, draft.role) {
            (Some(ty), Role::Latent) if (ty.name == "f64") != (drawn == Element::Real) => {
                if ty.name == "f64" {
                    Element::Real
                } else {
                    Element::Int
                }
            }
            _ => draft.element,
        };
        let fits = match (declared, drawn) {
            (Element::Real, _) => drawn == Element::Real || draft.role != Role::Latent,
            (Element::Index(_), Element::Index(_)) => declared == drawn,
            (Element::Index(_) | Element::Bool, _) if draft.role == Role::Latent => false,
            _ => drawn != Element::Real,
        };
        if fits {
            return Ok(());
        }
        let (declared, drawn) = (self.type_text(declared, &[]), self.type_text(drawn, &[]));
        let (name, distribution) = (&target.name, distribution.name());
        self.fail(
            target.place,
            format!("`{name}` holds `{declared}`, but `{distribution}` gives `{drawn}`; declare it with `{drawn}`"),
        )
    }

    /// The coordinates that a variable has if all its pieces are like this one.
    fn coordinates(&mut self, site: &Site<'a>, target: &Target) -> Checked<Coordinates> {
        let Some((buffer, _)) = self.host.variables[site.variable].storage else { return Ok(Coordinates::None) };
        let (mut shape, role) = (self.graph.shape(buffer), self.host.variables[site.variable].role);
        let (leading, is_scalar) = (site.index.len(), self.graph.arguments(site.value).is_empty());
        let whole_line = Support::Interval(self.graph.real(f64::NEG_INFINITY), self.graph.real(f64::INFINITY));
        Ok(match (role, site.support) {
            (Role::Latent, _) if !site.is_continuous => Coordinates::None,
            (Role::Latent, Support::Interval(..) | Support::Circular) => Coordinates::Block(shape),
            (Role::Latent, Support::Simplex | Support::ZeroSum) => {
                shape[leading] = self.graph.offset(shape[leading], -1);
                Coordinates::Block(shape)
            }
            (Role::Latent, Support::CorrelationCholesky | Support::Correlation) => {
                Coordinates::Triangles(shape[..leading].to_vec(), shape[leading])
            }
            (Role::Latent, Support::Covariance) => {
                Coordinates::Triangles(shape[..leading].to_vec(), self.graph.offset(shape[leading], 1))
            }
            _ if is_scalar || !role.may_be_unknown(&self.host.data) => Coordinates::None,
            // The elements of an event depend on each other, so its gaps are always unknowns.
            (_, support) if site.is_continuous && support == whole_line => Coordinates::Gaps,
            _ => {
                let name = site.distribution.name();
                return self.fail(
                    target.place,
                    format!("`{name}` cannot have missing elements; leave out its incomplete rows"),
                );
            }
        })
    }

    /// Notes on the variable what this piece settles, and refuses what it cannot do.
    fn record_site(&mut self, site: &Site<'a>, target: &Target, options: &Options) -> Checked<()> {
        let (variable, shape, coordinates) =
            (site.variable, self.graph.shape(site.value), self.coordinates(site, target)?);
        let (name, role, can_draw) = (&target.name, self.host.variables[variable].role, site.distribution.has("draw"));
        let start = options.start.or(self.host.default_start.filter(|&start| start != StartKind::Random || can_draw));
        if options.start == Some(StartKind::Random) && !can_draw {
            let message = format!(
                "`{}` cannot be drawn from, so `{name}` cannot start at `random`; give a value or `moment`",
                site.distribution.name()
            );
            let attribute = target.attributes.iter().find(|attribute| attribute.name == "initval");
            return self.fail(attribute.map_or(target.place, |attribute| attribute.arguments[0].place), message);
        }
        let is_along_a_dim = matches!(shape[..], [axis] if matches!(self.graph.kind(axis), Kind::Dim(_)));
        if site.distribution.is(Trait::Process) && !is_along_a_dim {
            let message = "the points of a process run along a dimension of the header, such as `<const N: usize>`";
            return self.fail(target.place, message);
        }
        let draft = &mut self.host.variables[variable];
        if draft.done > 0
            && (draft.coordinates.as_ref() != Some(&coordinates)
                || role != Role::Latent && draft.event_rank != shape.len())
        {
            return self.fail(
                target.place,
                format!("the pieces of `{name}` must all be of one kind; give this one another name"),
            );
        }
        draft.start = match (draft.done, draft.start, start) {
            (0, ..) => start,
            (_, a, b) if a == b || b.is_none() && a != Some(StartKind::Random) => a,
            (_, a, b) if a != Some(StartKind::Random) && b != Some(StartKind::Random) => {
                if a == Some(StartKind::Expression) { a } else { b }
            }
            _ => {
                return self
                    .fail(target.place, format!("`#[initval(random)]` goes on every piece of `{name}` or on none"));
            }
        };
        (draft.coordinates, draft.event_rank) = (Some(coordinates), draft.event_rank.max(shape.len()));
        Ok(())
    }
}
