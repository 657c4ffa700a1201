//! Sequential Monte Carlo: particles that move from the prior to the posterior by tempering.

mod chain;
pub(crate) mod fit;
mod moves;
mod particles;
mod preconditioner;
pub(crate) mod request;
mod tempering;
