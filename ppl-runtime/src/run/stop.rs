//! Reasons to stop early: a handle, a time limit and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::interrupt::Listener;

/// Stops a run from another thread. Clones share one switch.
///
/// The run ends within a few gradients, and returns what it has as an incomplete trace.
#[derive(Clone, Debug, Default)]
pub struct CancelHandle(Arc<AtomicBool>);

impl CancelHandle {
    /// A handle that is not yet cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every run that was given this handle, now or later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What may stop one run.
pub(crate) struct Stop {
    handle: CancelHandle,
    deadline: Option<Instant>,
    ctrl_c: Option<Listener>,
}

impl Stop {
    pub fn new(handle: CancelHandle, time_limit: Option<Duration>, ctrl_c: bool) -> Self {
        Self {
            handle,
            deadline: time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            ctrl_c: ctrl_c.then(Listener::new),
        }
    }

    /// Once true, always true.
    #[inline]
    pub fn is_due(&self) -> bool {
        self.handle.is_cancelled()
            || self.ctrl_c.as_ref().is_some_and(Listener::heard)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
