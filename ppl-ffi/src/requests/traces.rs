//! The requests that need a trace and no model.

use ppl_runtime::{Problem, Result, SummaryRow, Trace};
use serde_json::{Value, json};

use super::Call;
use crate::fields::Names;

pub(super) fn summary(Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let (fit, variables): (Trace, Option<Names>) = (fields.need("fit")?, fields.get("variables")?);
    fields.finish()?;
    let summary = variables.map_or_else(|| Ok(fit.summary()), |names| fit.group("posterior")?.summary_of(&names))?;
    let rows = summary.rows();
    let mut column = |read: fn(&SummaryRow) -> f64| outputs.reals(rows.iter().map(read));
    Ok(json!({
        "name": Value::from_iter(rows.iter().map(|row| row.name.as_str())),
        "mean": column(|row| row.mean)?,
        "sd": column(|row| row.sd)?,
        "eti89_lb": column(|row| row.eti89_lb)?,
        "eti89_ub": column(|row| row.eti89_ub)?,
        "ess_bulk": column(|row| row.ess_bulk)?,
        "ess_tail": column(|row| row.ess_tail)?,
        "r_hat": column(|row| row.r_hat)?,
        "mcse_mean": column(|row| row.mcse_mean)?,
        "mcse_sd": column(|row| row.mcse_sd)?,
        "stuck": Value::from_iter(rows.iter().map(|row| row.stuck)),
        "circular": Value::from_iter(rows.iter().map(|row| row.circular)),
    }))
}

pub(super) fn verdict(Call { fields, .. }: &mut Call<'_>) -> Result<Value> {
    let fit: Trace = fields.need("fit")?;
    fields.finish()?;
    let verdict = fit.verdict();
    let problem = |Problem { kind, finding, advice, elements, chains, .. }: &Problem| json!({"kind": format!("{kind:?}"), "finding": finding, "advice": advice, "elements": elements, "chains": chains});
    Ok(json!({"problems": Value::from_iter(verdict.problems().iter().map(problem)), "text": verdict.to_string()}))
}

pub(super) fn write(Call { fields, .. }: &mut Call<'_>, write: fn(&Trace, &str) -> Result<()>) -> Result<Value> {
    let (fit, path) = (fields.need("fit")?, fields.need("path")?);
    fields.finish()?;
    write(&fit, path).map(|()| Value::Null)
}

pub(super) fn load(call: &mut Call<'_>) -> Result<Value> {
    let path: &str = call.fields.need("path")?;
    call.trace(|| Trace::load(path))
}

pub(super) fn merge(call: &mut Call<'_>) -> Result<Value> {
    let fits: Vec<Trace> = call.fields.need("fits")?;
    call.trace(|| Trace::merge(fits))
}
