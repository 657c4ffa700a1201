//! Sequential Monte Carlo: particles that move from the prior to the posterior by tempering.

mod builder;
mod metric;
mod moves;
mod particles;
mod run;
mod tempering;

pub use builder::Smc;
