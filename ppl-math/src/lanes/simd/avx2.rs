//! Four lanes, with AVX2 and FMA.

use super::math::Vector;
use crate::lanes::sealed::Sealed;
use crate::lanes::{Mask, Real};
use std::arch::x86_64::*;
use std::mem::transmute;

/// Only `detect` makes one from nothing.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Avx2(__m256d);

/// Each lane is all ones or all zeros. Only an `Avx2` makes one.
#[derive(Clone, Copy, Debug)]
pub struct Avx2Mask(__m256d);

impl Avx2 {
    #[inline]
    pub(crate) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        // SAFETY: the features were just detected.
        present.then(|| Self(unsafe { _mm256_setzero_pd() }))
    }

    #[inline(always)]
    fn with_lanes(self, lanes: [f64; 4]) -> Self {
        // SAFETY: the types have one size, and every bit pattern is valid in both. `self` proves
        // that the processor has the instructions, as the new value must.
        unsafe { transmute(lanes) }
    }

    #[inline(always)]
    fn lanes(self) -> [f64; 4] {
        // SAFETY: as in `with_lanes`.
        unsafe { transmute(self) }
    }

    #[inline(always)]
    fn bits(self) -> __m256i {
        // SAFETY: as in `with_lanes`.
        unsafe { transmute(self) }
    }

    #[inline(always)]
    fn with_bits(self, bits: __m256i) -> Self {
        // SAFETY: as in `with_lanes`.
        unsafe { transmute(bits) }
    }

    /// The lanes of `at..` that lie in `0..length`.
    #[inline(always)]
    fn inside(self, at: i64, length: usize) -> Avx2Mask {
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            let places = _mm256_add_epi64(_mm256_set1_epi64x(at), _mm256_setr_epi64x(0, 1, 2, 3));
            let negative = _mm256_cmpgt_epi64(_mm256_setzero_si256(), places);
            let below = _mm256_cmpgt_epi64(_mm256_set1_epi64x(length as i64), places);
            Avx2Mask(_mm256_castsi256_pd(_mm256_andnot_si256(negative, below)))
        }
    }

    /// # Safety
    /// The lanes in `mask` must be readable.
    #[inline(always)]
    unsafe fn load_masked(start: *const f64, mask: Avx2Mask) -> Self {
        // SAFETY: `mask` proves that the processor has the instruction, which reads only its lanes.
        Self(unsafe { _mm256_maskload_pd(start, _mm256_castpd_si256(mask.0)) })
    }

    /// # Safety
    /// The lanes in `mask` must be writable.
    #[inline(always)]
    unsafe fn store_masked(self, start: *mut f64, mask: Avx2Mask) {
        // The masked store is very slow on AMD processors, so the ends of arrays do without it.
        // SAFETY: `self` proves that the processor has the instructions, and each arm writes just
        // the lanes in `mask`.
        unsafe {
            let (lanes, lower) = (_mm256_movemask_pd(mask.0), _mm256_castpd256_pd128(self.0));
            match lanes {
                0b0000 => {}
                0b0001 => _mm_store_sd(start, lower),
                0b0011 => _mm_storeu_pd(start, lower),
                0b0111 => {
                    _mm_storeu_pd(start, lower);
                    _mm_store_sd(start.add(2), _mm256_extractf128_pd::<1>(self.0));
                }
                _ => _mm256_maskstore_pd(start, _mm256_castpd_si256(mask.0), self.0),
            }
        }
    }

    /// # Safety
    /// In each lane of `mask`, `start` offset by the lane's bits must be readable.
    #[inline(always)]
    unsafe fn gather_masked(self, start: *const f64, mask: Avx2Mask) -> Self {
        let outside = self.splat(f64::NAN).0;
        // SAFETY: `self` proves that the processor has the instruction, which reads only for `mask`.
        Self(unsafe { _mm256_mask_i64gather_pd::<8>(outside, start, self.bits(), mask.0) })
    }
}

operators!(Avx2: Add add _mm256_add_pd, Sub sub _mm256_sub_pd);
operators!(Avx2: Mul mul _mm256_mul_pd, Div div _mm256_div_pd);

impl std::ops::Neg for Avx2 {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.bits_xor(self.splat(-0.0))
    }
}

operators!(Avx2Mask: BitAnd bitand _mm256_and_pd, BitOr bitor _mm256_or_pd);

