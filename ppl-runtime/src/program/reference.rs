//! The unoptimised density at one point, term by term.

use super::erased::ErasedModel;
use super::kernels::{Failures, Frame, Scratch};
use super::terms::Terms;

impl ErasedModel {
    pub fn terms(&self, position: &[f64]) -> Terms {
        let mut terms =
            self.terms_by(position, |frame, scratch| (self.reference().kernel)(0.0, &self.bound, frame, scratch));
        if let Some(sharding) = &self.bound.sharding {
            let mut whole = Vec::new();
            self.bound.whole_position(position, &mut whole);
            sharding.shards.add_terms(&whole, &mut terms);
        }
        terms
    }

    /// The same with nothing summed, where the variables that have no coordinates have these values.
    pub fn joint_terms(&self, position: &[f64], given: &[Vec<f64>]) -> Terms {
        self.terms_by(position, |frame, scratch| {
            self.reference().score_jointly(&self.bound, Frame { given, ..frame }, scratch)
        })
    }

    fn terms_by(&self, position: &[f64], kernel: impl FnOnce(Frame<'_, f64>, &mut Scratch<f64>)) -> Terms {
        let info = self.bound.info;
        let mut values = vec![0.0; info.terms.len()];
        let mut failures = Failures::default();
        let frame = Frame {
            position,
            values: &mut vec![Vec::new(); info.variables.len()],
            terms: &mut values,
            failures: Some(&mut failures),
            ..Frame::default()
        };
        kernel(frame, &mut Scratch::default());
        let broken = failures.messages(info);
        let of_arguments = failures.found.iter().position(|&(check, _)| info.checks[check].of_arguments);
        let failed_solvers = failures.found.iter().filter_map(|&(check, _)| info.checks[check].solver).collect();
        Terms { values, invalid_argument: of_arguments.map(|at| broken[at].clone()), broken, failed_solvers }
    }
}
