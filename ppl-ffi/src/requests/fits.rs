//! The requests that fit a model.

use std::time::Duration;

use ppl_runtime::__foreign::Flat;
use ppl_runtime::{Backend, Gradient, Initvals, Jitter, Result, Sampler};
use serde_json::{Value, json};

use super::{Call, points};
use crate::fields::{Field, Names, options, refusal};
use crate::model::Model;

pub(super) fn sample(model: &Model, call: &mut Call<'_>) -> Result<Value> {
    let fields = &mut call.fields;
    let request = options!(fields, (model.fitting()?.sample)(&model.bound).cancel_with(&call.monitor.handle), {
        chains: usize, chain_numbers: Vec<usize>, tune: usize, draws: usize, seed: u64, jitter: Jitter,
        sampler: Sampler, target_accept: f64, centring: bool, backend: Backend, gradient: Gradient, variables: Names,
        save_warmup: bool, log_likelihood: bool, log_prior: bool, quiet: bool, time_limit: Duration,
    });
    let request = fields.set_each(request, "condition", |own, name, value: Flat| own.condition(name, value))?;
    let request = match fields.get::<Field>("initvals")? {
        Some(list) if list.json.is_array() => request.initvals(list.read::<Vec<Initvals>>()?),
        Some(shared) => request.initvals(shared.read::<Initvals>()?),
        None => request,
    };
    let is_lazy = fields.get("lazy")? == Some(true);
    let request = match (fields.get::<&str>("store")?, fields.get::<&str>("resume")?) {
        (Some(_), Some(_)) => return Err(refusal("give the store's path as `store` or as `resume`, not both")),
        (Some(path), None) => request.store(path),
        (None, Some(path)) => request.resume(path),
        (None, None) if is_lazy => return Err(refusal("`lazy` leaves the draws on disk, so it needs a `store`")),
        (None, None) => request,
    };
    if is_lazy {
        fields.finish()?;
        // The error must not carry the draws either.
        let bare = |error: ppl_runtime::Error| ppl_runtime::Error::new(error.kind(), error.to_string());
        return request.run().map(|_| Value::Null).map_err(bare);
    }
    call.trace(|| request.run())
}

pub(super) fn smc(model: &Model, call: &mut Call<'_>) -> Result<Value> {
    let request = options!(call.fields, (model.exploring()?.smc)(&model.bound), {
        particles: usize, chains: usize, ess_share: f64, seed: u64, backend: Backend, gradient: Gradient,
        variables: Names, log_likelihood: bool, log_prior: bool, quiet: bool,
    });
    call.trace(|| request.run())
}

/// Sets the options that every climb has, and then those listed.
macro_rules! climb {
    ($fields:expr, $builder:expr, { $($own:tt)* }) => {{
        let request = options!($fields, $builder, {
            seed: u64, initvals: Initvals, jitter: Jitter, max_steps: usize, backend: Backend, gradient: Gradient,
            quiet: bool, $($own)*
        });
        $fields.set_each(request, "condition", |own, name, value: Flat| own.condition(name, value))?
    }};
}

pub(super) fn optimise(model: &Model, Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let request = climb!(fields, (model.exploring()?.optimise)(&model.bound), { starts: usize, jacobian: bool });
    fields.finish()?;
    let mode = request.run()?;
    let mut result = json!({"log_density": mode.log_density, "warnings": mode.warnings()});
    result["point"] = points::write(model, mode.point, outputs)?;
    Ok(result)
}

pub(super) fn laplace(model: &Model, call: &mut Call<'_>) -> Result<Value> {
    let request = climb!(call.fields, (model.fitting()?.laplace)(&model.bound), {
        starts: usize, draws: usize, variables: Names, log_likelihood: bool,
    });
    call.trace(|| request.run())
}

pub(super) fn pathfinder(model: &Model, call: &mut Call<'_>) -> Result<Value> {
    let request = climb!(call.fields, (model.fitting()?.pathfinder)(&model.bound), {
        paths: usize, draws: usize, variables: Names, log_likelihood: bool,
    });
    call.trace(|| request.run())
}
