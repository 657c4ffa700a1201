//! Which sampler runs, typed or parsed from a string.

use std::fmt;
use std::str::FromStr;

use super::chees::{self, options::Chees};
use super::gibbs::Gibbs;
#[cfg(feature = "nutpie")]
use super::nutpie::options::Nutpie;
use super::nuts::options::Nuts;
use crate::backends::choice::Backend;
use crate::base::error::{Error, Result, refuse};
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;
use crate::run::chain::Method;
use crate::run::options::Options;
use crate::run::plan::Plan;
use crate::run::{apart, runner};

/// A sampler with its options, and perhaps a backend.
///
/// Convert one from its typed options, or parse `"nuts"`, `"chees"` or `"nutpie"`, any of which may be
/// followed by a backend in brackets.
///
/// ```
/// # use ppl_runtime::{Nuts, Sampler};
/// let typed: Sampler = Nuts::new().target_accept(0.9).into();
/// let parsed: Sampler = "nuts[scalar]".parse()?;
/// # Ok::<(), ppl_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sampler {
    choice: Choice,
    backend: Option<Backend>,
}

#[derive(Clone, Debug, PartialEq)]
enum Choice {
    Nuts(Nuts),
    Chees(Chees),
    #[cfg(feature = "nutpie")]
    Nutpie(Nutpie),
}

impl Choice {
    fn name(&self) -> &'static str {
        match self {
            Self::Nuts(nuts) => nuts.description().name,
            Self::Chees(_) => chees::NAME,
            #[cfg(feature = "nutpie")]
            Self::Nutpie(nutpie) => nutpie.description().name,
        }
    }
}

fn sample_with(method: &impl Method, model: ErasedModel, options: Options) -> Result<Trace> {
    let (plan, evaluator) = Plan::new(model, options, method.description())?;
    method.validate(plan.bound().dim())?;
    runner::run(plan, |chains| apart::run(chains, method, evaluator))
}

impl Sampler {
    /// The model needs the capabilities `density`, `centring`, `initial`, `record` and `reference`.
    pub(crate) fn sample(&self, model: ErasedModel, mut options: Options) -> Result<Trace> {
        options.backend = Some(self.resolve_backend(options.backend)?);
        let has_gibbs = model.bound.gibbs_variables().next().is_some();
        match &self.choice {
            _ if model.bound.dim() == 0 => sample_with(&Gibbs { nuts: None }, model, options),
            Choice::Nuts(nuts) if has_gibbs => sample_with(&Gibbs { nuts: Some(*nuts) }, model, options),
            Choice::Nuts(nuts) => sample_with(nuts, model, options),
            Choice::Chees(own) => chees::sample(*own, model, options),
            #[cfg(feature = "nutpie")]
            Choice::Nutpie(nutpie) => {
                model.bound.refuse_gibbs("nutpie")?;
                sample_with(nutpie, model, options)
            }
        }
    }

    pub(crate) fn set_target_accept(&mut self, rate: f64) {
        match &mut self.choice {
            Choice::Nuts(nuts) => *nuts = nuts.target_accept(rate),
            Choice::Chees(chees) => *chees = chees.target_accept(rate),
            #[cfg(feature = "nutpie")]
            Choice::Nutpie(nutpie) => *nutpie = nutpie.target_accept(rate),
        }
    }

    /// Other samplers move the model's own coordinates, so only asking them to centre is an error.
    pub(crate) fn set_centring(&mut self, on: bool) -> Result<()> {
        match &mut self.choice {
            Choice::Nuts(nuts) => *nuts = nuts.centring(on),
            other if on => {
                return refuse(format!("only the \"nuts\" sampler chooses centring, not {:?}", other.name()));
            }
            _ => {}
        }
        Ok(())
    }

