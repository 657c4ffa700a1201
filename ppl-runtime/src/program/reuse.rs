//! What prediction must know of a model, which in the runtime is made of constants.

pub use ppl_abi::{Reach, Use};

pub type Reuse = ppl_abi::Reuse<'static>;
pub type Statistic = ppl_abi::Statistic<'static>;
