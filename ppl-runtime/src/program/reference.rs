//! The unoptimised density at one point, term by term.

use super::erased::ErasedModel;
use super::kernels::{Failures, Frame, Scratch};

/// Each term's log density at a point, and the conditions that are broken there.
pub(crate) struct Terms {
    pub values: Vec<f64>,
    pub broken: Vec<String>,
    /// The first of those that is about the arguments of a distribution.
    pub invalid_argument: Option<String>,
    /// Positions in `SOLVERS`.
    pub failed_solvers: Vec<usize>,
}

impl ErasedModel {
    pub fn terms(&self, position: &[f64]) -> Terms {
        self.terms_by(position, |frame, scratch| (self.reference().kernel)(0.0, &self.bound, frame, scratch))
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
