//! Holds the most used distributions to the oracle's values on each backend. See README.md.

#[macro_use]
mod models;

mod cases;
mod docs;
mod draws;
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[path = "../../ppl-runtime/tests/emulator/mod.rs"]
mod emulator;
mod families;
mod kernels;
mod pairs;
mod table;
