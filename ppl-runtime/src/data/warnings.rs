//! What is doubtful about a model's data, and where that is said.

use std::sync::Once;

use crate::Error;
use crate::sample::progress::say;

/// The warnings of one bound model. Each is printed once, and kept by the traces that it concerns.
#[derive(Debug)]
pub(crate) struct Warnings {
    always: Vec<String>,
    /// Those that concern fits and prior draws alone, since prediction follows the fit.
    fit_only: Vec<String>,
    fit_only_printed: Once,
}

impl Default for Warnings {
    fn default() -> Self {
        Self { always: Vec::new(), fit_only: Vec::new(), fit_only_printed: Once::new() }
    }
}

pub(super) fn print(warning: &str) {
    say(&format!("warning: {warning}"));
}

impl Warnings {
    /// Adds one that was printed when its file was read.
    pub(super) fn keep(&mut self, warning: &str) {
        if !self.always.iter().any(|held| held == warning) {
            self.always.push(warning.to_owned());
        }
    }

    pub(super) fn raise(&mut self, warning: &str) {
        if !self.always.iter().any(|held| held == warning) {
            print(warning);
            self.keep(warning);
        }
    }

    pub(super) fn raise_in_fit(&mut self, warning: String) {
        if !self.fit_only.contains(&warning) {
            self.fit_only.push(warning);
        }
    }

    /// Those of a trace that is drawn from a fit.
    pub(crate) fn of_prediction(&self) -> impl Iterator<Item = &str> {
        self.always.iter().map(String::as_str)
    }

    /// Those of a fit or of prior draws. It prints any that have not been printed.
    pub(crate) fn of_fit(&self) -> impl Iterator<Item = &str> {
        self.fit_only_printed.call_once(|| self.fit_only.iter().for_each(|warning| print(warning)));
        self.always.iter().chain(&self.fit_only).map(String::as_str)
    }

    /// Adds the warnings to a failure that they may be the cause of.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let notes: String = self.always.iter().chain(&self.fit_only).map(|note| format!("\nnote: {note}")).collect();
        if notes.is_empty() { error } else { Error::new(error.kind(), format!("{error}{notes}")) }
    }
}
