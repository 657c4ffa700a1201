//! Four lanes in plain Rust, which the compiler turns into pairs of NEON registers on AArch64.

use super::math::Vector;
use crate::lanes::sealed::Sealed;
use crate::lanes::{Mask, Real};

#[derive(Clone, Copy, Debug)]
pub struct Portable([f64; 4]);

/// Each lane is all ones or all zeros, as vector comparisons leave it.
#[derive(Clone, Copy, Debug)]
pub struct PortableMask([u64; 4]);

/// An array of one expression for each lane.
macro_rules! each {
    (|$lane:ident| $value:expr) => {
        [
            {
                let $lane = 0;
                $value
            },
            {
                let $lane = 1;
                $value
            },
            {
                let $lane = 2;
                $value
            },
            {
                let $lane = 3;
                $value
            },
        ]
    };
}

macro_rules! lanewise_operators {
    ($type:ident: $($trait:ident $method:ident),+) => {$(
        impl std::ops::$trait for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each!(|i| std::ops::$trait::$method(self.0[i], other.0[i])))
            }
        }
    )+};
}

lanewise_operators!(Portable: Add add, Sub sub, Mul mul, Div div);
lanewise_operators!(PortableMask: BitAnd bitand, BitOr bitor);

impl std::ops::Neg for Portable {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(each!(|i| -self.0[i]))
    }
}

impl std::ops::Not for PortableMask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(each!(|i| !self.0[i]))
    }
}

impl Sealed for Portable {}
impl Sealed for PortableMask {}

impl Mask for PortableMask {
    #[inline(always)]
    fn any(self) -> bool {
        (self.0[0] | self.0[2]) | (self.0[1] | self.0[3]) != 0
    }
    #[inline(always)]
    fn all(self) -> bool {
        (self.0[0] & self.0[2]) & (self.0[1] & self.0[3]) != 0
    }
}

#[inline(always)]
fn widen(truth: bool) -> u64 {
    if truth { u64::MAX } else { 0 }
}

impl Portable {
    pub(crate) const ZERO: Self = Self([0.0; 4]);

    #[inline(always)]
    fn with_lanes(self, lanes: [f64; 4]) -> Self {
        Self(lanes)
    }
    #[inline(always)]
    fn lanes(self) -> [f64; 4] {
        self.0
    }
}

impl Real for Portable {
    const WIDTH: usize = 4;
    type Mask = PortableMask;

    #[inline]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    shared_real_items!();

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self([value; 4])
    }
    #[inline(always)]
    fn splat_mask(self, value: bool) -> PortableMask {
        PortableMask([widen(value); 4])
    }
    #[inline(always)]
    fn first_lanes(self, count: i64) -> PortableMask {
        PortableMask(each!(|i| widen(i < count)))
    }
    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self(each!(|i| self.0[i].mul_add(b.0[i], c.0[i])))
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(each!(|i| self.0[i].abs()))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(each!(|i| self.0[i].sqrt()))
    }
    #[inline(always)]
    fn floor(self) -> Self {
        Self(each!(|i| self.0[i].floor()))
    }
    #[inline(always)]
    fn less(self, other: Self) -> PortableMask {
        PortableMask(each!(|i| widen(self.0[i] < other.0[i])))
    }
    #[inline(always)]
    fn less_equal(self, other: Self) -> PortableMask {
        PortableMask(each!(|i| widen(self.0[i] <= other.0[i])))
    }
    #[inline(always)]
    fn equal(self, other: Self) -> PortableMask {
        PortableMask(each!(|i| widen(self.0[i] == other.0[i])))
    }
    #[inline(always)]
    fn select(mask: PortableMask, if_true: Self, if_false: Self) -> Self {
        let keep = |mask: PortableMask| Self(each!(|i| f64::from_bits(mask.0[i])));
        if_true.bits_and(keep(mask)).bits_or(if_false.bits_and(keep(!mask)))
    }
    #[inline(always)]
    fn sum_lanes(self) -> f64 {
        let [a, b, c, d] = self.0;
        (a + c) + (b + d)
    }
    #[inline(always)]
    fn load(self, array: &[f64], at: i64) -> Self {
        match array.get(at as usize..).and_then(<[f64]>::first_chunk) {
            Some(&whole) => Self(whole),
            None => Self(each!(|i| 0.0.load(array, at.wrapping_add(i)))),
        }
    }
    #[inline(always)]
    fn gather(self, array: &[f64]) -> Self {
        Self(each!(|i| self.0[i].gather(array)))
    }
    #[inline(always)]
    fn store(self, array: &mut [f64], at: i64, mask: PortableMask) {
        match array.get_mut(at as usize..).and_then(<[f64]>::first_chunk_mut) {
            Some(whole) if mask.all() => *whole = self.0,
            _ => {
                for lane in 0..Self::WIDTH {
                    self.0[lane].store(array, at.wrapping_add(lane as i64), mask.0[lane] != 0);
                }
            }
        }
    }
    #[inline(always)]
    fn add_into(self, array: &mut [f64], at: i64, mask: PortableMask) {
        (self + self.load(array, at)).store(array, at, mask);
    }
    #[inline(always)]
    fn transpose(block: &mut [Self]) {
        let old = each!(|i| block[i].0);
        block.copy_from_slice(&each!(|i| Self(each!(|j| old[j][i]))));
    }
    #[inline(always)]
    fn bits_and(self, other: Self) -> Self {
        Self(each!(|i| self.0[i].bits_and(other.0[i])))
    }
    #[inline(always)]
    fn bits_or(self, other: Self) -> Self {
        Self(each!(|i| self.0[i].bits_or(other.0[i])))
    }
    #[inline(always)]
    fn bits_xor(self, other: Self) -> Self {
        Self(each!(|i| self.0[i].bits_xor(other.0[i])))
    }
    #[inline(always)]
    fn bits_add(self, other: Self) -> Self {
        Self(each!(|i| self.0[i].bits_add(other.0[i])))
    }
    #[inline(always)]
    fn bits_mul_low(self, other: Self) -> Self {
        Self(each!(|i| self.0[i].bits_mul_low(other.0[i])))
    }
    #[inline(always)]
    fn bits_swap_halves(self) -> Self {
        Self(each!(|i| self.0[i].bits_swap_halves()))
    }
    #[inline(always)]
    fn bits_shl(self, count: u32) -> Self {
        Self(each!(|i| self.0[i].bits_shl(count)))
    }
    #[inline(always)]
    fn bits_shr(self, count: u32) -> Self {
        Self(each!(|i| self.0[i].bits_shr(count)))
    }
    #[inline(always)]
    fn bits_lookup<const N: usize>(self, table: &[f64; N]) -> Self {
        Self(each!(|i| self.0[i].bits_lookup(table)))
    }
}

impl Vector for Portable {}
