//! Each building block against an independent library (see `references.py`) or a dense computation.

mod basis;
mod gp;
mod language;
mod manual;
mod priors;
mod series;
mod spatial;
mod state_space;
mod support;
