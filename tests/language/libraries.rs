//! Each library sees its own names, wherever it is used.

use ppl::prelude::*;

use crate::support::assert_density;

mod far {
    const SCALE: f64 = 3.0;

    fn rust_cube(x: f64) -> (f64, [f64; 1]) {
        (x.powi(3), [3.0 * x * x])
    }

    ppl::library! {
        mod hidden {
            extern fn power(x: f64) -> f64 = rust_cube;

            fn helper(x: f64) -> f64 { SCALE * power(x) }

            pub fn bend(x: f64) -> f64 { helper(x) + super::SCALE }
        }

        /// Its users cannot name the library that it uses.
        pub mod parts {
            use super::hidden;

            pub fn twice_bent(x: f64) -> f64 { 2.0 * hidden::bend(x) + exp(x) }

            pub distribution Bump(centre: f64) -> f64 {
                fn logp(x) { -SCALE * (x - centre).powi(2) }
            }
        }
    }
}

const SCALE: f64 = 10.0;

fn rust_square(x: f64) -> (f64, [f64; 1]) {
    (x * x, [2.0 * x])
}

library! {
    mod parts {
        use crate::libraries::far::parts as far;

        extern fn power(x: f64) -> f64 = rust_square;

        pub fn twice_bent(x: f64) -> f64 { SCALE * power(x) - 0.5 * far::twice_bent(x) }
    }
}

model! {
    use crate::libraries::{far::parts as distant, parts};

    fn helper(x: f64) -> f64 { -x }
    fn exp(x: f64) -> f64 { SCALE * x }

    model Scopes() {
        a ~ distant::Bump(0.5);
        target += distant::twice_bent(a) + parts::twice_bent(2.0 * a) + helper(a) + exp(a);
    }
}

#[test]
fn names_resolve_where_they_are_written() -> ppl::Result<()> {
    let distant = |x: f64| 2.0 * (3.0 * x.powi(3) + 3.0) + x.exp();
    let near = |x: f64| 10.0 * x * x - 0.5 * distant(x);
    assert_density(&Scopes::new()?, |at| {
        -3.0 * (at[0] - 0.5).powi(2) + distant(at[0]) + near(2.0 * at[0]) + 9.0 * at[0]
    });
    Ok(())
}

/// The same model twice, with libraries that differ in one number.
macro_rules! version {
    ($name:ident, $scale:expr) => {
        mod $name {
            ppl::library! {
                mod parts {
                    pub fn scale() -> f64 { $scale }
                }
            }

            ppl::model! {
                use parts;

                pub model Edited() {
                    x ~ Normal(0.0, parts::scale());
                }
            }
        }
    };
}

version!(before, 1.0);
version!(unchanged, 1.0);
version!(after, 1.0 + 1e-15);

#[test]
fn a_stored_run_notices_an_edit_to_a_library() -> ppl::Result<()> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join("fit.zarr");
    let options = |sampling: Sampling| sampling.chains(1).tune(50).draws(20).seed(1);
    options(before::Edited::new()?.sample()).store(&path).run()?;
    options(unchanged::Edited::new()?.sample()).resume(&path).run()?;
    let refusal = options(after::Edited::new()?.sample()).resume(&path).run().expect_err("the model was edited");
    assert!(refusal.to_string().contains("model"), "{refusal}");
    Ok(())
}
