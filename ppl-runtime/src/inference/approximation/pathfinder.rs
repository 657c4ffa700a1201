//! Pathfinder (Zhang, Carpenter, Gelman and Vehtari, 2022): the best normal distribution along each of a few climbs, and
//! importance resampling of their draws.
//!
//! A hierarchy is tried both centred and not. Draws are weighed
//! against the mixture of all the paths, so a mode's share does not depend on how many of them found it.

use ppl_math::random::{Stream, std_uniform};

use super::draws::{BATCH, Draw, FEWEST_WEIGHED, Output, effective_share, noise};
use super::fit::Source;
use super::path::Path;
use super::request::{Request, Search};
use crate::backends::centring::{self, CentringMap};
use crate::base::error::{Error, ErrorKind, Result, contain, refuse};
use crate::base::warnings::Warnings;
use crate::base::workers;
use crate::results::comparison::log_sum_exp;
use crate::results::comparison::smoothing::{Weights, tail_length};
use crate::results::trace::groups::Trace;
use crate::results::verdict::GREATEST_GOOD_K;
use crate::run::contents::Keep;
use crate::run::initial::approach::landscape::Landscape;

const MOST_PATHS: usize = 100;

/// This many draws are weighed for each that is kept.
const SURPLUS: usize = 2;

/// Weights that cannot be trusted are evened out until this share of the draws counts.
const LEAST_SHARE: f64 = 0.1;

type Centring = fn(usize) -> centring::Weights;

/// The model needs the capability `centring` too.
pub(crate) fn pathfinder(request: &Request, paths: usize, keep: &Keep, draws: usize) -> Result<Trace> {
    if !(1..=MOST_PATHS).contains(&paths) {
        return refuse(format!("the number of paths must be from 1 to {MOST_PATHS}, not {paths}"));
    }
    let search = request.settle("`pathfinder`")?;
    let output = Output::new(&search, "pathfinder", keep, draws)?;
    let mut arrays = output.arrays()?;
    let threads = &mut vec![(); workers::available()];

    let forms: [Centring; 2] = [centring::Weights::non_centred, centring::Weights::centred];
    let count = if CentringMap::open(&search.model, search.backend).is_some() { 2 } else { 1 };
    let trials =
        workers::share(threads, forms.into_iter().take(count), |(), form| Ok((find_path(&search, form, 0)?, form)));
    let trials = trials.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
    let better =
        |best: (Path, Centring), other: (Path, Centring)| if other.0.merit > best.0.merit { other } else { best };
    let (first, form) = trials.reduce(better).expect("one form is tried");
    let others = workers::share(threads, 1..paths, |(), number| find_path(&search, form, number));
    let paths = [Ok(first)].into_iter().chain(others).collect::<Result<Vec<Path>>>()?;

    let sources = Vec::from_iter(paths.iter().map(|path| path.fit.source()));
    let mixture =
        Mixture { search: &search, form, sources, each: (SURPLUS * draws.max(FEWEST_WEIGHED)).div_ceil(paths.len()) };
    let weighed = workers::share(threads, 0..paths.len(), |(), source| mixture.weigh(source));
    let (heights, logqs): (Vec<f64>, Vec<f64>) =
        weighed.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().unzip();
    let ratios = Vec::from_iter(heights.iter().zip(&logqs).map(|(height, logq)| height - logq));
    if !ratios.iter().any(|ratio| ratio.is_finite()) {
        let message =
            format!("every draw of `pathfinder` is impossible under {}: use `sample`", search.model.bound.info.name);
        return Err(Error::new(ErrorKind::Run, message));
    }
    let weights = Weights::smoothed(&ratios, tail_length(ratios.len(), 1.0));
    let evened = (weights.pareto_k > GREATEST_GOOD_K).then(|| evened(&ratios));
    let chosen = resample(evened.as_ref().unwrap_or(&weights.shares), draws, search.seed);
    on_landscape(&search, form, |landscape| {
        let draw = |&at: &usize| {
            let (position, log_jacobian) = landscape.in_model(&mixture.draws(at / mixture.each, at % mixture.each, 1));
            Draw {
                position: position.to_vec(),
                logp: heights[at] - log_jacobian,
                log_approximation: logqs[at] - log_jacobian,
            }
        };
        output.record(&mut arrays, chosen.iter().map(draw));
        Ok(())
    })?;
    let ran_away = paths.iter().any(|path| path.merit.0 == 0);
    let doubts: Warnings =
        ran_away.then_some("a climb found nothing to approximate: the posterior may be improper").into_iter().collect();
    Ok(output.finish(arrays, &weights, &doubts))
}

