//! Finds the log prior and the log likelihood of a fit's draws, for the test of sensitivity.

use ppl_abi::{Role, Treatment};

use super::fitted::Fitted;
use crate::backends::choice::Backend;
use crate::backends::scorer::open_scorer;
use crate::base::error::{Result, refusal, refuse};
use crate::base::wording::unknown;
use crate::base::workers;
use crate::program::erased::ErasedModel;
use crate::program::info::TermInfo;
use crate::program::names::no_such_variable;
use crate::results::comparison::sensitivity::Sensitivity;
use crate::results::diagnostics::scan::sampled_arrays;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;
use crate::run::record::Recorder;

/// A larger deterministic gets rows only if it is named.
const LARGEST_DETERMINISTIC: usize = 1000;

const DRAWS_AT_ONCE: usize = 64;

#[derive(Clone)]
pub(crate) struct PowerRequest {
    /// It needs the capabilities `initial`, `record`, `reference` and `scores`.
    pub model: ErasedModel,
    pub priors: Option<Vec<String>>,
    pub variables: Option<Vec<String>>,
}

impl PowerRequest {
    pub fn run(&self, fit: &Trace) -> Result<Sensitivity> {
        let (model, info, backend) = (&self.model, self.model.bound.info, Backend::default());
        let fitted = Fitted::of(model, fit)?;
        let has_prior = |v: usize| {
            let own = &info.variables[v];
            own.role == Role::Latent
                && matches!(own.treatment, Treatment::Moved | Treatment::Gibbs)
                && !fitted.conditioned[v]
        };
        let find = |name: &String| {
            let lack = || refusal(no_such_variable(info, name, "sampled latent", has_prior));
            info.variable_named(name).filter(|&v| has_prior(v)).ok_or_else(lack)
        };
        let scaled: Vec<usize> = match &self.priors {
            Some(names) => names.iter().map(find).collect::<Result<_>>()?,
            None => info.latents().filter(|&v| has_prior(v)).collect(),
        };
        let arrays = self.arrays(fit)?;
        let is_likelihood = |term: &TermInfo| !term.variable.is_some_and(has_prior);
        let recorder = Recorder::new(model, backend).only(&[] as &[&str])?.with_log_prior();
        let mut threads =
            Vec::from_iter((0..workers::available()).map(|_| (open_scorer(model, backend), recorder.clone())));
        let batches = fitted.points.chunks(DRAWS_AT_ONCE * fitted.length).enumerate();
        let logs = workers::share(&mut threads, batches, |(scorer, recorder), (batch, points)| {
            let mut logs = Vec::new();
            scorer.score(points, &mut |draw, score| {
                recorder.record(&points[draw * fitted.length..][..fitted.length], 0, batch, draw);
                let priors = recorder.priors().iter().filter(|prior| scaled.contains(&prior.variable));
                let terms = info.terms.iter().zip(score.terms).filter(|(term, _)| is_likelihood(term));
                logs.push((
                    priors.flat_map(|prior| &prior.values).sum::<f64>(),
                    terms.map(|(_, own)| own).sum::<f64>(),
                ));
            });
            logs
        });
        let (priors, likelihoods): (Vec<f64>, Vec<f64>) = logs.into_iter().flatten().unzip();
        if !priors.iter().chain(&likelihoods).all(|log| log.is_finite()) {
            return refuse(format!(
                "some of the trace's draws are impossible under {}, so they cannot be weighed",
                info.name
            ));
        }
        Sensitivity::of(fit, &arrays, [&priors, &likelihoods])
    }

    fn arrays<'a>(&self, fit: &'a Trace) -> Result<Vec<&'a Array>> {
        let (info, mut arrays) = (self.model.bound.info, sampled_arrays(fit.group("posterior")?));
        let Some(names) = &self.variables else {
            let is_latent = |name: &str| info.latents().any(|latent| info.variables[latent].name == name);
            arrays.retain(|array| is_latent(array.name()) || array.draw_size() <= LARGEST_DETERMINISTIC);
            return Ok(arrays);
        };
        let find = |name: &String| {
            let lack = || unknown("`posterior` has no draws of", name, arrays.iter().map(|array| array.name()));
            arrays.iter().copied().find(|array| array.name() == name).ok_or_else(lack)
        };
        names.iter().map(find).collect()
    }
}
