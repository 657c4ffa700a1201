//! The density and its gradient as a foreign function of XLA, which JAX compiles into its programs.
//!
//! A program names its model by a key, never by an address. When XLA compiles it, the key is exchanged for a share in
//! the model, which XLA holds as the call's state. So a program keeps working after Python has dropped the model, as
//! it must, since JAX returns before a program has run.
#![allow(unsafe_code, reason = "XLA calls with pointers to C structs")]
#![allow(clippy::missing_safety_doc, reason = "the header has it")]

mod abi;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::hash::{BuildHasher, RandomState};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ppl_runtime::__foreign::contain;
use ppl_runtime::Result;

use self::abi::{Api, Buffers, Frame, Header, Status};
use crate::fields::refusal;
use crate::model::Model;
use crate::reply::c_string;

#[doc(hidden)]
#[macro_export]
macro_rules! __xla_symbols {
    () => {
        $crate::__forward_symbols! { xla:
            fn ppl_xla_offer(model: *const $crate::c::Model) -> u64;
            fn ppl_xla_withdraw(key: u64);
            fn ppl_xla_handler(frame: *mut ::std::ffi::c_void) -> *mut ::std::ffi::c_void;
        }
    };
}

/// XLA's number for the type of the state, or 0 until it has one.
static STATE_TYPE: AtomicI64 = AtomicI64::new(0);

/// The models that a program may name, by key.
fn offers() -> MutexGuard<'static, BTreeMap<u64, Arc<Model>>> {
    static OFFERS: Mutex<BTreeMap<u64, Arc<Model>>> = Mutex::new(BTreeMap::new());
    OFFERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub unsafe fn ppl_xla_offer(model: *const Model) -> u64 {
    // SAFETY: a handle is null or alive.
    let Some(model) = (unsafe { model.as_ref() }) else { return 0 };
    // With a count for a key, a program that another process saved would find other data under it. JAX takes
    // only 63 bits.
    let key = (RandomState::new().hash_one(std::process::id()) >> 1).max(1);
    offers().insert(key, Arc::new(model.clone()));
    key
}

pub fn ppl_xla_withdraw(key: u64) {
    offers().remove(&key);
}

pub unsafe fn ppl_xla_handler(frame: *mut c_void) -> Status {
    // SAFETY: XLA keeps the frame, and all that it points to, alive during the call.
    let (frame, api) = unsafe { (&*frame.cast::<Frame>(), &*(*frame.cast::<Frame>()).api) };
    let outcome = contain(|| {
        let abi::Version { major, minor, .. } = api.version;
        if major != abi::MAJOR || minor < abi::MINOR {
            let needed = format!("{}.{}", abi::MAJOR, abi::MINOR);
            return Err(refusal(format!(
                "this JAX has version {major}.{minor} of XLA's interface, and ppl needs {needed}"
            )));
        }
        // SAFETY: the version says that the structs are as `abi` has them, and each branch is for its own kind of call.
        unsafe {
            match (frame.header.extension, frame.stage) {
                (asked, _) if !asked.is_null() && (*asked).kind == abi::METADATA_EXTENSION => {
                    Ok(describe(api, &mut *(*asked.cast::<abi::MetadataExtension>()).metadata))
                }
                (_, abi::INSTANTIATE) => instantiate(api, frame),
                (_, abi::EXECUTE) => execute(api, frame),
                _ => Ok(null_mut()),
            }
        }
    });
    outcome.unwrap_or_else(|error| {
        let message = c_string(&error.to_string());
        let mut error = abi::NewError {
            header: Header::of::<abi::NewError>(),
            message: message.as_ptr(),
            code: abi::FAILED_PRECONDITION,
        };
        // SAFETY: every version has this function in this place, and it copies the message.
        unsafe { (api.create_error)(&mut error) }
    })
}

