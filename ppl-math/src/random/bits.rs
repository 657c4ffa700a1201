//! Keys, counters, and the hash that turns them into random bits.

use crate::lanes::Real;

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output of SplitMix64 at position `x`, which is a bijection.
#[inline(always)]
pub(crate) const fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// The counter of pass `index` of a loop. Each loop's run of counters starts at a hashed place,
/// so runs overlap only by chance: about `passes * runs / 2^64` for each run.
#[inline(always)]
pub const fn count(counter: u64, index: i64) -> u64 {
    mix(counter).wrapping_add(index as u64)
}

/// The start of a run of counters for a sampler's own use, apart from any that `count` gives.
#[inline(always)]
pub(super) const fn branch(counter: u64) -> u64 {
    mix(!counter)
}

/// 64 random bits in each lane.
///
/// The counter is the same in all lanes, so it is hashed once, on the scalar unit; keys are hashes
/// already. The vector rounds, a Feistel network on 32-bit products (which every instruction set
/// has), then only need to hide that the two were combined by exclusive or.
#[inline(always)]
pub(super) fn random_bits<R: Real>(key: [R; 2], counter: u64) -> R {
    key[0].enable(
        #[inline(always)]
        move || {
            let start = (key[0].bits_xor(key[0].splat_bits(mix(counter))), key[1]);
            let (left, right) = round(round(round(round(start))));
            left.bits_xor(right)
        },
    )
}

#[inline(always)]
fn round<R: Real>((left, right): (R, R)) -> (R, R) {
    let swapped = left.bits_swap_halves();
    (right.bits_add(left.bits_mul_low(swapped)), swapped)
}

/// The number in `1.0..2.0` whose mantissa is the top 52 bits.
#[inline(always)]
pub(super) fn one_to_two<R: Real>(bits: R) -> R {
    bits.bits_shr(12).bits_or(bits.splat(1.0))
}

/// The keys of one variable, for one seed and purpose.
#[derive(Clone, Copy, Debug)]
pub struct Stream([u64; 2]);

impl Stream {
    pub fn new(seed: u64, purpose: &str, variable: &str) -> Self {
        Self([0; 2]).absorb(seed, 0).absorb_text(purpose).absorb_text(variable)
    }

    /// The bits of a key. The top bit of each exponent is clear, so neither half is NaN, whose
    /// bits some targets do not preserve.
    #[inline]
    pub fn key(self, chain: u64, draw: u64) -> [f64; 2] {
        self.absorb(chain, draw).0.map(|half| f64::from_bits(half & !(1 << 62)))
    }

    /// The state from which another implementation, such as a card's, can make the same keys.
    pub fn words(self) -> [u64; 2] {
        self.0
    }

    #[inline]
    fn absorb(self, first: u64, second: u64) -> Self {
        let (mut left, mut right) = (self.0[0] ^ first, self.0[1] ^ second);
        for _ in 0..4 {
            (left, right) = (right, left ^ mix(right));
        }
        Self([left, right])
    }

    fn absorb_text(self, text: &str) -> Self {
        let words =
            text.as_bytes().chunks(8).map(|chunk| chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        words.fold(self.absorb(text.len() as u64, 1), |state, word| state.absorb(word, 0))
    }
}

/// The key of one draw of a variable. [`Stream`] gives the same keys without reading the names again.
pub fn key(seed: u64, purpose: &str, variable: &str, chain: u64, draw: u64) -> [f64; 2] {
    Stream::new(seed, purpose, variable).key(chain, draw)
}
