//! Bayesian models in Rust, compiled to fast static-shape code.

/// Defines Bayesian models.
///
/// Each `model Name<dimensions>(data) { .. }` in the block becomes a type that implements [`Model`].
/// Its `new` binds data in the order of the header, and `from_data` binds it by name. A struct
/// `NamePoint` has a field for each latent and deterministic.
///
/// ```
/// use ppl::prelude::*;
///
/// model! {
///     /// Coaching effects in several schools.
///     pub model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
///         mu ~ Normal(0.0, 5.0);
///         #[initval(1.0)]
///         tau ~ HalfCauchy(5.0);
///         z: [f64; J] ~ Normal(0.0, 1.0);
///         theta = mu + tau * z;
///         y ~ Normal(theta, sigma);
///     }
/// }
///
/// let model = Schools::new([15.0, 10.0, 16.0], [28.0, 8.0, -3.0])?;
/// assert_eq!(model.initial_point().run()?.tau, 1.0);
/// let fit = model.sample().chains(2).draws(500).seed(1).run()?;
/// assert_eq!(fit.posterior("theta")?.shape(), [2, 500, 3]);
/// # Ok::<(), ppl::Error>(())
/// ```
///
/// | Statement | Meaning |
/// | --- | --- |
/// | `x ~ D(..);` | An observation if `x` is `#[observed]` data, and otherwise a latent |
/// | `x = e;` | A deterministic, recorded with each draw |
/// | `let x = e;`, `let mut x = e;` | A local; with `mut`, loops carry it |
/// | `target += e;` | A term of the log density |
/// | `for i in a..b { .. }`, `if c { .. }` | As in Rust; `x[i] ~ ..` and `x[i] = ..` define elements |
///
/// `docs/language.md` in the repository is the full reference.
pub use ppl_macros::model;
pub use ppl_runtime::*;

/// The names that most programs need.
pub mod prelude {
    pub use ppl_macros::model;
    pub use ppl_runtime::prelude::*;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/language.md")]
mod language {}
