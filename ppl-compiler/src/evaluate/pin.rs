//! `#[pinned] let`: a local that prediction takes from the fit's data.
//!
//! A pin is one more entry of the bound data. It is NaN, and so the local is computed as usual,
//! until a prediction fills it in.

use proc_macro2::Ident;
use quote::quote;

use super::{Checked, Evaluator, Host};
use crate::ir::{Buffer, Id, Kind, Range};
use crate::model::{Element, Pin, Role, Tensor};
use crate::syntax::text;

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn pin(&mut self, name: &Ident, tensor: Tensor) -> Checked<Tensor> {
        let is_input = |&id: &Id| matches!(self.graph.kind(id), Kind::Dim(_) | Kind::Buffer(..));
        if !self.graph.reachable(tensor.node).iter().any(is_input) {
            return Ok(tensor);
        }
        let loops = self.loops_of_pin(name, tensor.node)?;
        let passes: Vec<Id> = loops.iter().map(|range| self.graph.sub(range.variable, range.start)).collect();
        let value = loops.iter().rev().fold(tensor.node, |inner, range| {
            let (shifted, extent) =
                (self.graph.add(range.start, range.variable), self.graph.sub(range.end, range.start));
            let inner = self.graph.substitute(inner, &[(range.variable, shifted)]);
            self.graph.build(&[range.variable], &[extent], inner)
        });
        let (entry, whole) = (self.entry_of_pin(name, value), self.graph.shape(value));
        let stored = self.graph.buffer(Buffer::Data(entry), &whole);
        // The fit's index need not lie in an axis of the new data.
        let element = if let Element::Index(_) = tensor.element { Element::Int } else { tensor.element };
        self.tabulate(&whole[loops.len()..], |evaluator, at| {
            let (pinned, computed) =
                (evaluator.graph.index(stored, &[&passes, at].concat()), evaluator.part(tensor, at));
            let (is_pinned, computed) = (evaluator.graph.is_number(pinned), evaluator.graph.as_number(computed.node));
            let chosen = evaluator.graph.select(is_pinned, pinned, computed);
            Ok(evaluator.typed(chosen, element))
        })
    }

    /// The open loops in each pass of which the value differs. The pin has an axis for each.
    fn loops_of_pin(&mut self, name: &Ident, value: Id) -> Checked<Vec<Range>> {
        let loops: Vec<Range> =
            self.blocks.ranges.iter().copied().filter(|range| self.graph.uses(value, range.variable)).collect();
        let mut extents = self.graph.shape(value);
        extents.extend(loops.iter().flat_map(|range| [range.start, range.end]));
        if extents.iter().any(|&extent| self.graph.free(extent).iter().any(|&symbol| !self.graph.is_buffer(symbol))) {
            let message = format!(
                "`{name}` cannot be pinned, as its size or a loop around it changes from pass to pass of an outer loop"
            );
            return self.fail(name, message);
        }
        let own = self.host.variables().flat_map(|variable| {
            let early = if let Role::Observed { early, .. } = variable.role { Some(early) } else { None };
            variable.buffer.into_iter().chain(early)
        });
        let lasting: Vec<_> = own
            .chain(self.blocks.frames[0].buffers.iter().copied())
            .filter_map(|buffer| self.graph.symbol(buffer))
            .collect();
        if self.graph.free(value).iter().any(|symbol| self.graph.is_buffer(*symbol) && !lasting.contains(symbol)) {
            let message = format!(
                "`{name}` cannot be pinned here, as it reads a value that changes in a loop or in a distribution; pin \
                 the result outside"
            );
            return self.fail(name, message);
        }
        Ok(loops)
    }

    /// Pins lie among the Rust constants. A function that is inlined again shares its pins.
    fn entry_of_pin(&mut self, name: &Ident, value: Id) -> usize {
        if let Some(known) = self.tables.pins.iter().find(|pin| pin.value == value) {
            return known.entry;
        }
        let entry = self.host.data().len() + self.tables.links.constants.len();
        // The braces keep it apart from the user's own `f64::NAN`.
        self.tables.links.constants.push(quote!(const { f64::NAN }));
        self.tables.pins.push(Pin { name: self.instance().prefix + &text(name), entry, value });
        entry
    }
}
