//! The requests that test or explain a model.

use ppl_runtime::{Backend, Jitter, Result, Sampler};
use serde_json::Value;

use super::Call;
use crate::fields::{Names, options};
use crate::model::Model;

pub(super) fn check(model: &Model, Call { fields, .. }: &mut Call<'_>) -> Result<Value> {
    let request = options!(fields, (model.exploring()?.check)(&model.bound), {
        seed: u64, backend: Backend, jitter: Jitter, allow_unused: Names,
    });
    let request = fields.set(request, "initvals", |own, initvals| own.initvals(&initvals))?;
    let request = fields.set(request, "skip_draws", |own, on| if on { own.skip_draws() } else { own })?;
    fields.finish()?;
    request.run().map(|()| Value::Null)
}

pub(super) fn calibration(model: &Model, Call { fields, .. }: &mut Call<'_>) -> Result<Value> {
    let request = options!(fields, (model.exploring()?.calibration)(&model.bound), {
        simulations: usize, tune: usize, draws: usize, seed: u64, backend: Backend, sampler: Sampler,
    });
    fields.finish()?;
    request.run().map(|()| Value::Null)
}

pub(super) fn explain(model: &Model, call: &mut Call<'_>) -> Result<Value> {
    call.fields.finish()?;
    Ok((model.exploring()?.explain)(&model.bound).into())
}
