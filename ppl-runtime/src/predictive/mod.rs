//! Forward sampling: prior and posterior predictive draws, predictions and forecasts.
//!
//! A request becomes a [`Plan`], which says what is copied, computed and kept, and is refused
//! unless its draws would be exact. An [`engine::Engine`] then runs the plan for spans of draws.

mod align;
mod assertions;
mod builders;
pub(crate) mod engine;
mod exactness;
pub(crate) mod failed;
mod held;
mod history;
mod inherit;
mod lanes;
pub(crate) mod moments;
pub(crate) mod plan;
mod posterior;
mod prepared;
mod relabel;
mod request;
mod run;
pub(crate) mod running;
mod statistics;
mod summaries;
mod view;

pub use builders::{PosteriorPredictive, PriorPredictive};
pub(crate) use engine::ForwardSource;
pub(crate) use plan::{Given, Plan};
pub(crate) use request::Purpose;
pub(crate) use run::draw_all;
pub use summaries::ElementSummaries;

use crate::{Error, ErrorKind};

fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Request, message)
}
