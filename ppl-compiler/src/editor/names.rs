//! What a block names, and every place where it mentions each name.

use proc_macro2::{Ident, TokenStream};

use crate::syntax::{Import, text};

/// Each identifier in here has the span of one place in the user's text.
#[derive(Default)]
pub struct Names {
    pub items: Vec<Item>,
    pub libraries: Vec<Imported>,
    /// The mentions of built-ins.
    pub built_ins: Vec<Ident>,
    /// The paths of Rust constants and functions.
    pub rust: Vec<TokenStream>,
}

pub struct Item {
    pub kind: ItemKind,
    pub name: Ident,
    pub docs: String,
    pub result: Option<String>,
    pub calls: Vec<Ident>,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Model,
    Submodel,
    Function,
    Distribution,
    /// Only the list of built-ins has these.
    Type,
}

pub struct Imported {
    pub import: Import,
    /// The mentions of the library itself.
    pub uses: Vec<Ident>,
    /// Those of its items.
    pub calls: Vec<Ident>,
}

/// A name that has a value inside one item.
pub struct Binding {
    pub kind: Kind,
    pub name: Ident,
    pub docs: String,
    pub written_type: Option<String>,
    pub uses: Vec<Ident>,
    /// What is on the right of its `~`, if that may be a submodel.
    pub callee: Option<Callee>,
    /// The names after it in each `a.b.tau`.
    pub dotted: Vec<Vec<Ident>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Dimension,
    Data,
    Observed,
    Parameter,
    /// The `x` of a distribution's `fn logp(x)`.
    Outcome,
    /// A latent or a deterministic.
    Variable,
    Local,
    LoopVariable,
    ClosureParameter,
}

pub struct Callee {
    pub library: Option<usize>,
    pub name: String,
}

impl Names {
    /// The position of the item that a call of this name means.
    pub fn callable(&self, name: &Ident) -> Option<usize> {
        self.items.iter().position(|item| item.kind != ItemKind::Model && text(&item.name) == text(name))
    }

    pub fn library(&self, name: &Ident) -> Option<usize> {
        self.libraries.iter().position(|library| text(&library.import.name) == text(name))
    }
}

impl Item {
    pub fn bindings_of(&self, kind: Kind) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().filter(move |binding| binding.kind == kind)
    }
}

impl Binding {
    pub fn new(kind: Kind, name: &Ident, docs: &str, written_type: Option<String>) -> Self {
        let (name, docs) = (name.clone(), docs.to_owned());
        Binding { kind, name, docs, written_type, uses: Vec::new(), callee: None, dotted: Vec::new() }
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.written_type.as_ref().is_some_and(|ty| ty.split('<').next() == Some(name))
    }
}
