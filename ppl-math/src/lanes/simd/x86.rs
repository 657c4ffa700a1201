//! What the AVX2 and AVX-512 types share.

/// Defines an operator on a newtype as one intrinsic.
macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident $intrinsic:ident),+) => {$(
        impl std::ops::$trait for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` proves that the processor has the instruction.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )+};
}

/// Defines methods that are each one expression of intrinsics which touch no memory.
macro_rules! in_registers {
    ($(fn $name:ident($($argument:tt)*) -> $result:ty = $body:expr;)+) => {$(
        #[inline(always)]
        fn $name($($argument)*) -> $result {
            // SAFETY: an argument is a vector or a mask, which proves that the processor has the
            // instructions.
            unsafe { $body }
        }
    )+};
}

/// Implements the items of `Real` that touch memory, from a type's `inside`, `load_masked`,
/// `store_masked` and `gather_masked`.
macro_rules! memory_items {
    () => {
        #[inline(always)]
        fn load(self, array: &[f64], at: i64) -> Self {
            self.enable(
                #[inline(always)]
                move || {
                    let start = array.as_ptr().wrapping_offset(at as isize);
                    if $crate::lanes::simd::x86::fits(at, Self::WIDTH, array.len()) {
                        // SAFETY: every lane lies in the array.
                        unsafe { start.cast::<Self>().read_unaligned() }
                    } else {
                        // SAFETY: only the lanes in the array are read.
                        unsafe { Self::load_masked(start, self.inside(at, array.len())) }
                    }
                },
            )
        }

        #[inline(always)]
        fn store(self, array: &mut [f64], at: i64, mask: Self::Mask) {
            self.enable(
                #[inline(always)]
                move || {
                    let start = array.as_mut_ptr().wrapping_offset(at as isize);
                    if $crate::lanes::simd::x86::fits(at, Self::WIDTH, array.len()) {
                        let place = start.cast::<Self>();
                        // SAFETY: every lane lies in the array.
                        unsafe {
                            place.write_unaligned(if mask.all() {
                                self
                            } else {
                                Self::select(mask, self, place.read_unaligned())
                            })
                        }
                    } else {
                        if (mask & !self.inside(at, array.len())).any() {
                            $crate::lanes::simd::x86::store_outside_array();
                        }
                        // SAFETY: the lanes in `mask` were just found to lie in the array.
                        unsafe { self.store_masked(start, mask) }
                    }
                },
            )
        }

        #[inline(always)]
        fn add_into(self, array: &mut [f64], at: i64, mask: Self::Mask) {
            // The next load of these elements would wait for a masked store, so idle lanes add zero where they can.
            let sum = Self::select(mask, self, self.splat(0.0)) + self.load(array, at);
            let fits = $crate::lanes::simd::x86::fits(at, Self::WIDTH, array.len());
            sum.store(array, at, if fits { self.splat_mask(true) } else { mask });
        }

        #[inline(always)]
        fn gather(self, array: &[f64]) -> Self {
            self.enable(
                #[inline(always)]
                move || {
                    let length = self.splat(array.len().min(1 << 52) as i64 as f64);
                    let inside = self.splat(0.0).less_equal(self) & self.less(length);
                    // Adding 2^52 leaves a whole number in the low bits.
                    let shift = self.splat((1u64 << 52) as f64);
                    let indices = (self.floor() + shift).bits_xor(shift);
                    // SAFETY: NaN fails both comparisons, so only indices in `0..length` are read.
                    // That is at most 2^52, so the conversions are exact.
                    unsafe { indices.gather_masked(array.as_ptr(), inside) }
                },
            )
        }

        #[inline(always)]
        fn bits_lookup<const N: usize>(self, table: &[f64; N]) -> Self {
            const { assert!(N.is_power_of_two()) };
            let indices = self.bits_and(self.splat_bits(const { N as u64 - 1 }));
            // SAFETY: the table is not empty, and no index exceeds `N - 1`.
            unsafe { indices.gather_masked(table.as_ptr(), self.splat_mask(true)) }
        }
    };
}

/// Whether `at..at + width` lies within `0..length`.
#[inline(always)]
pub(super) fn fits(at: i64, width: usize, length: usize) -> bool {
    (at as usize) < length.saturating_sub(width - 1)
}

#[cold]
#[inline(never)]
pub(super) fn store_outside_array() -> ! {
    panic!("a lane was stored outside its array");
}
