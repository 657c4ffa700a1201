//! Noise on start values, so that chains begin apart.

/// Uniform noise added to start values on the unconstrained scale.
///
/// The default moves each element of a `moment` start by up to 1 either way, and leaves other
/// starts where they are. `true` converts to the default and `false` to [`Jitter::off`]. Where a
/// jittered point is invalid the noise is drawn again, and shrunk.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Jitter {
    pub(super) moments: f64,
    pub(super) others: f64,
    pub(super) named: Vec<(String, f64)>,
}

impl Jitter {
    /// No noise.
    pub fn off() -> Self {
        Self::all(0.0)
    }

    /// Noise of up to `width` either way on `moment` starts.
    pub fn moments(width: f64) -> Self {
        Self { moments: width, ..Self::off() }
    }

    /// Noise of up to `width` either way on every start, given values included.
    pub fn all(width: f64) -> Self {
        Self { moments: width, others: width, named: Vec::new() }
    }

    /// Noise of up to `width` either way on `name`, however it is started. Zero switches it off.
    pub fn set(mut self, name: impl Into<String>, width: f64) -> Self {
        self.named.push((name.into(), width));
        self
    }
}

impl Default for Jitter {
    fn default() -> Self {
        Self::moments(1.0)
    }
}

impl From<bool> for Jitter {
    fn from(on: bool) -> Self {
        if on { Self::default() } else { Self::off() }
    }
}
