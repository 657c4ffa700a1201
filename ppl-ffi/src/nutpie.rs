//! The two functions that Python's nutpie calls by address, with a model's handle as their user data.
//!
//! They return a 64-bit code, as the ones that nutpie compiles with Numba do. It has no place for a message, so that
//! goes to standard error.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header has it")]

use std::hash::{DefaultHasher, Hasher};
use std::io::Write;

use ppl_runtime::__foreign::contain;
use ppl_runtime::Result;

use crate::c::{slice, slice_mut};
use crate::fields::refusal;
use crate::model::Model;

const DONE: i64 = 0;
/// nutpie takes a positive code for a divergence, and ends the run at a negative one.
const DIVERGENT: i64 = 1;
const FAILED: i64 = -1;

#[doc(hidden)]
#[macro_export]
macro_rules! __nutpie_symbols {
    () => {
        $crate::__forward_symbols! { nutpie:
            fn ppl_nutpie_logp(
                dim: usize, position: *const f64, gradient: *mut f64, logp: *mut f64, model: *const $crate::c::Model,
            ) -> i64;
            fn ppl_nutpie_expand(
                dim: usize, size: usize, position: *const f64, values: *mut f64, model: *const $crate::c::Model,
            ) -> i64;
        }
    };
}

pub unsafe fn ppl_nutpie_logp(
    dim: usize,
    position: *const f64,
    gradient: *mut f64,
    logp: *mut f64,
    model: *const Model,
) -> i64 {
    // SAFETY: a handle is null or alive, and the three arrays have these lengths and do not overlap.
    code_of(|| unsafe {
        let (model, gradient) = (present(model.as_ref())?, slice_mut(gradient, dim, "gradient")?);
        slice_mut(logp, 1, "logp")?[0] = model.logp_grad_or_nan(slice(position, dim, "position")?, gradient)?;
        Ok(if gradient.iter().all(|slope| slope.is_finite()) { DONE } else { DIVERGENT })
    })
}

pub unsafe fn ppl_nutpie_expand(
    dim: usize,
    size: usize,
    position: *const f64,
    values: *mut f64,
    model: *const Model,
) -> i64 {
    // SAFETY: a handle is null or alive, and the two arrays have these lengths and do not overlap.
    code_of(|| unsafe {
        expand(present(model.as_ref())?, slice(position, dim, "position")?, slice_mut(values, size, "values")?)
    })
}

fn expand(model: &Model, position: &[f64], values: &mut [f64]) -> Result<i64> {
    let size: usize = model.recorded().map(|variable| model.bound.size(variable)).sum();
    if values.len() != size {
        return Err(refusal(format!("the model has {size} values, but there is room for {}", values.len())));
    }
    // nutpie names neither the chain nor the draw. With the position as the seed of whatever must be drawn, a run
    // still follows from nutpie's seed, however its threads take turns.
    let mut seed = DefaultHasher::new();
    seed.write(bytemuck::cast_slice(position));
    let mut places = values.iter_mut();
    model.constrain(position, seed.finish(), 0, &mut |_, own| {
        own.zip(&mut places).for_each(|(value, place)| *place = value);
    })?;
    Ok(DONE)
}

fn present(model: Option<&Model>) -> Result<&Model> {
    model.ok_or_else(|| refusal("the model is null"))
}

fn code_of(work: impl FnOnce() -> Result<i64>) -> i64 {
    contain(work).unwrap_or_else(|error| {
        // `eprintln!` would panic if the stream were closed.
        let _ = writeln!(std::io::stderr(), "ppl: {error}");
        FAILED
    })
}
