//! Prints what the runtime needs in order to divide a model's rows among processes.

use super::rust::of_data;
use crate::analyse::sharding::{Splits, Total};
use crate::elaborate::Model;
use crate::ir::Graph;
use crate::schedule::Kernel;

pub struct Sharding {
    /// A copy of the model's. The order of a graph's nodes settles that of operands, which a feature must not change.
    pub graph: Graph,
    pub splits: Splits,
    /// It gives the totals of all the splits, in order.
    pub totals: Option<Kernel>,
}

/// The members `SPLITS` and `totals` of `impl Kernels`.
pub(super) fn members(model: &Model, sharding: &Sharding) -> String {
    let mut outputs = 0..;
    let mut total = |Total { pin, entry, merge, .. }: &Total| {
        let (pin, output) = (&model.pins[*pin].name, outputs.next().unwrap_or_default());
        format!("rt::Total {{ pin: {pin:?}, output: {output}, entry: {entry}, merge: rt::Merge::{merge:?} }}, ")
    };
    let split = |split: &Result<Vec<Total>, String>| {
        let totals: String = split.iter().flatten().map(&mut total).collect();
        format!("rt::Split {{ obstacle: {:?}, totals: &[{totals}] }}, ", split.as_ref().err())
    };
    let splits: String = sharding.splits.iter().map(split).collect();
    let totals = sharding.totals.as_ref().map(|kernel| of_data("totals", &sharding.graph, model, kernel));
    format!("const SPLITS: &'static [rt::Split<'static>] = &[{splits}];\n{}", totals.unwrap_or_default())
}
