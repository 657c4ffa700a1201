//! Borrows Ctrl-C for the length of a run, and gives it back as it was.
//!
//! The `ctrlc` and `signal-hook` crates keep the signal for the life of the process, which a
//! library must not do.

#![allow(unsafe_code, reason = "signals are set through C")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

static HEARD: AtomicBool = AtomicBool::new(false);

/// The number of listeners, and what the first of them displaced.
static LISTENERS: Mutex<(usize, Option<system::Handler>)> = Mutex::new((0, None));

pub(super) struct Listener(());

impl Listener {
    pub fn new() -> Self {
        let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
        if listeners.0 == 0 {
            HEARD.store(false, Ordering::Relaxed);
            listeners.1 = Some(system::listen_once());
        }
        listeners.0 += 1;
        Self(())
    }

    pub fn heard(&self) -> bool {
        HEARD.load(Ordering::Relaxed)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
        listeners.0 -= 1;
        if listeners.0 == 0
            && let Some(displaced) = listeners.1.take()
        {
            system::restore(displaced);
        }
    }
}

extern "C" fn on_signal(_: libc::c_int) {
    HEARD.store(true, Ordering::Relaxed);
}

#[cfg(unix)]
mod system {
    pub type Handler = libc::sigaction;

    /// The handler resets itself, so a second Ctrl-C ends the process.
    pub fn listen_once() -> Handler {
        // SAFETY: all zeros is a valid `sigaction`, both pointers are to live locals, and the
        // handler only stores to an atomic, which is async-signal-safe.
        unsafe {
            let (mut ours, mut displaced): (Handler, Handler) = std::mem::zeroed();
            ours.sa_sigaction = super::on_signal as *const () as libc::sighandler_t;
            ours.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
            libc::sigaction(libc::SIGINT, &ours, &mut displaced);
            displaced
        }
    }

    pub fn restore(displaced: Handler) {
        // SAFETY: `displaced` is what the system reported for this signal.
        unsafe { libc::sigaction(libc::SIGINT, &displaced, std::ptr::null_mut()) };
    }
}

#[cfg(not(unix))]
mod system {
    pub type Handler = libc::sighandler_t;

    /// The C runtime resets a handler before calling it, so a second Ctrl-C ends the process.
    pub fn listen_once() -> Handler {
        // SAFETY: the handler has the C signature, and only stores to an atomic.
        unsafe { libc::signal(libc::SIGINT, super::on_signal as *const () as Handler) }
    }

    pub fn restore(displaced: Handler) {
        // SAFETY: `displaced` is what the system reported for this signal.
        unsafe { libc::signal(libc::SIGINT, displaced) };
    }
}
