//! What the user can ask of a run of Markov chains, whichever sampler runs.

use std::path::PathBuf;
use std::time::Duration;

use super::contents::Keep;
use super::initial::initvals::Initvals;
use super::initial::jitter::Jitter;
use super::initial::per_chain::Starts;
use super::stop::CancelHandle;
use crate::backends::choice::{Backend, Gradient};

/// The most chains in one run.
pub(crate) const MOST_CHAINS: usize = 10_000;

/// The methods of `Sampling` say what each means.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub chains: Option<usize>,
    pub chain_numbers: Option<Vec<usize>>,
    pub tune: usize,
    pub draws: usize,
    pub seed: Option<u64>,
    pub initvals: Starts,
    pub jitter: Jitter,
    pub backend: Option<Backend>,
    pub gradient: Gradient,
    pub keep: Keep,
    pub save_warmup: bool,
    pub quiet: bool,
    pub store: Option<Store>,
    pub cancel: CancelHandle,
    pub time_limit: Option<Duration>,
    pub ctrl_c: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub path: PathBuf,
    pub resume: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            chains: None,
            chain_numbers: None,
            tune: 1000,
            draws: 1000,
            seed: None,
            initvals: Starts::Shared(Initvals::new()),
            jitter: Jitter::default(),
            backend: None,
            gradient: Gradient::default(),
            keep: Keep::default(),
            save_warmup: false,
            quiet: false,
            store: None,
            cancel: CancelHandle::new(),
            time_limit: None,
            ctrl_c: false,
        }
    }
}
