//! The results of a density's data-only work.

use std::ops::Deref;

/// The numbers in a line of the processor's cache.
const LINE: usize = 8;

/// One array of the cache. It begins on a line, since a vector that straddles two loads at half speed.
#[derive(Debug)]
pub struct CacheEntry {
    values: Vec<f64>,
    skipped: usize,
}

impl From<Vec<f64>> for CacheEntry {
    fn from(mut values: Vec<f64>) -> Self {
        let length = values.len();
        values.reserve_exact(LINE - 1);
        let skipped = values.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LINE;
        values.resize(length + skipped, 0.0);
        values.copy_within(..length, skipped);
        Self { values, skipped }
    }
}

impl Deref for CacheEntry {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.values[self.skipped..]
    }
}
