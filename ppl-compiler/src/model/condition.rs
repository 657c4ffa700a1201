//! What a `Kind::Check` tests, and what to say if it fails.

pub struct Condition {
    pub message: String,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An index or a slice lies in its array, whichever way conditions on latents go.
    Structure,
    /// This variable's elements are defined once each, before they are read.
    Pieces(usize),
    /// This variable's gaps have a `~` before they are read.
    Gaps(usize),
    NeedsObserved(usize),
    /// Anything that the density must test, because no transform ensures it.
    Argument,
    /// An argument is finite. The density skips it, as a breach makes the total NaN anyway.
    Finite,
    Support,
    Start,
    /// A sum over discrete unknowns is small enough to do. A breach stops only what needs the density.
    Sum,
    /// A solver has found this problem's solution. The density tests it wherever it needs that.
    Solved {
        problem: usize,
        /// A position in `ppl_abi::SOLVERS`.
        solver: usize,
    },
    /// A statistic has a value. A breach is only a warning, and perhaps none for prediction.
    TooFewRows {
        fit_only: bool,
    },
}

/// `name[{0}][{1}]`: an element in a message, whose indices are its first numbers.
pub fn element_name(name: &str, rank: usize) -> String {
    (0..rank).fold(name.to_owned(), |text, axis| format!("{text}[{{{axis}}}]"))
}
