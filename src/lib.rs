//! Bayesian models in Rust, compiled to fast static-shape code.
//!
//! Write a model in a [`model!`] block, bind data to it, and call the methods of [`Model`].
//!
//! | To | Use |
//! | --- | --- |
//! | Read a file, and filter, code or reshape it | [`Data`], [`DataReader`] |
//! | Share parts between models | [`library!`] |
//! | Use Gaussian processes, splines, time series, maps or shrinkage priors | [`blocks`] |
//! | Fit | [`Model::sample`], [`Model::smc`] |
//! | Get a quick answer | [`Model::optimise`], [`Model::laplace`], [`Model::pathfinder`] |
//! | Choose a sampler, a backend or start values | [`Sampler`], [`Backend`], [`Initvals`] |
//! | Inspect, save or draw a fit | [`Trace`], [`Summary`], [`Verdict`], [`plot`] |
//! | Judge and compare fits | [`Model::loo`], [`compare`], [`Model::sensitivity`] |
//! | Predict | [`Model::prior_predictive`], [`Model::posterior_predictive`], [`Model::predictions`] |
//! | Ask what if | [`PosteriorPredictive::intervene`], [`Sampling::condition`] |
//! | Test a model | [`Model::check`], [`Model::calibration`] |
//! | Use the gradient in an algorithm of your own | [`Model::density`] |
//! | Call a model from C or another language | [`export!`] |
//!
//! The manual is in the repository's `docs` folder, and its README lists the cargo features.

#![forbid(unsafe_code)]

// What `library!` writes names this crate as its users do.
extern crate self as ppl;

pub mod blocks;
#[doc(hidden)]
pub mod built_ins;

/// Defines Bayesian models.
///
/// Each `model Name<dimensions>(data) { .. }` in the block becomes a type that implements [`Model`].
/// Its `new` binds data in the order of the header, and [`Model::bind`] binds it by name. A struct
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
/// The models of one block share its helper `fn`s and custom `distribution`s. `docs/language.md` in
/// the repository is the full reference.
pub use ppl_macros::model;

/// Defines functions, distributions and submodels for any [`model!`] block to use, in any crate.
///
/// ```
/// use ppl::prelude::*;
///
/// library! {
///     pub mod parts {
///         /// Effects that share a scale.
///         pub submodel Pooled<const J: usize>(scale: f64) -> [f64; J] {
///             tau ~ HalfNormal(scale);
///             z: [f64; J] ~ Normal(0.0, 1.0);
///             tau * z
///         }
///     }
/// }
///
/// model! {
///     use parts;
///
///     model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
///         mu ~ Normal(0.0, 5.0);
///         effect: [f64; J] ~ parts::Pooled(5.0);
///         y ~ Normal(mu + effect, sigma);
///     }
/// }
///
/// let model = Schools::new([15.0, 10.0, 16.0], [28.0, 8.0, -3.0])?;
/// let prior = model.prior_predictive().draws(10).seed(1).run()?;
/// assert_eq!(prior.prior("effect.z")?.shape(), [1, 10, 3]);
/// # Ok::<(), ppl::Error>(())
/// ```
///
/// `docs/libraries.md` in the repository is the full reference.
pub use ppl_macros::library;

/// Exports a model through a C interface, from a crate whose `crate-type` is `["cdylib"]`.
///
/// ```
/// ppl::model! {
///     model Line<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
///         slope ~ Normal(0.0, 1.0);
///         y ~ Normal(slope * x, 2.0);
///     }
/// }
///
/// ppl::export!(Line);
/// ```
///
/// A library exports one model, which takes every dimension from its data. In the repository, `ppl-ffi/include/ppl.h`
/// declares the functions, and `docs/c-interface.md` describes them.
pub use ppl_ffi::export;

#[doc(hidden)]
pub use ppl_ffi::__export_parts;
#[doc(hidden)]
pub use ppl_macros::__with_libraries;
pub use ppl_runtime::*;

/// The names that most programs need.
pub mod prelude {
    pub use ppl_macros::{library, model};
    pub use ppl_runtime::prelude::*;
}

/// Compiles the examples of the README and the manual.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
    readme: "../README.md",
    comparison: "../docs/comparison.md",
    cuda: "../docs/cuda.md",
    data: "../docs/data.md",
    discrete: "../docs/discrete.md",
    distributions: "../docs/distributions.md",
    editors: "../docs/editors.md",
    from_pymc_or_stan: "../docs/from-pymc-or-stan.md",
    language: "../docs/language.md",
    libraries: "../docs/libraries.md",
    long_runs: "../docs/long-runs.md",
    performance: "../docs/performance.md",
    plots: "../docs/plots.md",
    prediction: "../docs/prediction.md",
    preparing_data: "../docs/preparing-data.md",
    quick_answers: "../docs/quick-answers.md",
    samplers: "../docs/samplers.md",
    smc: "../docs/smc.md",
    solvers: "../docs/solvers.md",
    starts: "../docs/starts.md",
    testing: "../docs/testing.md",
    traces: "../docs/traces.md",
    what_if: "../docs/what-if.md",
    }

    #[cfg(feature = "mpi")]
    pages! {
    mpi: "../docs/mpi.md",
    }
}
