//! A library crate that the user's crate does not depend on.

#![deny(warnings, missing_docs)]

const SCALE: f64 = 3.0;

fn rust_cube(x: f64) -> (f64, [f64; 1]) {
    (x.powi(3), [3.0 * x * x])
}

ppl::library! {
    /// It reaches private Rust of this crate.
    pub mod parts {
        extern fn cube(x: f64) -> f64 = crate::rust_cube;

        pub fn bend(x: f64) -> f64 { SCALE * cube(x) }
    }
}
