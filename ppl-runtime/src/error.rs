//! The one error type.

use std::fmt;

use crate::trace::Trace;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in words for the modeller. `Debug` reads like `Display`.
pub struct Error {
    kind: ErrorKind,
    message: String,
    trace: Option<Box<Trace>>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Data that cannot be read, or that does not fit the model.
    Data,
    /// A start value that is invalid, or at which sampling cannot begin.
    Start,
    /// An unknown name, or options that cannot be honoured.
    Request,
    /// A run that did not finish.
    Run,
    /// A model check that failed.
    Check,
    /// A file or store that cannot be read or written.
    Storage,
    /// Anything else, such as a failure in the user's own closure.
    Other,
}

impl Error {
    /// Makes an error, for example to return from a start-value closure.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message, trace: None }
    }

    pub(crate) fn with_trace(mut self, trace: Trace) -> Self {
        self.trace = Some(Box::new(trace));
        self
    }

    /// What a run that failed in part had made: for example, the chains that did finish.
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }

    /// Takes [`trace`](Self::trace), or gives the error back if it has none.
    pub fn into_trace(mut self) -> Result<Trace> {
        self.trace.take().map(|trace| *trace).ok_or(self)
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Storage, error.to_string())
    }
}
