//! The next temperature, and resampling to it.

/// Particles weighted by their likelihood to some power.
pub(super) struct Weights {
    /// The largest is 1.
    relative: Vec<f64>,
    log_scale: f64,
}

impl Weights {
    /// Some log likelihood must be finite, and none plus infinity. `power` is positive.
    pub fn new(log_likelihoods: &[f64], power: f64) -> Self {
        let best = log_likelihoods.iter().fold(f64::NEG_INFINITY, |a, &b| a.max(b));
        let relative = log_likelihoods.iter().map(|x| (power * (x - best)).exp());
        Self { relative: relative.collect(), log_scale: power * best }
    }

    fn total(&self) -> f64 {
        self.relative.iter().sum()
    }

    fn effective_size(&self) -> f64 {
        self.total().powi(2) / self.relative.iter().map(|w| w * w).sum::<f64>()
    }

    pub fn log_mean(&self) -> f64 {
        self.log_scale + (self.total() / self.relative.len() as f64).ln()
    }

    /// Systematic resampling, with `offset` uniform on (0, 1).
    pub fn resample(&self, offset: f64) -> Vec<usize> {
        let count = self.relative.len();
        let spacing = self.total() / count as f64;
        // Rounding must not carry the last pick on to a particle with no weight.
        let last = self.relative.iter().rposition(|&w| w > 0.0).unwrap_or(0);
        let (mut ancestor, mut reached) = (0, self.relative[0]);
        let pick = |place: usize| {
            while ancestor < last && reached <= (place as f64 + offset) * spacing {
                ancestor += 1;
                reached += self.relative[ancestor];
            }
            ancestor
        };
        (0..count).map(pick).collect()
    }
}

/// The largest inverse temperature up to 1 that keeps `share` of the particles that have any
/// likelihood effective.
pub(super) fn next_beta(log_likelihoods: &[f64], beta: f64, share: f64) -> f64 {
    let alive = log_likelihoods.iter().filter(|x| x.is_finite()).count();
    let keeps_enough = |step: f64| Weights::new(log_likelihoods, step).effective_size() >= share * alive as f64;
    if keeps_enough(1.0 - beta) {
        return 1.0;
    }
    // Under a wide prior the step may be tiny, so the search is over its logarithm.
    let (mut low, mut high) = (f64::MIN_POSITIVE.ln(), (1.0 - beta).ln());
    while high - low > 1e-3 {
        let middle = 0.5 * (low + high);
        if keeps_enough(middle.exp()) {
            low = middle;
        } else {
            high = middle;
        }
    }
    (beta + low.exp()).clamp(beta.next_up(), 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_meets_the_effective_size_at_any_scale() {
        // Weights 1 and w have an effective size of (1 + w)^2 / (1 + w^2), which is 1.6 at 1/3.
        for gap in [10.0, 1e200] {
            let beta = next_beta(&[0.0, -gap, f64::NEG_INFINITY], 0.0, 0.8);
            assert!((beta * gap / 3.0_f64.ln() - 1.0).abs() < 2e-3, "{beta}");
        }
        assert_eq!(next_beta(&[0.0, -0.1], 0.2, 0.8), 1.0);
    }

    #[test]
    fn resampling_follows_the_weights() {
        let none = f64::NEG_INFINITY;
        let weights = Weights::new(&[none, 3.0_f64.ln(), 0.0, none], 1.0);
        for offset in [1e-9, 0.5, 1.0 - 1e-9] {
            assert_eq!(weights.resample(offset), [1, 1, 1, 2]);
        }
        assert!(weights.log_mean().abs() < 1e-15);
    }
}
