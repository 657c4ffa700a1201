//! What the stages that still see tokens build up for one model, beside the model itself.

use proc_macro2::TokenStream;

use super::derived::Derivation;
use super::errors::Effort;
use super::notes::Notes;
use crate::diagnostics::{Diagnostics, Place};
use crate::ir::{Graph, Id};
use crate::model::{Condition, Derived, Pin};

#[derive(Default)]
pub struct Unit {
    pub graph: Graph,
    pub diagnostics: Diagnostics,
    pub tables: Tables,
    pub(super) effort: Effort,
}

/// What nodes of the graph refer to by position.
#[derive(Default)]
pub struct Tables {
    pub conditions: Vec<Condition>,
    /// The names of the runtime's samplers and of the user's Rust functions that are called.
    pub samplers: Vec<String>,
    pub externals: Vec<String>,
    pub pins: Vec<Pin>,
    pub derived: Vec<Derived>,
    pub links: Links,
    /// Expressions that must not depend on latents, with what to say if they do.
    pub must_be_fixed: Vec<(Id, Place, &'static str)>,
    /// Only an editor asks for these.
    pub notes: Option<Notes>,
}

/// The user's Rust that generated code refers to.
#[derive(Default)]
pub struct Links {
    pub constants: Vec<TokenStream>,
    pub externals: Vec<(TokenStream, usize)>,
    pub derivations: Vec<Derivation>,
}

impl Unit {
    pub fn new(diagnostics: Diagnostics) -> Self {
        Unit { diagnostics, ..Unit::default() }
    }
}
