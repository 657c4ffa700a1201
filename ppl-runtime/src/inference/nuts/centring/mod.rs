//! Lets a chain move in coordinates of its own, in which latents follow their locations and scales.
//!
//! The trajectory and the metric know only those coordinates. The density and the trace know only the model's.

mod choice;
mod remainder;
mod sample;

use super::trajectory::Trajectory;
use crate::backends::centring::{CentringMap, Weights};
use crate::base::archive::Archive;
use crate::inference::metric::estimator::Estimator;
use sample::Sample;

/// The weights are first chosen after this many draws, and then each time that the count has grown by `GROWTH`.
const FIRST_CHOICE: usize = 25;
const GROWTH: f64 = 2.3;

/// Fewer draws than this say too little about the weights.
pub(super) const FEWEST_KEPT: usize = 32;

/// A point of the trajectory, in the model's coordinates.
#[derive(Clone, Default)]
pub(super) struct ModelPoint {
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
    pub logp: f64,
    log_jacobian: f64,
}

/// A new choice of weights.
pub(super) struct Change {
    /// The recent draws in the new coordinates.
    pub estimator: Estimator,
    /// Whether what was learnt about the step size no longer holds.
    pub is_large: bool,
}

pub(super) struct Centring {
    map: CentringMap,
    /// `None` while the chain moves in the model's coordinates, which costs nothing.
    weights: Option<Weights>,
    /// One for each slot of the trajectory that has been used.
    points: Vec<ModelPoint>,
    /// Recent draws in the model's coordinates, until the weights are final.
    history: Option<Estimator>,
    next_choice: usize,
    /// The rest of warm-up fits the metric to the final weights.
    last_choice: usize,
    steps_since_choice: usize,
    least_gain: f64,
}

impl Centring {
    /// `None` if warm-up is too short to choose. A step takes `slowing` times as long with the map.
    pub fn new(map: CentringMap, slowing: f64, tune: usize, capacity: usize) -> Option<Self> {
        let last_choice = tune * 3 / 5;
        (last_choice >= FIRST_CHOICE + 5).then(|| Self {
            history: Some(Estimator::new(map.dim(), capacity.max(FEWEST_KEPT))),
            map,
            weights: None,
            points: Vec::new(),
            next_choice: FIRST_CHOICE,
            last_choice,
            steps_since_choice: 0,
            least_gain: choice::least_gain(slowing),
        })
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.weights.is_some()
    }

    /// The latest draw, if the trajectory's coordinates are not the model's.
    #[inline]
    pub fn draw(&self, trajectory: &Trajectory) -> Option<&ModelPoint> {
        self.is_on().then(|| &self.points[trajectory.draw_slot()])
    }

    fn reserve(&mut self, slot: usize) {
        if slot >= self.points.len() {
            let zeros = vec![0.0; self.map.dim()];
            self.points.resize(slot + 1, ModelPoint { position: zeros.clone(), gradient: zeros, ..Default::default() });
        }
    }

    /// Finds the model's coordinates of the trajectory's pending position.
    #[inline]
    pub fn map_pending(&mut self, trajectory: &mut Trajectory) {
        let slot = trajectory.pending_slot();
        self.reserve(slot);
        if let Some(weights) = &self.weights {
            let point = &mut self.points[slot];
            point.log_jacobian = self.map.uncentre(weights, trajectory.pending().0, &mut point.position);
        }
    }

    /// The position at which the density is needed, and where its gradient goes.
    #[inline]
    pub fn pending(&mut self, trajectory: &Trajectory) -> (&[f64], &mut [f64]) {
        let point = &mut self.points[trajectory.pending_slot()];
        (&point.position, &mut point.gradient)
    }

    /// Takes the model's log density there, hands the trajectory its gradient, and returns its log density.
    #[inline]
    pub fn pull_back(&mut self, trajectory: &mut Trajectory, logp: f64) -> f64 {
        let Some(weights) = &self.weights else { return logp };
        let point = &mut self.points[trajectory.pending_slot()];
        let (position, gradient) = trajectory.pending();
        self.map.pull_back(weights, position, &point.gradient, gradient);
        point.logp = logp;
        logp + point.log_jacobian
    }

