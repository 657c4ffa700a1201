//! Draws kept in memory, written by each chain straight into the trace's own arrays.

use crate::base::error::Result;
use crate::base::memory;
use crate::base::warnings::Warnings;
use crate::results::store::stream::StreamGroup;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;

pub(crate) struct Arrays {
    groups: Vec<StreamGroup>,
    chains: usize,
    /// By group and then variable: room for every draw of every chain.
    values: Vec<Vec<Vec<f64>>>,
}

/// One chain's share of [`Arrays`].
pub(crate) struct Share<'a> {
    /// By group and then variable: the room that is left, and the size of a draw.
    room: Vec<Vec<(&'a mut [f64], usize)>>,
}

/// How one chain ended.
pub(crate) struct Outcome {
    /// Its `draws` are not yet set.
    pub chain: Chain,
    /// The number of draws that it has in each group.
    pub rows: Vec<usize>,
}

impl Arrays {
    pub fn new(groups: Vec<StreamGroup>, chains: usize) -> Result<Self> {
        let rows = |group: &StreamGroup| chains.saturating_mul(group.draws.unwrap_or(1));
        let sizes = groups.iter().flat_map(|group| {
            let bytes = move |layout: &Layout| 8.0 * rows(group) as f64 * layout.size() as f64;
            (group.layouts.iter()).map(move |layout| (bytes(layout), &layout.name, group.group.name()))
        });
        let total: f64 = sizes.clone().map(|(bytes, ..)| bytes).sum();
        if let Some((bytes, name, group)) = sizes.max_by(|a, b| a.0.total_cmp(&b.0)) {
            let remedies = format!(
                "`{name}` in `{group}` is {:.0}% of it. Stream the draws to disk with \
                 `.store(path)`, keep fewer variables with `.variables([..])`, or take fewer draws.",
                100.0 * bytes / total
            );
            memory::require(total, "the trace", &remedies)?;
        }
        let allocate = |group: &StreamGroup| {
            let zeros = |layout: &Layout| memory::for_draws(rows(group) * layout.size());
            group.layouts.iter().map(zeros).collect()
        };
        let values = groups.iter().map(allocate).collect::<Result<_>>()?;
        Ok(Self { groups, chains, values })
    }

    pub fn shares(&mut self) -> Vec<Share<'_>> {
        let mut shares: Vec<_> = (0..self.chains).map(|_| Share { room: Vec::new() }).collect();
        for (index, (group, arrays)) in self.groups.iter().zip(&mut self.values).enumerate() {
            shares.iter_mut().for_each(|share| share.room.push(Vec::new()));
            for (layout, array) in group.layouts.iter().zip(arrays) {
                let (length, mut rest) = (array.len() / self.chains, array.as_mut_slice());
                for share in &mut shares {
                    let (own, others) = rest.split_at_mut(length);
                    share.room[index].push((own, layout.size()));
                    rest = others;
                }
            }
        }
        shares
    }

    /// Adds warnings that arose during the run to the first group, which is the posterior.
    pub fn warn(&mut self, warnings: &Warnings) {
        let posterior = &mut self.groups[0].group;
        *posterior = posterior.clone().with_warnings(warnings);
    }

    /// Each group is as long as its longest chain, and shorter chains are padded with NaN. Chains after
    /// the last of `outcomes` are left out.
    pub fn into_trace(self, outcomes: &[Outcome], seconds: f64) -> Trace {
        let mut trace = Trace::new();
        for (index, (group, arrays)) in self.groups.into_iter().zip(self.values).enumerate() {
            let rows: Vec<usize> = outcomes.iter().map(|outcome| outcome.rows[index]).collect();
            let longest = group.draws.and(rows.iter().copied().max());
            let arrays = group.layouts.into_iter().zip(arrays).map(|(layout, mut values)| {
                let (size, room) = (layout.size(), group.draws.unwrap_or(1));
                close_up(&mut values, size, room, longest.unwrap_or(1), &rows);
                match longest {
                    Some(draws) => layout.draws(rows.len(), draws, values),
                    None => layout.per_chain(rows.len(), values),
                }
            });
            let chains = outcomes.iter().zip(&rows).map(|(outcome, &draws)| Chain { draws, ..outcome.chain.clone() });
            let mut group = group.group.with_arrays(arrays).with_chains(chains.collect());
            if group.name() == "posterior" {
                group = group.with_attribute("sampling_time", seconds);
            }
            trace = trace.with_group(group);
        }
        trace
    }
}

/// Goes from `room` draws a chain to `kept`, of which chain `c` has written `rows[c]`.
fn close_up(values: &mut Vec<f64>, size: usize, room: usize, kept: usize, rows: &[usize]) {
    for (chain, rows) in rows.iter().enumerate() {
        let (from, to) = (chain * room * size, chain * kept * size);
        if from != to {
            values.copy_within(from..from + rows * size, to);
        }
        values[to + rows * size..to + kept * size].fill(f64::NAN);
    }
    values.truncate(rows.len() * kept * size);
    values.shrink_to_fit();
}

impl Share<'_> {
    /// `row` holds one draw of each of the group's variables in turn.
    pub fn push(&mut self, group: usize, mut row: &[f64]) {
        for (room, size) in &mut self.room[group] {
            let (next, rest) = std::mem::take(room).split_at_mut(*size);
            match next {
                [only] => *only = row[0],
                _ => next.copy_from_slice(&row[..*size]),
            }
            (*room, row) = (rest, &row[*size..]);
        }
    }
}

impl Outcome {
    pub fn failure(&self) -> Option<&str> {
        match &self.chain.status {
            ChainStatus::Failed(cause) => Some(cause),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_chains_are_closed_up_and_padded() {
        let mut values = vec![1., 2., 0., 0., 0., 0., 3., 4., 5., 6., 0., 0.];
        close_up(&mut values, 2, 3, 2, &[1, 2]);
        assert_eq!(format!("{values:?}"), "[1.0, 2.0, NaN, NaN, 3.0, 4.0, 5.0, 6.0]");
    }
}
