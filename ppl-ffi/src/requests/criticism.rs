//! The requests that judge and compare fits.

use ppl_runtime::__foreign::LooParts;
use ppl_runtime::{Backend, ComparisonRow, Loo, Result, SensitivityRow, Trace};
use serde_json::{Value, json};

use super::Call;
use crate::arrays::Outputs;
use crate::fields::{Field, FromField, Named, Names, options};
use crate::model::Model;
use crate::trees;

fn write_loo(loo: Loo, outputs: &mut Outputs) -> Result<Value> {
    let text = loo.to_string();
    let LooParts { elpd, se, p_loo, arrays, warnings, groups } = LooParts::of(loo);
    let arrays = trees::write(&arrays, outputs)?;
    Ok(json!({
        "elpd": elpd, "se": se, "p_loo": p_loo, "arrays": arrays, "warnings": warnings, "groups": groups, "text": text,
    }))
}

/// What `write_loo` gives.
impl FromField<'_> for Loo {
    fn read(field: Field<'_>) -> Result<Self> {
        field.fields()?.all(|own| {
            own.get::<&str>("text")?;
            let (elpd, p_loo) = (own.need("elpd")?, own.need("p_loo")?);
            // One observation has no standard error.
            let se = own.get("se")?.unwrap_or(f64::NAN);
            let (arrays, warnings, groups) = (own.need("arrays")?, own.need("warnings")?, own.get("groups")?);
            LooParts { elpd, se, p_loo, arrays, warnings, groups }.into_loo()
        })
    }
}

pub(super) fn loo(model: &Model, Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let fit = fields.need("fit")?;
    let request = options!(fields, (model.predicting()?.loo)(&model.bound, &fit), {
        of: &str, leave_out: &str, moment_match: bool, seed: u64, backend: Backend,
    });
    fields.finish()?;
    write_loo(request.run()?, outputs)
}

/// From the trace's own `log_likelihood`.
pub(super) fn stored_loo(Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let (fit, variable): (Trace, _) = (fields.need("fit")?, fields.get("of")?);
    fields.finish()?;
    write_loo(variable.map_or_else(|| fit.loo(), |variable| fit.loo_of(variable))?, outputs)
}

pub(super) fn compare(Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let Named(fits) = fields.need::<Named<Loo>>("fits")?;
    fields.finish()?;
    let comparison = ppl_runtime::compare(fits.iter().map(|(name, loo)| (*name, loo)))?;
    let rows = comparison.rows();
    let mut column = |read: fn(&ComparisonRow) -> f64| outputs.reals(rows.iter().map(read));
    Ok(json!({
        "name": Value::from_iter(rows.iter().map(|row| row.name.as_str())),
        "elpd": column(|row| row.loo.elpd)?,
        "se": column(|row| row.loo.se)?,
        "p_loo": column(|row| row.loo.p_loo)?,
        "difference": column(|row| row.difference)?,
        "difference_se": column(|row| row.difference_se)?,
        "weight": column(|row| row.weight)?,
    }))
}

pub(super) fn sensitivity(model: &Model, Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let fit = fields.need("fit")?;
    let request = (model.predicting()?.sensitivity)(&model.bound, &fit);
    let request = options!(fields, request, { priors: Names, variables: Names });
    fields.finish()?;
    let sensitivity = request.run()?;
    let rows = sensitivity.rows();
    Ok(json!({
        "name": Value::from_iter(rows.iter().map(|row| row.name.as_str())),
        "prior": outputs.reals(rows.iter().map(|row| row.prior))?,
        "likelihood": outputs.reals(rows.iter().map(|row| row.likelihood))?,
        "finding": Value::from_iter(rows.iter().map(SensitivityRow::finding)),
        "warnings": sensitivity.warnings(),
    }))
}
