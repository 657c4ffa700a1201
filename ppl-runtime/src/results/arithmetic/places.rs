//! Walks through row-major values in the order of other axes.

/// For each axis of a walk, how far into the values each of its positions leads.
pub(super) struct Places(pub Vec<Vec<usize>>);

/// The distance between neighbours along each axis.
pub(super) fn strides(shape: &[usize]) -> Vec<usize> {
    (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect()
}

impl Places {
    /// Along some axes of an array, at the first position of the others.
    pub fn along(shape: &[usize], axes: impl IntoIterator<Item = usize>) -> Self {
        let strides = strides(shape);
        Self(axes.into_iter().map(|axis| (0..shape[axis]).map(|position| position * strides[axis]).collect()).collect())
    }

    /// Every place, with the last axis changing fastest.
    pub fn iter(&self) -> Box<dyn Iterator<Item = usize> + '_> {
        self.0.iter().fold(Box::new(std::iter::once(0)), |outer, axis| {
            Box::new(outer.flat_map(move |start| axis.iter().map(move |offset| start + offset)))
        })
    }
}
