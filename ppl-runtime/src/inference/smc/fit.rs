//! Runs the chains of SMC one after another, and gathers the trace.

use std::time::Instant;

use super::chain::{Annealer, Population};
use super::request::SmcRequest;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::seed::fresh_seed;
use crate::results::store::stream::StreamGroup;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;
use crate::run::contents::Contents;
use crate::run::output::{Arrays, Outcome, Share};
use crate::run::progress;
use crate::run::stats::Stat;

const STATS: [Stat; 2] = [("log_marginal_likelihood", DataType::Real), ("lp", DataType::Real)];

/// Runs whose log marginal likelihoods spread more than this have not settled it.
const WIDEST_SPREAD: f64 = 1.0;

pub(crate) fn fit(request: &SmcRequest) -> Result<Trace> {
    let (began, bound) = (Instant::now(), &request.model.bound);
    let seed = request.seed.unwrap_or_else(fresh_seed);
    request.validate()?;
    let mut annealer = Annealer::new(request, seed)?;
    let contents = Contents::new(&request.model, request.backend, &request.keep, &STATS, request.particles)?;
    let posterior = contents.posterior("smc", request.backend, request.gradient, seed);
    let groups = contents.groups(posterior.with_attribute("ess_share", request.ess_share));
    require_memory(request, &groups)?;
    let mut arrays = Arrays::new(groups, request.chains)?;
    let (mut outcomes, mut evidences, mut failure) = (Vec::new(), Vec::new(), None);
    let mut warnings = contents.warnings();
    for (number, share) in arrays.shares().into_iter().enumerate() {
        match annealer.run(number) {
            Ok(population) => {
                warnings.keep(population.warnings.iter().map(|warning| format!("in chain {number}, {warning}")));
                evidences.push(population.log_evidence);
                outcomes.push(record(&contents, (seed, number), population, share));
            }
            Err(error) if number == 0 => return Err(bound.warnings.explain(error)),
            Err(error) => {
                let chain = Chain::new(number, 0, ChainStatus::Failed(error.to_string()));
                outcomes.push(Outcome { chain, rows: vec![0; contents.group_count()] });
                failure = Some(Error::new(error.kind(), format!("chain {number} failed: {error}")));
                break;
            }
        }
    }
    warnings.keep(disagreement(&evidences));
    arrays.warn(&warnings);
    let trace = arrays.into_trace(&outcomes, began.elapsed().as_secs_f64()).with_data(bound);
    if let Some(error) = failure {
        return Err(error.with_trace(trace));
    }
    if !request.quiet {
        progress::say_verdict(&trace);
    }
    Ok(trace)
}

/// The particles at work take memory too, beside the trace.
fn require_memory(request: &SmcRequest, groups: &[StreamGroup]) -> Result<()> {
    let kept: usize = groups.iter().flat_map(|group| &group.layouts).map(Layout::size).sum();
    let working = 6.0 * (request.model.bound.dim() + 1) as f64;
    let bytes = 8.0 * request.particles as f64 * (request.chains as f64 * kept as f64 + working);
    memory::require(bytes, "the particles", "Use fewer particles or chains, or keep fewer `.variables([..])`.")
}

/// Each particle becomes a draw.
fn record(contents: &Contents, (seed, number): (u64, usize), population: Population, mut share: Share<'_>) -> Outcome {
    let (mut recorder, mut row) = (contents.recorder.clone(), Vec::new());
    for (draw, particle) in population.particles.iter().enumerate() {
        recorder.record(particle.position, seed, number, draw);
        for group in 0..contents.group_count() {
            if contents.fill_row(group, false, &recorder, &[population.log_evidence, particle.posterior], &mut row) {
                share.push(group, &row);
            }
        }
    }
    let chain = Chain::new(number, 0, ChainStatus::Complete)
        .with_attribute("log_marginal_likelihood", population.log_evidence)
        .with_attribute("inverse_temperatures", population.schedule)
        .with_attribute("acceptance_rates", population.acceptance);
    Outcome { chain, rows: vec![population.particles.len(); contents.group_count()] }
}

fn disagreement(evidences: &[f64]) -> Option<String> {
    let count = evidences.len() as f64;
    let mean = evidences.iter().sum::<f64>() / count;
    let spread = (evidences.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    (spread > WIDEST_SPREAD).then(|| {
        format!(
            "the chains' log marginal likelihoods have a standard deviation of {spread:.1}: use more particles, or a \
             larger `ess_share`"
        )
    })
}
