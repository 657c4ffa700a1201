//! The map between an event and its unconstrained coordinates, which its support decides.

use super::{Elaborator, Transform};
use crate::diagnostics::Place;
use crate::evaluate::Checked;
use crate::ir::{Id, Kind};
use crate::model::{Role, Support};

impl Elaborator<'_, '_> {
    pub(super) fn transform(&mut self, support: Support, x: Id, place: Place) -> Checked<Transform> {
        let mut shape = self.graph.shape(x);
        let (family, extra) = match support {
            Support::Interval(lower, upper) => ("interval", self.bound_arguments(lower, upper)),
            Support::Circular => ("circular", Vec::new()),
            Support::Simplex | Support::ZeroSum => {
                shape[0] = self.graph.offset(shape[0], -1);
                (if support == Support::Simplex { "simplex" } else { "zero_sum" }, Vec::new())
            }
            Support::CorrelationCholesky | Support::Correlation => {
                let side = shape[0];
                shape = vec![self.graph.triangle(side)];
                (
                    if support == Support::Correlation { "correlation_matrix" } else { "correlation" },
                    vec![side, shape[0]],
                )
            }
            Support::Covariance => {
                let (side, with_diagonal) = (shape[0], self.graph.offset(shape[0], 1));
                shape = vec![self.graph.triangle(with_diagonal)];
                ("covariance", vec![side, shape[0], self.graph.triangle(side)])
            }
        };
        self.transform_of_family(family, &shape, x, &extra, place)
    }

    /// Bounds, and whether each is finite. One that is computed from a latent is taken to be.
    pub(super) fn bound_arguments(&mut self, lower: Id, upper: Id) -> Vec<Id> {
        let latent =
            |id: Id| self.host.variables.iter().any(|own| own.role == Role::Latent && self.graph.uses(id, own.buffer));
        let plain = |id: Id| !self.graph.reachable(id).iter().any(|&inner| *self.graph.kind(inner) == Kind::If);
        let known = [lower, upper].map(|bound| latent(bound) && plain(bound));
        let finite = [0, 1]
            .map(|side| if known[side] { self.graph.bool(true) } else { self.graph.is_finite([lower, upper][side]) });
        vec![lower, upper, finite[0], finite[1]]
    }

    /// Calls the library's `constrain_..`, `log_jacobian_..` and `unconstrain_..` of a family.
    pub(super) fn transform_of_family(
        &mut self,
        family: &str,
        shape: &[Id],
        x: Id,
        extra: &[Id],
        place: Place,
    ) -> Checked<Transform> {
        let position = self.graph.local(shape);
        let u = self.graph.part(position, &[]);
        let mut call = |function: &str, first: Id| {
            self.call_library(&format!("{function}_{family}"), &[&[first], extra].concat(), place)
        };
        let (constrain, log_jacobian, unconstrain) =
            (call("constrain", u)?, call("log_jacobian", u)?, call("unconstrain", x)?);
        let (ranges, each) = self.graph.each_element(log_jacobian);
        let log_jacobian = ranges.iter().rev().fold(each, |inner, &range| self.graph.sum(range, inner));
        Ok(Transform { position, constrain, log_jacobian, unconstrain })
    }
}
