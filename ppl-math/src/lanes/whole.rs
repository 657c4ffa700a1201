//! Loads and stores for the passes of a loop in which every lane lies in the array.

use super::Real;

/// Whether `at..at + count` lies in the array. `count` is positive.
#[inline(always)]
pub fn spans(array: &[f64], at: i64, count: i64) -> bool {
    (at as usize) < array.len().saturating_sub(count as usize - 1)
}

/// `Real::load`, where `spans` has held. With no slow path to rejoin, values stay in registers.
#[inline(always)]
#[allow(unsafe_code, reason = "the one test is the caller's own, so the optimiser removes it")]
pub fn load_whole<R: Real>(zero: R, array: &[f64], at: i64) -> R {
    assert!(spans(array, at, R::WIDTH as i64));
    // SAFETY: `Real` is sealed, so `WIDTH` is from 1 to 8, and `spans` has then shown that
    // `at as usize + WIDTH` is at most the length.
    zero.load(unsafe { array.get_unchecked(at as usize..at as usize + R::WIDTH) }, 0)
}

/// `Real::store` in every lane, where `spans` has held.
#[inline(always)]
#[allow(unsafe_code, reason = "the one test is the caller's own, so the optimiser removes it")]
pub fn store_whole<R: Real>(value: R, array: &mut [f64], at: i64) {
    assert!(spans(array, at, R::WIDTH as i64));
    // SAFETY: as in `load_whole`.
    value.store(unsafe { array.get_unchecked_mut(at as usize..at as usize + R::WIDTH) }, 0, value.splat_mask(true));
}