    /// Takes the model's new gradient and log density at the latest draw.
    pub fn refresh(&mut self, trajectory: &mut Trajectory, gradient: Vec<f64>, logp: f64) {
        let Some(weights) = &self.weights else { return };
        let (point, position) = (&mut self.points[trajectory.draw_slot()], trajectory.position().to_vec());
        let mut pulled = gradient.clone();
        let log_jacobian = self.map.uncentre(weights, &position, &mut pulled);
        self.map.pull_back(weights, &position, &gradient, &mut pulled);
        trajectory.set_draw(&position, &pulled, logp + log_jacobian);
        (point.gradient, point.logp) = (gradient, logp);
    }

    /// Notes the latest draw, which is in a window of warm-up that will be `window_length` long.
    pub fn observe(&mut self, trajectory: &Trajectory, steps: usize, window_length: usize) {
        let Some(history) = &mut self.history else { return };
        match self.weights {
            Some(_) => {
                let point = &self.points[trajectory.draw_slot()];
                history.add(&point.position, &point.gradient, window_length);
            }
            None => history.add(trajectory.position(), trajectory.gradient(), window_length),
        }
        self.steps_since_choice += steps;
    }

    /// Ends a window. If that changes the coordinates, it moves the trajectory's draw to the new ones.
    /// A posterior that `is_nearly_normal` in the model's coordinates has nothing to gain from others.
    pub fn end_window(
        &mut self,
        done: usize,
        is_nearly_normal: bool,
        trajectory: &mut Trajectory,
        capacity: usize,
    ) -> Option<Change> {
        let mut history = self.history.take().filter(|_| done <= self.last_choice)?;
        let change = (done >= self.next_choice).then(|| {
            self.next_choice = (done as f64 * GROWTH) as usize;
            if is_nearly_normal && !self.is_on() { None } else { self.choose(&history, trajectory, capacity) }
        });
        history.begin_window();
        self.history = (self.next_choice <= self.last_choice).then_some(history);
        change.flatten()
    }

    fn choose(&mut self, history: &Estimator, trajectory: &mut Trajectory, capacity: usize) -> Option<Change> {
        let sample = Sample::new(&mut self.map, history);
        let budget = std::mem::take(&mut self.steps_since_choice);
        let choice = choice::choose(&mut self.map, &sample, self.weights.as_ref(), budget, self.least_gain)?;
        let estimator = sample.estimator(&mut self.map, choice.weights.as_ref(), capacity);
        self.move_draw(trajectory, choice.weights).then_some(Change { estimator, is_large: choice.is_large })
    }

    /// Changes nothing, and returns false, if the new coordinates overflow at the draw.
    fn move_draw(&mut self, trajectory: &mut Trajectory, weights: Option<Weights>) -> bool {
        let mut point = self.draw(trajectory).cloned().unwrap_or_else(|| ModelPoint {
            position: trajectory.position().to_vec(),
            gradient: trajectory.gradient().to_vec(),
            logp: trajectory.logp(),
            log_jacobian: 0.0,
        });
        let (mut position, mut gradient) = (point.position.clone(), point.gradient.clone());
        point.log_jacobian = 0.0;
        if let Some(weights) = &weights {
            let priors = self.map.priors(&point.position);
            self.map.centre(weights, &point.position, &priors, &mut position);
            let mut returned = point.position.clone();
            point.log_jacobian = self.map.uncentre(weights, &position, &mut returned);
            self.map.pull_back(weights, &position, &point.gradient, &mut gradient);
            let returns =
                returned.iter().zip(&point.position).all(|(new, old)| (new - old).abs() <= 1e-8 * (1.0 + old.abs()));
            if !returns || !gradient.iter().chain([&point.log_jacobian]).all(|value| value.is_finite()) {
                return false;
            }
        }
        trajectory.set_draw(&position, &gradient, point.logp + point.log_jacobian);
        self.reserve(trajectory.draw_slot());
        self.points[trajectory.draw_slot()] = point;
        self.weights = weights;
        true
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>, trajectory: &Trajectory) {
        let (mut is_on, mut is_learning) = (self.is_on(), self.history.is_some());
        archive.flag(&mut is_on);
        archive.flag(&mut is_learning);
        archive.count(&mut self.next_choice, usize::MAX);
        archive.count(&mut self.steps_since_choice, usize::MAX);
        if is_on {
            self.weights.get_or_insert_with(|| Weights::non_centred(self.map.dim())).visit(archive);
            self.reserve(trajectory.draw_slot());
            let point = &mut self.points[trajectory.draw_slot()];
            archive.reals(&mut point.position);
            archive.reals(&mut point.gradient);
            archive.real(&mut point.logp);
        }
        match &mut self.history {
            Some(history) if is_learning => history.visit(archive),
            _ => self.history = None,
        }
    }
}
