//! The choice of where a model's code runs, and of how its gradient is made.

use std::fmt;
use std::str::FromStr;

use ppl_math::lanes::Real;

use crate::base::error::{Error, ErrorKind, Result};

/// Where a model's code runs. The default is the fastest CPU backend that is compiled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// One number at a time: the reference that the others are tested against.
    #[cfg_attr(not(feature = "simd"), default)]
    Scalar,
    /// The processor's widest vector instructions, chosen at run time.
    #[cfg(feature = "simd")]
    #[default]
    Simd,
    /// An NVIDIA card. Kernels are compiled for it on first use.
    #[cfg(feature = "cuda")]
    Cuda,
}

/// Work that can run on any lane type.
pub trait Job {
    type Output;

    /// Vector instructions are not yet enabled here: wrap hot code in `zero.enable(..)`.
    fn run<R: Real>(self, zero: R) -> Self::Output;
}

/// Each backend's name, and the backend if its feature, which has the same name, is on.
const NAMES: [(&str, Option<Backend>); 3] = [
    ("scalar", Some(Backend::Scalar)),
    #[cfg(feature = "simd")]
    ("simd", Some(Backend::Simd)),
    #[cfg(not(feature = "simd"))]
    ("simd", None),
    #[cfg(feature = "cuda")]
    ("cuda", Some(Backend::Cuda)),
    #[cfg(not(feature = "cuda"))]
    ("cuda", None),
];

impl Backend {
    /// Every backend that is compiled in, the reference first.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().filter_map(|&(_, backend)| backend)
    }

    /// What does this backend's work in a fit. Unoptimised, each vector instruction is a call, and plain numbers
    /// are two to four times as fast.
    pub(crate) fn in_fits(self) -> Self {
        match self {
            #[cfg(feature = "simd")]
            Self::Simd if cfg!(unoptimised) && std::env::var_os("PPL_SIMD").is_none() => Self::Scalar,
            _ => self,
        }
    }

    /// What does the part of this backend's work in a fit that stays on the processor.
    pub(crate) fn on_host(self) -> Self {
        if self == Self::Scalar { self } else { Self::default().in_fits() }
    }

    /// What evaluates one point at a time, of a density that takes the processor so many cycles.
    pub(crate) fn for_single_points(self, cycles: f64) -> Self {
        /// About what a round trip to a card takes.
        const ROUND_TRIP_CYCLES: f64 = 1e5;
        if cycles < ROUND_TRIP_CYCLES { self.on_host() } else { self }
    }

    /// Runs `job` on this backend's lane type. What the CUDA backend leaves to the host, such as
    /// a sampler's own arithmetic, takes the fastest one.
    pub(crate) fn dispatch<J: Job>(self, job: J) -> J::Output {
        #[cfg(feature = "simd")]
        if self != Self::Scalar {
            if let Some(zero) = ppl_math::lanes::simd::wide() {
                return job.run(zero);
            }
            if let Some(zero) = ppl_math::lanes::simd::narrow() {
                return job.run(zero);
            }
        }
        job.run(0.0)
    }
}

/// Runs `job` on the lane type of a backend's densities, for tests that call kernels directly.
pub fn dispatch<J: Job>(backend: Backend, job: J) -> J::Output {
    match backend {
        #[cfg(feature = "simd")]
        Backend::Simd if let Some(zero) = ppl_math::lanes::simd::wide() => job.run(zero),
        #[cfg(feature = "simd")]
        Backend::Simd if let Some(zero) = ppl_math::lanes::simd::narrow() => {
            job.run(ppl_math::lanes::simd::narrow_rows(zero))
        }
        _ => job.run(0.0),
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = NAMES.iter().find(|(_, backend)| *backend == Some(*self));
        f.pad(entry.map_or("", |(name, _)| name))
    }
}

impl FromStr for Backend {
    type Err = Error;

    /// Reads `"scalar"`, `"simd"` or `"cuda"`, in any letter case.
    fn from_str(text: &str) -> Result<Self> {
        let message = match NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())) {
            Some((_, Some(backend))) => return Ok(*backend),
            Some((name, None)) => {
                format!("the {name} backend is not compiled in: turn on the `{name}` feature of ppl in Cargo.toml")
            }
            None => {
                let choices: Vec<_> = Self::all().map(|backend| format!("\"{backend}\"")).collect();
                format!("unknown backend {text:?}; the choices are {}", choices.join(", "))
            }
        };
        Err(Error::new(ErrorKind::Request, message))
    }
}

/// How the gradient is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gradient {
    /// The reverse mode that the compiler generates, over the optimised density.
    #[default]
    Reverse,
    /// Dual numbers over the unoptimised density. Its cost grows with the number of coordinates,
    /// and it runs one number at a time on either CPU backend, so it serves as a check.
    Forward,
}

impl fmt::Display for Gradient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reverse => "reverse",
            Self::Forward => "forward",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        for backend in Backend::all() {
            assert_eq!(backend.to_string().parse::<Backend>().unwrap(), backend);
        }
        assert_eq!(" Scalar ".parse::<Backend>().unwrap(), Backend::Scalar);
    }

    #[test]
    fn an_unknown_name_lists_the_choices() {
        let message = "jax".parse::<Backend>().unwrap_err().to_string();
        assert!(message.contains("\"jax\"; the choices are \"scalar\""), "{message}");
    }

    #[test]
    fn a_backend_that_is_off_names_its_feature() {
        for (name, _) in NAMES.iter().filter(|(_, backend)| backend.is_none()) {
            let message = name.parse::<Backend>().unwrap_err().to_string();
            assert!(message.contains(&format!("`{name}` feature")), "{message}");
        }
    }
}
