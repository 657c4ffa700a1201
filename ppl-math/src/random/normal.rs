//! The standard normal, by Marsaglia and Tsang's ziggurat (2000).
//!
//! All but about 0.2% of draws take one table look-up and one multiplication, in every lane at
//! once; the rest finish one lane at a time. So every CPU backend gives the same bits.

use super::bits::{one_to_two, random_bits};
use super::{MAX_TRIES, Sequence};
use crate::lanes::{Mask, Real};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::sync::LazyLock;

const LAYERS: usize = 2048;

/// Where the tail begins: the value at which layers of equal area just reach the peak.
pub const TAIL: f64 = 4.216370409511897;

/// The tables of [`std_normal`], with which another implementation can make the same draws.
pub struct Ziggurat {
    /// Each layer's width. So that one gather serves, its low 16 bits hold the fraction of the
    /// width that lies wholly under the curve; that changes the width by less than `2^-36`.
    pub widths: [f64; LAYERS],
    /// The height of each layer's floor, and then of the peak.
    pub heights: [f64; LAYERS + 1],
}

pub static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(|| {
    let mut heights = [0.0; LAYERS + 1];
    heights[1] = curve(TAIL);
    let area = TAIL * heights[1] + FRAC_PI_2.sqrt() * libm::erfc(TAIL * FRAC_1_SQRT_2);
    let mut edges = [0.0; LAYERS + 1];
    (edges[0], edges[1]) = (area / heights[1], TAIL);
    for layer in 2..=LAYERS {
        heights[layer] = heights[layer - 1] + area / edges[layer - 1];
        edges[layer] = (-2.0 * libm::log(heights[layer])).max(0.0).sqrt();
    }
    let widths = std::array::from_fn(|layer| {
        let inner = (edges[layer + 1] / edges[layer] * 65536.0) as u64;
        f64::from_bits(edges[layer].to_bits() & !0xffff | inner)
    });
    Ziggurat { widths, heights }
});

fn curve(x: f64) -> f64 {
    libm::exp(-0.5 * x * x)
}

#[inline(always)]
pub fn std_normal<R: Real>(key: [R; 2], counter: u64) -> R {
    key[0].enable(
        #[inline(always)]
        move || {
            let bits = random_bits(key, counter);
            let (x, inner) = propose(bits, &ZIGGURAT);
            if inner.all() {
                return x;
            }
            std::hint::cold_path();
            finish_lanes(key[0], key[1], counter, bits, R::select(inner, x, x.splat(f64::NAN)))
        },
    )
}

/// A point in a random layer, and whether it is surely under the curve. The low 11 bits choose the
/// layer, the twelfth the sign, and the top 52 the place.
#[inline(always)]
fn propose<R: Real>(bits: R, ziggurat: &Ziggurat) -> (R, R::Mask) {
    let width = bits.bits_lookup(&ziggurat.widths);
    let place = one_to_two(bits);
    let sign = bits.bits_shl(52).bits_and(bits.splat(-0.0));
    let x = (place - bits.splat(1.0)).bits_xor(sign) * width;
    (x, place.less(one_to_two(width.bits_shl(48))))
}

/// Draws the lanes of `found` that are NaN.
#[inline(never)]
fn finish_lanes<R: Real>(first_key: R, second_key: R, counter: u64, bits: R, found: R) -> R {
    found.enable(
        #[inline(always)]
        move || {
            found.build(
                #[inline(always)]
                |lane| match found.lane(lane) {
                    x if x.is_nan() => finish([first_key.lane(lane), second_key.lane(lane)], counter, bits.lane(lane)),
                    x => x,
                },
            )
        },
    )
}

fn finish(key: [f64; 2], counter: u64, mut bits: f64) -> f64 {
    let ziggurat = &*ZIGGURAT;
    let mut sequence = Sequence::new(key, counter);
    for _ in 0..MAX_TRIES {
        let (x, inner) = propose(bits, ziggurat);
        let layer = bits.to_bits() as usize % LAYERS;
        if inner {
            return x;
        }
        if layer == 0 {
            return if x.abs() < TAIL { x } else { tail(&mut sequence).copysign(x) };
        }
        let (floor, ceiling) = (ziggurat.heights[layer], ziggurat.heights[layer + 1]);
        if floor + sequence.uniform() * (ceiling - floor) < curve(x) {
            return x;
        }
        bits = sequence.bits();
    }
    f64::NAN
}

/// A normal beyond `TAIL`, by rejection from an exponential.
fn tail(sequence: &mut Sequence) -> f64 {
    for _ in 0..MAX_TRIES {
        let excess = -libm::log(sequence.uniform()) / TAIL;
        if sequence.uniform() < curve(excess) {
            return TAIL + excess;
        }
    }
    f64::NAN
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::tests::{assert_uniform, normal_cdf};

    #[test]
    fn the_layers_end_at_the_peak() {
        assert!((ZIGGURAT.heights[LAYERS] - 1.0).abs() < 1e-11);
    }

    #[test]
    fn the_tail_has_the_conditional_distribution() {
        let mut sequence = Sequence::new(crate::random::key(1, "test", "tail", 0, 0), 0);
        let ranks = (0..50_000).map(|_| normal_cdf(-tail(&mut sequence)) / normal_cdf(-TAIL));
        assert_uniform("tail", ranks.collect());
    }
}
