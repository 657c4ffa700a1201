//! Sharded models under a real `mpirun`: `cargo test --features mpi --test mpi`.

mod data;
mod failures;
mod fits;
mod launch;
mod models;
