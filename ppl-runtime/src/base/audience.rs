//! Where messages and progress go when the caller is not a terminal, as in another language.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Audience>>> = const { RefCell::new(None) };
}

/// Takes what the threads that it attends would have printed.
#[derive(Debug, Default)]
pub struct Audience {
    messages: Mutex<Vec<String>>,
    chains: Mutex<BTreeMap<usize, ChainProgress>>,
    is_gone: AtomicBool,
}

/// How far a chain has got. The counts of draws include warm-up.
#[derive(Clone, Copy, Debug)]
pub struct ChainProgress {
    pub done: usize,
    pub total: usize,
    pub tune: usize,
    pub divergences: usize,
}

impl Audience {
    /// Gives this thread another audience, or none, and returns the one that it had.
    pub fn attend(audience: Option<Arc<Self>>) -> Option<Arc<Self>> {
        CURRENT.replace(audience)
    }

    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Nobody wants the result any more. The work that it attends unwinds before its next task, so whoever began that
    /// must catch panics, and discard whatever comes back.
    pub fn leave(&self) {
        self.is_gone.store(true, Ordering::Relaxed);
    }

    pub(crate) fn unwind_if_gone() {
        let is_gone = CURRENT.with_borrow(|own| own.as_ref().is_some_and(|own| own.is_gone.load(Ordering::Relaxed)));
        if is_gone && cfg!(panic = "unwind") {
            // Unlike a panic, this prints nothing.
            std::panic::resume_unwind(Box::new("the request was cancelled"));
        }
    }

    pub(crate) fn hear(&self, message: &str) {
        self.messages.lock().unwrap_or_else(PoisonError::into_inner).push(message.to_owned());
    }

    pub(crate) fn watch(&self, chain: usize, progress: ChainProgress) {
        self.chains.lock().unwrap_or_else(PoisonError::into_inner).insert(chain, progress);
    }

    /// The messages since the last call.
    pub fn take_messages(&self) -> Vec<String> {
        std::mem::take(&mut self.messages.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// By the chain's number.
    pub fn progress(&self) -> BTreeMap<usize, ChainProgress> {
        self.chains.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
