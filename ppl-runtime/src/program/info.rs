//! The description of a model, which in the runtime is made of constants.

pub use ppl_abi::{CheckKind, Element, Role, Spelling, StartKind, Treatment};

pub type Axis = ppl_abi::Axis<'static>;
pub type CheckInfo = ppl_abi::CheckInfo<'static>;
pub type Coordinates = ppl_abi::Coordinates<'static>;
pub type DataInfo = ppl_abi::DataInfo<'static>;
pub type Drawable = ppl_abi::Drawable<'static>;
pub type ModelInfo = ppl_abi::ModelInfo<'static>;
pub type SourceInfo = ppl_abi::SourceInfo<'static>;
pub type TermInfo = ppl_abi::TermInfo<'static>;
pub type VariableInfo = ppl_abi::VariableInfo<'static>;

/// The extent of a dimension whose size is fixed when data is bound.
pub const DYN: usize = usize::MAX;
