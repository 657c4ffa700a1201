//! A model's data, as groups of a trace.

use std::sync::Arc;

use ppl_abi::Element;

use super::array::{Array, Source};
use super::group::Group;
use super::groups::Trace;
use super::layout::{Layout, coding_of};
use super::values::{DataType, Values};
use crate::base::error::Result;
use crate::program::bound::Bound;

/// Bound data is copied into a trace only when someone asks for it.
struct BoundData {
    bound: Arc<Bound>,
    position: usize,
}

impl Source for BoundData {
    fn read(&self, layout: &Layout) -> Result<Values> {
        let mut values = self.bound.data[self.position].clone();
        if layout.coding.one_based {
            values.iter_mut().for_each(|value| *value += 1.0);
        }
        Ok(Values::from_reals(layout.data_type, values))
    }
}

fn data_group(bound: &Arc<Bound>, name: &str, observed: bool) -> Group {
    let mut group = Group::new(name);
    for (position, info) in bound.info.data.iter().enumerate() {
        if info.observed != observed || bound.absent.contains(&position) || bound.is_sharded(info.axes) {
            continue;
        }
        let one_based = observed && bound.given_as.one_based[position];
        let data_type = match info.element {
            Element::Real => DataType::Real,
            Element::Bool if !info.optional && !one_based => DataType::Bool,
            _ => DataType::Integer,
        };
        let mut layout = Layout::of_axes(bound, info.name, info.axes, data_type);
        if observed {
            layout.coding = coding_of(bound, info.element, one_based);
        }
        let bound = Arc::clone(bound);
        group.push(Array::lazy(layout, Arc::new(BoundData { bound, position })));
    }
    group
}

impl Group {
    pub(crate) fn observed_data(bound: &Arc<Bound>) -> Self {
        data_group(bound, "observed_data", true)
    }

    /// `name` is `constant_data` or `predictions_constant_data`.
    pub(crate) fn constant_data(bound: &Arc<Bound>, name: &str) -> Self {
        data_group(bound, name, false)
    }
}

impl Trace {
    /// Adds `observed_data` and `constant_data`, which share the model's memory until read.
    pub(crate) fn with_data(self, bound: &Arc<Bound>) -> Self {
        self.with_group(Group::observed_data(bound)).with_group(Group::constant_data(bound, "constant_data"))
    }
}
