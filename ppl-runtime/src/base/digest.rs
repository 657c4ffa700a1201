//! A hash for checksums, for the identity of a model, and for seeding.

/// A 64-bit hash that, unlike the standard library's, is the same in every release. It detects
/// accidents, not forgery.
#[derive(Clone, Copy)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn new() -> Self {
        Self(0)
    }

    /// One round of SplitMix64, a bijection of the state for any word.
    pub fn word(self, word: u64) -> Self {
        let mut state = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(state ^ (state >> 31))
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().map(|word| u64::from_le_bytes(*word));
        words.chain(rest.iter().map(|&byte| u64::from(byte))).fold(self.word(bytes.len() as u64), Self::word)
    }

    pub fn reals(self, values: &[f64]) -> Self {
        let words = values.iter().map(|value| value.to_bits());
        words.fold(self.word(values.len() as u64), Self::word)
    }

    pub fn finish(self) -> u64 {
        self.0
    }
}
