//! Prints a compiled model as Rust.

#[cfg(feature = "cuda")]
mod cuda;
mod info;
mod item;
mod reuse;
mod rust;

pub use item::{item, stand_in};

use crate::ir::Graph;
use crate::model::Model;
use crate::pipeline::Kernels;

/// The source text of the parts that need the compiled model. Text, unlike tokens, can be made on
/// any thread.
pub struct Implementation {
    /// The members of `impl Kernels`.
    kernels: String,
    /// Each variable that is part of a point: its position, name and type.
    fields: Vec<(usize, String, String)>,
    variables: usize,
}

pub fn implementation(graph: &Graph, model: &Model, kernels: &Kernels) -> Implementation {
    let members = [
        info::constant(graph, model, kernels),
        rust::functions(graph, model, kernels),
        reuse::members(graph, model, kernels),
        #[cfg(feature = "cuda")]
        cuda::constant(graph, model, kernels),
    ];
    Implementation { kernels: members.concat(), fields: info::fields(graph, model), variables: model.variables.len() }
}
