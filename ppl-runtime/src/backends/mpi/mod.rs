//! A density whose rows are divided among the ranks of an MPI job.
//!
//! Rank 0 leads: it alone runs an algorithm, and sends each position to the others. Were every rank to run it, one bit
//! of difference between their processors, clocks or stores would set them on different paths.

pub(crate) mod density;
pub(crate) mod follower;
pub(crate) mod leader;
mod order;
pub(crate) mod world;
