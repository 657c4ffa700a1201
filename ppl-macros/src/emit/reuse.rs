//! Prints what prediction must know of a model, and the kernel for its statistics.

use super::info::{axes, list};
use crate::ir::Graph;
use crate::model::Model;
use crate::pipeline::Kernels;
use crate::reuse::Use;

pub(super) fn members(graph: &Graph, model: &Model, kernels: &Kernels) -> String {
    let statistics = list(kernels.reuse.statistics.iter().enumerate(), |(position, statistic)| {
        format!(
            "rt::Statistic {{ pin: {:?}, has_value: {}, axes: {}, data: &{:?}, dims: &{:?} }}",
            model.pins.get(position).map(|pin| (&pin.name, pin.entry)),
            statistic.value.is_some(),
            axes(graph, &statistic.axes),
            Vec::from_iter(&statistic.data),
            Vec::from_iter(&statistic.dims),
        )
    });
    let uses = list(&kernels.reuse.uses, |(variable, found)| match found {
        Use::Axis(dim, reach) => format!("({variable}, rt::Use::Axis({dim}, rt::Reach::{reach:?}))"),
        _ => format!("({variable}, rt::Use::{found:?})"),
    });
    let function = kernels.statistics.as_ref().map(|kernel| super::rust::statistics(graph, model, kernel));
    format!("const REUSE: rt::Reuse = rt::Reuse {{ statistics: {statistics}, uses: {uses} }};\n")
        + &function.unwrap_or_default()
}
