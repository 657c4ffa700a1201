//! The draws of a fit as the model's own points, once it is clear that they are this model's on this data.

use ppl_abi::Treatment;

use crate::backends::scorer::point_length;
use crate::base::error::{Result, refusal, refuse};
use crate::base::{memory, workers};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::results::diagnostics::scan::{Selection, statistic};
use crate::results::trace::array::Array;
use crate::results::trace::attribute::Attribute;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::provenance::{CONDITIONED, describe_model_difference};
use crate::run::identity;
use crate::run::initial::initvals::Init;
use crate::run::initial::plan::Plan;
use crate::run::initial::starter::draw_start;

/// A value that was rounded onto the edge of its support has an infinite coordinate. This one gives that value again.
const FURTHEST: f64 = 700.0;

/// How many draws are scored to see whether an edited model has the same density.
const PROBES: usize = 8;

pub(super) struct Fitted {
    /// Chain after chain, as a `Scorer` takes them.
    pub points: Vec<f64>,
    pub length: usize,
    /// For each variable, whether the fit conditioned on it.
    pub conditioned: Vec<bool>,
}

impl Fitted {
    pub fn of(model: &ErasedModel, fit: &Trace) -> Result<Self> {
        let (bound, posterior) = (&*model.bound, fit.group("posterior")?);
        bound.require_observed("judging a fit")?;
        check_data(model, fit)?;
        let is_placed = |&v: &usize| bound.coordinates(v) > 0 || bound.info.variables[v].treatment == Treatment::Gibbs;
        let placed = (0..bound.info.variables.len()).filter(is_placed);
        let arrays = placed.map(|v| Ok((v, draws_of(bound, v, posterior)?))).collect::<Result<Vec<_>>>()?;
        let length = point_length(bound);
        let chains = posterior.chains().iter().enumerate();
        let draws = Vec::from_iter(chains.flat_map(|(chain, own)| (0..own.draws).map(move |draw| (chain, draw))));
        memory::require(8.0 * draws.len() as f64 * length as f64, "the fit's coordinates", "Use fewer draws.")?;
        let mut points = vec![0.0; draws.len() * length];
        let tasks = points.chunks_mut(length).zip(draws);
        let place = |(): &mut (), (point, draw)| unconstrain(model, &arrays, draw, point);
        workers::share(&mut vec![(); workers::available()], tasks, place).into_iter().collect::<Result<()>>()?;
        let is_conditioned = |name: &str| match posterior.attribute(CONDITIONED) {
            Some(Attribute::List(names)) => names.iter().any(|own| own.as_str() == Some(name)),
            _ => false,
        };
        let fitted = Self {
            points,
            length,
            conditioned: bound.info.variables.iter().map(|own| is_conditioned(own.name)).collect(),
        };
        fitted.check_model(model, fit)?;
        Ok(fitted)
    }

    pub fn draws(&self) -> usize {
        self.points.len() / self.length
    }

    /// A model that was edited since, say to add a deterministic, will do if it gives the log densities that the fit has.
    fn check_model(&self, model: &ErasedModel, fit: &Trace) -> Result<()> {
        let (bound, posterior) = (&*model.bound, fit.group("posterior")?);
        let own = identity::with_source(Group::new("posterior"), bound).with_attribute("model", bound.info.name);
        let Some(difference) = describe_model_difference(&own.attributes, &posterior.attributes) else { return Ok(()) };
        let stats = fit.find("sample_stats").and_then(|stats| Some((stats, statistic(stats, "lp")?)));
        let recorded = stats.map(|(stats, lp)| Selection::all(stats).column(lp, 0)).transpose()?.unwrap_or_default();
        let model = model.holding_its_own();
        let agrees = |(point, lp): (&[f64], &f64)| {
            model.bound.hold(&point[bound.dim()..]);
            (model.terms(&point[..bound.dim()]).values.iter().sum::<f64>() - lp).abs() <= 1e-6 + 1e-9 * lp.abs()
        };
        let mut probes = self.points.chunks(self.length).zip(&recorded).step_by(self.draws().div_ceil(PROBES).max(1));
        if recorded.len() == self.draws() && probes.all(agrees) {
            return Ok(());
        }
        refuse(format!("the trace is not a fit of this {}, since {difference}", bound.info.name))
    }
}

fn check_data(model: &ErasedModel, fit: &Trace) -> Result<()> {
    for own in Trace::new().with_data(&model.bound).groups() {
        let held = |array: &Array| fit.find(own.name())?.find(array.name());
        if let Some(changed) = own.arrays.iter().find(|array| held(array).is_some_and(|held| !held.is_same_data(array)))
        {
            let name = changed.name();
            return refuse(format!("the model's `{name}` is not the fit's: bind it to the data that it was fitted to"));
        }
    }
    Ok(())
}

fn draws_of<'a>(bound: &Bound, variable: usize, posterior: &'a Group) -> Result<&'a Array> {
    let info = &bound.info.variables[variable];
    let lack = || refusal(format!("the trace has no draws of `{}`: judging a fit takes all its latents", info.name));
    let array = posterior.find(info.name).filter(|array| array.is_sampled()).ok_or_else(lack)?.loaded()?;
    let labels = info.axes.iter().map(|axis| bound.labels[axis.dim()?].as_deref());
    let mut pairs = labels.zip(&array.layout.labels[2..]).filter_map(|(own, fitted)| own.zip(fitted.as_deref()));
    let is_relabelled = pairs.any(|(own, fitted)| own != fitted);
    match (bound.shape(info.axes), &array.shape()[2..]) {
        (own, fitted) if own == fitted && is_relabelled => {
            refuse(format!("`{}` has other labels in the trace than in the model, or another order", info.name))
        }
        (own, fitted) if own == fitted => Ok(array),
        (own, fitted) => refuse(format!("`{}` has shape {own:?} in the model, but {fitted:?} in the trace", info.name)),
    }
}

fn unconstrain(
    model: &ErasedModel,
    arrays: &[(usize, &Array)],
    (chain, draw): (usize, usize),
    point: &mut [f64],
) -> Result<()> {
    let bound = &*model.bound;
    let mut plan = Plan::uniform(bound, Init::Moment);
    for &(variable, array) in arrays {
        let (values, range) = array.rows(chain, draw..draw + 1)?;
        plan.start_at(variable, range.map(|at| values.real(at) - array.layout.coding.first()).collect());
    }
    let (start, _) = draw_start(model, &plan, 0, "fit", 0)?;
    if let Some(coordinate) = start.position.iter().position(|coordinate| coordinate.is_nan()) {
        let name = bound.name_of_coordinate(coordinate).1;
        return refuse(format!(
            "`{name}` is missing or outside its support, in draw {draw} of the trace's chain {chain}"
        ));
    }
    let coordinates = start.position.iter().map(|&own| if own.is_finite() { own } else { FURTHEST.copysign(own) });
    point.iter_mut().zip(coordinates.chain(bound.gibbs_values(&start.values))).for_each(|(to, from)| *to = from);
    Ok(())
}
