//! The requests. Each is named after a method of the Rust API, and its options after the methods of that one's builder.

mod checks;
mod criticism;
mod fits;
mod forward;
mod points;
mod samplers;
mod traces;

use std::sync::{Arc, Mutex, PoisonError};

use ppl_runtime::__foreign::{Audience, ChainProgress, contain};
use ppl_runtime::{CancelHandle, Error, ErrorKind, Result, Trace};
use serde_json::{Value, json};

use crate::arrays::Outputs;
use crate::fields::{Fields, refusal};
use crate::model::Model;
use crate::table::Table;
use crate::{describe, threads, trees};

/// Follows and stops a request from another thread.
#[derive(Default)]
pub struct Monitor {
    pub(crate) audience: Arc<Audience>,
    handle: CancelHandle,
    /// Whether the request is one that gives up when cancelled, having nothing to return so far.
    gives_up: Mutex<bool>,
}

impl Monitor {
    pub(crate) fn cancel(&self) {
        self.handle.cancel();
        if *self.gives_up.lock().unwrap_or_else(PoisonError::into_inner) {
            self.audience.leave();
        }
    }

    /// Runs a request that is of no use unless it ends.
    fn unless_cancelled(&self, work: impl FnOnce() -> Result<Value>) -> Result<Value> {
        *self.gives_up.lock().unwrap_or_else(PoisonError::into_inner) = true;
        let outcome = (!self.handle.is_cancelled()).then(|| contain(work));
        let outcome = outcome.filter(|_| !self.handle.is_cancelled());
        outcome.unwrap_or_else(|| Err(Error::new(ErrorKind::Run, "the request was cancelled")))
    }

    pub(crate) fn progress(&self) -> Value {
        let chain = |(chain, ChainProgress { done, total, tune, divergences })| json!({"chain": chain, "done": done, "total": total, "tune": tune, "divergences": divergences});
        self.audience.progress().into_iter().map(chain).collect()
    }
}

/// One request in progress.
pub(crate) struct Call<'a> {
    pub fields: Fields<'a>,
    pub outputs: &'a mut Outputs,
    pub monitor: &'a Monitor,
}

impl Call<'_> {
    /// Refuses unknown options, and only then does the work.
    fn trace(&mut self, work: impl FnOnce() -> Result<Trace>) -> Result<Value> {
        self.fields.finish()?;
        trees::write(&work()?, self.outputs)
    }
}

/// Also gives the model's description.
pub(crate) fn bind(table: &'static Table, call: &mut Call<'_>) -> Result<(Model, Value)> {
    let Call { fields, monitor, .. } = call;
    let model = threads::apart(&monitor.audience, || {
        let (backend, gradient, data) = (fields.get("backend")?, fields.get("gradient")?, fields.need("data")?);
        fields.finish()?;
        let mut model = Model::bind(table, &data)?;
        (model.backend, model.gradient) = (backend.unwrap_or_default(), gradient.unwrap_or_default());
        Ok(model)
    })?;
    let description = describe::bound(&model);
    Ok((model, description))
}

pub(crate) fn run(table: &Table, model: Option<&Model>, call: &mut Call<'_>) -> Result<Value> {
    let (name, monitor): (&str, _) = (call.fields.need("request")?, call.monitor);
    let audience = &monitor.audience;
    let model = || model.ok_or_else(|| refusal(format!("{name:?} needs a model")));
    // These are called in loops, where starting threads would take longer than the work.
    match name {
        "header" => return call.fields.finish().map(|()| describe::header(table.info)),
        "constrain" => return threads::here(audience, || points::constrain(model()?, call)),
        "unconstrain" => return threads::here(audience, || points::unconstrain(model()?, call)),
        _ => {}
    }
    let work = || match name {
        "initial_points" => points::initial(model()?, call),
        "sample" => fits::sample(model()?, call),
        "smc" => fits::smc(model()?, call),
        "optimise" => fits::optimise(model()?, call),
        "laplace" => fits::laplace(model()?, call),
        "pathfinder" => fits::pathfinder(model()?, call),
        "prior_predictive" => forward::prior(model()?, call),
        "posterior_predictive" => forward::posterior(model()?, model()?.predicting()?.posterior_predictive, call),
        "predictions" => forward::posterior(model()?, model()?.predicting()?.predictions, call),
        "loo" => criticism::loo(model()?, call),
        "sensitivity" => criticism::sensitivity(model()?, call),
        "check" => checks::check(model()?, call),
        "calibration" => checks::calibration(model()?, call),
        "explain" => checks::explain(model()?, call),
        "stored_loo" => criticism::stored_loo(call),
        "compare" => criticism::compare(call),
        "summary" => traces::summary(call),
        "verdict" => traces::verdict(call),
        "report" => traces::write(call, |fit, path| fit.report(path)),
        "save" => traces::write(call, |fit, path| fit.save(path)),
        "load" => traces::load(call),
        "merge" => traces::merge(call),
        _ => Err(refusal(format!("there is no request {name:?}"))),
    };
    match name {
        "sample" | "report" | "save" => threads::apart(audience, work),
        _ => monitor.unless_cancelled(|| threads::apart(audience, work)),
    }
}