impl std::ops::Not for Avx2Mask {
    type Output = Self;
    in_registers! {
        fn not(self) -> Self =
            Self(_mm256_xor_pd(self.0, _mm256_set1_pd(f64::from_bits(u64::MAX))));
    }
}

impl Sealed for Avx2 {}
impl Sealed for Avx2Mask {}

impl Mask for Avx2Mask {
    in_registers! {
        fn any(self) -> bool = _mm256_movemask_pd(self.0) != 0;
        fn all(self) -> bool = _mm256_movemask_pd(self.0) == 0b1111;
    }
}

impl Real for Avx2 {
    const WIDTH: usize = 4;
    type Mask = Avx2Mask;

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma")]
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
        fn splat(self, value: f64) -> Self = Self(_mm256_set1_pd(value));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(_mm256_fmadd_pd(self.0, b.0, c.0));
        fn sqrt(self) -> Self = Self(_mm256_sqrt_pd(self.0));
        fn bits_and(self, other: Self) -> Self = Self(_mm256_and_pd(self.0, other.0));
        fn bits_or(self, other: Self) -> Self = Self(_mm256_or_pd(self.0, other.0));
        fn bits_xor(self, other: Self) -> Self = Self(_mm256_xor_pd(self.0, other.0));
        fn bits_add(self, other: Self) -> Self =
            self.with_bits(_mm256_add_epi64(self.bits(), other.bits()));
        fn bits_mul_low(self, other: Self) -> Self =
            self.with_bits(_mm256_mul_epu32(self.bits(), other.bits()));
        fn bits_swap_halves(self) -> Self =
            self.with_bits(_mm256_shuffle_epi32::<0b10_11_00_01>(self.bits()));
        fn bits_shl(self, count: u32) -> Self =
            self.with_bits(_mm256_sllv_epi64(self.bits(), _mm256_set1_epi64x(count as i64)));
        fn bits_shr(self, count: u32) -> Self =
            self.with_bits(_mm256_srlv_epi64(self.bits(), _mm256_set1_epi64x(count as i64)));
        fn abs(self) -> Self = Self(_mm256_andnot_pd(_mm256_set1_pd(-0.0), self.0));
        fn floor(self) -> Self = Self(_mm256_floor_pd(self.0));
        fn less(self, other: Self) -> Avx2Mask =
            Avx2Mask(_mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0));
        fn less_equal(self, other: Self) -> Avx2Mask =
            Avx2Mask(_mm256_cmp_pd::<_CMP_LE_OQ>(self.0, other.0));
        fn equal(self, other: Self) -> Avx2Mask =
            Avx2Mask(_mm256_cmp_pd::<_CMP_EQ_OQ>(self.0, other.0));
        fn select(mask: Avx2Mask, if_true: Self, if_false: Self) -> Self =
            Self(_mm256_blendv_pd(if_false.0, if_true.0, mask.0));
        fn first_lanes(self, count: i64) -> Avx2Mask = Avx2Mask(_mm256_castsi256_pd(
            _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3)),
        ));
    }

    #[inline(always)]
    fn splat_mask(self, value: bool) -> Avx2Mask {
        Avx2Mask(self.splat_bits(if value { u64::MAX } else { 0 }).0)
    }

    #[inline(always)]
    fn sum_lanes(self) -> f64 {
        let [a, b, c, d] = self.lanes();
        (a + c) + (b + d)
    }

    #[inline(always)]
    fn transpose(block: &mut [Self]) {
        let (a, b, c, d) = (block[0].0, block[1].0, block[2].0, block[3].0);
        // SAFETY: the vectors prove that the processor has the instructions.
        unsafe {
            let (even_ab, odd_ab) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
            let (even_cd, odd_cd) = (_mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d));
            block[0].0 = _mm256_permute2f128_pd::<0x20>(even_ab, even_cd);
            block[1].0 = _mm256_permute2f128_pd::<0x20>(odd_ab, odd_cd);
            block[2].0 = _mm256_permute2f128_pd::<0x31>(even_ab, even_cd);
            block[3].0 = _mm256_permute2f128_pd::<0x31>(odd_ab, odd_cd);
        }
    }
}

impl Vector for Avx2 {
    in_registers! {
        fn clamp(self, low: Self, high: Self) -> Self =
            Self(_mm256_min_pd(high.0, _mm256_max_pd(low.0, self.0)));
    }
}
