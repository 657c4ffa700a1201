//! The models that ppl is checked and timed on, and their references.

mod convergence;
pub mod forward;
mod posteriordb;
pub mod posteriors;
mod reference;
#[cfg(feature = "states")]
pub mod states;
pub mod timing;

use std::collections::BTreeMap;

use ppl::prelude::*;
use ppl::{Density, Laplace, Pathfinder, Result, Sampling};

pub use convergence::{Assessment, Span};
pub use posteriordb::Posteriordb;
pub use reference::{Agreement, Estimate, Estimates};

/// Row-major values, by name.
pub type Variables = BTreeMap<&'static str, Vec<f64>>;

/// A model of any type. Going through it compiles each model's code once, in this library.
pub trait AnyModel {
    /// [`Model::sample`].
    fn sampling(&self) -> Sampling;

    /// The row-major values of each variable at the mode, and the warnings of [`Model::optimise`].
    fn mode(&self, seed: u64) -> Result<(Variables, Vec<String>)>;

    /// [`Model::laplace`] and [`Model::pathfinder`].
    fn approximations(&self) -> (Laplace, Pathfinder);

    /// [`Model::density`].
    fn log_density(&self) -> Density;

    /// [`Model::explain`].
    fn explanation(&self) -> String;

    /// The unconstrained coordinates of the start that has these values.
    fn position(&self, values: &Initvals) -> Result<Vec<f64>>;
}

impl<M: Model> AnyModel for M {
    fn sampling(&self) -> Sampling {
        self.sample()
    }

    fn mode(&self, seed: u64) -> Result<(Variables, Vec<String>)> {
        let mode = self.optimise().seed(seed).quiet(true).run()?;
        let values = M::INFO.variables.iter().zip(M::point_to_values(&mode.point));
        Ok((values.filter_map(|(variable, own)| Some((variable.name, own?.1))).collect(), mode.warnings().to_vec()))
    }

    fn approximations(&self) -> (Laplace, Pathfinder) {
        (self.laplace(), self.pathfinder())
    }

    fn log_density(&self) -> Density {
        self.density()
    }

    fn explanation(&self) -> String {
        self.explain()
    }

    fn position(&self, values: &Initvals) -> Result<Vec<f64>> {
        self.unconstrain(&self.initial_point().initvals(values).run()?)
    }
}

fn malformed<T>(what: &str, cause: impl std::fmt::Display) -> Result<T> {
    let message = format!("cannot read {what}: {cause}");
    Err(ppl::Error::new(ppl::ErrorKind::Storage, message))
}
