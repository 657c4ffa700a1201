//! Climbs until the curvature shows that nothing is left to gain, and steps off any saddle on the way.

use super::bends::{Bend, Bends, Precision};
use crate::backends::evaluator::Evaluator;
use crate::run::initial::approach::climb::{Climb, Effort, Point};
use crate::run::initial::approach::landscape::Landscape;
use crate::run::initial::approach::vectors::{add_multiple, along, dot, longest};

const EFFORT: Effort = Effort { small_gain: 1e-9, remembered: 20 };

/// A point is the top if a Newton step would gain less than this, which puts it 0.001 standard deviations away at most.
const NOTHING_LEFT: f64 = 5e-7;

/// Where the whole curvature is known, Newton steps go on to this.
const POLISHED: f64 = 1e-16;

/// A bend that is this many times flatter than a single coordinate is a ridge.
pub(super) const FLAT: f64 = 1e-8;

/// One that is flatter than this is too narrow a ridge for plain steps, and draws a warning.
pub(super) const NEARLY_FLAT: f64 = 100.0 * FLAT;

/// A coordinate this large has run away.
pub(super) const ENDLESS: f64 = 1e15;

/// How often the climb begins again, after a step that the curvature suggested.
const MOST_ROUNDS: usize = 20;

const STEPS_ON_A_RIDGE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Top,
    /// It curves up in some direction, and yet no point along that is higher.
    Saddle,
    /// No step gains, although the gradient promises it: there is a kink or a cliff.
    Stuck,
    OutOfSteps,
}

pub(super) struct Summit {
    pub point: Point,
    pub ending: Ending,
    /// Rough standard deviations.
    pub scales: Vec<f64>,
    /// If the curvature is known in every direction: that, and its flattest bend.
    pub curvature: Option<(Precision, Bend)>,
    pub left_a_saddle: bool,
}

impl Summit {
    pub fn from(landscape: &mut Landscape<'_>, start: &[f64], max_steps: usize) -> Self {
        let (point, scales) = (Point::at(landscape, start.to_vec()), vec![1.0; start.len()]);
        let mut summit = Self { point, ending: Ending::OutOfSteps, scales, curvature: None, left_a_saddle: false };
        let mut steps_left = max_steps;
        for _ in 0..MOST_ROUNDS {
            summit.climb(landscape, &mut steps_left);
            if let Some(ending) = summit.examine(landscape).or((steps_left == 0).then_some(Ending::OutOfSteps)) {
                return Self { ending, ..summit };
            }
        }
        Self { ending: Ending::Stuck, ..summit }
    }

    fn climb(&mut self, landscape: &mut Landscape<'_>, steps_left: &mut usize) {
        let mut climb = Climb::new(landscape, &self.point.position, EFFORT);
        let mut variances = None;
        while *steps_left > 0 && longest(climb.position()) < ENDLESS {
            *steps_left -= 1;
            let (before, goes_on) = (climb.height(), climb.step(landscape));
            // Steps that gain only rounding error say nothing of the scales.
            if climb.height() - before > noise(before) && !climb.curvature().secants.is_empty() {
                variances.get_or_insert_with(Vec::new).clone_from(&climb.curvature().variances);
            }
            if !goes_on {
                break;
            }
        }
        if let Some(variances) = variances {
            self.scales = variances.into_iter().map(f64::sqrt).collect();
        }
        let (position, gradient) = (climb.position().to_vec(), climb.gradient().to_vec());
        self.point = Point { position, gradient, height: climb.height() };
    }

