//! Warnings: how they are printed, and how they are kept for a trace.

use std::io::Write;
use std::sync::{Arc, Once};

use super::audience::Audience;
use super::error::Error;

/// Distinct sentences, in the order in which they arose. `Group::with_warnings` puts them in a trace.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Warnings(Vec<String>);

impl Warnings {
    /// Prints each new warning now, and keeps it.
    pub fn raise(&mut self, warnings: impl IntoIterator<Item = impl AsRef<str>>) {
        let held = self.0.len();
        self.keep(warnings);
        self.print_from(held);
    }

    /// Keeps each new warning without printing it. That suits one which has been printed already, and
    /// one of a sampler's, which the verdict prints at the end of the run.
    pub fn keep(&mut self, warnings: impl IntoIterator<Item = impl AsRef<str>>) {
        for warning in warnings {
            if !self.iter().any(|held| held == warning.as_ref()) {
                self.0.push(warning.as_ref().to_owned());
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    fn print_from(&self, first: usize) {
        self.iter().skip(first).for_each(|warning| say(&format!("warning: {warning}")));
    }
}

/// Keeps them without printing.
impl<T: AsRef<str>> FromIterator<T> for Warnings {
    fn from_iter<I: IntoIterator<Item = T>>(warnings: I) -> Self {
        let mut kept = Self::default();
        kept.keep(warnings);
        kept
    }
}

/// What is doubtful about a model's data. Each warning is printed once, however many runs keep it.
#[derive(Clone, Debug)]
pub(crate) struct DataWarnings {
    pub always: Warnings,
    /// Those that concern fits and prior draws alone, since prediction follows the fit.
    pub fit_only: Warnings,
    fit_only_printed: Arc<Once>,
}

impl Default for DataWarnings {
    fn default() -> Self {
        Self { always: Warnings::default(), fit_only: Warnings::default(), fit_only_printed: Arc::new(Once::new()) }
    }
}

impl DataWarnings {
    /// Those of a fit or of prior draws. It prints any that have not been printed.
    pub fn of_fit(&self) -> Warnings {
        self.fit_only_printed.call_once(|| self.fit_only.print_from(0));
        let mut all = self.always.clone();
        all.keep(self.fit_only.iter());
        all
    }

    /// Adds the warnings to a failure that they may be the cause of.
    pub fn explain(&self, error: Error) -> Error {
        let all = self.always.iter().chain(self.fit_only.iter());
        let notes: String = all.map(|note| format!("\nnote: {note}")).collect();
        if notes.is_empty() { error } else { Error::new(error.kind(), format!("{error}{notes}")) }
    }
}

#[cfg(feature = "mpi")]
thread_local!(static IS_HUSHED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

/// Does work that every rank does, printing nothing, so that one rank can speak for all. `work` must not panic.
#[cfg(feature = "mpi")]
pub(crate) fn hushed<T>(work: impl FnOnce() -> T) -> T {
    IS_HUSHED.set(true);
    let result = work();
    IS_HUSHED.set(false);
    result
}

/// Prints through `eprintln!`, which tests capture, unless that would panic on a closed pipe.
pub(crate) fn say(message: &str) {
    #[cfg(feature = "mpi")]
    if IS_HUSHED.get() {
        return;
    }
    if let Some(audience) = Audience::current() {
        audience.hear(message);
    } else if std::io::stderr().flush().is_ok() {
        // A finished run must not be lost to a message about it.
        let _ = std::panic::catch_unwind(|| eprintln!("{message}"));
    }
}
