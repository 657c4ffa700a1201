//! What a result shows of each variable that a plan keeps.

use super::align::Alignment;
use crate::backends::forward::plan::Plan;
use crate::program::bound::Bound;
use crate::results::trace::layout::Layout;

pub(super) struct View {
    pub layout: Layout,
    /// The row-major elements that are shown, in order. `None` if all are, as they lie.
    pub elements: Option<Vec<usize>>,
}

impl View {
    /// One for each output, along the labels of `shown`. An axis such as `K - 1` stays whole.
    /// `skipped` has dimensions, each with the number of rows that come before those of `shown`.
    pub fn of_outputs(plan: &Plan, shown: &Bound, skipped: &[(usize, usize)]) -> Vec<Self> {
        let view = |&variable: &usize| {
            let (axes, mut layout) = (shown.info.variables[variable].axes, Layout::of_variable(&plan.bound, variable));
            let mut alignment = Alignment::between(shown, &plan.bound, axes);
            for (at, axis) in axes.iter().enumerate() {
                match axis.dim() {
                    Some(dim) => {
                        (layout.shape[at], layout.labels[at]) =
                            (shown.dims[dim], shown.labels[dim].as_deref().map(Into::into));
                        if let Some(&(_, first)) = skipped.iter().find(|rows| rows.0 == dim) {
                            alignment.axes[at] = (first..first + shown.dims[dim]).map(Some).collect();
                        }
                    }
                    None => alignment.axes[at] = (0..layout.shape[at]).map(Some).collect(),
                }
            }
            let elements = (!alignment.is_identity()).then(|| alignment.columns().iter().map(|pair| pair.1).collect());
            Self { layout, elements }
        };
        plan.outputs.iter().map(view).collect()
    }
}
