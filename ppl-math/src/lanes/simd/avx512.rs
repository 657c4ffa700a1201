//! Eight lanes, with AVX-512.

use super::Avx2;
use super::math::Vector;
use crate::lanes::sealed::Sealed;
use crate::lanes::{Mask, Real};
use std::arch::x86_64::*;
use std::mem::transmute;

/// Only `detect` makes one from nothing.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Avx512(__m512d);

/// One bit a lane. Only an `Avx512` makes one.
#[derive(Clone, Copy, Debug)]
pub struct Avx512Mask(__mmask8);

impl Avx512 {
    #[inline]
    pub(crate) fn detect() -> Option<Self> {
        let present = Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        // SAFETY: the features were just detected.
        present.then(|| Self(unsafe { _mm512_setzero_pd() }))
    }

    #[inline(always)]
    fn with_lanes(self, lanes: [f64; 8]) -> Self {
        // SAFETY: the types have one size, and every bit pattern is valid in both. `self` proves
        // that the processor has the instructions, as the new value must.
        unsafe { transmute(lanes) }
    }

    #[inline(always)]
    fn lanes(self) -> [f64; 8] {
        // SAFETY: as in `with_lanes`.
        unsafe { transmute(self) }
    }

    #[inline(always)]
    fn bits(self) -> __m512i {
        // SAFETY: as in `with_lanes`.
        unsafe { transmute(self) }
    }

    #[inline(always)]
    fn with_bits(self, bits: __m512i) -> Self {
        // SAFETY: as in `with_lanes`.
        unsafe { transmute(bits) }
    }

    in_registers! {
        fn lane_numbers(self) -> __m512i = transmute::<[i64; 8], __m512i>([0, 1, 2, 3, 4, 5, 6, 7]);
    }

    /// The lanes of `at..` that lie in `0..length`.
    #[inline(always)]
    fn inside(self, at: i64, length: usize) -> Avx512Mask {
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            let places = _mm512_add_epi64(_mm512_set1_epi64(at), self.lane_numbers());
            Avx512Mask(_mm512_cmplt_epu64_mask(places, _mm512_set1_epi64(length as i64)))
        }
    }

    /// # Safety
    /// The lanes in `mask` must be readable.
    #[inline(always)]
    unsafe fn load_masked(start: *const f64, mask: Avx512Mask) -> Self {
        // SAFETY: `mask` proves that the processor has the instruction, which reads only its lanes.
        Self(unsafe { _mm512_maskz_loadu_pd(mask.0, start) })
    }

    /// # Safety
    /// The lanes in `mask` must be writable.
    #[inline(always)]
    unsafe fn store_masked(self, start: *mut f64, mask: Avx512Mask) {
        // SAFETY: `self` proves that the processor has the instruction, which writes only `mask`.
        unsafe { _mm512_mask_storeu_pd(start, mask.0, self.0) }
    }

    /// # Safety
    /// In each lane of `mask`, `start` offset by the lane's bits must be readable.
    #[inline(always)]
    unsafe fn gather_masked(self, start: *const f64, mask: Avx512Mask) -> Self {
        let outside = self.splat(f64::NAN).0;
        // SAFETY: `self` proves that the processor has the instruction, which reads only for `mask`.
        Self(unsafe { _mm512_mask_i64gather_pd::<8>(outside, mask.0, self.bits(), start) })
    }
}

operators!(Avx512: Add add _mm512_add_pd, Sub sub _mm512_sub_pd);
operators!(Avx512: Mul mul _mm512_mul_pd, Div div _mm512_div_pd);

impl std::ops::Neg for Avx512 {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.bits_xor(self.splat(-0.0))
    }
}

impl std::ops::BitAnd for Avx512Mask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::BitOr for Avx512Mask {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::Not for Avx512Mask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl Sealed for Avx512 {}
impl Sealed for Avx512Mask {}

impl Mask for Avx512Mask {
    #[inline(always)]
    fn any(self) -> bool {
        self.0 != 0
    }
    #[inline(always)]
    fn all(self) -> bool {
        self.0 == u8::MAX
    }
}

impl Real for Avx512 {
    const WIDTH: usize = 8;
    const WANTS_WHOLE_PASSES: bool = true;
    type Mask = Avx512Mask;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma,avx512f,avx512dq,avx512vl")]
        #[inline]
        fn call<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { call(work) }
    }

    shared_real_items!();
    memory_items!();

