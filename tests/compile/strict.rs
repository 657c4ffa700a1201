//! Generated code raises no lint in a strict crate, and no name of the user's collides with its own.

#![deny(warnings, missing_docs, missing_debug_implementations, unused, unreachable_pub, clippy::pedantic)]
#![forbid(unsafe_code)]

/// A module with no imports, whose own names hide those of the standard prelude.
#[allow(dead_code, unreachable_pub)]
pub mod models {
    struct Vec;
    struct Option;
    struct Result;
    mod rt {
        pub(super) const SCALE: f64 = 2.0;
    }

    fn x0(x: f64) -> (f64, [f64; 1]) {
        (2.0 * x, [2.0])
    }

    ppl::library! {
        /// Its items reach the Rust around them.
        pub mod parts {
            extern fn Twice(x: f64) -> f64 = x0;

            pub submodel Scaled(x: f64) -> f64 {
                r#type ~ Normal(Twice(x), rt::SCALE);
                r#type
            }
        }

        mod unused {
            use super::parts;

            pub fn same(x: f64) -> f64 { x }
        }
    }

    ppl::model! {
        use self::parts;

        /// It imports a library.
        pub model M<const M: usize>(X: [f64; M]) {
            Beta ~ parts::Scaled(X);
        }
    }

    ppl::model! {
        extern fn function(x: f64) -> f64 = x0;

        /// Its names are those that generated code might use.
        pub model Awkward<const R: usize, const T: usize>(
            X: [[f64; T]; R], r#type: [Idx<T>; R], zero: f64, data: f64, _spare: bool, #[observed] bound: [f64; R],
        ) {
            Beta: [f64; T] ~ Normal(zero, rt::SCALE);
            r#match ~ Normal(data, 1.0);
            values = matvec(X, Beta) + Beta[r#type];
            μ = function(r#match);
            bound ~ Normal(values + μ, 1.0);
        }

        /// It has no dimensions and no data.
        pub model Bare() {
            point ~ Normal(0.0, 1.0);
        }
    }
}

pub(crate) fn main() -> ppl::Result<()> {
    use ppl::Model;
    let model = models::Awkward::new([[1.0, 2.0]], [1], 0.5, 3.0, true, [0.0])?;
    let point = model.initial_point().run()?;
    let found = [point.Beta[1], point.r#match, point.values[0], point.μ];
    assert_eq!(found.map(f64::to_bits), [0.5, 3.0, 2.0, 6.0].map(f64::to_bits));
    assert_eq!(models::Bare::new()?.dim(), 1);
    Ok(())
}
