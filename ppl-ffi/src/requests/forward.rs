//! The requests that draw forwards.

use std::sync::Arc;

use ppl_runtime::__foreign::Flat;
use ppl_runtime::__private::Bound;
use ppl_runtime::{Backend, PosteriorPredictive, Result, Trace};
use serde_json::Value;

use super::Call;
use crate::fields::{Names, options};
use crate::model::Model;

/// Sets the options that every forward request has, and then those listed, and runs it.
macro_rules! draw {
    ($call:expr, $builder:expr, { $($own:tt)* }) => {{
        let fields = &mut $call.fields;
        let request = options!(fields, $builder, { seed: u64, backend: Backend, variables: Names, given: Names, $($own)* });
        let request = fields.set_each(request, "intervene", |own, name, value: Flat| own.intervene(name, value))?;
        let request = fields.set(request, "ignore_potentials", |own, on| if on { own.ignore_potentials() } else { own })?;
        match fields.get("summarise")? {
            Some(true) => $call.trace(|| Ok(request.summarise()?.into_trace())),
            _ => $call.trace(|| request.run()),
        }
    }};
}

pub(super) fn prior(model: &Model, call: &mut Call<'_>) -> Result<Value> {
    draw!(call, (model.predicting()?.prior_predictive)(&model.bound), { draws: usize })
}

pub(super) fn posterior(
    model: &Model,
    make: for<'a> fn(&Arc<Bound>, &'a Trace) -> PosteriorPredictive<'a>,
    call: &mut Call<'_>,
) -> Result<Value> {
    let fit = call.fields.need("fit")?;
    draw!(call, make(&model.bound, &fit), { redraw: Names, new_groups: Names, forecast: String })
}
