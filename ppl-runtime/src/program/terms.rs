//! A density at one point, term by term.

/// Each term's log density at a point, and the conditions that are broken there.
pub(crate) struct Terms {
    pub values: Vec<f64>,
    pub broken: Vec<String>,
    /// The first of those that is about the arguments of a distribution.
    pub invalid_argument: Option<String>,
    /// Positions in `SOLVERS`.
    pub failed_solvers: Vec<usize>,
}
