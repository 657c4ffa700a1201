//! Computing on arrays of draws. Axes are known by their names, and a result is an array like any other.

mod axes;
mod display;
mod elementwise;
mod places;
mod statistics;
#[cfg(test)]
mod tests;

use crate::base::error::Result;
use crate::base::wording::unknown;
use crate::results::trace::array::Array;
use crate::results::trace::layout::{Freedom, Layout};
use crate::results::trace::values::{DataType, Values};

/// A longer name would only be in the way, and could grow without end in a loop.
const LONGEST_NAME: usize = 80;

fn is_of_draws(dim: &str) -> bool {
    dim == "chain" || dim == "draw"
}

impl Array {
    fn axis(&self, dim: &str) -> Result<usize> {
        let found = self.dims().iter().position(|own| own == dim);
        found.ok_or_else(|| {
            unknown(&format!("`{}` has no axis", self.name()), dim, self.dims().iter().map(String::as_str))
        })
    }

    /// Reals with some of its axes.
    fn layout_with(&self, name: &str, axes: impl IntoIterator<Item = usize>) -> Layout {
        let name = if name.chars().count() > LONGEST_NAME { "value" } else { name };
        let own = &self.layout;
        let start = Layout::scalar(name, DataType::Real);
        axes.into_iter()
            .fold(start, |layout, axis| layout.axis(&own.dims[axis], own.shape[axis], own.labels[axis].clone()))
    }

    /// An array that is computed from this one, and so has its chains if it has any.
    fn derived(&self, layout: Layout, values: impl Into<Values>) -> Self {
        let mut array = Self::from_parts(Layout { freedom: Freedom::Derived, ..layout }, values);
        if array.is_sampled() {
            array.origin = self.origin.clone();
        }
        array
    }

    /// How many draws each chain has before its padding. `None` if it lacks one of those axes.
    fn chain_lengths(&self) -> Option<Vec<usize>> {
        self.is_sampled().then(|| match self.origin.get() {
            Some(origin) => origin.chains.iter().map(|chain| chain.draws).collect(),
            None => vec![self.shape()[1]; self.shape()[0]],
        })
    }

    /// What says whether the element at a row-major place was drawn, and is no padding.
    fn is_drawn(&self) -> impl Fn(usize) -> bool + use<> {
        let lengths = self.chain_lengths().filter(|lengths| lengths.iter().any(|&length| length < self.shape()[1]));
        let (size, draws) = (self.draw_size(), self.shape().get(1).copied().unwrap_or(0));
        move |place| lengths.as_ref().is_none_or(|lengths| place / size % draws < lengths[place / size / draws])
    }
}
