//! The threads on which work runs. Rayon's global pool is never started: after a fork it would have no threads, and
//! the child would wait for ever.

use std::sync::Arc;

use ppl_runtime::__foreign::Audience;
use ppl_runtime::Result;

/// Runs work that starts no threads on this one.
pub(crate) fn here<T>(audience: &Arc<Audience>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<Audience>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            Audience::attend(self.0.take());
        }
    }
    let _restore = Restore(Audience::attend(Some(Arc::clone(audience))));
    work()
}

#[cfg(feature = "parallel")]
mod pools {
    use std::sync::{Mutex, PoisonError};

    use ppl_runtime::{Error, ErrorKind};
    use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

    use super::*;

    /// That of a program's main thread, on which a request from Rust would run.
    const STACK_BYTES: usize = 8 << 20;

    fn no_threads(error: ThreadPoolBuildError) -> Error {
        Error::new(ErrorKind::Run, format!("cannot start threads: {error}"))
    }

    /// Runs a request on threads of its own, which end with it.
    pub(crate) fn apart<T: Send>(audience: &Arc<Audience>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let run = |thread: ThreadBuilder| here(audience, || thread.run());
        let builder = ThreadPoolBuilder::new().stack_size(STACK_BYTES);
        builder.build_scoped(run, |pool| pool.install(work)).map_err(no_threads)?
    }

    /// Runs brief work on threads that are kept for as long as the process is the same.
    pub(crate) fn shared<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
        let process = std::process::id();
        let pool = match &mut *POOL.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((owner, pool)) if *owner == process => *pool,
            other => {
                let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(no_threads)?;
                other.insert((process, Box::leak(Box::new(pool)))).1
            }
        };
        pool.install(work)
    }
}

#[cfg(not(feature = "parallel"))]
mod pools {
    use super::*;

    pub(crate) fn apart<T>(audience: &Arc<Audience>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        here(audience, work)
    }

    pub(crate) fn shared<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        work()
    }
}

pub(crate) use pools::{apart, shared};
