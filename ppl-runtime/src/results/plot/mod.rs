//! Pictures of draws, as SVG files that stand alone.
//!
//! Each function gives a [`Plot`], whose methods set options. Mistakes are reported when it is saved.
//! `docs/plots.md` in the repository shows every kind.

// From the page upwards: shapes, then one frame with its axes, then a page of frames.
mod axis;
mod canvas;
pub(super) mod figure;
pub(super) mod ink;
pub(super) mod scale;
pub(super) mod sheet;
pub(super) mod text;

// What is drawn.
pub(super) mod divergences;
pub(super) mod draws;
mod inputs;
pub(super) mod interval;
pub(super) mod omissions;
pub(super) mod options;
mod series;
pub(super) mod thinning;
pub(super) mod window;

// The kinds of plot.
pub(super) mod band;
pub(super) mod chains;
pub(super) mod check;
pub(super) mod density;
pub(super) mod forest;
pub(super) mod pairs;
mod ranking;

mod request;
#[cfg(test)]
mod tests;

pub use inputs::{Arrays, Numbers};
pub use request::{Plot, band, comparison, density, forest, pairs, predictive_check, trace};