/// Answers XLA's question about the handler, which comes before any other call.
fn describe(api: &Api, metadata: &mut abi::Metadata) -> Status {
    unsafe extern "C" fn release(state: *mut c_void) {
        // SAFETY: `instantiate` made this pointer, and XLA deletes a state once.
        drop(unsafe { Arc::from_raw(state.cast::<Model>()) });
    }
    if STATE_TYPE.load(Ordering::Acquire) == 0 {
        // Each library has a type of its own, since it frees its own models. XLA may keep both pointers for good.
        let name = format!("ppl.model.{:p}", &STATE_TYPE).leak();
        let info = Box::leak(Box::new(abi::TypeInfo { header: Header::of::<abi::TypeInfo>(), delete: release }));
        let (header, mut id) = (Header::of::<abi::NewType>(), 0);
        let mut request = abi::NewType { header, name: name.as_ptr(), name_length: name.len(), id: &mut id, info };
        // SAFETY: all that the request points to outlives the call.
        let status = unsafe { (api.register_type)(&mut request) };
        if !status.is_null() {
            return status;
        }
        STATE_TYPE.store(id, Ordering::Release);
    }
    metadata.version = abi::Version { header: Header::of::<abi::Version>(), major: abi::MAJOR, minor: abi::MINOR };
    (metadata.traits, metadata.state_type) = (0, STATE_TYPE.load(Ordering::Acquire));
    null_mut()
}

fn state_of(frame: &Frame, state: *mut c_void) -> abi::State {
    let (header, context) = (Header::of::<abi::State>(), frame.context);
    abi::State { header, context, stage: abi::INSTANTIATE, type_id: STATE_TYPE.as_ptr(), state }
}

/// # Safety
///
/// `frame` must be XLA's, at this stage.
unsafe fn instantiate(api: &Api, frame: &Frame) -> Result<Status> {
    let given = &frame.attributes;
    // SAFETY: the count, the kind and the type are each tested before what they describe is read.
    let key = unsafe {
        let is_key = given.count == 1 && *given.kinds == abi::SCALAR && (**given.items).dtype == abi::U64;
        if !is_key {
            return Err(refusal("ppl's handler takes one attribute, the model's key"));
        }
        (**given.items).value.read_unaligned()
    };
    let Some(model) = offers().get(&key).cloned() else {
        return Err(refusal("this program's ppl model is gone: keep the model until JAX has compiled the program"));
    };
    // SAFETY: XLA now owns this share of the model, and gives it to `release`.
    Ok(unsafe { (api.set_state)(&mut state_of(frame, Arc::into_raw(model).cast_mut().cast())) })
}

/// # Safety
///
/// `frame` must be XLA's, at this stage.
unsafe fn execute(api: &Api, frame: &Frame) -> Result<Status> {
    let mut state = state_of(frame, null_mut());
    // SAFETY: the context is this call's.
    let status = unsafe { (api.get_state)(&mut state) };
    if !status.is_null() {
        return Ok(status);
    }
    // SAFETY: XLA has checked the state's type, and holds the state while the program runs. The lists are its own.
    let (model, [positions], [logps, gradients]) =
        unsafe { (&*state.state.cast::<Model>(), doubles(&frame.arguments)?, doubles(&frame.results)?) };
    let dim = model.dim();
    if logps.len().checked_mul(dim) != Some(positions.len()) || gradients.len() != positions.len() {
        return Err(refusal(format!("{} takes positions of {dim} coordinates", model.bound.info().name)));
    }
    if !positions.is_empty() && positions.addr() == gradients.addr() {
        return Err(refusal("ppl's handler cannot write over its argument"));
    }
    // SAFETY: these are whole buffers in the processor's memory, and XLA gives each result a buffer of its own.
    let (positions, logps, gradients) = unsafe { (&*positions, &mut *logps, &mut *gradients) };
    for (point, logp) in logps.iter_mut().enumerate() {
        let own = point * dim..(point + 1) * dim;
        *logp = model.logp_grad_or_nan(&positions[own.clone()], &mut gradients[own])?;
    }
    Ok(null_mut())
}

/// # Safety
///
/// `list` must be the arguments or results of a frame that is being executed.
unsafe fn doubles<const COUNT: usize>(list: &Buffers) -> Result<[*mut [f64]; COUNT]> {
    let mut found = [std::ptr::from_mut::<[f64]>(&mut []); COUNT];
    for (at, slice) in found.iter_mut().enumerate() {
        // SAFETY: the count and the kind are tested before the buffer is read, and it has `rank` extents.
        unsafe {
            if list.count != COUNT as i64
                || *list.kinds.add(at) != abi::BUFFER
                || (**list.items.add(at)).dtype != abi::F64
            {
                return Err(refusal("ppl's handler takes one array of float64, and gives two"));
            }
            let buffer = &**list.items.add(at);
            let length: usize = (0..buffer.rank as usize).map(|axis| *buffer.extents.add(axis) as usize).product();
            if length > 0 {
                *slice = std::ptr::slice_from_raw_parts_mut(buffer.data, length);
            }
        }
    }
    Ok(found)
}
