//! BridgeStan's functions, from C's pointers to [`StanModel`] and back.
//!
//! Arrays are copied in before anything is written, so an output may be the same array as an input.
//!
//! # Safety
//!
//! In every function, a pointer must be null or be what `bridgestan.h` says: a live model or generator of this library,
//! text that ends in a zero, an array of the length that the model gives, or a place to write. Null is an error
//! wherever BridgeStan gives it no meaning.

#![allow(unsafe_code, reason = "C calls with pointers")]
#![allow(clippy::missing_safety_doc, reason = "the module states one contract for all")]
#![allow(clippy::too_many_arguments, reason = "the signatures are BridgeStan's")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use ppl_runtime::__foreign::contain;
use ppl_runtime::Result;

use super::layout::Extras;
use super::model::Scatter;
pub use super::model::{Rng, StanModel};
use crate::c::{slice, slice_mut};
use crate::fields::refusal;
use crate::reply::c_string;
use crate::table::Table;

pub type Handle = *const StanModel;
pub type Text = *const c_char;
pub type In = *const f64;
pub type Out = *mut f64;
/// Where to put a message, which the caller frees.
pub type Fault = *mut *mut c_char;

/// The release of BridgeStan whose interface this is.
pub const VERSION: [c_int; 3] = [2, 9, 0];

/// Binding draws nothing, so it has no use for the seed.
pub unsafe fn bs_model_construct(table: &'static Table, data: Text, _seed: c_uint, fault: Fault) -> *mut StanModel {
    // SAFETY: the module's contract.
    unsafe {
        attempt(fault, || Ok(Box::into_raw(Box::new(StanModel::bind(table, text(data)?)?)))).unwrap_or(null_mut())
    }
}

pub unsafe fn bs_model_destruct(model: *mut StanModel) {
    // SAFETY: `bs_model_construct` boxed it.
    drop((!model.is_null()).then(|| unsafe { Box::from_raw(model) }));
}

pub unsafe fn bs_free_error_msg(message: *mut c_char) {
    // SAFETY: `attempt` made it from a `CString`.
    drop((!message.is_null()).then(|| unsafe { CString::from_raw(message) }));
}

pub fn bs_rng_construct(seed: c_uint, _: Fault) -> *mut Rng {
    Box::into_raw(Box::new(Rng::new(seed.into())))
}

pub unsafe fn bs_rng_destruct(rng: *mut Rng) {
    // SAFETY: `bs_rng_construct` boxed it.
    drop((!rng.is_null()).then(|| unsafe { Box::from_raw(rng) }));
}

/// A model has no `print` statement, so there is nothing to redirect.
pub fn bs_set_print_callback(_: *const c_void, _: Fault) -> c_int {
    0
}

pub unsafe fn bs_name(model: Handle) -> Text {
    // SAFETY: the module's contract.
    unsafe { ask(model, |model| model.name.as_ptr()).unwrap_or(null()) }
}

pub unsafe fn bs_model_info(model: Handle) -> Text {
    // SAFETY: the module's contract.
    unsafe { ask(model, |model| model.description.as_ptr()).unwrap_or(null()) }
}

pub unsafe fn bs_param_names(model: Handle, transformed: bool, generated: bool) -> Text {
    // SAFETY: the module's contract.
    unsafe { ask(model, |model| model.names(Extras { transformed, generated }).as_ptr()).unwrap_or(null()) }
}

pub unsafe fn bs_param_unc_names(model: Handle) -> Text {
    // SAFETY: the module's contract.
    unsafe { ask(model, |model| model.unconstrained_names().as_ptr()).unwrap_or(null()) }
}

pub unsafe fn bs_param_num(model: Handle, transformed: bool, generated: bool) -> c_int {
    // SAFETY: the module's contract.
    unsafe { ask(model, |model| model.size(Extras { transformed, generated }) as c_int).unwrap_or(-1) }
}

pub unsafe fn bs_param_unc_num(model: Handle) -> c_int {
    // SAFETY: the module's contract.
    unsafe { ask(model, |model| model.dim() as c_int).unwrap_or(-1) }
}

pub unsafe fn bs_param_constrain(
    model: Handle,
    transformed: bool,
    generated: bool,
    position: In,
    values: Out,
    rng: *const Rng,
    fault: Fault,
) -> c_int {
    // SAFETY: the module's contract. The generator is looked at only if it is needed.
    unsafe {
        run(model, fault, |model| {
            let rng = if generated { rng.as_ref() } else { None };
            write(values, &model.constrain(&read(position, model.dim())?, Extras { transformed, generated }, rng)?)
        })
    }
}

pub unsafe fn bs_param_unconstrain(model: Handle, values: In, position: Out, fault: Fault) -> c_int {
    // SAFETY: the module's contract.
    unsafe {
        run(model, fault, |model| write(position, &model.unconstrain(&read(values, model.size(Extras::default()))?)?))
    }
}

pub unsafe fn bs_param_unconstrain_json(model: Handle, json: Text, position: Out, fault: Fault) -> c_int {
    // SAFETY: the module's contract.
    unsafe { run(model, fault, |model| write(position, &model.unconstrain_json(text(json)?)?)) }
}