fn on_landscape<T>(
    search: &Search<'_>,
    form: Centring,
    work: impl FnOnce(&mut Landscape<'_>) -> Result<T>,
) -> Result<T> {
    let mut evaluator = search.open()?;
    let map = CentringMap::open(&search.model, search.backend).map(|map| (map, form(evaluator.dim())));
    let result = contain(|| work(&mut Landscape::weighted(&mut *evaluator, map)));
    evaluator.take_failure().map_or(result, Err)
}

fn find_path(search: &Search<'_>, form: Centring, number: usize) -> Result<Path> {
    on_landscape(search, form, |landscape| {
        let start = search.start(number, landscape.evaluator)?;
        Ok(Path::from(landscape, &start, search.request.max_steps, search.seed))
    })
}

struct Mixture<'a> {
    search: &'a Search<'a>,
    form: Centring,
    sources: Vec<Source<'a>>,
    /// How many draws each source gives.
    each: usize,
}

impl Mixture<'_> {
    /// Rows of one source's draws, which can be made again in place of being kept.
    fn draws(&self, source: usize, first: usize, count: usize) -> Vec<f64> {
        let (dim, stream) = (self.search.model.bound.dim(), Stream::new(self.search.seed, "pathfinder", ""));
        let mut rows = Vec::from_iter((first..first + count).flat_map(|draw| noise(&stream, dim, (source, draw))));
        self.sources[source].place(&mut rows);
        rows
    }

    /// The log density of the posterior, and that of the mixture, at each draw of one source.
    fn weigh(&self, source: usize) -> Result<Vec<(f64, f64)>> {
        on_landscape(self.search, self.form, |landscape| {
            let (mut weighed, mut logqs) = (Vec::new(), vec![0.0; self.sources.len()]);
            for first in (0..self.each).step_by(BATCH) {
                let draws = self.draws(source, first, BATCH.min(self.each - first));
                for (draw, height) in draws.chunks(self.search.model.bound.dim()).zip(landscape.heights(&draws)) {
                    logqs.iter_mut().zip(&self.sources).for_each(|(logq, source)| *logq = source.log_density(draw));
                    weighed.push((height, log_sum_exp(&logqs) - (logqs.len() as f64).ln()));
                }
            }
            Ok(weighed)
        })
    }
}

/// The weights to the greatest power that leaves enough draws, since a handful of draws would show no spread at all.
fn evened(log_ratios: &[f64]) -> Vec<f64> {
    let most = log_ratios.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut shares = Vec::new();
    for power in (0..100).map(|softened| 0.8_f64.powi(softened)) {
        let weights = Vec::from_iter(log_ratios.iter().map(|ratio| (power * (ratio - most)).exp()));
        let total: f64 = weights.iter().sum();
        shares = weights.into_iter().map(|weight| weight / total).collect();
        if effective_share(&shares) >= LEAST_SHARE {
            break;
        }
    }
    shares
}

/// So many places, each as often as its share says to within one, in a random order.
fn resample(shares: &[f64], count: usize, seed: u64) -> Vec<usize> {
    let key = Stream::new(seed, "resample", "").key(0, 0);
    let (mut chosen, mut due) = (Vec::with_capacity(count), std_uniform(key, 0));
    for (at, share) in shares.iter().enumerate() {
        due += share * count as f64;
        chosen.resize((due as usize).min(count), at);
    }
    // Rounding may leave the last one out.
    chosen.resize(count, shares.iter().rposition(|&share| share > 0.0).unwrap_or(0));
    for at in 1..count {
        chosen.swap(at, (std_uniform(key, at as u64) * (at + 1) as f64) as usize);
    }
    chosen
}
