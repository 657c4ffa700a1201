//! Special functions for generated code: the primitives of the model language.
//!
//! Each runs in bounded time, gives NaN outside its domain, and treats its lanes independently.
//! None carries a dual's derivatives: the library files state those. Functions that sit in hot
//! loops are written on whole vectors, and the rest call a plain `f64` function for each lane.

/// Defines generic functions that evaluate an `f64` expression in each lane.
macro_rules! lane_by_lane {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $rest:ident)*) = $value:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<R: Real>($first: R $(, $rest: R)*) -> R {
            #[inline(never)]
            fn one($first: f64 $(, $rest: f64)*) -> f64 {
                $value
            }
            $first.enable(
                #[inline(always)]
                || $first.build(|lane| one($first.lane(lane) $(, $rest.lane(lane))*)),
            )
        }
    )*};
}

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

mod bessel;
mod elementary;
mod gamma;
mod incomplete;
mod jet;
mod normal;
#[cfg(test)]
mod tests;

pub use bessel::*;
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
    let mut sum = x.splat(coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        sum = sum.mul_add(x, x.splat(coefficient));
    }
    sum
}

/// `fast` in the lanes of `usual`, and `slow(lane)` in the others.
#[inline(always)]
fn patch<R: Real>(usual: R::Mask, fast: R, slow: impl Fn(usize) -> f64) -> R {
    if usual.all() { fast } else { R::select(usual, fast, fast.build(slow)) }
}
