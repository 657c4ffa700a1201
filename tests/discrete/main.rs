//! Discrete unknowns: their sums against enumeration, and what fits and forward requests make of them.

#[path = "../suite/support.rs"]
#[allow(dead_code)]
mod support;

mod enumeration;
mod fits;
mod patterns;
