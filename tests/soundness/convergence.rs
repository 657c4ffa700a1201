//! Fits at the default settings, of models that need centring or a careful start.

mod calibration;
mod funnels;
mod map;
mod models;
mod starts;
