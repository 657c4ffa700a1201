//! The one error type, and a shorthand for each common kind.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in words for the modeller. `Debug` reads like `Display`.
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The trace of a run that failed in part. Traces belong to a later layer, so its type is hidden here.
    pub(crate) partial: Option<Box<dyn Any + Send + Sync + UnwindSafe + RefUnwindSafe>>,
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
        Self { kind, message, partial: None }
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

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Request, message))
}

/// Turns a panic, such as one in a Rust function that the model calls, into an error, so that it
/// ends one chain and not the run.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let message = format!("it panicked: {}", text.unwrap_or("(no message)"));
        Err(Error::new(ErrorKind::Run, message))
    })
}

/// A request that cannot be honoured.
pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Request, message)
}

/// Data that cannot be used.
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Data, message)
}

pub(crate) fn storage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Storage, message)
}

pub(crate) fn start_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Start, message)
}