    /// The backend to run on, given the one that `.backend(..)` named, if any.
    fn resolve_backend(&self, named: Option<Backend>) -> Result<Backend> {
        match (self.backend, named) {
            (Some(own), Some(named)) if own != named => refuse(format!(
                "the sampler \"{self}\" names the {own} backend, but `.backend(..)` names the \
                 {named} backend; name it once"
            )),
            (own, named) => Ok(own.or(named).unwrap_or_default()),
        }
    }

    fn of(choice: Choice) -> Self {
        let backend = None;
        Self { choice, backend }
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Nuts::new().into()
    }
}

impl From<Nuts> for Sampler {
    fn from(options: Nuts) -> Self {
        Self::of(Choice::Nuts(options))
    }
}

impl From<Chees> for Sampler {
    fn from(options: Chees) -> Self {
        Self::of(Choice::Chees(options))
    }
}

#[cfg(feature = "nutpie")]
impl From<Nutpie> for Sampler {
    fn from(options: Nutpie) -> Self {
        Self::of(Choice::Nutpie(options))
    }
}

/// The name, and the backend if it has one. Typed options are not shown.
impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.backend {
            Some(backend) => f.pad(&format!("{}[{backend}]", self.choice.name())),
            None => f.pad(self.choice.name()),
        }
    }
}

impl FromStr for Sampler {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bracketed = text.trim().strip_suffix(']');
        let (name, backend) = match bracketed.and_then(|rest| rest.split_once('[')) {
            Some((name, backend)) => (name, Some(backend)),
            None => (text, None),
        };
        let choice = match name.trim().to_ascii_lowercase().as_str() {
            "nuts" => Choice::Nuts(Nuts::new()),
            "chees" => Choice::Chees(Chees::new()),
            #[cfg(feature = "nutpie")]
            "nutpie" => Choice::Nutpie(Nutpie::new()),
            #[cfg(not(feature = "nutpie"))]
            "nutpie" => {
                return refuse(
                    "the nutpie sampler is not compiled in: turn on the `nutpie` feature of ppl \
                     in Cargo.toml",
                );
            }
            _ => {
                return refuse(format!(
                    "unknown sampler {text:?}; the choices are \"chees\", \"nuts\" and \"nutpie\" (with the \
                     `nutpie` feature), each with an optional backend, as in \"nuts[scalar]\""
                ));
            }
        };
        let backend = backend.map(str::parse).transpose()?;
        Ok(Self { choice, backend })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(text: &str) -> String {
        text.parse::<Sampler>().unwrap_err().to_string()
    }

    #[test]
    fn names_round_trip() {
        assert_eq!("nuts".parse::<Sampler>().unwrap(), Sampler::default());
        let sampler: Sampler = " NUTS [ Scalar ] ".parse().unwrap();
        assert_eq!(sampler.to_string(), "nuts[scalar]");
        assert_eq!(sampler.resolve_backend(None).unwrap(), Backend::Scalar);
    }

    #[test]
    fn unknown_names_list_the_choices() {
        for text in ["", "hmc", "nuts[", "nuts]", "[simd]", "nuts[simd]x"] {
            assert!(complaint(text).contains("\"nuts\" and \"nutpie\""), "{text}");
        }
        assert!(complaint("nuts[jax]").contains("\"scalar\""));
        assert!(complaint("nuts[]").contains("\"scalar\""));
    }

    #[test]
    #[cfg(not(feature = "nutpie"))]
    fn a_sampler_that_is_off_names_its_feature() {
        assert!(complaint("nutpie[scalar]").contains("turn on the `nutpie` feature"));
    }

    #[test]
    #[cfg(feature = "simd")]
    fn two_backends_must_agree() {
        let sampler: Sampler = "nuts[scalar]".parse().unwrap();
        assert!(sampler.resolve_backend(Some(Backend::Scalar)).is_ok());
        let message = sampler.resolve_backend(Some(Backend::Simd)).unwrap_err().to_string();
        assert!(message.contains("scalar") && message.contains("simd"), "{message}");
    }
}
