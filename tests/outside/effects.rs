//! A library crate that uses another, whose module and constant have the same names as its own.

#![deny(warnings, missing_docs)]

const SCALE: f64 = 0.5;

ppl::library! {
    /// It uses a library of another crate.
    pub mod parts {
        use curves::parts as curves;

        pub submodel Bent<const J: usize>() -> [f64; J] {
            theta: [f64; J] ~ Normal(0.0, SCALE);
            curves::bend(theta)
        }
    }
}
