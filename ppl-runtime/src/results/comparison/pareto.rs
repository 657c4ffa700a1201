//! Fits a generalised Pareto distribution to a tail, by the method of Zhang and Stephens (2009).

use ppl_math::lanes::LogSum;

use super::log_sum_exp;

/// The estimate of the shape is drawn towards a half, as if by this many further values.
const PRIOR_COUNT: f64 = 10.0;

pub(super) struct Pareto {
    pub shape: f64,
    scale: f64,
}

impl Pareto {
    /// From how far each value exceeds a cutoff, in rising order. `None` if the least quarter are all the same.
    pub fn fit(excesses: &[f64]) -> Option<Self> {
        let count = excesses.len() as f64;
        let (quartile, largest) = (excesses[(count / 4.0 - 0.5) as usize], *excesses.last()?);
        if quartile <= excesses[0] {
            return None;
        }
        // The likelihood is averaged over a grid of -shape / scale, for each of which the best shape is known.
        let points = 30 + count.sqrt() as u32;
        let ratio =
            |point| 1.0 / largest + (1.0 - (f64::from(points) / (f64::from(point) - 0.5)).sqrt()) / (3.0 * quartile);
        let ratios = Vec::from_iter((1..=points).map(ratio));
        let log_likelihood = |&ratio: &f64| {
            let shape = best_shape(excesses, ratio);
            count * ((-ratio / shape).ln() - shape - 1.0)
        };
        let log_likelihoods = Vec::from_iter(ratios.iter().map(log_likelihood));
        let log_total = log_sum_exp(&log_likelihoods);
        let ratio: f64 = ratios.iter().zip(log_likelihoods).map(|(ratio, own)| ratio * (own - log_total).exp()).sum();
        let shape = best_shape(excesses, ratio);
        let scale = -shape / ratio;
        (scale > 0.0).then(|| Self { shape: (count * shape + 0.5 * PRIOR_COUNT) / (count + PRIOR_COUNT), scale })
    }

    pub fn quantile(&self, probability: f64) -> f64 {
        let exponential = -(-probability).ln_1p();
        self.scale * if self.shape == 0.0 { exponential } else { (self.shape * exponential).exp_m1() / self.shape }
    }
}

/// The mean of `ln(1 - ratio * excess)`.
fn best_shape(excesses: &[f64], ratio: f64) -> f64 {
    let mut sum = LogSum::new(0.0);
    excesses.iter().for_each(|excess| sum.add(1.0 - ratio * excess, true));
    sum.total() / excesses.len() as f64
}
