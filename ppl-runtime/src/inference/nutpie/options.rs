//! The options of the nuts-rs samplers.

/// The options of the nuts-rs samplers. Needs the `nutpie` feature.
///
/// ```
/// # use ppl_runtime::{Nutpie, Sampler};
/// let sampler: Sampler = Nutpie::walnuts().low_rank(true).into();
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nutpie {
    pub(super) kind: Kind,
    pub(super) low_rank: bool,
    pub(super) target_accept: Option<f64>,
    pub(super) max_depth: Option<usize>,
    pub(super) step_size: Option<f64>,
    pub(super) decoherence_length: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Nuts,
    Walnuts,
    Mclmc,
}

impl Default for Nutpie {
    fn default() -> Self {
        Self::new()
    }
}

impl Nutpie {
    /// NUTS.
    pub fn new() -> Self {
        Self {
            kind: Kind::Nuts,
            low_rank: false,
            target_accept: None,
            max_depth: None,
            step_size: None,
            decoherence_length: None,
        }
    }

    /// WALNUTS: NUTS that subdivides a step wherever the energy error is large, as in a funnel.
    pub fn walnuts() -> Self {
        let kind = Kind::Walnuts;
        Self { kind, ..Self::new() }
    }

    /// Microcanonical Langevin Monte Carlo. It has no accept step, so its draws carry a bias that
    /// shrinks with the step size. It needs at least 2 dimensions.
    ///
    /// nuts-rs calls it highly experimental, and warns that it may not return the correct posterior.
    /// Every run repeats that warning.
    pub fn mclmc() -> Self {
        let kind = Kind::Mclmc;
        Self { kind, ..Self::new() }
    }

    /// Whether the diagonal metric gets a low-rank correction (default `false`).
    #[must_use]
    pub fn low_rank(mut self, on: bool) -> Self {
        self.low_rank = on;
        self
    }

    /// The acceptance rate that the step size is tuned to (default 0.8). Not for MCLMC.
    #[must_use]
    pub fn target_accept(mut self, rate: f64) -> Self {
        self.target_accept = Some(rate);
        self
    }

    /// The most doublings of a trajectory, from 1 to 24 (default 10). Not for MCLMC.
    #[must_use]
    pub fn max_depth(mut self, depth: usize) -> Self {
        self.max_depth = Some(depth);
        self
    }

    /// MCLMC's fixed step size (default 0.5).
    #[must_use]
    pub fn step_size(mut self, step_size: f64) -> Self {
        self.step_size = Some(step_size);
        self
    }

    /// The distance over which MCLMC forgets its momentum (default 3).
    #[must_use]
    pub fn decoherence_length(mut self, length: f64) -> Self {
        self.decoherence_length = Some(length);
        self
    }

    pub(super) fn builds_trees(&self) -> bool {
        self.kind != Kind::Mclmc
    }

    pub(super) fn tree(&self) -> (f64, usize) {
        (self.target_accept.unwrap_or(0.8), self.max_depth.unwrap_or(10))
    }

    pub(super) fn dynamics(&self) -> (f64, f64) {
        (self.step_size.unwrap_or(0.5), self.decoherence_length.unwrap_or(3.0))
    }

    pub(super) fn metric_name(&self) -> &'static str {
        if self.low_rank { "low_rank" } else { "diagonal" }
    }

    pub(super) fn describe(&self) -> String {
        let ((rate, depth), (step, length)) = (self.tree(), self.dynamics());
        let tree = format!("target_accept={rate}, max_depth={depth}");
        let (method, rest) = match self.kind {
            Kind::Nuts => ("nuts", tree),
            Kind::Walnuts => ("walnuts", tree),
            Kind::Mclmc => ("mclmc", format!("step_size={step}, decoherence_length={length}")),
        };
        format!("method={method}, metric={}, {rest}", self.metric_name())
    }
}
