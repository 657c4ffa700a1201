//! Seeded data for the models that have no data set.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub struct Simulator(Xoshiro256PlusPlus);

impl Simulator {
    pub fn new() -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(1))
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn normals(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.normal()).collect()
    }

    pub fn rows<const K: usize>(&mut self, count: usize) -> Vec<[f64; K]> {
        (0..count).map(|_| [(); K].map(|()| self.normal())).collect()
    }

    pub fn indices(&mut self, count: usize, extent: usize) -> Vec<usize> {
        (0..count).map(|_| self.0.random_range(0..extent)).collect()
    }

    pub fn bernoulli_logit(&mut self, eta: f64) -> i64 {
        i64::from(self.0.random_bool(1.0 / (1.0 + (-eta).exp())))
    }
}
