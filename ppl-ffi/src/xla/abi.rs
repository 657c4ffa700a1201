//! The part of XLA's C interface for foreign functions that the handler uses, as `xla/ffi/api/c_api.h` lays it out.
//!
//! XLA only adds fields at the end of a struct, so those that it owns are declared as far as they are read.

use std::ffi::{c_char, c_int, c_void};

/// The version of the header that these follow. The handler needs at least this minor version.
pub const MAJOR: c_int = 0;
pub const MINOR: c_int = 5;

pub const METADATA_EXTENSION: c_int = 1;
pub const INSTANTIATE: c_int = 0;
pub const EXECUTE: c_int = 3;
pub const FAILED_PRECONDITION: c_int = 9;
pub const BUFFER: c_int = 1;
pub const SCALAR: c_int = 3;
pub const U64: c_int = 9;
pub const F64: c_int = 12;

/// What XLA's functions and the handler return: an opaque error, or null.
pub type Status = *mut c_void;

/// How most structs begin.
#[repr(C)]
pub struct Header {
    size: usize,
    pub extension: *mut Extension,
}

impl Header {
    pub fn of<T>() -> Self {
        Self { size: size_of::<T>(), extension: std::ptr::null_mut() }
    }
}

#[repr(C)]
pub struct Extension {
    size: usize,
    pub kind: c_int,
    next: *mut Extension,
}

#[repr(C)]
pub struct MetadataExtension {
    base: Extension,
    pub metadata: *mut Metadata,
}

#[repr(C)]
pub struct Metadata {
    size: usize,
    pub version: Version,
    pub traits: u32,
    pub state_type: i64,
}

#[repr(C)]
pub struct Version {
    pub header: Header,
    pub major: c_int,
    pub minor: c_int,
}

#[repr(C)]
pub struct Api {
    header: Header,
    pub version: Version,
    internal: *const c_void,
    pub create_error: unsafe extern "C" fn(*mut NewError) -> Status,
    error_details_to_stream: [*const c_void; 4],
    pub register_type: unsafe extern "C" fn(*mut NewType) -> Status,
    get_context: *const c_void,
    pub set_state: unsafe extern "C" fn(*mut State) -> Status,
    pub get_state: unsafe extern "C" fn(*mut State) -> Status,
}

#[repr(C)]
pub struct NewError {
    pub header: Header,
    pub message: *const c_char,
    pub code: c_int,
}

#[repr(C)]
pub struct NewType {
    pub header: Header,
    pub name: *const u8,
    pub name_length: usize,
    pub id: *mut i64,
    pub info: *const TypeInfo,
}

#[repr(C)]
pub struct TypeInfo {
    pub header: Header,
    pub delete: unsafe extern "C" fn(*mut c_void),
}

/// The arguments of both `set_state` and `get_state`.
#[repr(C)]
pub struct State {
    pub header: Header,
    pub context: *mut c_void,
    pub stage: c_int,
    pub type_id: *mut i64,
    pub state: *mut c_void,
}

#[repr(C)]
pub struct Frame {
    pub header: Header,
    pub api: *const Api,
    pub context: *mut c_void,
    pub stage: c_int,
    pub arguments: Buffers,
    pub results: Buffers,
    pub attributes: Attributes,
}

#[repr(C)]
pub struct Buffers {
    header: Header,
    pub count: i64,
    pub kinds: *const c_int,
    pub items: *const *const Buffer,
}

#[repr(C)]
pub struct Buffer {
    header: Header,
    pub dtype: c_int,
    pub data: *mut f64,
    pub rank: i64,
    pub extents: *const i64,
}

#[repr(C)]
pub struct Attributes {
    header: Header,
    pub count: i64,
    pub kinds: *const c_int,
    names: *const c_void,
    pub items: *const *const Scalar,
}

#[repr(C)]
pub struct Scalar {
    pub dtype: c_int,
    pub value: *const u64,
}
