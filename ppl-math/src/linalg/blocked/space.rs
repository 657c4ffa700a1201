//! Working memory that outlives a call, since fresh pages cost as much as the work that fills them.

use std::cell::RefCell;

/// The numbers in a line of the processor's cache. A vector that straddles two loads at half speed.
pub(super) const LINE: usize = 8;

thread_local! {
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// Numbers of any value, which begin on a line.
pub(super) struct Space(Vec<f64>);

impl Space {
    pub fn new() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }

    pub fn take(&mut self, length: usize) -> &mut [f64] {
        if self.0.len() < length + LINE {
            self.0 = vec![0.0; length + LINE];
        }
        let skipped = self.0.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LINE;
        &mut self.0[skipped..][..length]
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
    }
}

/// A step between rows of whole lines. An odd number of them spreads a column over the whole cache.
pub(super) fn padded(columns: usize) -> usize {
    (columns.div_ceil(LINE) | 1) * LINE
}
