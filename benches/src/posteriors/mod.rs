//! Posteriors of posteriordb. Each one's module stands alone: a model, and how to bind its data.
//!
//! Ten are always built. The rest are slow to compile, and so come in groups that each have a feature.

macro_rules! posteriors {
    ($($name:ident, $id:literal, $reference:ident $(($other:literal))?, $reported:literal;)*) => {
        &[$($crate::posteriors::Posterior {
            name: stringify!($name),
            id: $id,
            source: include_str!(concat!(stringify!($name), ".rs")),
            bind: |data| Ok(Box::new($name::bind(data)?)),
            reference: $crate::posteriors::Reference::$reference $(($other))?,
            reported: $reported,
        }),*]
    };
}

pub mod ark;
pub mod diamonds;
pub mod eight_schools;
pub mod garch;
pub mod gp;
pub mod hmm;
pub mod irt;
pub mod mixture;
pub mod radon;
pub mod wells;

#[cfg(feature = "hierarchies")]
pub mod hierarchies;
#[cfg(feature = "latents")]
pub mod latents;
#[cfg(feature = "odes")]
pub mod odes;
#[cfg(feature = "regressions")]
pub mod regressions;
#[cfg(feature = "series")]
pub mod series;
#[cfg(feature = "textbook")]
pub mod textbook;

use std::collections::BTreeMap;

use ppl::prelude::*;
use ppl::{Error, ErrorKind, Result};

use crate::AnyModel;
use crate::timing::some_point;

/// A model with a data set.
pub struct Posterior {
    /// The module's name.
    pub name: &'static str,
    /// Its name in posteriordb: the data set's, a dash, and the model's. One with simulated data has just its own name.
    pub id: &'static str,
    /// The module's text.
    pub source: &'static str,
    /// Binds the data set.
    pub bind: fn(&Data) -> Result<Box<dyn AnyModel>>,
    /// What its fits can be compared with.
    pub reference: Reference,
    /// The variables that posteriordb reports. `theirs=ours` where the names differ, and
    /// `theirs=ours.0` for one row of ours.
    reported: &'static str,
}

/// Whether a posterior has reference draws in posteriordb, or a summary in `references/`.
#[derive(Clone, Copy)]
pub enum Reference {
    /// It has.
    Present,
    /// It is another spelling of the posterior with this id, which has.
    Of(&'static str),
    /// It has neither.
    Absent,
}

static GROUPS: &[&[Posterior]] = &[
    POSTERIORS,
    #[cfg(feature = "regressions")]
    regressions::POSTERIORS,
    #[cfg(feature = "hierarchies")]
    hierarchies::POSTERIORS,
    #[cfg(feature = "latents")]
    latents::POSTERIORS,
    #[cfg(feature = "series")]
    series::POSTERIORS,
    #[cfg(feature = "odes")]
    odes::POSTERIORS,
    #[cfg(feature = "textbook")]
    textbook::POSTERIORS,
];

static POSTERIORS: &[Posterior] = posteriors! {
    eight_schools, "eight_schools-eight_schools_noncentered", Present, "theta mu tau";
    diamonds, "diamonds-diamonds", Present, "b Intercept=intercept sigma";
    radon, "radon_all-radon_hierarchical_intercept_noncentered", Present, "alpha beta mu_alpha sigma_alpha sigma_y";
    wells, "wells_data-wells_dae_inter_model", Present, "alpha beta";
    irt, "irt_2pl-irt_2pl", Present, "sigma_theta theta sigma_a a mu_b sigma_b b";
    ark, "arK-arK", Present, "alpha beta sigma";
    garch, "garch-garch11", Present, "mu alpha0 alpha1 beta1";
    mixture, "low_dim_gauss_mix-low_dim_gauss_mix", Present, "mu sigma theta=weight.0";
    hmm, "hmm_example-hmm_example", Present, "theta1=theta.0 theta2=theta.1 mu";
    gp, "gp_pois_regr-gp_pois_regr", Present, "rho alpha f";
};

/// The draws of one scalar, chain after chain.
pub struct Draws {
    /// As in posteriordb, where indices count from 1: `beta[1]`.
    pub name: String,
    /// How many chains there are.
    pub chains: usize,
    /// The values.
    pub values: Vec<f64>,
}

impl Posterior {
    /// Those that are in this build.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        GROUPS.iter().copied().flatten()
    }

    /// The names of those that are in this build.
    pub fn names() -> Vec<&'static str> {
        Self::all().map(|posterior| posterior.name).collect()
    }

    /// The posterior with this name or id.
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = Self::all().find(|p| p.name == name || p.id == name);
        found.ok_or_else(|| {
            let names = Self::names().join(", ");
            let message =
                format!("this build has no posterior `{name}` (`--features all` builds them all); it has {names}");
            Error::new(ErrorKind::Request, message)
        })
    }

    /// The unconstrained point at which its gradient is timed. A solver's work depends on that, so there it is typical
    /// of the posterior.
    pub fn timing_point(&self, dim: usize) -> Vec<f64> {
        let points: BTreeMap<&str, Vec<f64>> =
            serde_json::from_str(include_str!("../../timing-points.json")).expect("the file lists points by name");
        points.get(self.name).cloned().unwrap_or_else(|| some_point(dim))
    }

    /// A fit's draws of each scalar that posteriordb reports.
    pub fn reported(&self, fit: &Trace) -> Result<Vec<Draws>> {
        let mut scalars = Vec::new();
        for variable in self.reported.split(' ') {
            let (theirs, ours) = variable.split_once('=').unwrap_or((variable, variable));
            let (ours, row) = match ours.split_once('.') {
                Some((ours, row)) => (ours, row.parse::<usize>().ok()),
                None => (ours, None),
            };
            let array = fit.posterior(ours)?;
            let (values, chains) = (array.to_f64(), array.shape()[0]);
            let stride = array.shape()[2..].iter().product();
            let shape = &array.shape()[2 + usize::from(row.is_some())..];
            let size = shape.iter().product();
            scalars.extend((0..size).map(|element| {
                let first = row.unwrap_or(0) * size + element;
                Draws {
                    name: match shape {
                        [] => theirs.to_owned(),
                        _ => format!("{theirs}[{}]", element + 1),
                    },
                    chains,
                    values: values[first..].iter().step_by(stride).copied().collect(),
                }
            }));
        }
        Ok(scalars)
    }
}
