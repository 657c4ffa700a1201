//! Looks further from the start for points where the gradient or the optimised density is lost.
//!
//! The search for a start passes over such points, and a sampler only sees them as divergences.

use ppl_math::lanes::Dual;

use super::findings::OUR_FAULT;
use super::request::CheckRequest;
use crate::backends::choice::Backend;
use crate::base::error::Result;
use crate::run::initial::initvals::Init;
use crate::run::initial::jitter::Jitter;
use crate::run::initial::plan::Plan;
use crate::run::initial::start::ChainStart;
use crate::run::initial::starter::draw_start;

/// The half-widths of the jitter, each of which is drawn `REPEATS` times.
const WIDTHS: [f64; 3] = [1.0, 2.0, 4.0];
const REPEATS: usize = 8;

/// Below this, a slope may really be too large for an `f64`.
const LOWEST_DENSITY: f64 = -1e100;

impl CheckRequest {
    pub(super) fn finiteness(&self) -> Result<Option<String>> {
        let backend = self.other_backend().unwrap_or(Backend::Scalar);
        for width in WIDTHS {
            let jitter = Jitter::all(width);
            let plan = Plan::new(self.bound(), &self.initvals, Init::Moment, &jitter)?;
            let draw = |index| draw_start(&self.model, &plan, self.seed, "check widely", index).ok();
            let valid = (0..REPEATS).filter_map(draw).filter(|(_, validity)| validity.is_ok());
            let points: Vec<ChainStart> = valid.map(|(point, _)| point).collect();
            for is_batch in [false, true] {
                let results = self.evaluate(backend, &points, is_batch)?;
                let mut pairs = points.iter().zip(&results);
                if let Some(finding) = pairs.find_map(|(point, (logp, gradient))| self.loss(point, *logp, gradient)) {
                    return Ok(Some(finding));
                }
            }
        }
        Ok(None)
    }

    fn loss(&self, point: &ChainStart, logp: f64, gradient: &[f64]) -> Option<String> {
        if logp == f64::NEG_INFINITY {
            let plain: f64 = self.model.terms(&point.position).values.iter().sum();
            return (plain > LOWEST_DENSITY).then(|| {
                format!("the optimised log density is {logp} where the model as written gives {plain}. {OUR_FAULT}")
            });
        }
        let coordinate = gradient.iter().position(|slope| !slope.is_finite()).filter(|_| logp > LOWEST_DENSITY)?;
        let mut position: Vec<Dual> = point.position.iter().map(|&x| Dual::constant(x)).collect();
        position[coordinate].tangents[0] = 1.0;
        let (bound, terms) = (self.bound(), self.dual_terms(&position).0);
        let (variable, name) = bound.name_of_coordinate(coordinate);
        let pairs = bound.info.terms.iter().zip(terms);
        let spoilt = pairs.filter(|(_, value)| !value.tangents[0].is_finite()).map(|(term, _)| term.text);
        let statements = match spoilt.collect::<Vec<_>>() {
            spoilt if spoilt.is_empty() => self.statements_using(variable),
            spoilt => format!("`{}`", spoilt.join("` and `")),
        };
        Some(format!(
            "the log density is finite but its gradient in `{name}` is {}, in {statements}, where that \
             unconstrained coordinate is {}. Chains diverge at such points. Look there for a step with no \
             derivative, and put it under an `if` that leaves the case out",
            gradient[coordinate], point.position[coordinate]
        ))
    }
}