    in_registers! {
        fn splat(self, value: f64) -> Self = Self(_mm512_set1_pd(value));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(_mm512_fmadd_pd(self.0, b.0, c.0));
        fn sqrt(self) -> Self = Self(_mm512_sqrt_pd(self.0));
        fn bits_and(self, other: Self) -> Self = Self(_mm512_and_pd(self.0, other.0));
        fn bits_or(self, other: Self) -> Self = Self(_mm512_or_pd(self.0, other.0));
        fn bits_xor(self, other: Self) -> Self = Self(_mm512_xor_pd(self.0, other.0));
        fn bits_add(self, other: Self) -> Self =
            self.with_bits(_mm512_add_epi64(self.bits(), other.bits()));
        fn bits_mul_low(self, other: Self) -> Self =
            self.with_bits(_mm512_mul_epu32(self.bits(), other.bits()));
        fn bits_swap_halves(self) -> Self =
            self.with_bits(_mm512_shuffle_epi32::<0b10_11_00_01>(self.bits()));
        fn bits_shl(self, count: u32) -> Self =
            self.with_bits(_mm512_sllv_epi64(self.bits(), _mm512_set1_epi64(count as i64)));
        fn bits_shr(self, count: u32) -> Self =
            self.with_bits(_mm512_srlv_epi64(self.bits(), _mm512_set1_epi64(count as i64)));
        fn abs(self) -> Self = Self(_mm512_abs_pd(self.0));
        fn floor(self) -> Self =
            Self(_mm512_roundscale_pd::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(self.0));
        fn less(self, other: Self) -> Avx512Mask =
            Avx512Mask(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(self.0, other.0));
        fn less_equal(self, other: Self) -> Avx512Mask =
            Avx512Mask(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(self.0, other.0));
        fn equal(self, other: Self) -> Avx512Mask =
            Avx512Mask(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(self.0, other.0));
        fn select(mask: Avx512Mask, if_true: Self, if_false: Self) -> Self =
            Self(_mm512_mask_blend_pd(mask.0, if_false.0, if_true.0));
        fn first_lanes(self, count: i64) -> Avx512Mask =
            Avx512Mask(_mm512_cmplt_epi64_mask(self.lane_numbers(), _mm512_set1_epi64(count)));
    }

    #[inline(always)]
    fn splat_mask(self, value: bool) -> Avx512Mask {
        Avx512Mask(if value { u8::MAX } else { 0 })
    }

    #[inline(always)]
    fn sum_lanes(self) -> f64 {
        // SAFETY: `self` proves that the processor has the instructions.
        let [a, b] = unsafe {
            let four = _mm256_add_pd(_mm512_castpd512_pd256(self.0), _mm512_extractf64x4_pd::<1>(self.0));
            let two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd::<1>(four));
            transmute::<__m128d, [f64; 2]>(two)
        };
        a + b
    }

    #[inline(always)]
    fn transpose(block: &mut [Self]) {
        // Each round is a perfect shuffle, which rotates the six bits of an element's position by
        // one, so three rounds exchange its vector and lane numbers.
        for _ in 0..3 {
            let old: [Self; 8] = [block[0], block[1], block[2], block[3], block[4], block[5], block[6], block[7]];
            for pair in 0..4 {
                let (a, b) = (old[pair].0, old[pair + 4].0);
                // SAFETY: the vectors prove that the processor has the instructions.
                unsafe {
                    let low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
                    let high = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);
                    block[2 * pair].0 = _mm512_permutex2var_pd(a, low, b);
                    block[2 * pair + 1].0 = _mm512_permutex2var_pd(a, high, b);
                }
            }
        }
    }
}

/// Tells `getmant` to clear the sign of a zero, and to give NaN for a negative number.
const UNSIGNED_OR_NAN: i32 = _MM_MANT_SIGN_ZERO | _MM_MANT_SIGN_NAN;

impl Vector for Avx512 {
    in_registers! {
        fn clamp(self, low: Self, high: Self) -> Self =
            Self(_mm512_min_pd(high.0, _mm512_max_pd(low.0, self.0)));
        fn scale(self, exponent: Self) -> Self = Self(_mm512_scalef_pd(self.0, exponent.0));
        fn split(self) -> (Self, Self) = {
            let mantissa = _mm512_getmant_pd::<_MM_MANT_NORM_1_2, UNSIGNED_OR_NAN>(self.0);
            let exponent = _mm512_getexp_pd(self.0);
            let high = self.splat(std::f64::consts::SQRT_2).less_equal(Self(mantissa)).0;
            (
                Self(_mm512_mask_mul_pd(mantissa, high, mantissa, _mm512_set1_pd(0.5))),
                Self(_mm512_mask_add_pd(exponent, high, exponent, _mm512_set1_pd(1.0))),
            )
        };
    }
}
