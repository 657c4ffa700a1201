//! Prints a compiled model as Rust.

#[cfg(feature = "cuda")]
mod cuda;
mod derived;
mod info;
mod item;
mod module;
mod rust;
#[cfg(feature = "mpi")]
mod sharding;

pub use info::field_type;
pub use item::{field_names, item, point, stand_in, without_kernels};
pub use module::{hidden_items, module};
#[cfg(feature = "mpi")]
pub use sharding::Sharding;

use crate::analyse::reuse::Reuse;
use crate::elaborate::Model;
use crate::ir::Graph;
use crate::optimise::Costs;
use crate::schedule::Kernel;

/// Everything that is generated for one model, ready for a backend to print.
pub struct Compiled {
    pub validate: Kernel,
    pub prepare: Kernel,
    pub density: Kernel,
    pub density_of_points: Option<Kernel>,
    pub prior_density: Kernel,
    pub log_jacobian: Kernel,
    pub reference: Kernel,
    pub joint: Option<Kernel>,
    pub draw_states: Option<Kernel>,
    pub record: Kernel,
    pub initial: Kernel,
    pub forward: Kernel,
    pub statistics: Option<Kernel>,
    pub centring: Option<CentringKernels>,
    pub costs_kernel: Kernel,
    pub costs: Costs,
    pub reuse: Reuse,
    #[cfg(feature = "mpi")]
    pub sharding: Sharding,
    pub ordered_dims: Vec<usize>,
    /// What the optimiser did, for the user to read.
    pub rewrites: Vec<String>,
}

pub struct CentringKernels {
    pub variables: Vec<(usize, ppl_abi::Spelling)>,
    pub uncentre: Kernel,
    pub pull_back: Kernel,
    pub describe: Kernel,
}

/// The parts of `ppl_abi::SourceInfo` that come from tokens.
#[derive(Default)]
pub struct Source {
    pub text: String,
    pub constants: Vec<String>,
}

/// The source text of the parts that need the compiled model. Text, unlike tokens, can be made on
/// any thread.
pub struct Implementation {
    /// The members of `impl Kernels`.
    pub kernels: String,
    /// Each variable that is part of a point: its position, name and type.
    fields: Vec<(usize, String, String)>,
    variables: usize,
}

pub fn implementation(graph: &Graph, model: &Model, compiled: &Compiled, source: &Source) -> Implementation {
    let members = [
        info::constants(graph, model, compiled, source),
        rust::functions(graph, model, compiled),
        #[cfg(feature = "cuda")]
        cuda::constant(graph, model, compiled),
        #[cfg(feature = "mpi")]
        sharding::members(model, &compiled.sharding),
    ];
    Implementation { kernels: members.concat(), fields: info::fields(graph, model), variables: model.variables.len() }
}
