//! Start values and jitter in a request.

use ppl_runtime::__foreign::Flat;
use ppl_runtime::{Init, Initvals, Jitter, Result};

use crate::fields::{Field, FromField, Named};

impl FromField<'_> for Init {
    fn read(field: Field<'_>) -> Result<Self> {
        field.choice(&[("moment", Self::Moment), ("random", Self::Random)])
    }
}

/// For each latent: numbers, the name of an `Init`, or `{"unconstrained": numbers}`.
impl FromField<'_> for Initvals {
    fn read(field: Field<'_>) -> Result<Self> {
        let Named(starts) = field.read::<Named<Field>>()?;
        starts.into_iter().try_fold(Self::new(), |all, (name, start)| {
            Ok(if start.json.is_string() {
                all.set(name, start.read::<Init>()?)
            } else if start.json.get("unconstrained").is_some() {
                let coordinates = start.fields()?.all(|own| own.need("unconstrained"))?;
                all.set_unconstrained(name, numbers(Field { name, ..coordinates })?)
            } else {
                all.set(name, numbers(start)?)
            })
        })
    }
}

fn numbers(field: Field<'_>) -> Result<Flat> {
    Some(field.read::<Flat>()?).filter(|flat| !flat.is_text()).ok_or_else(|| field.is_not("numbers"))
}

/// A flag, or `{"width": 1.0, "all": false, "variables": {name: width}}`.
impl FromField<'_> for Jitter {
    fn read(field: Field<'_>) -> Result<Self> {
        if !field.json.is_object() {
            return field.read::<bool>().map(Self::from);
        }
        field.fields()?.all(|own| {
            let width = own.need("width")?;
            let jitter = if own.get("all")? == Some(true) { Self::all(width) } else { Self::moments(width) };
            own.set_each(jitter, "variables", |jitter, name, width| jitter.set(name, width))
        })
    }
}
