//! Checks of a model, each one line in a test.

mod calibration;
mod derivatives;
mod finiteness;
mod samplers;
mod structure;
mod subjects;
mod support;

pub use calibration::Calibration;

use crate::density::DensitySource;
use crate::initial::{ChainStart, Starter};
use crate::model::Model;
use crate::model::bound::Bound;
use crate::predictive::ForwardSource;
use crate::record::Recorder;
use crate::{Backend, Error, ErrorKind, Gradient, Initvals, Jitter, Result};

/// Options for [`Model::check`].
#[derive(Clone)]
#[must_use = "nothing is checked until `run` is called"]
pub struct Check {
    starter: Starter,
    density: DensitySource,
    forward: ForwardSource,
    recorder: Recorder,
    seed: u64,
    backend: Option<Backend>,
    initvals: Initvals,
    jitter: Jitter,
    allowed_unused: Vec<String>,
    skip_draws: bool,
}

/// How many points near the start the checks look at.
const POINTS: usize = 3;

impl Check {
    pub(crate) fn new<M: Model>(model: &M) -> Self {
        Self {
            starter: Starter::new(model),
            density: DensitySource::new(model),
            forward: ForwardSource::new(model),
            recorder: Recorder::new(model),
            seed: 0,
            backend: None,
            initvals: Initvals::new(),
            jitter: Jitter::default(),
            allowed_unused: Vec::new(),
            skip_draws: false,
        }
    }

    /// Picks other points and draws. The default is 0, so a test does the same each time.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Holds this backend to the scalar one. The default is the fastest CPU backend.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// The starts that the model will be sampled with.
    pub fn initvals(mut self, initvals: &Initvals) -> Self {
        self.initvals = initvals.clone();
        self
    }

    /// The jitter that the model will be sampled with.
    pub fn jitter(mut self, jitter: impl Into<Jitter>) -> Self {
        self.jitter = jitter.into();
        self
    }

    /// Accepts that nothing depends on these latents, as when they are predictions.
    pub fn allow_unused(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        self.allowed_unused.extend(names);
        self
    }

    /// Leaves out the checks on forward draws, for a model that is only ever fitted.
    pub fn skip_draws(mut self) -> Self {
        self.skip_draws = true;
        self
    }

    /// Runs every check. The error lists all that failed, each with what to do about it.
    pub fn run(self) -> Result<()> {
        let mut findings = self.unused_latents()?;
        self.starter.validate(&self.initvals, &self.jitter)?;
        let mut scalar = self.density.open(Backend::Scalar, Gradient::Reverse)?;
        let mut start_chain = |jitter: &Jitter, chain: usize| {
            (self.starter).start_chain(&self.initvals, jitter, self.seed, chain, &mut *scalar)
        };
        let start = start_chain(&self.jitter, 0).map_err(|error| findings.push(error.to_string()));
        // A start often sits on a tie or a kink, or where a wrong formula happens to be right.
        let nearby = (1..=POINTS).map_while(|chain| start_chain(&Jitter::all(1.0), chain).ok());
        let mut points: Vec<ChainStart> = nearby.collect();
        if points.is_empty() {
            points.extend(start);
        }
        findings.extend(self.finiteness()?);
        if !points.is_empty() {
            findings.extend(self.derivatives(&points)?);
            findings.extend(points.iter().find_map(|point| self.round_trip(point)));
            if !self.skip_draws {
                findings.extend(self.prior_draws(&points[0])?);
                findings.extend(self.custom_samplers(&points)?);
            }
        }
        verdict(self.bound(), &findings)
    }

    fn bound(&self) -> &Bound {
        self.density.bound()
    }

    /// The backend to hold to the scalar one, if that is another.
    fn other_backend(&self) -> Option<Backend> {
        Some(self.backend.unwrap_or_default()).filter(|&backend| backend != Backend::Scalar)
    }
}

fn verdict(bound: &Bound, findings: &[String]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let plural = if findings.len() == 1 { "" } else { "s" };
    let mut message = format!("{} has {} problem{plural}:", bound.info.name, findings.len());
    for finding in findings {
        message += "\n- ";
        message += &finding.replace('\n', "\n  ");
    }
    Err(Error::new(ErrorKind::Check, message))
}

/// Ends a finding that no mistake in a model should be able to cause.
const OUR_FAULT: &str = "Unless the model is numerically unstable there, this is a bug in ppl: \
                         please report it with the model";
