//! A population of points, each with its densities and gradients.

/// Each particle is a record of its two densities, its position and its two gradients.
#[derive(Clone)]
pub(super) struct Particles {
    pub dim: usize,
    pub records: Vec<f64>,
}

/// One record. Both densities are minus infinity at an invalid point.
#[derive(Clone, Copy)]
pub(super) struct Particle<'a> {
    pub prior: f64,
    /// The prior plus the log likelihood.
    pub posterior: f64,
    pub position: &'a [f64],
    prior_gradient: &'a [f64],
    posterior_gradient: &'a [f64],
}

/// A record's two densities, position, prior gradient and posterior gradient.
pub(super) fn parts_mut(record: &mut [f64]) -> [&mut [f64]; 4] {
    let (densities, rest) = record.split_at_mut(2);
    let (position, gradients) = rest.split_at_mut(rest.len() / 3);
    let (prior, posterior) = gradients.split_at_mut(position.len());
    [densities, position, prior, posterior]
}

pub(super) fn record_length(dim: usize) -> usize {
    2 + 3 * dim
}

impl<'a> Particle<'a> {
    pub fn of(record: &'a [f64]) -> Self {
        let (position, gradients) = record[2..].split_at(record.len() / 3);
        let (prior_gradient, posterior_gradient) = gradients.split_at(position.len());
        Self { prior: record[0], posterior: record[1], position, prior_gradient, posterior_gradient }
    }

    pub fn log_likelihood(&self) -> f64 {
        if self.prior.is_finite() { self.posterior - self.prior } else { f64::NEG_INFINITY }
    }

    /// The log of the prior times the likelihood to the power `beta`, which is positive.
    pub fn tempered(&self, beta: f64) -> f64 {
        self.prior + beta * self.log_likelihood()
    }

    /// Leapfrog steps stay exact under any field that depends on position alone, so an element
    /// that is not finite counts as zero.
    pub fn tempered_gradient(&self, beta: f64) -> impl Iterator<Item = f64> + use<'a> {
        let pairs = self.prior_gradient.iter().zip(self.posterior_gradient);
        let slopes = pairs.map(move |(prior, posterior)| prior + beta * (posterior - prior));
        slopes.map(|slope| if slope.is_finite() { slope } else { 0.0 })
    }
}

impl Particles {
    pub fn new(dim: usize, count: usize) -> Self {
        let records = vec![0.0; count * record_length(dim)];
        Self { dim, records }
    }

    pub fn len(&self) -> usize {
        self.records.len() / record_length(self.dim)
    }

    pub fn iter(&self) -> impl Iterator<Item = Particle<'_>> + Clone {
        let records = self.records.chunks_exact(record_length(self.dim));
        records.map(Particle::of)
    }

    pub fn copies_of(&self, ancestors: &[usize]) -> Self {
        let (dim, length) = (self.dim, record_length(self.dim));
        let mut records = Vec::with_capacity(ancestors.len() * length);
        for ancestor in ancestors {
            records.extend_from_slice(&self.records[ancestor * length..][..length]);
        }
        Self { dim, records }
    }
}
