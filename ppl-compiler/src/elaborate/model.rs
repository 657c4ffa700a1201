//! A model whose distributions are inlined. It holds no tokens, so any thread can work on it.

use ppl_abi::Drawable;
use rustc_hash::FxHashSet;

use crate::ir::{Graph, Id, Symbol};
use crate::model::{Class, Condition, Data, Derived, Element, Inputs, Pin, Role, Share, Support, Unsettled, Variable};

/// Its fields mean what those of the model IR and of `Tables` do.
pub struct Model {
    pub name: String,
    pub dims: Vec<String>,
    pub data: Vec<Data>,
    pub variables: Vec<Variable>,
    pub terms: Vec<Term>,
    pub body: Id,
    pub fixed: FxHashSet<Symbol>,
    pub unsettled: Unsettled,
    pub without: Vec<&'static str>,
    pub conditions: Vec<Condition>,
    pub samplers: Vec<String>,
    pub externals: Vec<String>,
    pub pins: Vec<Pin>,
    pub derived: Vec<Derived>,
}

/// A `~` or a potential. `Kind::Site` marks its place among the statements.
pub struct Term {
    pub text: String,
    pub log_density: Id,
    pub site: Option<Event>,
    pub reads: Vec<usize>,
    pub share: Share,
}

/// What later stages need to know of a distribution, beside its formulas.
#[derive(Default)]
pub struct Family {
    /// For messages only.
    pub name: String,
    /// Whether any part of it is the user's own.
    pub is_custom: bool,
    pub has_atoms: bool,
    pub is_binary: bool,
    pub is_gaussian: bool,
    pub is_improper: bool,
    pub is_process: bool,
    /// Whether the event ranges over the whole circle.
    pub is_circular: bool,
}

/// The formulas of a site. They use `value` for the event itself.
pub struct Event {
    pub variable: usize,
    pub family: Family,
    pub inputs: Inputs,
    pub index: Vec<Id>,
    pub value: Id,
    /// The distribution's own, before any restriction.
    pub support: Support,
    /// `Check` statements on the arguments and on `value`.
    pub checks: Id,
    pub transform: Option<Transform>,
    /// NaN where the arguments are invalid.
    pub draw: Option<Id>,
    /// Whether a restriction cuts off a share of the mass that may depend on the arguments.
    pub cuts_off_mass: bool,
    pub standard: Option<Standard>,
    pub moment: Option<Id>,
    pub start: Option<Id>,
    /// For data with gaps, the log density of the elements of `value` that are not NaN.
    pub marginal: Option<Id>,
    /// A draw of the elements of `value` that are NaN, given the others.
    pub conditional: Option<Id>,
}

/// A map between the event and the unconstrained `position`.
pub struct Transform {
    pub position: Id,
    pub constrain: Id,
    pub log_jacobian: Id,
    pub unconstrain: Id,
}

/// Where an event's unconstrained coordinates lie under its prior, and how widely.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Standard {
    /// One number, or one for each coordinate.
    pub location: Id,
    pub spread: Spread,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// One number for all coordinates.
    Scale(Id),
    /// The lower triangular factor of a vector's covariance.
    Factor(Id),
}

impl Model {
    /// Whether an expression has the same value whatever the latents are.
    pub fn is_fixed(&self, graph: &Graph, id: Id) -> bool {
        !graph.varies(id)
            && graph.free(id).iter().all(|&symbol| !graph.is_buffer(symbol) || self.fixed.contains(&symbol))
    }

    pub fn has_moving_bounds(&self, graph: &Graph, event: &Event) -> bool {
        event.transform.as_ref().is_some_and(|transform| {
            let mut buffers = graph.free(transform.constrain).iter().filter(|&&symbol| graph.is_buffer(symbol));
            buffers.any(|&symbol| Some(symbol) != graph.symbol(transform.position) && !self.fixed.contains(&symbol))
        })
    }

    /// What an entry of the bound data holds, unless it is a pin or a Rust constant.
    pub fn element_of_data(&self, entry: usize) -> Option<Element> {
        let derived = || self.derived.iter().find(|derived| derived.entry == entry).map(|derived| derived.element);
        self.data.get(entry).map(|data| data.element).or_else(derived)
    }

    pub fn condition(&mut self, class: Class, message: String) -> usize {
        self.conditions.push(Condition { message, class });
        self.conditions.len() - 1
    }

    /// A fixed expression, with the bound data in place of observed variables.
    pub fn as_bound(&self, graph: &mut Graph, id: Id) -> Id {
        let pairs = self.variables.iter().filter_map(|variable| match variable.role {
            Role::Observed { data, early } => Some([early, variable.buffer].map(|own| (own, self.data[data].buffer))),
            _ => None,
        });
        graph.substitute(id, &Vec::from_iter(pairs.flatten()))
    }

    /// The position of one of the runtime's samplers.
    pub fn sampler(&mut self, name: &str) -> usize {
        self.samplers.iter().position(|known| known == name).unwrap_or_else(|| {
            self.samplers.push(name.to_owned());
            self.samplers.len() - 1
        })
    }

    /// One for each `~` that defines a piece of `variable`.
    pub fn events_of(&self, variable: usize) -> impl DoubleEndedIterator<Item = &Event> {
        self.terms.iter().filter_map(|term| term.site.as_ref()).filter(move |event| event.variable == variable)
    }

    pub fn drawable(&self, variable: usize) -> Drawable<'_> {
        let has_parents = !self.variables[variable].parents.is_empty();
        match self.events_of(variable).rfind(|event| event.draw.is_none()) {
            Some(event) => Drawable::No(&event.family.name),
            None if has_parents && self.events_of(variable).any(|event| event.cuts_off_mass) => Drawable::GivenParents,
            None => Drawable::Yes,
        }
    }
}
