//! Markov chain Monte Carlo: `model.sample()`.

mod archive;
mod builder;
mod choice;
mod collector;
mod driver;
pub(crate) mod identity;
mod interrupt;
#[cfg(feature = "nutpie")]
mod nutpie;
mod nuts;
mod output;
mod plan;
pub(crate) mod progress;
mod run;
mod stats;
mod stop;

pub use builder::{ChainInitvals, Sampling};
pub use choice::Sampler;
#[cfg(feature = "nutpie")]
pub use nutpie::Nutpie;
pub use nuts::{Metric, Nuts};
pub use stop::CancelHandle;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, ErrorKind, Result};

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Request, message))
}

/// Turns a panic, such as one in a Rust function that the model calls, into an error, so that it
/// ends one chain and not the run.
#[inline]
fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let message = format!("it panicked: {}", text.unwrap_or("(no message)"));
        Err(Error::new(ErrorKind::Run, message))
    })
}
