//! Special functions for generated code: the primitives of the model language.
//!
//! Each runs in bounded time, gives NaN outside its domain, and treats its lanes independently.
//! None carries a dual's derivatives: the library files state those. All are written on whole
//! vectors, and only rare arguments go to a plain `f64` function a lane at a time.

/// Defines generic functions on whole vectors. Each enables the instructions of `R` itself, so it
/// is compiled once and need not be inlined into its callers.
macro_rules! vectorised {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $rest:ident)*) $body:block)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<R: Real>($first: R $(, $rest: R)*) -> R {
            $first.enable(
                #[inline(always)]
                || $body,
            )
        }
    )*};
}

/// Defines vector forms of functions that the system's library has, which one lane calls instead.
/// A body gives the lanes that it is good for, and its value there.
macro_rules! with_library {
    ($($name:ident($first:ident $(, $rest:ident)*) = $library:path, $body:block)*) => {
        vectorised! {$(
            $name($first $(, $rest)*) {
                let plain = |lane: usize| $library($first.lane(lane) $(, $rest.lane(lane))*);
                if const { R::WIDTH == 1 } {
                    return $first.splat(plain(0));
                }
                let (usual, value) = $body;
                $crate::special::patch(usual, value, plain)
            }
        )*}
    };
}

mod bessel;
mod circular;
mod elementary;
mod gamma;
mod incomplete;
mod normal;
#[cfg(test)]
mod tests;

pub use bessel::*;
pub use circular::*;
pub use elementary::*;
pub use gamma::*;
pub use incomplete::*;
pub use normal::*;

use crate::lanes::{Mask, Real};

/// ln(2π) / 2.
const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// The polynomial with these coefficients, constant term first.
#[inline(always)]
fn polynomial<R: Real>(x: R, coefficients: &[f64]) -> R {
    let mut power = coefficients.len() - 1;
    let mut sum = x.splat(coefficients[power]);
    while power > 0 {
        power -= 1;
        sum = sum.mul_add(x, x.splat(coefficients[power]));
    }
    sum
}

/// `size` with the sign of `sign`, where `size` is not negative.
#[inline(always)]
fn signed<R: Real>(size: R, sign: R) -> R {
    size.bits_xor(sign.bits_and(sign.splat(-0.0)))
}

/// `fast` in the lanes of `usual`, and `slow(lane)` in the others.
#[inline(always)]
fn patch<R: Real>(usual: R::Mask, fast: R, slow: impl Fn(usize) -> f64) -> R {
    if usual.all() {
        return fast;
    }
    std::hint::cold_path();
    R::select(usual, fast, fast.build(slow))
}
