//! Forward sampling: prior and posterior predictive draws, predictions and forecasts.
//!
//! A request becomes a plan, which says what is copied, computed and kept, and is refused unless its
//! draws would be exact. A backend's engine then runs the plan for spans of draws.

mod align;
mod exactness;
mod held;
mod history;
mod inherit;
mod intervene;
mod points;
mod posterior;
mod prepared;
mod prior;
pub(crate) mod recode;
mod relabel;
mod replace;
pub(crate) mod request;
mod statistics;
pub(crate) mod summaries;
mod view;
