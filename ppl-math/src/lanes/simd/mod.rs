//! The vector types, and the choice among them at run time.
//!
//! The x86 types call `core::arch` directly. fearless_simd has no masked loads, gathers, `getexp`
//! or `scalef`, which are what make short arrays, indexing, `exp` and `ln` cheap, and its generic
//! layers would be compiled again in every user's model.

#![allow(unsafe_code, reason = "vector instructions, which are chosen at run time")]

/// Implements `exp` and the logarithms for a `Vector`.
macro_rules! vector_functions {
    () => {
        #[inline(always)]
        fn exp(self) -> Self {
            self.enable(
                #[inline(always)]
                move || $crate::lanes::simd::math::exp(self),
            )
        }

        #[inline(always)]
        fn ln(self) -> Self {
            self.enable(
                #[inline(always)]
                move || $crate::lanes::simd::math::ln(self),
            )
        }

        #[inline(always)]
        fn ln_1p(self) -> Self {
            self.enable(
                #[inline(always)]
                move || $crate::lanes::simd::math::ln_1p(self),
            )
        }
    };
}

/// Implements the items of `Real` that are the same for every `Vector`.
macro_rules! shared_real_items {
    () => {
        #[inline(always)]
        fn count_from(self, start: i64) -> Self {
            self.splat(start as f64)
                + self.build(
                    #[inline(always)]
                    |lane| lane as f64,
                )
        }

        #[inline(always)]
        fn build(self, mut lane: impl FnMut(usize) -> f64) -> Self {
            let mut lanes = [0.0; Self::WIDTH];
            let mut at = 0;
            while at < Self::WIDTH {
                lanes[at] = lane(at);
                at += 1;
            }
            self.with_lanes(lanes)
        }

        #[inline(always)]
        fn lane(self, lane: usize) -> f64 {
            self.lanes()[lane]
        }

        #[inline(always)]
        fn scalar_mul_add(a: f64, b: f64, c: f64) -> f64 {
            a.mul_add(b, c)
        }

        vector_functions!();
    };
}

#[cfg(target_arch = "x86_64")]
#[macro_use]
mod x86;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod math;
#[cfg(target_arch = "x86_64")]
mod pair;
#[cfg(any(test, target_arch = "aarch64"))]
mod portable;

#[cfg(any(test, target_arch = "aarch64"))]
pub(crate) use portable::Portable;
#[cfg(target_arch = "x86_64")]
use {avx2::Avx2, avx512::Avx512, pair::Pair};

/// The type with four lanes, which is the default number of chains.
#[cfg(target_arch = "x86_64")]
pub type Narrow = Avx2;
#[cfg(target_arch = "x86_64")]
pub type Wide = Avx512;
#[cfg(target_arch = "aarch64")]
pub type Narrow = Portable;
#[cfg(target_arch = "aarch64")]
pub type Wide = Portable;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Narrow = f64;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Wide = f64;

/// What a density's rows run in where there is no wide type.
#[cfg(target_arch = "x86_64")]
pub type NarrowRows = Pair<Avx2>;
#[cfg(not(target_arch = "x86_64"))]
pub type NarrowRows = Narrow;

#[inline]
pub fn narrow_rows(zero: Narrow) -> NarrowRows {
    cfg_select! {
        target_arch = "x86_64" => Pair(zero, zero),
        _ => zero,
    }
}

/// Zero in the narrow type, if the processor has its instructions.
#[inline]
pub fn narrow() -> Option<Narrow> {
    cfg_select! {
        target_arch = "x86_64" => Avx2::detect(),
        target_arch = "aarch64" => Some(Portable::ZERO),
        _ => None,
    }
}

/// Zero in the wide type, if the processor has its instructions. `PPL_SIMD=avx2` in the
/// environment turns it off, to reproduce the draws of a processor without them.
#[inline]
pub fn wide() -> Option<Wide> {
    cfg_select! {
        target_arch = "x86_64" => {
            static ALLOWED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
                !std::env::var_os("PPL_SIMD").is_some_and(|limit| limit.eq_ignore_ascii_case("avx2"))
            });
            Avx512::detect().filter(|_| *ALLOWED)
        }
        _ => None,
    }
}
