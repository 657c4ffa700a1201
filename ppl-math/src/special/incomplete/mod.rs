//! Logarithms of the regularised incomplete gamma and beta functions, with their derivatives.
//!
//! One tail is found directly, as the density times a series, a continued fraction or (for large
//! shapes, where those are slow) an integral. The other is its complement. The argument comes
//! with its logarithm, which stands in where the argument itself has underflowed or overflowed.
//!
//! Lanes may need different methods, so each method takes the lanes that are `active`, and runs only
//! until those are done.

/// An `if` on lanes. A side runs only if an active lane takes it, and sees just those as active.
macro_rules! either {
    ($active:ident, $condition:expr, $select:path, $then:expr, $otherwise:expr) => {{
        let condition = $condition;
        let (yes, no) = ($active & condition, $active & !condition);
        let then = match yes {
            $active if $active.any() || !no.any() => Some($then),
            _ => None,
        };
        let otherwise = match no {
            $active if $active.any() => Some($otherwise),
            _ => None,
        };
        match (then, otherwise) {
            (Some(then), Some(otherwise)) => $select(condition, then, otherwise),
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => unreachable!("the first side runs if the second does not"),
        }
    }};
}

/// Defines functions that enable the instructions of `R` themselves, from their first argument.
macro_rules! enabled {
    ($($(#[$doc:meta])* $visibility:vis fn $name:ident($first:ident: R $(, $rest:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        $visibility fn $name<R: Real>($first: R $(, $rest: $type)*) -> $result {
            $first.enable(
                #[inline(always)]
                move || $body,
            )
        }
    )*};
}

mod beta;
mod gamma;
mod jet;
mod tail;

use super::lbeta;
use crate::lanes::{Mask, Real};
use beta::{beta_tail, student_tail};
use gamma::gamma_tail;

vectorised! {
    /// ln P(a, y) if `side` is negative, and ln Q(a, y) if it is positive.
    ln_gamma_tail(a, y, ln_y, side) { gamma_tail(a, y, ln_y, side).ln.value }
    ln_gamma_tail_by_shape(a, y, ln_y, side) { gamma_tail(a, y, ln_y, side).ln.by_a }
    ln_gamma_tail_by_ln(a, y, ln_y, side) { gamma_tail(a, y, ln_y, side).by_ln }

    /// ln I(x; a, b), where `odds` is x / (1 - x).
    ln_beta_tail(a, b, odds, ln_odds) { beta_tail(a, b, odds, ln_odds).ln.value }
    ln_beta_tail_by_a(a, b, odds, ln_odds) { beta_tail(a, b, odds, ln_odds).ln.by_a }
    ln_beta_tail_by_b(a, b, odds, ln_odds) { beta_tail(a, b, odds, ln_odds).ln.by_b }
    ln_beta_tail_by_ln(a, b, odds, ln_odds) { beta_tail(a, b, odds, ln_odds).by_ln }

    /// The log CDF of the standard Student's t distribution.
    ln_student_cdf(nu, z) { student_tail(nu, z).ln.value }
    ln_student_cdf_by_nu(nu, z) { student_tail(nu, z).ln.by_a }
    ln_student_cdf_by_z(nu, z) {
        let (slope, tiny, half) = (student_tail(nu, z).by_ln / z, z.splat(1e-20), z.splat(0.5));
        let is_central = z.abs().less(tiny) & z.abs().less(tiny * nu.sqrt());
        if !is_central.any() {
            return slope;
        }
        R::select(is_central, z.splat(2.0) * (-lbeta(half * nu, half)).exp() / nu.sqrt(), slope)
    }
}
