//! What the numbers of an array of indices stand for.

use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Coding {
    /// Whether the values count from 1, as the user's data did.
    pub one_based: bool,
    /// The dimension that the values index, with its labels.
    pub categories: Option<(String, Arc<[String]>)>,
}

impl Coding {
    /// The value that stands for the first category.
    pub fn first(&self) -> f64 {
        f64::from(self.one_based)
    }

    /// The position of the category that a value stands for.
    pub fn position(&self, value: f64) -> Option<usize> {
        (value >= self.first()).then(|| (value - self.first()) as usize)
    }
}
