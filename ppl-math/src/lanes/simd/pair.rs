//! Two vectors as one. A row's work is mostly one long chain of dependent steps, and a processor
//! with four lanes has room to run two such chains at once.

use super::math::Vector;
use crate::lanes::sealed::Sealed;
use crate::lanes::{Mask, Real};
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// The lower lanes, and the upper ones.
#[derive(Clone, Copy, Debug)]
pub struct Pair<V>(pub(super) V, pub(super) V);

/// Defines methods that apply the method of the same name to each half.
macro_rules! by_halves {
    ($(fn $name:ident(self $(, $other:ident)* $(; $shared:ident: $type:ty)?) -> $result:ty;)+) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)* $(, $shared: $type)?) -> $result {
            Pair(self.0.$name($($other.0),* $($shared)?), self.1.$name($($other.1),* $($shared)?))
        }
    )+};
}

macro_rules! halved_operators {
    ($bound:ident: $($trait:ident $method:ident($($other:ident)?)),+) => {$(
        impl<V: $bound> $trait for Pair<V> {
            type Output = Self;
            by_halves! { fn $method(self $(, $other)?) -> Self; }
        }
    )+};
}

halved_operators!(Real: Add add(other), Sub sub(other), Mul mul(other), Div div(other), Neg neg());
halved_operators!(Mask: BitAnd bitand(other), BitOr bitor(other), Not not());

impl<V: Sealed> Sealed for Pair<V> {}

impl<M: Mask> Mask for Pair<M> {
    #[inline(always)]
    fn any(self) -> bool {
        (self.0 | self.1).any()
    }

    #[inline(always)]
    fn all(self) -> bool {
        (self.0 & self.1).all()
    }
}

impl<V: Vector> Real for Pair<V> {
    const WIDTH: usize = 2 * V::WIDTH;
    const WANTS_WHOLE_PASSES: bool = true;
    type Mask = Pair<V::Mask>;

    by_halves! {
        fn splat(self; value: f64) -> Self;
        fn splat_mask(self; value: bool) -> Self::Mask;
        fn mul_add(self, b, c) -> Self;
        fn abs(self) -> Self;
        fn sqrt(self) -> Self;
        fn floor(self) -> Self;
        fn less(self, other) -> Self::Mask;
        fn less_equal(self, other) -> Self::Mask;
        fn equal(self, other) -> Self::Mask;
        fn gather(self; array: &[f64]) -> Self;
        fn bits_and(self, other) -> Self;
        fn bits_or(self, other) -> Self;
        fn bits_xor(self, other) -> Self;
        fn bits_add(self, other) -> Self;
        fn bits_mul_low(self, other) -> Self;
        fn bits_swap_halves(self) -> Self;
        fn bits_shl(self; count: u32) -> Self;
        fn bits_shr(self; count: u32) -> Self;
    }

    vector_functions!();

    #[inline(always)]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.enable(work)
    }

    #[inline(always)]
    fn count_from(self, start: i64) -> Self {
        let lower = self.0.count_from(start);
        Pair(lower, lower + lower.splat(V::WIDTH as f64))
    }

    #[inline(always)]
    fn first_lanes(self, count: i64) -> Self::Mask {
        self.count_from(0).less(self.splat(count as f64))
    }

    #[inline(always)]
    fn build(self, mut lane: impl FnMut(usize) -> f64) -> Self {
        let lower = self.0.build(&mut lane);
        let upper = self.1.build(
            #[inline(always)]
            |at| lane(V::WIDTH + at),
        );
        Pair(lower, upper)
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> f64 {
        if lane < V::WIDTH { self.0.lane(lane) } else { self.1.lane(lane - V::WIDTH) }
    }

    #[inline(always)]
    fn scalar_mul_add(a: f64, b: f64, c: f64) -> f64 {
        V::scalar_mul_add(a, b, c)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self {
        Pair(V::select(mask.0, if_true.0, if_false.0), V::select(mask.1, if_true.1, if_false.1))
    }

    #[inline(always)]
    fn sum_lanes(self) -> f64 {
        (self.0 + self.1).sum_lanes()
    }

    #[inline(always)]
    fn load(self, array: &[f64], at: i64) -> Self {
        Pair(self.0.load(array, at), self.1.load(array, at.wrapping_add(V::WIDTH as i64)))
    }

    #[inline(always)]
    fn store(self, array: &mut [f64], at: i64, mask: Self::Mask) {
        self.0.store(array, at, mask.0);
        self.1.store(array, at.wrapping_add(V::WIDTH as i64), mask.1);
    }

    #[inline(always)]
    fn add_into(self, array: &mut [f64], at: i64, mask: Self::Mask) {
        (self + self.load(array, at)).store(array, at, mask);
    }

    #[inline(always)]
    fn transpose(block: &mut [Self]) {
        for row in 0..Self::WIDTH {
            for column in 0..row {
                let (a, b) = (block[row], block[column]);
                block[row] = a.build(|lane| if lane == column { b.lane(row) } else { a.lane(lane) });
                block[column] = b.build(|lane| if lane == row { a.lane(column) } else { b.lane(lane) });
            }
        }
    }

    #[inline(always)]
    fn bits_lookup<const N: usize>(self, table: &[f64; N]) -> Self {
        Pair(self.0.bits_lookup(table), self.1.bits_lookup(table))
    }
}

impl<V: Vector> Vector for Pair<V> {
    by_halves! { fn clamp(self, low, high) -> Self; }
}
