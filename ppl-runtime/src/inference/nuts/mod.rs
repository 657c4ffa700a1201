//! The default sampler: multinomial NUTS with a metric fitted to draws and gradients.

pub(crate) mod angles;
mod centring;
pub(super) mod chain;
pub(crate) mod costs;
mod method;
pub(crate) mod options;
mod phase;
mod step_size;
#[cfg(test)]
mod tests;
mod thinning;
mod trajectory;
mod vectors;
mod warmup;
mod whitening;
