//! What a call gives back: JSON text, and the arrays to which it refers.

use std::ffi::{CStr, CString};

use ppl_runtime::__foreign::contain;
use ppl_runtime::Result;
use ppl_runtime::trace::{Array, Values};
use serde_json::{Value, json};

use crate::arrays::Outputs;
use crate::trees;

/// The answer to a call.
pub struct Reply {
    json: CString,
    arrays: Vec<Array>,
}

/// Text for C, with any zero byte spelt out.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

impl Reply {
    /// `messages` are what a program in Rust would have printed.
    pub(crate) fn new(outcome: Result<Value>, mut outputs: Outputs, messages: Vec<String>) -> Self {
        let mut json = json!({"messages": messages});
        match outcome {
            Ok(result) => json["result"] = result,
            Err(error) => {
                let kind = format!("{:?}", error.kind()).to_lowercase();
                json["error"] = json!({"kind": kind, "message": error.to_string()});
                // Draws that cannot be read now are in a store, and the error that matters is the run's.
                if let Some(Ok(trace)) = error.trace().map(|trace| contain(|| trees::write(trace, &mut outputs))) {
                    json["error"]["trace"] = trace;
                }
            }
        }
        // JSON escapes every zero byte.
        Self { json: CString::new(json.to_string()).unwrap_or_default(), arrays: outputs.into_arrays() }
    }

    pub(crate) fn of(outcome: Result<Value>) -> Self {
        Self::new(outcome, Outputs::default(), Vec::new())
    }

    pub(crate) fn json(&self) -> &CStr {
        &self.json
    }

    /// The bytes of the array that has this number.
    pub(crate) fn buffer(&self, index: usize) -> Option<&[u8]> {
        match self.arrays.get(index)?.values() {
            Values::Real(values) => Some(bytemuck::cast_slice(values)),
            Values::Integer(values) => Some(bytemuck::cast_slice(values)),
            Values::Bool(values) => Some(bytemuck::cast_slice(values)),
            _ => None,
        }
    }
}
