//! Summaries of each element, made without keeping the draws.

use super::view::View;
use crate::backends::forward::moments::Moments;
use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::attribute::Attribute;
use crate::results::trace::coding::Coding;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::{Freedom, Layout};
use crate::results::trace::values::DataType;

/// The mean, standard deviation and range of each element of some variables, over all draws.
///
/// Each array has its variable's own shape, dimensions and labels. Draws in which an element is
/// NaN are left out of that element's summaries. An angle has the circular mean and standard
/// deviation, as in a [`Summary`](crate::Summary).
#[derive(Clone, Debug, PartialEq)]
pub struct ElementSummaries {
    group: &'static str,
    trace: Trace,
}

type Statistic = fn(&Moments, usize) -> f64;

/// Each statistic's name, the fewest draws that define it, and its value.
const STATISTICS: [(&str, f64, Statistic); 5] = [
    ("mean", 1.0, Moments::mean),
    ("sd", 2.0, Moments::sd),
    ("min", 1.0, |moments, element| moments.values[element].min),
    ("max", 1.0, |moments, element| moments.values[element].max),
    ("count", 0.0, |moments, element| moments.values[element].count),
];

impl ElementSummaries {
    /// `describe` gives a group the run's attributes.
    pub(super) fn new(
        group: &'static str,
        views: &[View],
        moments: &[Moments],
        describe: impl Fn(Group) -> Group,
    ) -> Self {
        let mut trace = Trace::new();
        for (statistic, fewest, value) in STATISTICS {
            let array = |(View { layout, elements }, moments): (&View, &Moments)| {
                let first = if matches!(statistic, "sd" | "count") { 0.0 } else { layout.coding.first() };
                let value = |at: usize| {
                    let element = elements.as_ref().map_or(at, |elements| elements[at]);
                    if moments.values[element].count >= fewest { first + value(moments, element) } else { f64::NAN }
                };
                let (data_type, freedom) = (DataType::Real, Freedom::Derived);
                Layout { data_type, freedom, coding: Coding::default(), circular: false, ..layout.clone() }
                    .filled((0..layout.size()).map(value).collect())
            };
            let arrays = views.iter().zip(moments).map(array);
            let group = Group::new(&format!("{group}_{statistic}")).with_arrays(arrays);
            trace = trace.with_group(describe(group));
        }
        Self { group, trace }
    }

    fn get(&self, statistic: &str, variable: &str) -> Result<&Array> {
        (self.trace).get(&format!("{}_{statistic}", self.group), variable)
    }

    /// Each element's mean.
    pub fn mean(&self, variable: &str) -> Result<&Array> {
        self.get("mean", variable)
    }

    /// Each element's standard deviation, with `n - 1` as the divisor unless it is an angle.
    pub fn sd(&self, variable: &str) -> Result<&Array> {
        self.get("sd", variable)
    }

    /// Each element's smallest draw.
    pub fn min(&self, variable: &str) -> Result<&Array> {
        self.get("min", variable)
    }

    /// Each element's largest draw.
    pub fn max(&self, variable: &str) -> Result<&Array> {
        self.get("max", variable)
    }

    /// How many draws of each element were not NaN.
    pub fn count(&self, variable: &str) -> Result<&Array> {
        self.get("count", variable)
    }

    /// A fact about the run, such as `drawn` or `failed_draws`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.trace.attribute(name)
    }

    /// A trace, to save or to add to a fit, with groups such as `predictions_mean`.
    pub fn into_trace(self) -> Trace {
        self.trace
    }
}
