//! Quick answers from a climb: the mode, the normal distribution about it, and Pathfinder.

mod bends;
mod dense;
mod draws;
mod edges;
mod fit;
pub(crate) mod laplace;
pub(crate) mod mode;
mod path;
pub(crate) mod pathfinder;
pub(crate) mod request;
mod summit;