pub unsafe fn bs_param_initialize(
    model: Handle,
    json: Text,
    rng: *const Rng,
    radius: f64,
    tries: c_int,
    jacobian: bool,
    position: Out,
    fault: Fault,
) -> c_int {
    // SAFETY: the module's contract.
    unsafe {
        run(model, fault, |model| match rng.as_ref() {
            Some(rng) => write(position, &model.initialize(text(json)?, rng, &Scatter { radius, tries, jacobian })?),
            None => Err(refusal("a start needs a random number generator")),
        })
    }
}

// `propto` lets a density drop its constants, and these keep them.

pub unsafe fn bs_log_density(
    model: Handle,
    _propto: bool,
    jacobian: bool,
    position: In,
    logp: Out,
    fault: Fault,
) -> c_int {
    // SAFETY: the module's contract.
    unsafe { run(model, fault, |model| write(logp, &[model.logp_grad(&read(position, model.dim())?, jacobian)?.0])) }
}

pub unsafe fn bs_log_density_gradient(
    model: Handle,
    _propto: bool,
    jacobian: bool,
    position: In,
    logp: Out,
    gradient: Out,
    fault: Fault,
) -> c_int {
    // SAFETY: the module's contract.
    unsafe {
        run(model, fault, |model| {
            let (value, slopes) = model.logp_grad(&read(position, model.dim())?, jacobian)?;
            write(logp, &[value]).and(write(gradient, &slopes))
        })
    }
}

pub unsafe fn bs_log_density_hessian(
    model: Handle,
    _propto: bool,
    jacobian: bool,
    position: In,
    logp: Out,
    gradient: Out,
    hessian: Out,
    fault: Fault,
) -> c_int {
    // SAFETY: the module's contract.
    unsafe {
        run(model, fault, |model| {
            let position = read(position, model.dim())?;
            let ((value, slopes), matrix) =
                (model.logp_grad(&position, jacobian)?, model.hessian(&position, jacobian)?);
            write(logp, &[value]).and(write(gradient, &slopes)).and(write(hessian, &matrix))
        })
    }
}

pub unsafe fn bs_log_density_hessian_vector_product(
    model: Handle,
    _propto: bool,
    jacobian: bool,
    position: In,
    vector: In,
    logp: Out,
    product: Out,
    fault: Fault,
) -> c_int {
    // SAFETY: the module's contract.
    unsafe {
        run(model, fault, |model| {
            let (position, vector) = (read(position, model.dim())?, read(vector, model.dim())?);
            let (value, _) = model.logp_grad(&position, jacobian)?;
            write(product, &model.hessian_times(&vector, &position, jacobian)?).and(write(logp, &[value]))
        })
    }
}

/// R copies a message out of `message`, and hands `owner` back to free it. Neither changes if `call` succeeds.
pub unsafe fn reporting_to_r<T>(message: Fault, owner: Fault, call: impl FnOnce(Fault) -> T) -> T {
    let mut found = null_mut();
    let result = call(&mut found);
    if !found.is_null() {
        // SAFETY: R passes a place for each.
        unsafe { (*message, *owner) = (found, found) };
    }
    result
}

/// Turns an error or a panic into a message for the caller.
unsafe fn attempt<T>(fault: Fault, work: impl FnOnce() -> Result<T>) -> Option<T> {
    let report = |error: ppl_runtime::Error| {
        if !fault.is_null() {
            // SAFETY: the caller gave this place for a message.
            unsafe { fault.write(c_string(&error.to_string()).into_raw()) };
        }
    };
    contain(work).map_err(report).ok()
}

unsafe fn run(model: Handle, fault: Fault, work: impl FnOnce(&StanModel) -> Result<()>) -> c_int {
    // SAFETY: the module's contract. A model is only ever shared, and it is `Sync`.
    unsafe { attempt(fault, || work(model.as_ref().ok_or_else(|| refusal("the model is null"))?)).map_or(-1, |()| 0) }
}

unsafe fn ask<T>(model: Handle, question: impl FnOnce(&StanModel) -> T) -> Option<T> {
    // SAFETY: as in `run`.
    contain(|| Ok(unsafe { model.as_ref() }.map(question))).ok()?
}

const _: () = {
    const fn is_sync<T: Sync>() {}
    is_sync::<(StanModel, Rng)>();
};

/// Null is the same as empty.
unsafe fn text<'a>(text: Text) -> Result<&'a str> {
    if text.is_null() {
        return Ok("");
    }
    // SAFETY: the module's contract.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|error| refusal(format!("the text is not UTF-8: {error}")))
}

unsafe fn read(array: In, length: usize) -> Result<Vec<f64>> {
    // SAFETY: the module's contract.
    unsafe { slice(array, length, "input") }.map(<[f64]>::to_vec)
}

unsafe fn write(array: Out, values: &[f64]) -> Result<()> {
    // SAFETY: the module's contract, and no other reference to the caller's memory is alive.
    unsafe { slice_mut(array, values.len(), "output") }.map(|array| array.copy_from_slice(values))
}
