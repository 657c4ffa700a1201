//! Updates the `#[gibbs]` variables between draws of NUTS. It also runs a model that has no coordinates at all.

mod sweep;

use super::nuts::chain::Chain;
use super::nuts::options::Nuts;
use crate::backends::evaluator::Evaluator;
use crate::base::archive::Archive;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::program::erased::ErasedModel;
use crate::program::solvers::FailedSolvers;
use crate::run::chain::{Facts, MarkovChain, Method};
use crate::run::plan::{Description, Plan};
use crate::run::stats::{DrawStats, STATS};
use sweep::sweep;

pub(crate) struct Gibbs {
    /// For the coordinates, if there are any.
    pub nuts: Option<Nuts>,
}

impl Method for Gibbs {
    type Chain<'a> = GibbsChain;

    const LOCKSTEP: bool = false;

    fn description(&self) -> Description {
        let alone = Description {
            name: "discrete",
            options: String::new(),
            stats: &STATS[..1],
            warning: None,
            superchains: None,
        };
        self.nuts.map_or(alone, |nuts| nuts.description())
    }

    fn validate(&self, dim: usize) -> Result<()> {
        self.nuts.map_or(Ok(()), |nuts| nuts.validate(dim))
    }

    fn start(&self, plan: &Plan, number: usize, start: &[f64], _: &mut dyn Evaluator) -> Result<GibbsChain> {
        let (model, (position, held)) = (plan.model.holding_its_own(), start.split_at(plan.bound().dim()));
        let mut evaluator = plan.open_for(&model)?;
        model.bound.hold(held);
        let nuts = self.nuts.map(|nuts| nuts.start(plan, number, position, &mut *evaluator)).transpose()?;
        let logp = evaluator.logp_grad(position, &mut vec![0.0; position.len()]);
        let stream = Digest::new().bytes(b"gibbs").word(plan.seed).word(number as u64);
        Ok(GibbsChain {
            model,
            evaluator,
            nuts,
            stream,
            point: start.to_vec(),
            logp,
            done: 0,
            failed_solvers: FailedSolvers::default(),
        })
    }
}

pub(crate) struct GibbsChain {
    /// It holds the latest values of the variables.
    model: ErasedModel,
    evaluator: Box<dyn Evaluator>,
    nuts: Option<Chain>,
    stream: Digest,
    /// The coordinates, and then those values.
    point: Vec<f64>,
    logp: f64,
    done: usize,
    failed_solvers: FailedSolvers,
}

impl GibbsChain {
    fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.count(&mut self.done, usize::MAX);
        archive.real(&mut self.logp);
        archive.reals(&mut self.point);
    }
}

impl MarkovChain for GibbsChain {
    fn wanted(&mut self) -> Option<(&[f64], &mut [f64])> {
        None
    }

    fn step(&mut self, _: Option<f64>) -> Result<Option<DrawStats>> {
        let (bound, evaluator, mut stats) = (&*self.model.bound, &mut *self.evaluator, DrawStats::default());
        let (position, held) = self.point.split_at_mut(bound.dim());
        if let Some(nuts) = &mut self.nuts {
            let logp = nuts.wanted().map(|(position, gradient)| {
                let logp = evaluator.logp_grad(position, gradient);
                self.failed_solvers.note(&self.model, position, logp);
                logp
            });
            let Some(own) = nuts.step(logp)? else { return Ok(None) };
            position.copy_from_slice(nuts.position());
            (stats, self.logp) = (own, nuts.logp());
        }
        self.logp = sweep(bound, evaluator, position, self.logp, self.stream.word(self.done as u64).finish());
        held.copy_from_slice(&bound.gibbs_values(&bound.held()));
        if let Some(nuts) = &mut self.nuts {
            nuts.refresh(evaluator);
        }
        self.done += 1;
        Ok(Some(DrawStats { lp: self.logp, failed_solvers: std::mem::take(&mut self.failed_solvers), ..stats }))
    }

    fn done(&self) -> usize {
        self.done
    }

    fn position(&self) -> &[f64] {
        &self.point
    }

    fn logp(&self) -> f64 {
        self.logp
    }

    fn logp_again(&mut self, _: &mut dyn Evaluator) -> f64 {
        let dim = self.evaluator.dim();
        self.evaluator.logp_grad(&self.point[..dim], &mut vec![0.0; dim])
    }

    fn save(&mut self) -> Vec<u8> {
        [Archive::save(|archive| self.visit(archive)), self.nuts.as_mut().map(Chain::save).unwrap_or_default()].concat()
    }

    fn restore(&mut self, saved: &[u8]) -> bool {
        let length = Archive::save(|archive| self.visit(archive)).len();
        let Some((own, rest)) = saved.split_at_checked(length) else { return false };
        let is_whole = Archive::restore(own, |archive| self.visit(archive));
        self.model.bound.hold(&self.point[self.evaluator.dim()..]);
        is_whole && self.nuts.as_mut().map_or(rest.is_empty(), |nuts| nuts.restore(rest))
    }

    fn facts(&self) -> Facts {
        self.nuts.as_ref().map(Chain::facts).unwrap_or_default()
    }
}
