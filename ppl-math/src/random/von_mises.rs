//! The von Mises distribution, by Best and Fisher's rejection from a wrapped Cauchy (1979).

use super::{MAX_TRIES, Sequence};
use std::f64::consts::PI;

/// Works with the tangent of the half angle. The usual cosine rounds to 1 when `kappa` is large,
/// and its constants cancel when `kappa` is small.
pub(super) fn von_mises(mut sequence: Sequence, [kappa]: [f64; 1]) -> f64 {
    if !(0.0..f64::INFINITY).contains(&kappa) {
        return f64::NAN;
    }
    // The paper's kappa (r - 1).
    let offset = 0.5 + 0.25 / (kappa.hypot(0.5) + kappa);
    let scale = (offset / (0.5 * offset + kappa) * 0.5).sqrt();
    for _ in 0..MAX_TRIES {
        let tangent = scale * (PI * (sequence.uniform() - 0.5)).tan();
        let c = offset + kappa * tangent * tangent * 2.0 / (1.0 + tangent * tangent);
        if sequence.uniform() <= c * (1.0 - c).exp() {
            return 2.0 * tangent.atan();
        }
    }
    f64::NAN
}
