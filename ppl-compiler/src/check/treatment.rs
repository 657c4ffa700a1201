//! `#[sum_to]`, `#[gibbs]` and `#[generated]`: the user's say in how a fit finds a variable.

use ppl_abi::Treatment;

use super::Checker;
use crate::diagnostics::Place;
use crate::evaluate::Checked;
use crate::ir::{Id, Type};
use crate::model::{Element, Site};
use crate::syntax::{Attribute, Target, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    SumTo(Id),
    Gibbs,
    Generated,
}

impl<'a> Checker<'a> {
    pub(super) fn asked(&mut self, attribute: &'a Attribute) -> Checked<Asked> {
        match (text(&attribute.name).as_str(), attribute.arguments.as_slice()) {
            ("gibbs", []) => Ok(Asked::Gibbs),
            ("generated", []) => Ok(Asked::Generated),
            ("sum_to", [expr]) => {
                let cap = self.evaluate_tensor(expr)?;
                let is_whole = cap.is_integer() || cap.element == Element::Constant;
                let changes = self.blocks.ranges.iter().any(|range| self.graph.uses(cap.node, range.variable));
                if !is_whole || changes || self.graph.ty(cap.node) == Type::Array {
                    return self.fail(expr.place, "`#[sum_to]` takes one integer, for all the variable's elements");
                }
                self.tables.must_be_fixed.push((cap.node, expr.place, "`#[sum_to]` may use data, but not latents"));
                Ok(Asked::SumTo(self.graph.as_number(cap.node)))
            }
            ("sum_to", _) => self.fail(&attribute.name, "the form is `#[sum_to(greatest)]`"),
            (name, _) => self.fail(&attribute.name, format!("`#[{name}]` takes no arguments")),
        }
    }

    /// `#[sum_to]` and `#[gibbs]` on one piece hold for the whole variable.
    pub(super) fn record_treatment(
        &mut self,
        site: &Site<'a>,
        target: &Target,
        asked: Option<(Asked, Place)>,
    ) -> Checked<()> {
        let (name, draft) = (&target.name, &self.host.variables[site.variable]);
        let is_generated = matches!(asked, Some((Asked::Generated, _)));
        if draft.done > 0 && is_generated != (draft.treatment == Treatment::Generated) {
            return self.fail(target.place, format!("`#[generated]` goes on every piece of `{name}` or on none"));
        }
        let Some((asked, place)) = asked else { return Ok(()) };
        let (family, is_scalar) = (site.distribution.name(), self.graph.arguments(site.value).is_empty());
        let mistake = match asked {
            Asked::Generated if site.distribution.has("draw") => None,
            Asked::Generated => Some(format!("`{family}` cannot be drawn from, so `{name}` cannot be generated")),
            _ if !draft.role.may_be_unknown(&self.host.data) => {
                Some(format!("this is for unknowns, and `{name}` is observed, with no `Option` for gaps"))
            }
            _ if !site.is_discrete() || !is_scalar => {
                Some(format!("this needs a distribution of single integers, which `{family}` is not"))
            }
            Asked::Gibbs if draft.cap.is_none() => None,
            Asked::SumTo(cap) if draft.treatment == Treatment::Moved && draft.cap.is_none_or(|own| own == cap) => None,
            _ => Some(format!("another piece of `{name}` asks for something else")),
        };
        if let Some(mistake) = mistake {
            return self.fail(place, mistake);
        }
        let draft = &mut self.host.variables[site.variable];
        match asked {
            Asked::SumTo(cap) => draft.cap = Some(cap),
            Asked::Gibbs => draft.treatment = Treatment::Gibbs,
            Asked::Generated => draft.treatment = Treatment::Generated,
        }
        Ok(())
    }
}
