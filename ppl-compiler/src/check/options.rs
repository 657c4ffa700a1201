//! The attributes of a `~`.

use ppl_abi::StartKind;

use super::Checker;
use super::treatment::Asked;
use crate::diagnostics::{Place, suggestion};
use crate::evaluate::{Checked, all};
use crate::ir::Id;
use crate::model::{Distribution, Element, Role, Tensor, Value};
use crate::syntax::{Attribute, Expr, ExprKind, Target, text};

const ATTRIBUTES: [&str; 6] = ["initval", "bounds", "ordered", "sum_to", "gibbs", "generated"];

#[derive(Default)]
pub(super) struct Options {
    pub start: Option<StartKind>,
    pub start_value: Option<(Tensor, Place)>,
    pub restriction: Option<Bounds>,
    pub treatment: Option<(Asked, Place)>,
}

/// `#[bounds]` and `#[ordered]` for the whole statement. A bound may be an array.
pub(super) struct Bounds {
    pub lower: Id,
    pub upper: Id,
    pub ordered: bool,
    pub place: Place,
}

impl<'a> Checker<'a> {
    pub(super) fn options(&mut self, target: &'a Target, role: Role) -> Checked<Options> {
        let mut options = Options::default();
        all(target.attributes.iter().enumerate().map(|(position, attribute)| {
            let name = text(&attribute.name);
            if target.attributes[..position].iter().any(|other| other.name == attribute.name) {
                return self.fail(&attribute.name, format!("`#[{name}]` is given twice"));
            }
            if role != Role::Latent && name != "sum_to" && name != "gibbs" {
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
        let open = Bounds {
            lower: self.graph.real(f64::NEG_INFINITY),
            upper: self.graph.real(f64::INFINITY),
            ordered: false,
            place,
        };
        match (name.as_str(), attribute.arguments.as_slice()) {
            ("initval", [expr]) => {
                options.start = Some(strategy(expr).unwrap_or(StartKind::Expression));
                if options.start == Some(StartKind::Expression) {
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
            ("sum_to" | "gibbs" | "generated", _) => {
                let asked = self.asked(attribute)?;
                if options.treatment.replace((asked, place)).is_some() {
                    return self.fail(place, "a `~` takes only one of `#[sum_to]`, `#[gibbs]` and `#[generated]`");
                }
            }
            ("initval", _) => {
                return self
                    .fail(place, "the forms are `#[initval(value)]`, `#[initval(random)]` and `#[initval(moment)]`");
            }
            ("bounds", _) => {
                return self.fail(place, "the forms are `#[bounds(a..b)]`, `#[bounds(a..)]` and `#[bounds(..b)]`");
            }
            ("ordered", _) => return self.fail(place, "`#[ordered]` takes no arguments"),
            _ => {
                let hint = suggestion(&name, ATTRIBUTES);
                return self.fail(place, format!("a `~` takes `#[{}]`{hint}", ATTRIBUTES.join("]`, `#[")));
            }
        }
        Ok(())
    }

    pub(super) fn check_options(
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

    fn check_restriction(
        &mut self,
        restriction: &Bounds,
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
}

pub(super) fn strategy(expr: &Expr) -> Option<StartKind> {
    match text(expr.name()?).as_str() {
        "random" => Some(StartKind::Random),
        "moment" => Some(StartKind::Moment),
        _ => None,
    }
}
