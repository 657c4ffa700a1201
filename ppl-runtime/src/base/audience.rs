//! Where messages and progress go when the caller is not a terminal, as in another language.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Audience>>> = const { RefCell::new(None) };
}

/// Takes what the threads that it attends would have printed.
#[derive(Debug, Default)]
pub struct Audience {
    messages: Mutex<Vec<String>>,
    chains: Mutex<BTreeMap<usize, ChainProgress>>,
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
