//! The sampler in a request.

use ppl_runtime::{Chees, Metric, Nuts, Result, Sampler};

use crate::fields::{Field, Fields, FromField, options};

/// Its name, as in `"nuts[scalar]"`, or an object with a `name` and options.
impl FromField<'_> for Sampler {
    fn read(field: Field<'_>) -> Result<Self> {
        if let Some(name) = field.json.as_str() {
            return name.parse();
        }
        field.fields()?.all(|own| match own.need("name")? {
            "nuts" => nuts(own),
            "chees" => {
                Ok(options!(own, Chees::new(), { target_accept: f64, max_steps: usize, superchains: usize }).into())
            }
            #[cfg(feature = "nutpie")]
            "nutpie" => nutpie(own),
            other => other.parse(),
        })
    }
}

fn nuts(fields: &mut Fields<'_>) -> Result<Sampler> {
    let nuts = options!(fields, Nuts::new(), {
        target_accept: f64, max_depth: usize, metric: Metric, initial_step_size: f64, centring: bool, thin: usize,
    });
    Ok(nuts.into())
}

#[cfg(feature = "nutpie")]
fn nutpie(fields: &mut Fields<'_>) -> Result<Sampler> {
    use ppl_runtime::Nutpie;

    let kinds = [("nuts", Nutpie::new()), ("walnuts", Nutpie::walnuts()), ("mclmc", Nutpie::mclmc())];
    let kind = fields.get::<Field>("kind")?.map_or_else(|| Ok(Nutpie::new()), |kind| kind.choice(&kinds))?;
    let nutpie = options!(fields, kind, {
        low_rank: bool, target_accept: f64, max_depth: usize, step_size: f64, decoherence_length: f64,
    });
    Ok(nutpie.into())
}

impl FromField<'_> for Metric {
    fn read(field: Field<'_>) -> Result<Self> {
        field.choice(&[
            ("auto", Self::Auto),
            ("diagonal", Self::Diagonal),
            ("low_rank", Self::LowRank),
            ("dense", Self::Dense),
        ])
    }
}
