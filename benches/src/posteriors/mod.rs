//! Ten posteriors of posteriordb. Each module stands alone: a model, and how to bind its data.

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

use ppl::prelude::*;
use ppl::{Error, ErrorKind, Result};

use crate::AnyModel;

/// A model with a data set.
pub struct Posterior {
    /// The module's name.
    pub name: &'static str,
    /// Its name in posteriordb: the data set's, a dash, and the model's.
    pub id: &'static str,
    /// The module's text.
    pub source: &'static str,
    /// Binds the data set.
    pub bind: fn(&Data) -> Result<Box<dyn AnyModel>>,
    /// The variables that posteriordb reports. `theirs=ours` where the names differ, and
    /// `theirs=ours.0` for one row of ours.
    reported: &'static str,
}

macro_rules! posteriors {
    ($($name:ident, $id:literal, $reported:literal;)*) => {
        [$(Posterior {
            name: stringify!($name),
            id: $id,
            source: include_str!(concat!(stringify!($name), ".rs")),
            bind: |data| Ok(Box::new($name::bind(data)?)),
            reported: $reported,
        }),*]
    };
}

/// All ten.
pub static POSTERIORS: [Posterior; 10] = posteriors! {
    eight_schools, "eight_schools-eight_schools_noncentered", "theta mu tau";
    diamonds, "diamonds-diamonds", "b Intercept=intercept sigma";
    radon, "radon_all-radon_hierarchical_intercept_noncentered", "alpha beta mu_alpha sigma_alpha sigma_y";
    wells, "wells_data-wells_dae_inter_model", "alpha beta";
    irt, "irt_2pl-irt_2pl", "sigma_theta theta sigma_a a mu_b sigma_b b";
    ark, "arK-arK", "alpha beta sigma";
    garch, "garch-garch11", "mu alpha0 alpha1 beta1";
    mixture, "low_dim_gauss_mix-low_dim_gauss_mix", "mu sigma theta=weight.0";
    hmm, "hmm_example-hmm_example", "theta1=theta.0 theta2=theta.1 mu";
    gp, "gp_pois_regr-gp_pois_regr", "rho alpha f";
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
    /// The posterior with this name or id.
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = POSTERIORS.iter().find(|p| p.name == name || p.id == name);
        found.ok_or_else(|| {
            let names = POSTERIORS.each_ref().map(|p| p.name).join(", ");
            let message = format!("there is no posterior `{name}`; there are {names}");
            Error::new(ErrorKind::Request, message)
        })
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
