//! The functions of `include/ppl.h`, which says what each asks of its caller. Each argument of safety rests on that.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header has it")]

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use ppl_runtime::__foreign::contain;
use ppl_runtime::Result;
use serde_json::Value;

use crate::fields::{Field, refusal};
pub use crate::model::Model;
pub use crate::reply::Reply;
pub use crate::requests::Monitor;
use crate::requests::{self, Call};
use crate::table::Table;

const INTERFACE_VERSION: u32 = 1;

/// `ppl_buffer`.
#[repr(C)]
pub struct Buffer {
    data: *const c_void,
    bytes: usize,
}

// Every handle is promised to several threads at once.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Model, Reply, Monitor)>();
};

fn handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// Whether there are elements to read, which in C need no pointer if there are none.
fn has_elements<T>(data: *const T, length: usize, name: &str) -> Result<bool> {
    if length > 0 && (data.is_null() || !data.is_aligned() || length > isize::MAX as usize / size_of::<T>()) {
        return Err(refusal(format!("`{name}` is not a pointer to {length} elements")));
    }
    Ok(length > 0)
}

/// Unless `data` is null, it must point to `length` elements that nothing changes during `'a`.
pub(crate) unsafe fn slice<'a, T>(data: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the pointer has been checked, and the caller vouches for what it points to.
    Ok(if has_elements(data, length, name)? { unsafe { std::slice::from_raw_parts(data, length) } } else { &[] })
}

/// The same, and nothing else may read them.
pub(crate) unsafe fn slice_mut<'a, T>(data: *mut T, length: usize, name: &str) -> Result<&'a mut [T]> {
    if !has_elements(data, length, name)? {
        return Ok(&mut []);
    }
    // SAFETY: as in `slice`.
    Ok(unsafe { std::slice::from_raw_parts_mut(data, length) })
}

/// Reads a request, and has `work` answer it.
unsafe fn answer(
    request: *const c_char,
    buffers: *const Buffer,
    count: usize,
    monitor: &Monitor,
    work: impl FnOnce(&mut Call<'_>) -> Result<Value>,
) -> *mut Reply {
    let mut outputs = Default::default();
    let outcome = contain(|| {
        if request.is_null() {
            return Err(refusal("the request is null"));
        }
        // SAFETY: the request ends with a zero byte, and there are `count` buffers.
        let (text, buffers) = unsafe { (CStr::from_ptr(request), slice(buffers, count, "buffers")?) };
        // SAFETY: each buffer has the bytes that it says, for the length of the call.
        let bytes = |buffer: &Buffer| unsafe { slice(buffer.data.cast::<u8>(), buffer.bytes, "a buffer") };
        let buffers = buffers.iter().map(bytes).collect::<Result<Vec<_>>>()?;
        let json = serde_json::from_slice(text.to_bytes());
        let json: Value = json.map_err(|error| refusal(format!("the request is not JSON: {error}")))?;
        let fields = Field { name: "the request", json: &json, buffers: &buffers }.fields()?;
        work(&mut Call { fields, outputs: &mut outputs, monitor })
    });
    handle(Reply::new(outcome, outputs, monitor.audience.take_messages()))
}

pub fn ppl_interface_version() -> u32 {
    INTERFACE_VERSION
}

pub unsafe fn ppl_bind(
    table: &'static Table,
    request: *const c_char,
    buffers: *const Buffer,
    count: usize,
    model: *mut *mut Model,
) -> *mut Reply {
    if model.is_null() {
        return handle(Reply::of(Err(refusal("there is no place for the model"))));
    }
    let mut made = ptr::null_mut();
    let bind = |call: &mut Call<'_>| {
        let (bound, description) = requests::bind(table, call)?;
        made = handle(bound);
        Ok(description)
    };
    // SAFETY: the caller's request is passed on whole, and `model` points to a pointer that can be written.
    unsafe {
        let reply = answer(request, buffers, count, &Monitor::default(), bind);
        model.write(made);
        reply
    }
}

pub unsafe fn ppl_model_dim(model: *const Model) -> usize {
    // SAFETY: a handle is null or alive.
    unsafe { model.as_ref() }.map_or(0, Model::dim)
}

pub unsafe fn ppl_logp_grad(
    model: *const Model,
    position: *const f64,
    length: usize,
    logp: *mut f64,
    gradient: *mut f64,
) -> *mut Reply {
    // SAFETY: a handle is null or alive, and the three arrays have these lengths and do not overlap.
    let outcome = contain(|| unsafe {
        let model = model.as_ref().ok_or_else(|| refusal("the model is null"))?;
        let value = model.logp_grad(slice(position, length, "position")?, slice_mut(gradient, length, "gradient")?)?;
        slice_mut(logp, 1, "logp")?[0] = value;
        Ok(())
    });
    outcome.map_or_else(|error| handle(Reply::of(Err(error))), |()| ptr::null_mut())
}

pub unsafe fn ppl_run(
    table: &'static Table,
    model: *const Model,
    request: *const c_char,
    buffers: *const Buffer,
    count: usize,
    monitor: *const Monitor,
) -> *mut Reply {
    let unwatched = Monitor::default();
    // SAFETY: a handle is null or alive, and the caller's request is passed on whole.
    unsafe {
        let (model, monitor) = (model.as_ref(), monitor.as_ref().unwrap_or(&unwatched));
        answer(request, buffers, count, monitor, |call| requests::run(table, model, call))
    }
}

pub unsafe fn ppl_reply_json(reply: *const Reply) -> *const c_char {
    // SAFETY: a handle is null or alive.
    unsafe { reply.as_ref() }.map_or(ptr::null(), |reply| reply.json().as_ptr())
}

pub unsafe fn ppl_reply_buffer(reply: *const Reply, index: usize) -> Buffer {
    // SAFETY: a handle is null or alive.
    match unsafe { reply.as_ref() }.and_then(|reply| reply.buffer(index)) {
        Some(bytes) => Buffer { data: bytes.as_ptr().cast(), bytes: bytes.len() },
        None => Buffer { data: ptr::null(), bytes: 0 },
    }
}

pub fn ppl_monitor_new() -> *mut Monitor {
    handle(Monitor::default())
}

pub unsafe fn ppl_monitor_cancel(monitor: *const Monitor) {
    // SAFETY: a handle is null or alive.
    if let Some(monitor) = unsafe { monitor.as_ref() } {
        monitor.cancel();
    }
}

pub unsafe fn ppl_monitor_progress(monitor: *const Monitor) -> *mut Reply {
    // SAFETY: a handle is null or alive.
    let monitor = unsafe { monitor.as_ref() }.ok_or_else(|| refusal("the monitor is null"));
    handle(Reply::of(monitor.map(Monitor::progress)))
}

/// `value` must be null, or from `handle` and never used again.
unsafe fn free<T>(value: *mut T) {
    if !value.is_null() {
        // SAFETY: `handle` made it from a box.
        let value = unsafe { Box::from_raw(value) };
        // C has no way to hear of a panic in a destructor.
        let _ = contain(|| {
            drop(value);
            Ok(())
        });
    }
}

pub unsafe fn ppl_model_free(model: *mut Model) {
    // SAFETY: a handle is freed once.
    unsafe { free(model) }
}

pub unsafe fn ppl_reply_free(reply: *mut Reply) {
    // SAFETY: a handle is freed once.
    unsafe { free(reply) }
}

pub unsafe fn ppl_monitor_free(monitor: *mut Monitor) {
    // SAFETY: a handle is freed once.
    unsafe { free(monitor) }
}
