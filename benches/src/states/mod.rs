//! The posteriors that sum their discrete states by hand, written again with those states as latents.

mod capture;
mod hmm;
mod hmm_drive;
mod mixture;
mod mixture_k;
mod occupancy;
mod topics;

use ppl::prelude::*;

use crate::AnyModel;

/// Binds the data of the posterior that has the same name.
pub type Binder = fn(&Data) -> ppl::Result<Box<dyn AnyModel>>;

macro_rules! by_name {
    ($($name:ident),*) => {
        &[$((stringify!($name), |data| Ok(Box::new($name::bind(data)?)))),*]
    };
}

/// Each has the coordinates and the density of the posterior of its name.
pub static WITH_STATES: &[(&str, Binder)] = by_name![capture, occupancy, mixture, mixture_k, topics, hmm, hmm_drive];
