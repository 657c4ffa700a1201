//! The C interface that `ppl::export!` gives a model. Use it through `ppl`.
//!
//! Only `table` is generic over the model, so all the rest is compiled once. What is public here serves that macro,
//! and may change in any release.

mod arrays;
#[doc(hidden)]
pub mod bridgestan;
#[doc(hidden)]
pub mod c;
mod data;
mod describe;
mod export;
mod fields;
mod model;
#[doc(hidden)]
pub mod nutpie;
mod reply;
mod requests;
mod slots;
mod starts;
#[doc(hidden)]
pub mod table;
mod threads;
mod trees;
#[doc(hidden)]
pub mod xla;
