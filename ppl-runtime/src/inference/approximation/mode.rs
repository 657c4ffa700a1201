//! Finds the mode of a posterior.

use super::edges::Judge;
use super::request::{MOST_CLIMBS, Request, Search};
use super::summit::Summit;
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, ErrorKind, Result, contain, refuse};
use crate::base::sorting::Arrange;
use crate::base::warnings::Warnings;
use crate::base::workers;
use crate::program::erased::ErasedModel;
use crate::program::kernels::Scratch;
use crate::run::initial::approach::landscape::Landscape;
use crate::run::record::Recorder;

/// How many more starts are tried, if none of those asked for leads to a mode.
const SPARE_STARTS: usize = 2;

/// Climbs that end further apart in height than this have found different modes.
const DISTINCT: f64 = 1e-3;

/// The highest point that [`Model::optimise`](crate::Model::optimise) found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mode<Point> {
    /// The latents and deterministics there. A discrete latent that is summed out holds one draw, given the others.
    pub point: Point,
    /// The log density there, with all its constants. It has the log Jacobians only if they were asked for.
    pub log_density: f64,
    warnings: Vec<String>,
}

impl<Point> Mode<Point> {
    /// Why this may not be the one highest point. It is empty if nothing was found.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn map<Other>(self, convert: impl FnOnce(Point) -> Other) -> Mode<Other> {
        Mode { point: convert(self.point), log_density: self.log_density, warnings: self.warnings }
    }
}

/// The point has row-major values for each variable. The model needs the capability `jacobian` too.
pub(crate) fn optimise(request: &Request, starts: usize, with_jacobian: bool) -> Result<Mode<Vec<Vec<f64>>>> {
    let search = request.settle("`optimise`")?;
    let (summit, doubts) = highest(&search, starts, with_jacobian)?;
    let (bound, mut recorder) = (&search.model.bound, Recorder::new(&search.model, search.backend));
    recorder.record(&summit.point.position, search.seed, 0, 0);
    let values = |variable: usize| match recorder.values(variable) {
        [] if bound.is_written(variable) => bound.observations(variable).unwrap_or_default().to_vec(),
        values => values.to_vec(),
    };
    let mut warnings = bound.warnings.of_fit();
    if request.quiet {
        warnings.keep(doubts.iter())
    } else {
        warnings.raise(doubts.iter())
    }
    Ok(Mode {
        point: (0..bound.info.variables.len()).map(values).collect(),
        log_density: summit.point.height,
        warnings: warnings.iter().map(str::to_owned).collect(),
    })
}

/// The best of so many climbs, with what is doubtful about it.
pub(super) fn highest(search: &Search<'_>, starts: usize, with_jacobian: bool) -> Result<(Summit, Warnings)> {
    if !(1..=MOST_CLIMBS).contains(&starts) {
        return refuse(format!("the number of starts must be from 1 to {MOST_CLIMBS}, not {starts}"));
    }
    let climb = |number: usize| contain(|| climb(search, number, with_jacobian));
    let mut climbs = match starts {
        1 => vec![climb(0)],
        _ => workers::share(&mut vec![(); workers::available()], 0..starts, |(), number| climb(number)),
    };
    let ran_off = |climb: &Result<_>| climb.as_ref().is_err_and(|error: &Error| error.kind() == ErrorKind::Run);
    while climbs.iter().all(ran_off) && climbs.len() < starts + SPARE_STARTS {
        climbs.push(climb(climbs.len()));
    }
    let failure = climbs.iter().find(|climb| ran_off(climb)).and_then(|climb| climb.as_ref().err());
    let failure = failure.map(|error| format!("this mode is only a local one. From another start, {error}"));
    let height = |climb: &Result<(Summit, _)>| climb.as_ref().map_or(f64::NEG_INFINITY, |own| own.0.point.height);
    climbs.arrange_by(|a, b| height(b).total_cmp(&height(a)));
    let lower = climbs.iter().map(height).find(|own| own.is_finite() && *own < height(&climbs[0]) - DISTINCT);
    let (summit, doubts) = climbs.swap_remove(0)?;
    let rival =
        lower.map(|lower| format!("there are several modes: the next is {:.3} lower", summit.point.height - lower));
    Ok((summit, doubts.into_iter().chain(rival).chain(failure).collect()))
}

fn climb(search: &Search<'_>, number: usize, with_jacobian: bool) -> Result<(Summit, Vec<String>)> {
    let mut evaluator = search.open()?;
    let start = search.start(number, &mut *evaluator)?;
    if !with_jacobian {
        let (model, slopes) = (search.model.clone(), vec![0.0; start.len()]);
        evaluator = Box::new(WithoutJacobian { whole: evaluator, model, slopes, scratch: Scratch::default() });
        if !evaluator.logp_grad(&start, &mut vec![0.0; start.len()]).is_finite() {
            return refuse(
                "the bounds of a latent depend on one that is summed out, so the log Jacobian cannot be left out: ask \
                 for `.jacobian(true)`",
            );
        }
    }
    let mut landscape = Landscape::new(&mut *evaluator, None);
    let summit = Summit::from(&mut landscape, &start, search.request.max_steps);
    let warnings = Judge::new(search, &summit).warnings(&mut landscape);
    evaluator.take_failure().map_or(Ok(()), Err)?;
    Ok((summit, warnings?))
}

/// The density of the constrained values, as a function of their coordinates.
struct WithoutJacobian {
    whole: Box<dyn Evaluator>,
    model: ErasedModel,
    slopes: Vec<f64>,
    scratch: Scratch<f64>,
}

impl Evaluator for WithoutJacobian {
    fn dim(&self) -> usize {
        self.whole.dim()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let logp = self.whole.logp_grad(position, gradient);
        let kernel = self.model.jacobian().kernel;
        let log_jacobian = kernel(0.0, &self.model.bound, position, &mut self.slopes, &mut self.scratch);
        gradient.iter_mut().zip(&self.slopes).for_each(|(total, own)| *total -= own);
        if log_jacobian.is_finite() { logp - log_jacobian } else { f64::NEG_INFINITY }
    }

    fn take_failure(&mut self) -> Option<Error> {
        self.whole.take_failure()
    }
}
