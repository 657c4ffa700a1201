//! Which sampler runs, typed or parsed from a string.

use std::fmt;
use std::str::FromStr;

#[cfg(feature = "nutpie")]
use super::nutpie::Nutpie;
use super::nuts::Nuts;
use super::refuse;
use super::stats::STATS;
use crate::{Backend, Error, Result};

/// A sampler with its options, and perhaps a backend.
///
/// Convert one from its typed options, or parse `"nuts"` or `"nutpie"`, either of which may be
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
    pub(super) method: Method,
    backend: Option<Backend>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Method {
    Nuts(Nuts),
    #[cfg(feature = "nutpie")]
    Nutpie(Nutpie),
}

impl Method {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Nuts(_) => "nuts",
            #[cfg(feature = "nutpie")]
            Self::Nutpie(_) => "nutpie",
        }
    }

    pub fn options(&self) -> String {
        match self {
            Self::Nuts(nuts) => nuts.describe(),
            #[cfg(feature = "nutpie")]
            Self::Nutpie(nutpie) => nutpie.describe(),
        }
    }

    pub fn set_target_accept(&mut self, rate: f64) {
        match self {
            Self::Nuts(nuts) => *nuts = nuts.target_accept(rate),
            #[cfg(feature = "nutpie")]
            Self::Nutpie(nutpie) => *nutpie = nutpie.target_accept(rate),
        }
    }

    pub fn validate(&self, dim: usize) -> Result<()> {
        match self {
            Self::Nuts(nuts) => nuts.validate(dim),
            #[cfg(feature = "nutpie")]
            Self::Nutpie(nutpie) => nutpie.validate(dim),
        }
    }

    /// What every run of it must tell the user.
    pub fn warning(&self) -> Option<&'static str> {
        match self {
            #[cfg(feature = "nutpie")]
            Self::Nutpie(nutpie) if !nutpie.builds_trees() => Some(super::nutpie::MCLMC_WARNING),
            _ => None,
        }
    }

    /// How many of [`STATS`] it reports.
    pub fn stat_count(&self) -> usize {
        match self {
            #[cfg(feature = "nutpie")]
            Self::Nutpie(nutpie) if !nutpie.builds_trees() => super::stats::TREELESS_STATS,
            _ => STATS.len(),
        }
    }
}

impl Sampler {
    /// The backend to run on, given the one that `.backend(..)` named, if any.
    pub(super) fn resolve_backend(&self, named: Option<Backend>) -> Result<Backend> {
        match (self.backend, named) {
            (Some(own), Some(named)) if own != named => refuse(format!(
                "the sampler \"{self}\" names the {own} backend, but `.backend(..)` names the \
                 {named} backend; name it once"
            )),
            (own, named) => Ok(own.or(named).unwrap_or_default()),
        }
    }

    fn of(method: Method) -> Self {
        let backend = None;
        Self { method, backend }
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Nuts::new().into()
    }
}

impl From<Nuts> for Sampler {
    fn from(options: Nuts) -> Self {
        Self::of(Method::Nuts(options))
    }
}

#[cfg(feature = "nutpie")]
impl From<Nutpie> for Sampler {
    fn from(options: Nutpie) -> Self {
        Self::of(Method::Nutpie(options))
    }
}

/// The name, and the backend if it has one. Typed options are not shown.
impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.backend {
            Some(backend) => f.pad(&format!("{}[{backend}]", self.method.name())),
            None => f.pad(self.method.name()),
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
        let method = match name.trim().to_ascii_lowercase().as_str() {
            "nuts" => Method::Nuts(Nuts::new()),
            #[cfg(feature = "nutpie")]
            "nutpie" => Method::Nutpie(Nutpie::new()),
            #[cfg(not(feature = "nutpie"))]
            "nutpie" => {
                return refuse(
                    "the nutpie sampler is not compiled in: turn on the `nutpie` feature of ppl \
                     in Cargo.toml",
                );
            }
            _ => {
                return refuse(format!(
                    "unknown sampler {text:?}; the choices are \"nuts\" and \"nutpie\" (with the \
                     `nutpie` feature), each with an optional backend, as in \"nuts[scalar]\""
                ));
            }
        };
        let backend = backend.map(str::parse).transpose()?;
        Ok(Self { method, backend })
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
