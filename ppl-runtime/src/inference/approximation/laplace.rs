//! Draws from the normal distribution that has the posterior's mode and curvature, in the unconstrained coordinates.

use ppl_math::random::Stream;

use super::bends::Precision;
use super::dense::Dense;
use super::draws::{BATCH, Draw, FEWEST_WEIGHED, Output, log_normal, noise};
use super::edges::Judge;
use super::mode::highest;
use super::request::{Request, Search};
use super::summit::Summit;
use crate::base::error::{Error, ErrorKind, Result, contain, refuse};
use crate::base::memory;
use crate::results::comparison::smoothing::{Weights, tail_length};
use crate::results::trace::groups::Trace;
use crate::run::contents::Keep;
use crate::run::initial::approach::landscape::Landscape;
use crate::run::initial::approach::vectors::dot;

const MOST_COORDINATES: usize = 10_000;

/// With more, finding the direction that is to blame would take long.
const MOST_DECOMPOSED: usize = 1000;

pub(crate) fn laplace(request: &Request, starts: usize, keep: &Keep, draws: usize) -> Result<Trace> {
    let search = request.settle("`laplace`")?;
    let (dim, name) = (search.model.bound.dim(), search.model.bound.info.name);
    if dim > MOST_COORDINATES {
        return refuse(format!(
            "`laplace` takes at most {MOST_COORDINATES} coordinates, but {name} has {dim}: use `pathfinder`"
        ));
    }
    memory::require(16.0 * (dim * dim) as f64, "the curvature", "Use `pathfinder`.")?;
    let output = Output::new(&search, "laplace", keep, draws)?;
    let mut arrays = output.arrays()?;
    let (summit, mut doubts) = highest(&search, starts, true)?;
    let (mut ratios, mut evaluator) = (Vec::new(), search.open()?);
    contain(|| {
        let mut landscape = Landscape::new(&mut *evaluator, None);
        let normal = normal_at(&search, &summit, &mut landscape)?;
        let (stream, count) = (Stream::new(search.seed, "laplace", ""), draws.max(FEWEST_WEIGHED));
        let batches = (0..count).step_by(BATCH).flat_map(|first| {
            let mut rows =
                Vec::from_iter((first..count.min(first + BATCH)).flat_map(|draw| noise(&stream, dim, (0, draw))));
            let logqs =
                Vec::from_iter(rows.chunks(dim).map(|noise| log_normal(dim, dot(noise, noise), normal.log_volume)));
            normal.place(&mut rows);
            let logps = landscape.heights(&rows);
            ratios.extend(logps.iter().zip(&logqs).map(|(logp, logq)| logp - logq));
            let draw = |at: usize| Draw {
                position: rows[at * dim..][..dim].to_vec(),
                logp: logps[at],
                log_approximation: logqs[at],
            };
            Vec::from_iter((0..logps.len()).filter(|at| first + at < draws).map(draw))
        });
        output.record(&mut arrays, batches);
        evaluator.take_failure().map_or(Ok(()), Err)
    })?;
    let impossible = ratios.iter().filter(|ratio| !ratio.is_finite()).count();
    if impossible > 0 {
        doubts.keep([format!(
            "{impossible} of {} draws of the approximation are impossible under the model",
            ratios.len()
        )]);
    }
    Ok(output.finish(arrays, &Weights::smoothed(&ratios, tail_length(ratios.len(), 1.0)), &doubts))
}

fn normal_at(search: &Search<'_>, summit: &Summit, landscape: &mut Landscape<'_>) -> Result<Dense> {
    let (mode, name) = (&summit.point.position, search.model.bound.info.name);
    let fail = |cause: &str| {
        Error::new(ErrorKind::Run, format!("no normal distribution fits the mode of {name}, since {cause}"))
    };
    let computed = if summit.curvature.is_none() { Precision::at(landscape, mode, &summit.scales) } else { None };
    let precision = summit.curvature.as_ref().map(|(precision, _)| precision).or(computed.as_ref());
    let precision =
        precision.ok_or_else(|| fail("the density ends there: state that limit as a bound of its latent"))?;
    Dense::new(mode, precision).ok_or_else(|| {
        let bends = (mode.len() <= MOST_DECOMPOSED).then(|| precision.bends()).flatten();
        let along = bends.map(|bends| Judge::new(search, summit).along(&bends[0], &precision.scales));
        let along = along.unwrap_or_else(|| "some direction".to_owned());
        fail(&format!(
            "the density is flat or curves up along {along}. Centre any predictor that is far from 0, give \
             them priors that pin them down, or use `sample`"
        ))
    })
}
