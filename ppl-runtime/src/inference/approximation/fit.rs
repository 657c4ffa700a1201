//! The two kinds of normal distribution that Pathfinder fits.

use super::bends::Precision;
use super::dense::Dense;
use super::draws::log_normal;
use crate::run::initial::approach::climb::Climb;
use crate::run::initial::approach::curvature::Curvature;
use crate::run::initial::approach::landscape::Landscape;
use crate::run::initial::approach::normal::Normal;
use crate::run::initial::approach::vectors::along;

/// A normal distribution in the coordinates of a landscape.
pub(super) enum Fit {
    OfClimb { mean: Vec<f64>, curvature: Curvature },
    Dense(Dense),
}

/// A fit that is ready for use.
pub(super) enum Source<'a> {
    OfClimb(&'a [f64], Normal<'a>),
    Dense(&'a Dense),
}

impl Fit {
    /// With what a climb has learnt so far.
    pub fn of(climb: &Climb) -> Self {
        let (curvature, position) = (climb.curvature().clone(), climb.position());
        let step = if curvature.secants.is_empty() { 0.0 } else { 1.0 };
        Self::OfClimb { mean: along(position, step, &curvature.newton_step(climb.gradient())), curvature }
    }

    /// With the exact curvature where a climb is, if that curves down in every direction.
    pub fn exact(landscape: &mut Landscape<'_>, climb: &Climb) -> Option<Self> {
        let scales = Vec::from_iter(climb.curvature().variances.iter().map(|variance| variance.sqrt()));
        let dense = Dense::new(climb.position(), &Precision::at(landscape, climb.position(), &scales)?)?;
        Some(Self::Dense(dense.at_the_top(climb.gradient())))
    }

    pub fn mean(&self) -> &[f64] {
        match self {
            Self::OfClimb { mean, .. } | Self::Dense(Dense { mean, .. }) => mean,
        }
    }

    pub fn source(&self) -> Source<'_> {
        match self {
            Self::OfClimb { mean, curvature } => Source::OfClimb(mean, Normal::new(mean, curvature)),
            Self::Dense(dense) => Source::Dense(dense),
        }
    }
}

impl Source<'_> {
    /// Turns rows of standard normal noise into draws.
    pub fn place(&self, rows: &mut [f64]) {
        match self {
            Self::OfClimb(mean, normal) => {
                rows.chunks_mut(mean.len())
                    .for_each(|row| row.copy_from_slice(&along(mean, 1.0, &normal.offset(row.to_vec()))));
            }
            Self::Dense(dense) => dense.place(rows),
        }
    }

    pub fn log_volume(&self) -> f64 {
        match self {
            Self::OfClimb(_, normal) => normal.log_volume(),
            Self::Dense(dense) => dense.log_volume,
        }
    }

    pub fn log_density(&self, draw: &[f64]) -> f64 {
        let squared_distance = match self {
            Self::OfClimb(_, normal) => normal.squared_distance(draw),
            Self::Dense(dense) => dense.squared_distance(draw),
        };
        log_normal(draw.len(), squared_distance, self.log_volume())
    }
}
