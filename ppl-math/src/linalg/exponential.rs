//! The exponential of a matrix, and its derivative: a Taylor polynomial of a small fraction, squared repeatedly.
//!
//! A jet is a matrix followed, if `PARTS` is 2, by its derivative in one direction.

use super::loops::fail_unless;
use crate::lanes::{Mask, Real};

/// Up to this norm, twelve terms give the exponential and its derivative to within rounding.
const SMALL: f64 = 0.25;

/// `1 / k!` from `k = 1`, in the groups of three that Paterson and Stockmeyer's scheme takes.
const COEFFICIENTS: [[f64; 3]; 4] = [
    [1.0, 1.0 / 2.0, 1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0],
    [1.0 / 5_040.0, 1.0 / 40_320.0, 1.0 / 362_880.0],
    [1.0 / 3_628_800.0, 1.0 / 39_916_800.0, 1.0 / 479_001_600.0],
];

/// How many matrices of working memory each part of a jet takes.
pub(super) const WORK: usize = 6;

/// With one part, `out` is the exponential of `a`. With two it is the adjoint of `a`, given that of the exponential:
/// the derivative at the transpose, in the direction `bar` (Higham, "Functions of Matrices", section 10.2).
#[inline(always)]
pub(super) fn exponential<R: Real, const PARTS: usize>(
    zero: R,
    n: usize,
    [a, bar]: [&[R]; 2],
    out: &mut [R],
    work: &mut [R],
    product: impl Fn(&[R], &[R], &mut [R]),
) {
    let (area, one) = (n * n, zero.splat(1.0));
    let (first, rest) = work.split_at_mut(PARTS * area);
    let (second, rest) = rest.split_at_mut(PARTS * area);
    let (third, rest) = rest.split_at_mut(PARTS * area);
    let (power, rest) = rest.split_at_mut(PARTS * area);
    let (next, rest) = rest.split_at_mut(PARTS * area);
    let (excess, spare) = rest.split_at_mut(area);

    let (mut fraction, sound) = small_fraction(zero, n, a);
    for (i, j) in (0..area).map(|at| (at / n, at % n)) {
        first[i * n + j] = fraction * if PARTS == 1 { a[i * n + j] } else { a[j * n + i] };
        if PARTS == 2 {
            first[area + i * n + j] = fraction * bar[i * n + j];
        }
    }
    multiply::<R, PARTS>(first, first, second, spare, &product);
    multiply::<R, PARTS>(first, second, third, spare, &product);
    next.fill(zero.splat(0.0));
    for (group, [a, b, c]) in COEFFICIENTS.into_iter().enumerate().rev() {
        for at in 0..PARTS * area {
            let highest = third[at].mul_add(zero.splat(c), next[at]);
            power[at] = first[at].mul_add(zero.splat(a), second[at].mul_add(zero.splat(b), highest));
        }
        if group > 0 {
            multiply::<R, PARTS>(third, power, next, spare, &product);
        }
    }

    // Squaring doubles the error of an element near 1, and a large norm takes many squarings. So slow rates beside
    // fast ones would be lost, but that the diagonal's excess over 1 is kept apart for as long as it is small.
    for i in 0..n {
        excess[i] = power[i * n + i];
        power[i * n + i] = one + excess[i];
    }
    while fraction.less(one).any() {
        let goes_on = fraction.less(one);
        multiply::<R, PARTS>(power, power, next, spare, &product);
        for i in 0..n {
            let mut grown = excess[i] * (excess[i] + zero.splat(2.0));
            for k in (0..n).filter(|&k| k != i) {
                grown = power[i * n + k].mul_add(power[k * n + i], grown);
            }
            let is_small = grown.abs().less(zero.splat(0.5));
            excess[i] = R::select(is_small, grown, next[i * n + i] - one);
            next[i * n + i] = R::select(is_small, one + grown, next[i * n + i]);
        }
        for (power, &next) in power.iter_mut().zip(&*next) {
            *power = R::select(goes_on, next, *power);
        }
        fraction = fraction + fraction;
    }
    out.copy_from_slice(&power[(PARTS - 1) * area..]);
    fail_unless(sound, out);
}

/// The power of a half that makes `a` small, and whether there is one.
#[inline(always)]
fn small_fraction<R: Real>(zero: R, n: usize, a: &[R]) -> (R, R::Mask) {
    let (mut fraction, mut sound) = (zero.splat(1.0), zero.splat_mask(true));
    for i in 0..n {
        let mut size = zero.splat(0.0);
        for x in &a[i * n..][..n] {
            size = size + x.abs();
        }
        sound = sound & size.less(zero.splat(f64::INFINITY));
        loop {
            let is_large = sound & zero.splat(SMALL).less(size * fraction);
            if !is_large.any() {
                break;
            }
            fraction = R::select(is_large, fraction * zero.splat(0.5), fraction);
        }
    }
    (fraction, sound)
}

/// The product of two jets.
#[inline(always)]
fn multiply<R: Real, const PARTS: usize>(
    a: &[R],
    b: &[R],
    out: &mut [R],
    spare: &mut [R],
    product: &impl Fn(&[R], &[R], &mut [R]),
) {
    let area = out.len() / PARTS;
    let (value, slope) = out.split_at_mut(area);
    product(&a[..area], &b[..area], value);
    if PARTS == 2 {
        product(&a[..area], &b[area..], slope);
        product(&a[area..], &b[..area], &mut spare[..area]);
        for (slope, &other) in slope.iter_mut().zip(&*spare) {
            *slope = *slope + other;
        }
    }
}
