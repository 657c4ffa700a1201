//! Units in which sums and powers of draws neither overflow nor vanish.

/// A power of two, so that dividing by it is exact, which brings finite `low` and `high` within ±2.
pub(crate) fn unit_for(low: f64, high: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    f64::from_bits(low.abs().max(high.abs()).to_bits() & EXPONENT_BITS).max(f64::MIN_POSITIVE)
}
