//! What `ppl`'s compiler and its runtime must agree on. It may change in any release.

#![forbid(unsafe_code)]

mod centring;
mod dependence;
mod info;
mod literal;
mod reuse;
mod sharding;
mod start;
mod work;

pub use centring::*;
pub use info::*;
pub use literal::Literal;
pub use reuse::*;
pub use sharding::*;
pub use start::*;
pub use work::*;
