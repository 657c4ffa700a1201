//! The map's Jacobian and adjoint against differences, under arbitrary weights.

use ppl::__private::{Job, Real, Scratch, dispatch};
use ppl::Result;
use ppl::prelude::*;

use super::models::for_each_model;
use crate::support::{assert_close, backends, wave};

const STEP: f64 = 1e-5;

struct Mapped {
    position: Vec<f64>,
    log_jacobian: f64,
    /// The gradient of the log Jacobian plus the dot product of `slope` and the position.
    gradient: Vec<f64>,
}

struct Map<'a, M> {
    model: &'a M,
    own: &'a [f64],
    slope: &'a [f64],
}

impl<M: Model> Job for Map<'_, M> {
    type Output = Mapped;

    fn run<R: Real>(self, zero: R) -> Mapped {
        let (dim, Self { model, own, slope }) = (self.own.len(), self);
        let [prior, data] = [1, 2].map(|seed| wave(dim, seed).iter().map(|x| x.exp()).collect::<Vec<_>>());
        let (bound, weights) = (model.bound(), [&prior[..], &data, &wave(dim, 3)]);
        let (mut position, mut roots, mut gradient) = (own.to_vec(), vec![0.0; dim], vec![0.0; dim]);
        let log_jacobian = M::uncentre(zero, bound, weights, own, [&mut position, &mut roots], &mut Scratch::default());
        M::pull_back(zero, bound, weights, own, [&roots, slope], &mut gradient, &mut Scratch::default());
        for variable in (0..M::INFO.variables.len()).filter(|&at| M::INFO.centred.iter().all(|own| own.0 != at)) {
            (bound.offsets()[variable]..bound.offsets()[variable + 1]).for_each(|at| gradient[at] += slope[at]);
        }
        Mapped { position, log_jacobian, gradient }
    }
}

fn log_determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut total = 0.0;
    for column in 0..rows.len() {
        let largest = (0..rows.len()).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs()));
        let pivot = rows.swap_remove(largest.unwrap());
        total += pivot[column].abs().ln();
        for row in &mut rows {
            let factor = row[column] / pivot[column];
            row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    total
}

fn agrees_with_differences<M: Model>(model: &M) -> Result<()> {
    let (own, slope) = (wave(model.dim(), 4), wave(model.dim(), 5));
    for backend in backends() {
        let map = |own: &[f64]| dispatch(backend, Map { model, own, slope: &slope });
        let (here, mut jacobian) = (map(&own), Vec::new());
        assert_ne!(here.position, own, "{} has no map", M::INFO.name);
        for at in 0..own.len() {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = own.clone();
                moved[at] += step;
                map(&moved)
            });
            let column: Vec<f64> =
                above.position.iter().zip(&below.position).map(|(a, b)| (a - b) / (2.0 * STEP)).collect();
            let through: f64 = column.iter().zip(&slope).map(|(a, b)| a * b).sum();
            let expected = through + (above.log_jacobian - below.log_jacobian) / (2.0 * STEP);
            assert_close(here.gradient[at], expected, 1e-6, &format!("slope {at} of {} on {backend}", M::INFO.name));
            jacobian.push(column);
        }
        assert_close(here.log_jacobian, log_determinant(jacobian), 1e-6, M::INFO.name);
    }
    Ok(())
}

#[test]
fn each_map_has_the_jacobian_and_the_adjoint_that_it_claims() -> Result<()> {
    for_each_model!(agrees_with_differences)
}
