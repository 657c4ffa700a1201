//! Climbs a density by quasi-Newton steps, from starts where it may be astronomically small.

use super::curvature::Curvature;
use super::landscape::Landscape;
use super::vectors::{along, difference, dot, longest};

/// No coordinate moves more than this many times as far as any did in the last step, or than 1. Longer
/// leaps would land on the plateaus that transforms have, or in another mode.
const GROWTH: f64 = 4.0;

/// So many small gains in a row end the climb.
const PATIENCE: usize = 3;

/// Below this the log density is likelier to fall exponentially than to be quadratic.
const ABYSS: f64 = -1e6;

const MOST_TRIALS: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub small_gain: f64,
    /// How many steps the curvature is learnt from.
    pub remembered: usize,
}

pub(crate) struct Point {
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
    pub height: f64,
}

impl Point {
    pub fn at(landscape: &mut Landscape<'_>, position: Vec<f64>) -> Self {
        let mut gradient = vec![0.0; position.len()];
        Self { height: landscape.height(&position, &mut gradient), position, gradient }
    }
}

pub(crate) struct Climb {
    here: Point,
    curvature: Curvature,
    reach: f64,
    small_gains: usize,
    effort: Effort,
}

impl Climb {
    /// `start` is in the model's coordinates.
    pub fn new(landscape: &mut Landscape<'_>, start: &[f64], effort: Effort) -> Self {
        let position = landscape.coordinates_of(start);
        Self {
            here: Point::at(landscape, position),
            curvature: Curvature::new(start.len(), effort.remembered),
            reach: 1.0,
            small_gains: 0,
            effort,
        }
    }

    /// Begins with what another climb has learnt.
    pub fn assume(&mut self, curvature: Curvature) {
        self.curvature = curvature;
    }

    pub fn position(&self) -> &[f64] {
        &self.here.position
    }

    pub fn gradient(&self) -> &[f64] {
        &self.here.gradient
    }

    pub fn height(&self) -> f64 {
        self.here.height
    }

    pub fn curvature(&self) -> &Curvature {
        &self.curvature
    }

    /// Returns whether another step is worth taking.
    pub fn step(&mut self, landscape: &mut Landscape<'_>) -> bool {
        let Some(next) = self.search(landscape) else {
            // The curvature may be at fault, so the gradient alone gets one more try.
            let may_retry = !self.curvature.secants.is_empty() && self.small_gains == 0;
            if may_retry {
                (self.curvature, self.small_gains) =
                    (Curvature::new(self.here.position.len(), self.effort.remembered), 1);
            }
            return may_retry;
        };
        let step = difference(&next.position, &self.here.position);
        self.reach = (GROWTH * longest(&step)).max(1.0);
        if self.here.height < ABYSS && next.height > 1e-3 * self.here.height {
            // So far down, the curvature was nothing like it is here.
            self.curvature = Curvature::new(step.len(), self.effort.remembered);
        } else {
            self.curvature.learn(step, difference(&self.here.gradient, &next.gradient));
        }
        self.small_gains =
            if next.height - self.here.height < self.effort.small_gain { self.small_gains + 1 } else { 0 };
        self.here = next;
        self.small_gains < PATIENCE
    }

    /// Takes steps while they are worth it, but at most this many.
    pub fn steps(&mut self, landscape: &mut Landscape<'_>, most: usize) {
        for _ in 0..most {
            if !self.step(landscape) {
                break;
            }
        }
    }

    /// A higher point along the Newton step.
    fn search(&self, landscape: &mut Landscape<'_>) -> Option<Point> {
        let here = &self.here;
        let mut direction = self.curvature.newton_step(&here.gradient);
        let full = longest(&direction);
        direction.iter_mut().for_each(|entry| *entry /= full);
        let slope = dot(&direction, &here.gradient);
        if !(here.height.is_finite() && slope > 0.0) {
            return None;
        }
        let mut try_length = |length: f64| Point::at(landscape, along(&here.position, length, &direction));
        let mut length = full.min(self.reach);
        for trial in 0..MOST_TRIALS {
            let mut point = try_length(length);
            let (gain, promised) = (point.height - here.height, length * slope);
            if gain <= 1e-4 * promised && gain < 0.5 * here.height.abs() {
                // The top of the parabola through what is known, within limits.
                length *= (0.5 * promised / (promised - gain)).clamp(0.1, 0.5);
                continue;
            }
            let mut before = here.height;
            while trial == 0 && 2.0 * length <= self.reach {
                let is_steep = dot(&direction, &point.gradient) > 0.9 * slope;
                if !(is_steep || point.height < ABYSS && point.height > 0.7 * before) {
                    break;
                }
                length = (3.0 * length).min(self.reach);
                let further = try_length(length);
                if further.height <= point.height {
                    break;
                }
                (before, point) = (point.height, further);
            }
            return Some(point);
        }
        None
    }
}