    /// `None` if it has moved to a point that is worth climbing from.
    fn examine(&mut self, landscape: &mut Landscape<'_>) -> Option<Ending> {
        self.curvature = None;
        let Some(Bends { mut bends, precision }) = Bends::at(landscape, &self.point, &self.scales) else {
            return Some(Ending::Stuck);
        };
        let flattest = bends.first().map_or(1.0, |bend| bend.curvature);
        if precision.is_some() && flattest.abs() < NEARLY_FLAT && self.climb_the_ridge(landscape, &bends) {
            return None;
        }
        let (mut gain, mut step) = newton_step(&bends, &self.point.gradient);
        if gain > NOTHING_LEFT + noise(self.point.height) {
            let lengths = (0..12).map(|shrunk| 0.25_f64.powi(shrunk));
            return (!self.move_up(landscape, &step, lengths)).then_some(Ending::Stuck);
        }
        if flattest < 0.01
            && self.move_up(landscape, &bends[0].direction, [1.0, 0.1, 0.01].into_iter().flat_map(|own| [own, -own]))
        {
            self.left_a_saddle |= flattest < -FLAT;
            return None;
        }
        let Some(precision) = precision else { return Some(Ending::Top) };
        while gain > POLISHED {
            let next = Point::at(landscape, along(&self.point.position, 1.0, &step));
            let (left, further) = newton_step(&bends, &next.gradient);
            if next.height < self.point.height - noise(next.height.max(self.point.height)) || left > 0.01 * gain {
                break;
            }
            (self.point, gain, step) = (next, left, further);
        }
        self.scales.clone_from(&precision.scales);
        self.curvature = Some((precision, bends.swap_remove(0)));
        Some(if flattest < -0.01 { Ending::Saddle } else { Ending::Top })
    }

    /// Climbs along the bends, each in its own units, since steps in the coordinates are lost in rounding on so narrow a
    /// ridge. Returns whether that led higher.
    fn climb_the_ridge(&mut self, landscape: &mut Landscape<'_>, bends: &[Bend]) -> bool {
        let axis = |bend: &Bend| {
            let length = bend.curvature.abs().max(0.01 * FLAT).sqrt().recip();
            bend.direction.iter().map(|entry| length * entry).collect()
        };
        let mut stretched =
            Stretched { landscape, origin: &self.point.position, axes: bends.iter().map(axis).collect() };
        let mut inner = Landscape::new(&mut stretched, None);
        let mut climb = Climb::new(&mut inner, &vec![0.0; bends.len()], EFFORT);
        climb.steps(&mut inner, STEPS_ON_A_RIDGE);
        let step = stretched.step(climb.position());
        self.move_up(landscape, &step, [1.0].into_iter())
    }

    /// Moves by the first of these lengths that leads clearly higher, if any does.
    fn move_up(
        &mut self,
        landscape: &mut Landscape<'_>,
        direction: &[f64],
        lengths: impl Iterator<Item = f64>,
    ) -> bool {
        let mut points = lengths.map(|length| Point::at(landscape, along(&self.point.position, length, direction)));
        let higher = points.find(|point| point.height > self.point.height + 1e-8 + noise(self.point.height));
        higher.map(|higher| self.point = higher).is_some()
    }
}

/// A landscape in other axes.
struct Stretched<'a, 'b> {
    landscape: &'a mut Landscape<'b>,
    origin: &'a [f64],
    axes: Vec<Vec<f64>>,
}

impl Stretched<'_, '_> {
    fn step(&self, lengths: &[f64]) -> Vec<f64> {
        let mut step = vec![0.0; self.origin.len()];
        lengths.iter().zip(&self.axes).for_each(|(&length, axis)| add_multiple(&mut step, length, axis));
        step
    }
}

impl Evaluator for Stretched<'_, '_> {
    fn dim(&self) -> usize {
        self.axes.len()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let position = along(self.origin, 1.0, &self.step(position));
        let point = Point::at(self.landscape, position);
        gradient.iter_mut().zip(&self.axes).for_each(|(slope, axis)| *slope = dot(axis, &point.gradient));
        point.height
    }
}

/// How far rounding may move a log density.
pub(super) fn noise(height: f64) -> f64 {
    1e-13 * height.abs().max(1.0)
}

/// What a step to the top would gain, and that step. It goes uphill along a bend that curves up, and not along a ridge.
fn newton_step(bends: &[Bend], gradient: &[f64]) -> (f64, Vec<f64>) {
    let (mut gain, mut step) = (0.0, vec![0.0; gradient.len()]);
    for Bend { curvature, direction } in bends {
        let slope = dot(direction, gradient);
        let length = slope / if curvature.abs() > FLAT { curvature.abs() } else { 1.0 };
        gain += 0.5 * slope * length;
        add_multiple(&mut step, length, direction);
    }
    (gain, step)
}
