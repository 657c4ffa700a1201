//! The trace that an error carries, when a run failed only in part.

use std::any::Any;

use super::trace::groups::Trace;
use crate::base::error::{Error, Result};

impl Error {
    pub(crate) fn with_trace(mut self, trace: Trace) -> Self {
        self.partial = Some(Box::new(trace));
        self
    }

    /// What a run that failed in part had made: for example, the chains that did finish.
    pub fn trace(&self) -> Option<&Trace> {
        <dyn Any>::downcast_ref(self.partial.as_deref()?)
    }

    /// Takes [`trace`](Self::trace), or gives the error back if it has none.
    pub fn into_trace(mut self) -> Result<Trace> {
        let trace = self.partial.take().and_then(|partial| Box::<dyn Any>::downcast(partial).ok());
        trace.map(|trace| *trace).ok_or(self)
    }
}
