//! BridgeStan's C interface, by which its Python, R and Julia clients load a model as if Stan had compiled it.

mod curvature;
mod entry;
mod json;
mod layout;
mod model;
mod symbols;

pub use entry::*;
