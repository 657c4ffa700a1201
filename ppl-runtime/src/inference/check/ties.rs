//! What close eigenvalues do to a density and its gradient.

use ppl_math::lanes::Dual;
use ppl_math::linalg::ties::Treatment;

use super::findings::OUR_FAULT;
use super::request::CheckRequest;
use crate::backends::choice::Backend;
use crate::backends::ties::response;
use crate::base::error::Result;
use crate::run::initial::start::ChainStart;

/// Eigenvalues that are further apart than this share of the largest cost a gradient nothing that a check would see.
const CLOSE: f64 = 1e-7;

/// A change in the log density that matters, for each radian by which vectors turn.
const NOTICEABLE: f64 = 1e-3;

/// A density that is smooth at a tie still follows the vectors a little: by less than this share of what it could.
const SMOOTH: f64 = 1e-6;

/// Slopes that part a tie keep about half of their digits at best.
const TOLERANCE_AT_TIE: f64 = 1e-4;

const REMEDY: &str = "Write it without `eigh`, as with `cholesky`, `solve` or `MvNormal`";

const CLOSE_VALUES: &str = "The likely cause is `eigh`, whose matrix has tied or very close eigenvalues there. Its \
    gradient loses digits if the model then subtracts a number close to them, or keeps a loop's vectors for later";

impl CheckRequest {
    /// Whether the density follows eigenvectors that only rounding chooses. It has no gradient then.
    pub(super) fn arbitrary_vectors(&self, point: &ChainStart) -> Option<String> {
        let (position, pass) = (constants(point), &mut |at: &[Dual], terms: &mut [Dual]| self.dual_pass(at, terms));
        let mut terms = vec![Dual::default(); self.bound().info.terms.len()];
        let [shaken, turned] =
            [Treatment::Shaken, Treatment::Turned].map(|treatment| response(pass, treatment, &position, &mut terms));
        (turned > NOTICEABLE.max(SMOOTH * shaken)).then(|| {
            format!(
                "near the start a matrix of `eigh` has eigenvalues that are equal to within rounding, and the density \
                 depends on which of their eigenvectors is which. Rounding chooses that, so the density can jump and \
                 its gradient means nothing. {REMEDY}, or use the vectors only in a function of the whole matrix, \
                 such as its symmetric square root"
            )
        })
    }

    /// Checks the slopes that part a tie. Jitter would undo such a tie, so `start` should have none.
    pub(super) fn slopes_at_tie(&self, start: &ChainStart) -> Result<Option<String>> {
        // A single point with no gradient does no harm.
        if !self.has_close_values(start) || self.arbitrary_vectors(start).is_some() {
            return Ok(None);
        }
        let evaluations = self.evaluate(Backend::Scalar, std::slice::from_ref(start), false)?;
        Ok(self.against_duals(start, &evaluations[0], |speed| (speed * CLOSE > 1.0).then_some(TOLERANCE_AT_TIE)))
    }

    /// Ends a finding that two gradients differ at a point.
    pub(super) fn cause_of_difference(&self, point: &ChainStart) -> String {
        match self.has_close_values(point) {
            true => format!("{CLOSE_VALUES}. {REMEDY}"),
            false => OUR_FAULT.to_owned(),
        }
    }

    fn has_close_values(&self, point: &ChainStart) -> bool {
        self.dual_terms(&constants(point)).1.least_gap < CLOSE
    }
}

fn constants(point: &ChainStart) -> Vec<Dual> {
    point.position.iter().map(|&x| Dual::constant(x)).collect()
}
