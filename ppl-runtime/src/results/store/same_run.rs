//! Whether a store holds the very run that is to be resumed.

use super::gaps;
use super::read::Opened;
use crate::base::error::{Result, refusal};
use crate::results::trace::array::Array;
use crate::results::trace::comparison::describe_difference;
use crate::results::trace::group::Group;
use crate::results::trace::layout::Layout;

/// `planned` are the groups of the finished run, of which the first `streamed` are drawn.
pub(super) fn check_same_run(opened: &Opened, chains: &[usize], planned: &[Group], streamed: usize) -> Result<()> {
    let Some(numbers) = &opened.contents.manifest.streamed else {
        return Err(refusal("it was saved, not streamed, so it has no checkpoints".to_owned()));
    };
    let difference = match numbers == chains {
        true => difference(opened, planned, streamed)?,
        false => Some(format!("its chains are {numbers:?}, not {chains:?}")),
    };
    difference.map_or(Ok(()), |what| Err(refusal(format!("it holds another run: {what}"))))
}

fn difference(opened: &Opened, planned: &[Group], streamed: usize) -> Result<Option<String>> {
    let held = gaps::put_back(opened.trace.groups.clone());
    let names = |groups: &[Group]| groups.iter().map(Group::name).collect::<Vec<_>>().join(", ");
    if names(&held) != names(planned) || opened.progress.iter().any(|progress| progress.rows.len() != streamed) {
        return Ok(Some(format!("its groups are {}, not {}", names(&held), names(planned))));
    }
    // The first release recorded less, and named some axes otherwise.
    let is_old = opened.contents.manifest.version == 1;
    let agree = |held: &Layout, planned: &Layout| if is_old { are_compatible(held, planned) } else { held == planned };
    // Changed data also changes attributes, but this names the cause.
    for (held, planned) in held.iter().zip(planned).skip(streamed) {
        for name in held.variables().chain(planned.variables().filter(|name| held.find(name).is_none())) {
            let same = match (held.find(name), planned.find(name)) {
                (Some(held), Some(planned)) => {
                    agree(&held.layout, &planned.layout) && held.fetch()? == planned.fetch()?
                        || is_old && held.is_same_data(planned)
                }
                _ => false,
            };
            if !same {
                return Ok(Some(format!("its data `{name}` is different")));
            }
        }
    }
    for (position, (held, planned)) in held.iter().zip(planned).enumerate() {
        let mut expected = planned.attributes.clone();
        expected.retain(|name, _| !is_old || held.attributes.contains_key(name));
        if let Some(difference) = describe_difference(&held.attributes, &expected) {
            return Ok(Some(difference));
        }
        // What an earlier release finished needs no more rows, so their shape may have changed since.
        if position >= streamed || is_old && opened.trace.is_complete() && held.name == "log_likelihood" {
            continue;
        }
        if !held.variables().eq(planned.variables()) {
            return Ok(Some(format!("its `{}` has other variables", held.name)));
        }
        for ((array, planned), header) in
            held.arrays.iter().zip(&planned.arrays).zip(&opened.contents.headers[position])
        {
            let Array { layout, .. } = array;
            if !agree(&Layout { shape: header.shape.clone(), ..layout.clone() }, &planned.layout) {
                return Ok(Some(format!("its `{}` has another shape or other labels in `{}`", layout.name, held.name)));
            }
        }
    }
    Ok(None)
}

/// Whether the same rows fit both, under whatever labels `held` has.
fn are_compatible(held: &Layout, planned: &Layout) -> bool {
    let mut labels = held.labels.iter().zip(&planned.labels).zip(held.dims.iter().zip(&planned.dims));
    (&held.shape, held.data_type, held.coding.one_based)
        == (&planned.shape, planned.data_type, planned.coding.one_based)
        && labels.all(|((held, planned), (dim, new_dim))| held == planned || held.is_none() && dim != new_dim)
}
