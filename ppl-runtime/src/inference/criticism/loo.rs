//! Cross-validation from the model and a fit's latents.

use super::fitted::Fitted;
use super::integration::{Integration, own_latents};
use super::matching::Matcher;
use super::stream::Stream;
use super::units::{Grouping, Units};
use crate::backends::choice::Backend;
use crate::backends::scorer::{Scorer, open_scorer};
use crate::base::error::{Result, refuse};
use crate::base::sorting::Arrange;
use crate::base::wording::unknown;
use crate::base::workers;
use crate::program::erased::ErasedModel;
use crate::results::comparison::loo::{Doubts, Loo, MATCH_MOMENTS};
use crate::results::comparison::rows::Rows;
use crate::results::comparison::smoothing::greatest_good_k;
use crate::results::comparison::tally::LeftOut;
use crate::results::trace::groups::Trace;
use crate::run::record::{Pointwise, Recorder};

const REFIT: &str = "refit without it and predict it";

#[derive(Clone)]
pub(crate) struct LooRequest {
    /// It needs the capabilities `initial`, `reference`, `scores` and `statistics`.
    pub model: ErasedModel,
    pub backend: Backend,
    pub variable: Option<String>,
    pub grouping: Option<String>,
    pub matches_moments: bool,
    pub seed: u64,
}

impl LooRequest {
    pub fn run(&self, fit: &Trace) -> Result<Loo> {
        let (model, bound) = (&self.model, &*self.model.bound);
        let fitted = Fitted::of(model, fit)?;
        let recorder = Recorder::new(model, self.backend).with_log_likelihood();
        let observed = self.chosen(recorder.pointwise())?;
        let grouping = self.grouping.as_ref().map(|name| Grouping::named(bound, name, &observed)).transpose()?;
        let units = match &grouping {
            Some(grouping) => Units::groups(model, &observed, grouping)?,
            None => Units::each(bound, &observed),
        };
        let variables = Vec::from_iter(observed.iter().map(|own| own.variable));
        let latents = grouping.map(|grouping| own_latents(model, &fitted, &grouping, &variables)).unwrap_or_default();

        let stream = Stream { fitted: &fitted, units: &units, tail_length: fit.tail_length(fitted.draws())? };
        let mut scorers = Vec::from_iter((0..workers::available()).map(|_| open_scorer(model, self.backend)));
        let integration = Integration { model, fitted: &fitted, units: &units, latents: &latents, seed: self.seed };
        let ((mut figures, warning), draws) = match latents.is_empty() {
            true => ((stream.leave_each_out(&mut scorers)?, None), fitted.draws()),
            false => (integration.leave_each_out(&mut scorers)?, integration.draws()),
        };
        if self.matches_moments {
            self.repair(&stream, &mut scorers, &mut figures, greatest_good_k(draws));
        }
        let remedy = if self.matches_moments { REFIT } else { MATCH_MOMENTS };
        let doubts = Doubts { earlier: recorder.warnings().chain(warning).collect(), draws, remedy };
        let names = Vec::from_iter(variables.iter().map(|&variable| bound.info.variables[variable].name));
        fit.gather_loo(Rows::new(units.layouts, &figures), &names, units.groups, doubts)
    }

    /// In the order of their names, so that models which list them otherwise still line up.
    fn chosen<'a>(&self, all: &'a [Pointwise]) -> Result<Vec<&'a Pointwise>> {
        let info = self.model.bound.info;
        let name = |own: &Pointwise| info.variables[own.variable].name;
        let mut chosen =
            Vec::from_iter(all.iter().filter(|own| self.variable.as_ref().is_none_or(|only| only == name(own))));
        chosen.arrange_by_key(|own| name(own));
        match &self.variable {
            _ if !chosen.is_empty() => Ok(chosen),
            Some(only) => Err(unknown(&format!("{} has no observations of", info.name), only, all.iter().map(name))),
            None => {
                refuse(format!("{} has no `~` on observed data, so it has no observations to leave out", info.name))
            }
        }
    }

    fn repair(&self, stream: &Stream<'_>, scorers: &mut [Box<dyn Scorer>], figures: &mut [LeftOut], limit: f64) {
        let &Stream { fitted, units, tail_length } = stream;
        let moves = |&at: &usize| fitted.points.chunks(fitted.length).any(|point| point[at] != fitted.points[at]);
        let matcher = Matcher { fitted, units, tail_length, free: (0..self.model.bound.dim()).filter(moves).collect() };
        let doubtful = figures.iter_mut().enumerate().filter(|(_, figures)| !figures.is_reliable(limit));
        workers::share(scorers, doubtful, |scorer, (unit, figures)| {
            let repaired = matcher.repair(&mut **scorer, unit, *figures);
            if !figures.is_reliable(repaired.pareto_k) {
                *figures = repaired;
            }
        });
    }
}
