//! Holds the further distributions to the oracle's values on each backend. See ../README.md.

#[macro_use]
#[path = "../models.rs"]
mod models;

#[path = "../cases.rs"]
mod cases;
#[path = "../docs.rs"]
mod docs;
#[path = "../draws.rs"]
mod draws;
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[path = "../../../ppl-runtime/tests/emulator/mod.rs"]
mod emulator;
mod families;
#[path = "../kernels.rs"]
mod kernels;
#[path = "../pairs.rs"]
mod pairs;
#[path = "../table.rs"]
mod table;
