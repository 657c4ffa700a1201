//! Scratch memory that any number of threads can borrow without waiting for each other.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ppl_runtime::Result;

const SLOTS: usize = 256;

static THREADS_SEEN: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Where this thread looks first, so that it mostly finds its own memory, and finds it free.
    static HOME: usize = THREADS_SEEN.fetch_add(1, Ordering::Relaxed);
}

/// Each has a cache line to itself.
#[repr(align(128))]
struct Slot<T>(Mutex<Option<Box<T>>>);

/// Nothing ever blocks, so a slot that was held at a fork, or at a panic, is merely passed over.
pub(crate) struct Slots<T>(Box<[Slot<T>]>);

impl<T> Slots<T> {
    pub fn new() -> Self {
        Self((0..SLOTS).map(|_| Slot(Mutex::new(None))).collect())
    }

    #[inline]
    pub fn with<R>(&self, make: impl FnOnce() -> Result<T>, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let home = HOME.with(|home| *home);
        match (0..SLOTS).find_map(|step| self.0[(home + step) % SLOTS].0.try_lock().ok()).as_deref_mut() {
            Some(Some(held)) => work(held),
            Some(empty) => work(empty.insert(Box::new(make()?))),
            None => work(&mut make()?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_reused_but_never_shared() {
        let slots = Slots::new();
        let count = |uses: &mut u32| {
            *uses += 1;
            Ok(*uses)
        };
        assert_eq!(slots.with(|| Ok(0), count).unwrap(), 1);
        assert_eq!(slots.with(|| Ok(0), count).unwrap(), 2);
        assert_eq!(slots.with(|| Ok(0), |_| slots.with(|| Ok(10), count)).unwrap(), 11);
    }
}
