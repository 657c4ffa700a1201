//! `x ~ D(..)`: the density, transform, draw and start of each event.

use super::distribution::Distribution;
use super::restriction::Restriction;
use super::support::{Requirement, Support};
use super::value::{Tensor, Value};
use super::{Checked, Checker, all, optional};
use crate::diagnostics::{Place, suggestion};
use crate::ir::{Id, Kind, Op};
use crate::model::{Class, Coordinates, Drawable, Element, Role, Site, Start, Term, Transform, element_name};
use crate::syntax::{Attribute, Expr, ExprKind, Target, text};

/// What a distribution, restricted or not, says about one event.
pub(super) struct Event {
    pub log_density: Id,
    pub arguments: Vec<Requirement>,
    pub membership: Vec<Requirement>,
    pub transform: Option<Transform>,
    pub draw: Option<Id>,
    pub moment: Option<Id>,
    pub marginal: Option<Id>,
}

#[derive(Default)]
struct Options {
    start: Option<Start>,
    start_value: Option<(Tensor, Place)>,
    restriction: Option<Restriction>,
}

impl<'a> Checker<'a> {
    pub(super) fn sample(&mut self, variable: usize, target: &'a Target, expr: &'a Expr) -> Checked<()> {
        let (name, role) = (&target.name, self.variables[variable].role);
        if let Role::Deterministic { .. } = role {
            let message = format!(
                "`{name}` is a deterministic, which cannot have a `~`; for its density write `target += D(..).logp({name})`"
            );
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
        self.note_inputs(&distribution);
        let text = format!("{target} ~ {expr}");
        self.over_shape(&batch, |checker, at| {
            let value = checker.graph.local(&shape[batch.len()..]);
            let event = match &options.restriction {
                Some(restriction) => checker.restricted_event(variable, &distribution, restriction, at, value)?,
                None => {
                    let one = checker.distribution_at(&distribution, at);
                    let x = checker.graph.part(value, &[]);
                    let (event, support) = (checker.plain_event(variable, &one, x)?, checker.support(&one)?);
                    let continuous = element == Element::Real && !one.has_atoms();
                    let moves = continuous && checker.may_be_unknown(variable);
                    Event { transform: moves.then(|| checker.transform(support, x, expr.place)).transpose()?, ..event }
                }
            };
            let start = options.start_value.map(|(start, _)| checker.part(start, at).node);
            let start = start.map(|start| checker.typed(start, Element::Real).node);
            checker.check_literal_arguments(&event, &distribution, expr.place)?;
            checker.record_event(variable, target, &distribution, &event, value, &options)?;
            checker.add_site(variable, [&piece.index, at].concat(), value, event, start, (text, &distribution));
            Ok(())
        })?;
        if let Some(term) = self.terms.last_mut() {
            term.circular = options.restriction.is_none() && distribution.is_circular();
        }
        self.close_piece(variable, &piece);
        Ok(())
    }

    /// Refuses now what no data could make valid.
    fn check_literal_arguments(&mut self, event: &Event, distribution: &Distribution<'a>, place: Place) -> Checked<()> {
        for need in event.arguments.iter().filter(|need| self.graph.as_bool(need.holds) == Some(false)) {
            let fill = |text: String, &number: &Id| {
                let value = self.graph.as_real(number).or(self.graph.as_int(number).map(|whole| whole as f64))?;
                Some(text.replacen("{}", &value.to_string(), 1))
            };
            if let Some(text) =
                need.numbers.iter().try_fold(need.text.clone(), fill).filter(|_| self.branches.is_empty())
            {
                return self.fail(place, format!("`{}` {text}", distribution.name()));
            }
        }
        Ok(())
    }

    fn may_be_unknown(&self, variable: usize) -> bool {
        match self.variables[variable].role {
            Role::Observed { data, .. } => self.data[data].optional,
            _ => true,
        }
    }

    fn options(&mut self, target: &'a Target, role: Role) -> Checked<Options> {
        let mut options = Options::default();
        all(target.attributes.iter().enumerate().map(|(position, attribute)| {
            let name = text(&attribute.name);
            if target.attributes[..position].iter().any(|other| other.name == attribute.name) {
                return self.fail(&attribute.name, format!("`#[{name}]` is given twice"));
            }
            if role != Role::Latent {
                let message = format!(
                    "`#[{name}]` is for latents, and `{}` is observed; to restrict data, use `Truncated`",
                    target.name
                );
                return self.fail(&attribute.name, message);
            }
            self.option(attribute, &mut options)
        }))?;
        Ok(options)
    }

    fn option(&mut self, attribute: &'a Attribute, options: &mut Options) -> Checked<()> {
        let (name, place) = (text(&attribute.name), Place::from(&attribute.name));
        let open = Restriction {
            lower: self.graph.real(f64::NEG_INFINITY),
            upper: self.graph.real(f64::INFINITY),
            ordered: false,
            place,
        };
        match (name.as_str(), attribute.arguments.as_slice()) {
            ("initval", [expr]) => {
                options.start = Some(strategy(expr).unwrap_or(Start::Expression));
                if options.start == Some(Start::Expression) {
                    options.start_value = Some((self.evaluate_tensor(expr)?, expr.place));
                }
            }
            ("bounds", [expr @ Expr { kind: ExprKind::Range { .. }, .. }]) => {
                if let Value::Range(lower, upper) = self.evaluate(expr)? {
                    let restriction = options.restriction.get_or_insert(open);
                    (restriction.lower, restriction.upper) = (lower, upper);
                }
            }
            ("ordered", []) => options.restriction.get_or_insert(open).ordered = true,
            ("initval", _) => {
                return self
                    .fail(place, "the forms are `#[initval(value)]`, `#[initval(random)]` and `#[initval(moment)]`");
            }
            ("bounds", _) => {
                return self.fail(place, "the forms are `#[bounds(a..b)]`, `#[bounds(a..)]` and `#[bounds(..b)]`");
            }
            ("ordered", _) => return self.fail(place, "`#[ordered]` takes no arguments"),
            _ => {
                let hint = suggestion(&name, ["initval", "bounds", "ordered"]);
                return self.fail(place, format!("a `~` takes `#[initval]`, `#[bounds]` and `#[ordered]`{hint}"));
            }
        }
        Ok(())
    }

    fn check_options(
        &mut self,
        options: &Options,
        distribution: &Distribution<'a>,
        target: &Target,
        shape: &[Id],
        element: Element,
    ) -> Checked<()> {
        if let Some((start, place)) = options.start_value {
            let fraction = element != Element::Real && start.element == Element::Real;
            if fraction || self.graph.shape(start.node) != shape {
                let (own, found) = (self.type_text(element, shape), self.describe(start));
                let hint = if self.graph.shape(start.node).is_empty() && !fraction {
                    "; repeat a value with `[value; N]`"
                } else {
                    ""
                };
                return self.fail(place, format!("`{target}` is `{own}`, but its start is `{found}`{hint}"));
            }
        }
        options
            .restriction
            .as_ref()
            .map_or(Ok(()), |restriction| self.check_restriction(restriction, distribution, shape))
    }

    fn check_element(
        &mut self,
        variable: usize,
        target: &Target,
        drawn: Element,
        distribution: &Distribution<'a>,
    ) -> Checked<()> {
        let draft = &self.variables[variable];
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

    /// Everything but the transform.
    pub(super) fn plain_event(&mut self, variable: usize, distribution: &Distribution<'a>, x: Id) -> Checked<Event> {
        let log_density = self.formula(distribution, "logp", Some(x))?;
        let (arguments, membership) = (self.requirements(distribution)?, self.membership(distribution, x)?);
        let draw = self.drawing(variable, |checker| checker.formula(distribution, "draw", None))?;
        let moment =
            if self.may_be_unknown(variable) { optional(self.formula(distribution, "moment", None))? } else { None };
        let may_be_partial = self.may_be_unknown(variable)
            && self.variables[variable].role != Role::Latent
            && distribution.event_rank() > 0;
        let marginal = if may_be_partial { optional(self.formula(distribution, "marginal", Some(x)))? } else { None };
        Ok(Event { log_density, arguments, membership, transform: None, draw, moment, marginal })
    }

    pub(super) fn drawing(
        &mut self,
        variable: usize,
        draw: impl FnOnce(&mut Self) -> Checked<Id>,
    ) -> Checked<Option<Id>> {
        self.stream = Some(variable);
        let result = draw(self);
        self.stream = None;
        optional(result)
    }

    pub(super) fn transform(&mut self, support: Support, x: Id, place: Place) -> Checked<Transform> {
        let mut shape = self.graph.shape(x);
        let (family, extra) = match support {
            Support::Interval(lower, upper) => ("interval", self.bound_arguments(lower, upper)),
            Support::Circular => ("circular", Vec::new()),
            Support::Simplex | Support::ZeroSum => {
                shape[0] = self.graph.offset(shape[0], -1);
                (if support == Support::Simplex { "simplex" } else { "zero_sum" }, Vec::new())
            }
            Support::CorrelationCholesky => {
                let side = shape[0];
                shape = vec![crate::lower::triangle(&mut self.graph, side)];
                ("correlation", vec![side, shape[0]])
            }
        };
        self.transform_of_family(family, &shape, x, &extra, place)
    }

    /// Bounds, and whether each is finite. One that is computed from a latent is taken to be.
    pub(super) fn bound_arguments(&mut self, lower: Id, upper: Id) -> Vec<Id> {
        let latent = |id: Id| {
            self.variables.iter().any(|v| v.role == Role::Latent && v.storage.is_some_and(|s| self.graph.uses(id, s.0)))
        };
        let plain = |id: Id| !self.graph.reachable(id).iter().any(|&inner| *self.graph.kind(inner) == Kind::If);
        let known = [lower, upper].map(|bound| latent(bound) && plain(bound));
        let finite = [0, 1]
            .map(|side| if known[side] { self.graph.bool(true) } else { self.graph.is_finite([lower, upper][side]) });
        vec![lower, upper, finite[0], finite[1]]
    }

    /// Calls the library's `constrain_..`, `log_jacobian_..` and `unconstrain_..` of a family.
    pub(super) fn transform_of_family(
        &mut self,
        family: &str,
        shape: &[Id],
        x: Id,
        extra: &[Id],
        place: Place,
    ) -> Checked<Transform> {
        let position = self.graph.local(shape);
        let u = self.graph.part(position, &[]);
        let mut call = |function: &str, first: Id| {
            self.call_library(&format!("{function}_{family}"), &[&[first], extra].concat(), place)
        };
        let (constrain, log_jacobian, unconstrain) =
            (call("constrain", u)?, call("log_jacobian", u)?, call("unconstrain", x)?);
        let (ranges, each) = self.each_element(log_jacobian);
        let log_jacobian = ranges.iter().rev().fold(each, |inner, &range| self.graph.sum(range, inner));
        Ok(Transform { position, constrain, log_jacobian, unconstrain })
    }

    /// Notes on the variable what this piece settles, and refuses what it cannot do.
    fn record_event(
        &mut self,
        variable: usize,
        target: &Target,
        distribution: &Distribution<'a>,
        event: &Event,
        value: Id,
        options: &Options,
    ) -> Checked<()> {
        let (name, role) = (&target.name, self.variables[variable].role);
        let Some((buffer, _)) = self.variables[variable].storage else { return Ok(()) };
        let (mut leading, shape) = (self.graph.shape(buffer), self.graph.shape(value));
        leading.truncate(leading.len() - shape.len());
        let own = event
            .transform
            .as_ref()
            .map(|transform| (self.graph.shape(transform.position), transform.constrain == transform.position));
        let coordinates = match (role, own) {
            (Role::Latent, Some((own, _))) if own.len() == shape.len() => Coordinates::Block([leading, own].concat()),
            (Role::Latent, Some(_)) => Coordinates::Triangles(leading, shape[0]),
            (Role::Observed { .. }, Some((_, true))) if !shape.is_empty() => Coordinates::Gaps,
            (Role::Observed { .. }, _) if !shape.is_empty() && self.may_be_unknown(variable) => {
                let message =
                    format!("`{}` cannot have missing elements; leave out its incomplete rows", distribution.name());
                return self.fail(target.place, message);
            }
            _ => Coordinates::None,
        };
        let start =
            options.start.or(self.default_start.filter(|&start| start != Start::Random || event.draw.is_some()));
        if options.start == Some(Start::Random) && event.draw.is_none() {
            let message = format!(
                "`{}` cannot be drawn from, so `{name}` cannot start at `random`; give a value or `moment`",
                distribution.name()
            );
            let attribute = target.attributes.iter().find(|attribute| attribute.name == "initval");
            return self.fail(attribute.map_or(target.place, |attribute| attribute.arguments[0].place), message);
        }
        let draft = &mut self.variables[variable];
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
            (_, a, b) if a == b || b.is_none() && a != Some(Start::Random) => a,
            (_, a, b) if a != Some(Start::Random) && b != Some(Start::Random) => {
                if a == Some(Start::Expression) {
                    a
                } else {
                    b
                }
            }
            _ => {
                return self
                    .fail(target.place, format!("`#[initval(random)]` goes on every piece of `{name}` or on none"));
            }
        };
        (draft.coordinates, draft.event_rank) = (Some(coordinates), draft.event_rank.max(shape.len()));
        draft.has_moment &= event.moment.is_some() || event.transform.is_some();
        if event.draw.is_none() {
            draft.draw = Drawable::No(distribution.name());
        }
        Ok(())
    }

    fn add_site(
        &mut self,
        variable: usize,
        index: Vec<Id>,
        value: Id,
        event: Event,
        start: Option<Id>,
        (text, distribution): (String, &Distribution<'a>),
    ) {
        let (element, name) = (element_name(&self.variables[variable].name, index.len()), distribution.name());
        let valid: Vec<Id> = event.arguments.iter().map(|need| self.graph.always(&need.ranges, need.holds)).collect();
        let (valid, shape) = (self.graph.all(&valid), self.graph.shape(value));
        let draw = event.draw.map(|draw| {
            self.graph.tabulate(&shape, |graph, at| {
                let element = graph.inline_part(draw, at);
                graph.select_or(valid, element, f64::NAN)
            })
        });
        let moment = match &event.transform {
            Some(transform) => Some(self.interior_moment(&event, transform, value)),
            None => event.moment,
        };
        let mut checks = Vec::new();
        for requirement in event.arguments {
            checks.push(self.requirement_check(requirement, &format!("`{element} ~ {name}(..)`"), &index));
        }
        for mut requirement in event.membership {
            if requirement.class == Class::Finite {
                requirement.class = Class::Support;
            }
            requirement.text += &format!(", in `{}`", text.replace("{ .. }", ".."));
            checks.push(self.requirement_check(requirement, &format!("`{element}`"), &index));
        }
        let checks = self.graph.sequence(checks);
        let site = Site {
            variable,
            index,
            value,
            checks,
            transform: event.transform,
            draw,
            moment,
            start,
            marginal: event.marginal,
        };
        let (log_density, custom) = (event.log_density, distribution.is_custom());
        self.add_term(Term {
            text,
            distribution: name,
            custom,
            atoms: distribution.has_atoms(),
            circular: false,
            log_density,
            site: Some(site),
            reads: Vec::new(),
        });
    }

    /// The moment, or the middle of the unconstrained space where the moment is of no use.
    fn interior_moment(&mut self, event: &Event, transform: &Transform, value: Id) -> Id {
        let (shape, zero) = (self.graph.shape(transform.position), self.graph.real(0.0));
        let origin = self.graph.tabulate(&shape, |_, _| zero);
        let centre = self.graph.substitute(transform.constrain, &[(transform.position, origin)]);
        let Some(moment) = event.moment else { return centre };
        let [position, density] =
            [transform.unconstrain, event.log_density].map(|of| self.graph.substitute(of, &[(value, moment)]));
        let (ranges, coordinate) = self.each_element(position);
        let finite = [self.graph.is_finite(coordinate), self.graph.is_finite(density)];
        let interior = self.graph.always(&ranges, finite[0]);
        let usable = self.graph.op(Op::And, &[interior, finite[1]]);
        self.graph.choose(usable, moment, centre)
    }
}

pub(super) fn strategy(expr: &Expr) -> Option<Start> {
    match text(expr.name()?).as_str() {
        "random" => Some(Start::Random),
        "moment" => Some(Start::Moment),
        _ => None,
    }
}
