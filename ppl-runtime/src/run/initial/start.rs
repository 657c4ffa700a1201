//! A point at which a chain or a particle begins.

/// Where a chain begins.
#[derive(Clone, Debug)]
pub(crate) struct ChainStart {
    pub position: Vec<f64>,
    /// Row-major values, one entry per variable; empty for observed data that cannot have gaps.
    pub values: Vec<Vec<f64>>,
}
