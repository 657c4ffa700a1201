//! Events of which only some elements are known, where the distribution can draw the rest.

use super::Elaborator;
use crate::evaluate::{Checked, Requirement};
use crate::ir::Id;
use crate::model::Site;

impl<'a> Elaborator<'a, '_> {
    pub(super) fn conditional(&mut self, site: &Site<'a>, arguments: &[Requirement]) -> Checked<Option<Id>> {
        if site.restriction.is_some() || !site.distribution.has("conditional") {
            return Ok(None);
        }
        let known = self.graph.part(site.value, &[]);
        let draw =
            self.drawing(site.variable, |inner| inner.formula(&site.distribution, "conditional", Some(known)))?;
        Ok(draw.map(|draw| self.nan_if_invalid(draw, arguments, site.value)))
    }

    /// The checks of an event whose gaps stay NaN. Only one that can take any real values has gaps, so 0 passes.
    pub(super) fn ignoring_gaps(&mut self, checks: Id, value: Id) -> Id {
        let shape = self.graph.shape(value);
        let filled = self.graph.tabulate(&shape, |graph, at| {
            let element = graph.index(value, at);
            let is_present = graph.is_number(element);
            graph.select_or(is_present, element, 0.0)
        });
        self.graph.substitute(checks, &[(value, filled)])
    }
}
