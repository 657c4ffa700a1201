//! Leaves one observation out by importance sampling (Vehtari, Gelman and Gabry, 2017), a draw at a time.
//!
//! A draw's weight is one over its likelihood. Only the draws that may be in the tail of the weights are kept.

use super::log_sum_exp;
use super::smoothing::smooth_tail;

/// What the draws say of one observation.
#[derive(Clone, Copy)]
pub(crate) struct LeftOut {
    /// Its log predictive density, given the other observations.
    pub elpd: f64,
    /// The same given all of them.
    pub fitted: f64,
    /// The shape of the tail of the weights; NaN if none could be fitted.
    pub pareto_k: f64,
}

impl LeftOut {
    pub fn is_reliable(&self, greatest_good_k: f64) -> bool {
        self.pareto_k <= greatest_good_k
    }
}

pub(crate) struct Tally {
    /// The log likelihoods below the body's cutoff. Its capacity is the room for them.
    lowest: Vec<f64>,
    tail_length: usize,
    body: Body,
}

/// Sums over the draws that are outside the tail.
struct Body {
    /// Their least log likelihood, and their greatest.
    cutoff: f64,
    most: f64,
    /// Weights and likelihoods are both scaled so that the largest is 1, which makes their product this.
    span: f64,
    weight: f64,
    likelihood: f64,
}

impl Body {
    #[inline]
    fn add(&mut self, log_likelihood: f64) {
        if log_likelihood > self.most {
            self.likelihood *= (self.most - log_likelihood).exp();
            (self.most, self.span) = (log_likelihood, (self.cutoff - log_likelihood).exp());
        }
        let weight = (self.cutoff - log_likelihood).exp();
        self.weight += weight;
        self.likelihood += if self.span.is_normal() { self.span / weight } else { (log_likelihood - self.most).exp() };
    }

    fn lower_cutoff(&mut self, cutoff: f64) {
        self.weight *= (cutoff - self.cutoff).exp();
        (self.cutoff, self.span) = (cutoff, (cutoff - self.most).exp());
    }
}

impl Tally {
    /// `room` exceeds `tail_length`. More of it takes less time.
    pub fn new(tail_length: usize, room: usize) -> Self {
        let body = Body { cutoff: f64::INFINITY, most: f64::NEG_INFINITY, span: 0.0, weight: 0.0, likelihood: 0.0 };
        Self { lowest: Vec::with_capacity(room), tail_length, body }
    }

    /// Takes the observation's finite log likelihood at one more draw.
    #[inline]
    pub fn add(&mut self, log_likelihood: f64) {
        if log_likelihood >= self.body.cutoff {
            return self.body.add(log_likelihood);
        }
        self.lowest.push(log_likelihood);
        if self.lowest.len() == self.lowest.capacity() {
            self.keep_only_the_tail();
        }
    }

    #[inline(never)]
    fn keep_only_the_tail(&mut self) {
        if self.lowest.len() > self.tail_length {
            self.body.lower_cutoff(*self.lowest.select_nth_unstable_by(self.tail_length, f64::total_cmp).1);
            self.lowest.drain(self.tail_length..).for_each(|log_likelihood| self.body.add(log_likelihood));
        }
    }

    /// `draws` is how many were added.
    pub fn finish(mut self, draws: usize) -> LeftOut {
        self.keep_only_the_tail();
        let (Body { cutoff, most, weight, likelihood, .. }, mut tail) = (self.body, self.lowest);
        tail.sort_unstable_by(|a, b| b.total_cmp(a));
        let least = tail[self.tail_length - 1];
        if least == most {
            return LeftOut { elpd: most, fitted: most, pareto_k: 0.0 };
        }
        let likelihood = likelihood + tail.iter().map(|own| (own - most).exp()).sum::<f64>();
        let (mut weights, cutoff) =
            (Vec::from_iter(tail.iter().map(|own| (least - own).exp())), (least - cutoff).exp());
        let pareto_k = smooth_tail(&mut weights, cutoff);
        let mut log_terms = Vec::from_iter(weights.iter().zip(&tail).map(|(weight, own)| weight.ln() + own));
        // Outside the tail, each weight times its likelihood is the same.
        log_terms.push(least + ((draws - tail.len()) as f64).ln());
        let elpd = log_sum_exp(&log_terms) - (cutoff * weight + weights.iter().sum::<f64>()).ln();
        LeftOut { elpd, fitted: most + (likelihood / draws as f64).ln(), pareto_k }
    }
}
