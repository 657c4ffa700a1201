//! Runs each check in turn.

use super::findings::verdict;
use super::request::CheckRequest;
use crate::backends::choice::{Backend, Gradient};
use crate::base::error::Result;
use crate::run::initial::candidates::StartRequest;
use crate::run::initial::jitter::Jitter;
use crate::run::initial::start::ChainStart;
use crate::run::initial::starter::validate_starts;

/// How many points near the start the checks look at.
const POINTS: usize = 3;

impl CheckRequest {
    pub fn run(self) -> Result<()> {
        let mut findings = self.unused_latents()?;
        validate_starts(&self.model, &self.initvals, &self.jitter)?;
        let mut scalar = self.evaluators.open(Backend::Scalar, Gradient::Reverse)?;
        let mut start_chain = |jitter: &Jitter, chain: usize| {
            StartRequest { model: &self.model, initvals: &self.initvals, jitter, seed: self.seed, chain }
                .first(&mut *scalar)
        };
        let start = start_chain(&self.jitter, 0).map_err(|error| findings.push(error.to_string()));
        let unjittered = start_chain(&Jitter::all(0.0), 0);
        // A start often sits on a tie or a kink, or where a wrong formula happens to be right.
        let nearby = (1..=POINTS).map_while(|chain| start_chain(&Jitter::all(1.0), chain).ok());
        let mut points: Vec<ChainStart> = nearby.collect();
        if points.is_empty() {
            points.extend(start);
        }
        findings.extend(self.finiteness()?);
        if !points.is_empty() {
            let of_derivatives = self.derivatives(&points)?;
            if let Ok(start) = &unjittered
                && of_derivatives.is_empty()
            {
                findings.extend(self.slopes_at_tie(start)?);
            }
            findings.extend(of_derivatives);
            findings.extend(points.iter().find_map(|point| self.round_trip(point)));
            if !self.skip_draws {
                findings.extend(self.prior_draws(&points[0])?);
                findings.extend(self.custom_samplers(&points)?);
            }
        }
        verdict(self.bound(), &findings)
    }
}
