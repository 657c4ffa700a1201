//! A checked model: what `check` makes of the syntax, and every kernel is lowered from.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Graph, Id, Symbol};
use crate::optimise::Passes;

pub struct Model {
    pub name: String,
    pub dims: Vec<String>,
    pub data: Vec<Data>,
    pub variables: Vec<Variable>,
    pub terms: Vec<Term>,
    pub conditions: Vec<Condition>,
    /// The statements, in which each variable is a free local buffer.
    pub body: Id,
    /// The buffers whose contents depend on no latent.
    pub fixed: FxHashSet<Symbol>,
    /// The names of the runtime's samplers and of the user's Rust functions that it calls.
    pub samplers: Vec<String>,
    pub externals: Vec<String>,
    pub passes: Passes,
    pub pins: Vec<Pin>,
    /// By the position of each `~` among the terms.
    pub inputs: FxHashMap<usize, Inputs>,
}

/// A `#[pinned] let`, with a leading axis for each loop in whose passes it differs.
pub struct Pin {
    pub name: String,
    /// The entry of the bound data that stands in for `value`, wherever it is not NaN.
    pub entry: usize,
    pub value: Id,
}

/// The arguments of a `~`.
#[derive(Clone, Default)]
pub struct Inputs {
    pub values: Vec<Id>,
    /// The axes along which the distribution takes an argument whole.
    pub joint_axes: Vec<Id>,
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
    /// Counts each element's definitions when data is bound, where the text does not settle them.
    pub marks: Id,
    pub needs_marks: bool,
    /// Whether one piece is known to define every element.
    pub covered: bool,
    pub parents: Vec<usize>,
    pub unfinished: Vec<usize>,
    pub start: Option<Start>,
    pub has_moment: bool,
    pub draw: Drawable,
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

#[derive(Clone, PartialEq, Eq)]
pub enum Coordinates {
    None,
    Block(Vec<Id>),
    /// Leading axes, and the side of the correlation factors.
    Triangles(Vec<Id>, Id),
    Gaps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Expression,
    Random,
    Moment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drawable {
    Yes,
    No(String),
    GivenParents,
}

/// A `~` or a potential. `Kind::Site` marks its place among the statements.
pub struct Term {
    pub text: String,
    pub distribution: String,
    pub custom: bool,
    pub atoms: bool,
    pub circular: bool,
    pub log_density: Id,
    pub site: Option<Site>,
    pub reads: Vec<usize>,
}

/// One event of a `~`. Its expressions use `value` for the event itself.
pub struct Site {
    pub variable: usize,
    pub index: Vec<Id>,
    pub value: Id,
    /// `Check` statements on the arguments and on `value`.
    pub checks: Id,
    pub transform: Option<Transform>,
    /// NaN where the arguments are invalid.
    pub draw: Option<Id>,
    pub moment: Option<Id>,
    pub start: Option<Id>,
    /// For data with gaps, the log density of the elements of `value` that are not NaN.
    pub marginal: Option<Id>,
}

/// A map between the event and the unconstrained `position`.
pub struct Transform {
    pub position: Id,
    pub constrain: Id,
    pub log_jacobian: Id,
    pub unconstrain: Id,
}

pub struct Condition {
    pub message: String,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An index or a slice lies in its array, whichever way conditions on latents go.
    Structure,
    /// This variable's elements are defined once each, before they are read.
    Pieces(usize),
    /// This variable's gaps have a `~` before they are read.
    Gaps(usize),
    NeedsObserved(usize),
    /// Anything that the density must test, because no transform ensures it.
    Argument,
    /// An argument is finite. The density skips it, as a breach makes the total NaN anyway.
    Finite,
    Support,
    Start,
    /// A statistic has a value. A breach is only a warning, and perhaps none for prediction.
    TooFewRows {
        fit_only: bool,
    },
}

impl Model {
    /// Whether an expression has the same value whatever the latents are.
    pub fn is_fixed(&self, graph: &Graph, id: Id) -> bool {
        !graph.varies(id)
            && graph.free(id).iter().all(|&symbol| !graph.is_buffer(symbol) || self.fixed.contains(&symbol))
    }

    pub fn condition(&mut self, class: Class, message: String) -> usize {
        self.conditions.push(Condition { message, class });
        self.conditions.len() - 1
    }
}

/// `name[{0}][{1}]`: an element in a message, whose indices are its first numbers.
pub fn element_name(name: &str, rank: usize) -> String {
    (0..rank).fold(name.to_owned(), |text, axis| format!("{text}[{{{axis}}}]"))
}
