//! How many transitions make one kept draw.
//!
//! Where a chain moves slowly, a thousand draws leave R-hat above 1.01 by chance alone. The remedy is a longer
//! run, and the end of warm-up already shows how much longer.

use super::angles::Angles;
use crate::base::archive::Archive;
use crate::inference::metric::estimator::Moments;
use crate::run::stats::DrawStats;

/// The numbers of transitions that warm-up chooses among.
const LAGS: [usize; 6] = [1, 2, 3, 4, 6, 8];
const LONGEST: usize = LAGS[LAGS.len() - 1];

/// At this correlation from draw to draw, 4,000 draws are worth about 1,300 independent ones. Chance
/// then puts an R-hat above 1.01 once in 500.
const MOST_CORRELATION: f64 = 0.5;

/// Correlations among fewer draws than this are mostly noise.
const FEWEST_WATCHED: usize = 100;

/// How far each coordinate moves in a few transitions, and its distance from its mean too, since R-hat
/// also compares the chains' spreads. For an angle, whose whole turns are no movement, they are its sine and cosine.
struct Movement {
    count: usize,
    steps: usize,
    moments: Moments,
    /// A ring of the latest draws, with one more place for the next. Each is its coordinates, then their distances.
    recent: Vec<f64>,
    /// For each lag, the sums of squared changes over that many transitions.
    changes: Vec<f64>,
}

impl Movement {
    fn new(dim: usize) -> Self {
        let (recent, changes) = (vec![0.0; 2 * dim * (LONGEST + 1)], vec![0.0; 2 * dim * LAGS.len()]);
        Self { count: 0, steps: 0, moments: Moments::new(2 * dim), recent, changes }
    }

    fn add(&mut self, position: &[f64], angles: &Angles, steps: usize) {
        let (dim, width) = (position.len(), 2 * position.len());
        let place = |draw: usize| draw % (LONGEST + 1) * width..(draw % (LONGEST + 1) + 1) * width;
        let (values, distances) = self.recent[place(self.count)].split_at_mut(dim);
        values.copy_from_slice(position);
        let centre = if self.count == 0 { position } else { self.moments.mean() };
        for ((distance, value), centre) in distances.iter_mut().zip(position).zip(centre) {
            *distance = (value - centre).abs();
        }
        for &at in angles.coordinates() {
            (values[at], distances[at]) = position[at].sin_cos();
        }
        let latest = &self.recent[place(self.count)];
        self.moments.add(latest);
        for (&lag, changes) in LAGS.iter().zip(self.changes.chunks_exact_mut(width.max(1))) {
            let earlier = &self.recent[place(self.count.checked_sub(lag).unwrap_or(self.count))];
            for ((change, now), then) in changes.iter_mut().zip(latest).zip(earlier) {
                *change += (now - then) * (now - then);
            }
        }
        self.count += 1;
        self.steps += steps;
    }

    /// Whether nothing is much correlated with itself that many transitions later.
    fn forgets_within(&self, lag: usize, changes: &[f64]) -> bool {
        let least = 2.0 * (1.0 - MOST_CORRELATION) * (self.count - lag) as f64;
        changes.iter().enumerate().all(|(at, &change)| change >= least * self.moments.variance(at))
    }

    fn transitions_needed(&self, most_steps: usize) -> usize {
        if self.count < FEWEST_WATCHED || self.changes.is_empty() {
            return 1;
        }
        let mut lags = LAGS.into_iter().zip(self.changes.chunks_exact(self.changes.len() / LAGS.len()));
        let needed = lags.find(|&(lag, changes)| self.forgets_within(lag, changes)).map_or(LONGEST, |(lag, _)| lag);
        needed.min(most_steps * self.count / self.steps.max(1)).max(1)
    }

    fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.count(&mut self.count, usize::MAX);
        archive.count(&mut self.steps, usize::MAX);
        self.moments.visit(archive);
        archive.reals(&mut self.recent);
        archive.reals(&mut self.changes);
    }
}

pub(super) struct Thinning {
    transitions: usize,
    /// Until warm-up has chosen.
    movement: Option<Movement>,
    /// How many transitions of the draw under way have ended, and their statistics together.
    ended: usize,
    stats: DrawStats,
}

impl Thinning {
    pub fn fixed(transitions: usize) -> Self {
        Self { transitions, movement: None, ended: 0, stats: DrawStats::default() }
    }

    pub fn to_be_chosen(dim: usize) -> Self {
        Self { movement: Some(Movement::new(dim)), ..Self::fixed(1) }
    }

    pub fn transitions(&self) -> usize {
        self.transitions
    }

    /// How many transitions after warm-up came before the next, given how many draws did.
    pub fn transitions_before(&self, draws: usize) -> u64 {
        draws as u64 * self.transitions as u64 + self.ended as u64
    }

    /// Notes a draw of warm-up, which must follow the last one noted.
    pub fn watch(&mut self, position: &[f64], angles: &Angles, steps: usize) {
        if let Some(movement) = &mut self.movement {
            movement.add(position, angles, steps);
        }
    }

    /// Forgets the draws so far, which say nothing of those to come.
    pub fn forget(&mut self) {
        if let Some(movement) = self.movement.as_mut().filter(|movement| movement.count > 0) {
            *movement = Movement::new(movement.moments.mean().len() / 2);
        }
    }

    /// A draw is given no more transitions than fit, on average, in `most_steps`.
    pub fn choose(&mut self, most_steps: usize) {
        if let Some(movement) = self.movement.take() {
            self.transitions = movement.transitions_needed(most_steps);
        }
    }

    /// Takes a transition's statistics, and gives the draw's if it was the last.
    #[inline]
    pub fn end_transition(&mut self, stats: DrawStats) -> Option<DrawStats> {
        if self.transitions == 1 {
            return Some(stats);
        }
        let before = self.stats;
        let is_larger = stats.max_energy_error.abs() > before.max_energy_error.abs();
        self.stats = DrawStats {
            n_steps: before.n_steps + stats.n_steps,
            diverging: before.diverging || stats.diverging,
            max_energy_error: if is_larger { stats.max_energy_error } else { before.max_energy_error },
            acceptance_rate: before.acceptance_rate + stats.acceptance_rate,
            tree_depth: before.tree_depth.max(stats.tree_depth),
            reached_max_treedepth: before.reached_max_treedepth || stats.reached_max_treedepth,
            ..stats
        };
        self.ended = (self.ended + 1) % self.transitions;
        (self.ended == 0).then(|| {
            let stats = std::mem::take(&mut self.stats);
            DrawStats { acceptance_rate: stats.acceptance_rate / self.transitions as f64, ..stats }
        })
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        let (mut is_watching, mut extra) = (self.movement.is_some(), self.transitions - 1);
        archive.flag(&mut is_watching);
        archive.count(&mut extra, self.transitions.max(LONGEST) - 1);
        self.transitions = extra + 1;
        archive.count(&mut self.ended, extra);
        archive.count(&mut self.stats.n_steps, usize::MAX);
        archive.flag(&mut self.stats.diverging);
        archive.real(&mut self.stats.max_energy_error);
        archive.real(&mut self.stats.acceptance_rate);
        archive.count(&mut self.stats.tree_depth, usize::MAX);
        archive.flag(&mut self.stats.reached_max_treedepth);
        match &mut self.movement {
            Some(movement) if is_watching => movement.visit(archive),
            _ => self.movement = None,
        }
    }
}
