//! Gives each pin its value over the rows of all ranks.

use ppl_abi::{Merge, Split, Total};
use serde_json::Value;

use crate::backends::mpi::world::{Breach, World, reals_from_json, reals_to_json};
use crate::base::error::{contain, invalid};
use crate::program::bound::Bound;
use crate::program::tables::SplittingTable;

pub(super) fn pins<'a>(split: &'a Split<'static>) -> impl Iterator<Item = &'a Total<'static>> {
    split.totals.iter().filter(|total| total.merge == Merge::Pin)
}

/// A total may read others, as a spread reads a mean. Each round settles those that read only settled ones.
pub(super) fn fill_pins(world: World, table: &SplittingTable, dim: usize, bound: &mut Bound) -> Result<(), Breach> {
    let split = &table.splits[dim];
    if split.totals.is_empty() {
        return Ok(());
    }
    // The kernel's own entries may be ones that other kernels have another use for.
    let own = || table.splits.iter().flat_map(|split| split.totals).filter(|total| total.merge != Merge::Pin);
    let first = own().map(|total| total.entry).fold(bound.data.len(), usize::min);
    let displaced = bound.data.split_off(first);
    bound.data.resize(own().map(|total| total.entry + 1).fold(first, usize::max), Vec::new());
    for _ in 0..split.totals.len() {
        let ranks = world.exchange(contain(|| {
            let outputs = (table.totals)(bound);
            Ok(split.totals.iter().map(|total| reals_to_json(&outputs[total.output])).collect())
        }))?;
        let mut is_settled = true;
        for (at, total) in split.totals.iter().enumerate() {
            let all = merged(total.merge, ranks.iter().map(|rank| &rank[at]));
            is_settled &= reals_to_json(&all) == reals_to_json(&bound.data[total.entry]);
            bound.data[total.entry] = all;
        }
        if is_settled {
            break;
        }
    }
    bound.data.truncate(first);
    bound.data.extend(displaced);
    // Kernels take NaN for a pin that is not filled in, and would compute it from their own rows.
    for pin in pins(split) {
        if let Some(value) = bound.data[pin.entry].iter().find(|value| !value.is_finite()) {
            let message = format!("the pinned `{}` comes to {value} over the rows of all ranks", pin.pin);
            return Err(Breach::Failed(invalid(message)));
        }
    }
    Ok(())
}

/// In the order of the ranks, so that each gets the same bits.
fn merged<'a>(merge: Merge, ranks: impl Iterator<Item = &'a Value>) -> Vec<f64> {
    let pair = |(a, b): (f64, f64)| {
        let value = match merge {
            Merge::Sum => a + b,
            Merge::Max if b > a || b.is_nan() => b,
            Merge::Max | Merge::Pin => a,
        };
        // Processors differ in the bits of the NaNs that they make.
        if value.is_nan() { f64::NAN } else { value }
    };
    ranks.map(reals_from_json).reduce(|all, own| all.into_iter().zip(own).map(pair).collect()).unwrap_or_default()
}
