//! The model IR: what `check` makes of the syntax, and `transform` rewrites.
//!
//! Its statements are nodes of the expression IR, among which `Kind::Site` marks the place of each
//! term. A term still has its distribution, its arguments and its place in the source.

mod condition;
mod term;
mod value;

use ppl_abi::{StartKind, Treatment};
use rustc_hash::FxHashSet;

use crate::ir::{Id, Symbol};

pub use condition::{Class, Condition, element_name};
pub use term::{Inputs, Order, Restriction, Share, Site, Statement, Support, Term};
pub use value::{Arguments, Callee, Distribution, Tensor, Value, join};

pub struct Model<'a> {
    pub name: String,
    pub dims: Vec<String>,
    pub data: Vec<Data>,
    pub variables: Vec<Variable>,
    pub terms: Vec<Term<'a>>,
    /// The statements, in which each variable is a free local buffer.
    pub body: Id,
    /// The buffers whose contents depend on no latent. `transform` finds them.
    pub fixed: FxHashSet<Symbol>,
    pub unsettled: Unsettled,
    /// The passes that `#[without(..)]` switches off.
    pub without: Vec<&'static str>,
}

/// The buffers whose contents a sampler's position does not settle, by what else they depend on.
#[derive(Default)]
pub struct Unsettled {
    pub by_sums: FxHashSet<Symbol>,
    pub by_later_draws: FxHashSet<Symbol>,
    pub by_gibbs: FxHashSet<Symbol>,
}

impl Unsettled {
    pub fn contains(&self, symbol: &Symbol) -> bool {
        self.is_unknown_to_density(symbol) || self.by_gibbs.contains(symbol)
    }

    pub fn is_unknown_to_density(&self, symbol: &Symbol) -> bool {
        self.by_sums.contains(symbol) || self.by_later_draws.contains(symbol)
    }
}

/// A `#[pinned] let`, with a leading axis for each loop in whose passes it differs.
pub struct Pin {
    pub name: String,
    /// The entry of the bound data that stands in for `value`, wherever it is not NaN.
    pub entry: usize,
    pub value: Id,
}

/// An entry of the bound data that a Rust function makes from this data and these dimensions.
pub struct Derived {
    pub entry: usize,
    pub element: Element,
    pub data: Vec<usize>,
    pub dims: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Real,
    Int,
    Bool,
    /// An integer that indexes this axis.
    Index(Id),
    /// Made from Rust constants, whose types a macro cannot see: held as a real, usable as an index.
    Constant,
}

pub struct Data {
    pub name: String,
    pub element: Element,
    pub buffer: Id,
    pub optional: bool,
    pub observed: bool,
}

pub struct Variable {
    pub name: String,
    pub role: Role,
    pub element: Element,
    pub buffer: Id,
    /// How many trailing axes one event spans.
    pub event_rank: usize,
    pub coordinates: Coordinates,
    /// The user's choice, until `transform` makes the others.
    pub treatment: Treatment,
    /// The value of `#[sum_to(..)]`.
    pub cap: Option<Id>,
    /// Counts each element's definitions when data is bound, where the text does not settle them.
    pub marks: Id,
    pub needs_marks: bool,
    /// Whether one piece is known to define every element.
    pub covered: bool,
    /// The variables that its definition reads. `transform` finds them.
    pub parents: Vec<usize>,
    /// The earlier variables that still have pieces to come when its first is defined.
    pub unfinished: Vec<usize>,
    pub start: Option<StartKind>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Latent,
    Deterministic {
        pinned: bool,
    },
    /// `early` stands for the bound values, as read before the first `~`.
    Observed {
        data: usize,
        early: Id,
    },
}

/// A variable's share of the unconstrained coordinates.
#[derive(Clone, PartialEq, Eq)]
pub enum Coordinates {
    None,
    Block(Vec<Id>),
    /// Leading axes, and the side of a square whose entries below the diagonal count an event's coordinates.
    Triangles(Vec<Id>, Id),
    Gaps,
}

impl Role {
    /// Whether some elements may have to be found: those of a latent, or the gaps in data.
    pub fn may_be_unknown(self, all_data: &[Data]) -> bool {
        match self {
            Role::Observed { data, .. } => all_data[data].optional,
            _ => true,
        }
    }
}
