//! Visits every element of a group with its draws side by side, in bounded memory.

use std::ops::Range;

use crate::base::error::Result;
use crate::results::trace::array::{Array, Block};
use crate::results::trace::group::Group;

/// From memory, a few cache lines of each draw.
const ELEMENTS_IN_MEMORY: usize = 16;
/// From disk, as many elements as make this many values.
const VALUES_FROM_DISK: usize = 1 << 20;

/// The draws that a scan takes: every `stride`th of each chain, without the padding.
pub(crate) struct Selection {
    chains: Vec<(usize, Range<usize>)>,
    stride: usize,
}

impl Selection {
    pub fn all(group: &Group) -> Self {
        Self::thinned(group, usize::MAX)
    }

    /// At most `limit` evenly spaced draws of each chain.
    pub fn thinned(group: &Group, limit: usize) -> Self {
        let lengths = group.chains().iter().map(|chain| chain.draws);
        let stride = lengths.clone().max().unwrap_or(0).div_ceil(limit).max(1);
        let chains = lengths.map(|length| 0..length).enumerate().collect();
        Self { chains, stride }
    }

    /// The first `limit` draws of each chain.
    pub fn first(group: &Group, limit: usize) -> Self {
        Self { chains: group.chains().iter().map(|chain| 0..chain.draws.min(limit)).enumerate().collect(), stride: 1 }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// How many draws are taken from each chain.
    pub fn lengths(&self) -> Vec<usize> {
        self.chains.iter().map(|(_, draws)| draws.len().div_ceil(self.stride)).collect()
    }

    pub fn block(&self, elements: Range<usize>) -> Block {
        Block { elements, chains: self.chains.clone(), stride: self.stride }
    }

    /// The selected draws of one element, chain after chain.
    pub fn column(&self, array: &Array, element: usize) -> Result<Vec<f64>> {
        let mut draws = Vec::new();
        array.read_block(&self.block(element..element + 1), &mut draws)?;
        Ok(draws)
    }

    /// Maps the draws of every element of some sampled arrays, giving a result for each array.
    pub fn scan<Scratch: Default, T: Send>(
        &self,
        arrays: &[&Array],
        visit: impl Fn(&mut Scratch, &Array, usize, &[f64]) -> T + Sync,
    ) -> Vec<Result<Vec<T>>> {
        let rows: usize = self.lengths().iter().sum();
        let mut tasks = Vec::new();
        for (index, array) in arrays.iter().enumerate() {
            let most = (VALUES_FROM_DISK / rows.max(1)).max(1);
            let width = if array.unread().is_some() { most } else { most.min(ELEMENTS_IN_MEMORY) };
            let size = array.draw_size();
            tasks.extend((0..size).step_by(width).map(|at| (index, at..size.min(at + width))));
        }
        let run = |(buffer, scratch): &mut (Vec<f64>, Scratch), task: &(usize, Range<usize>)| {
            let (array, elements) = (arrays[task.0], task.1.clone());
            array.read_block(&self.block(elements.clone()), buffer)?;
            let columns = elements
                .enumerate()
                .map(|(column, element)| visit(scratch, array, element, &buffer[column * rows..][..rows]));
            Ok(columns.collect())
        };
        let values = tasks.iter().map(|task| task.1.len() * rows).sum();
        let mut results: Vec<Result<Vec<T>>> = arrays.iter().map(|_| Ok(Vec::new())).collect();
        for (task, part) in tasks.iter().zip(map_tasks(&tasks, values, run)) {
            match (&mut results[task.0], part) {
                (Ok(whole), Ok::<Vec<T>, _>(part)) => whole.extend(part),
                (result @ Ok(_), Err(error)) => *result = Err(error),
                (Err(_), _) => {}
            }
        }
        results
    }
}

#[cfg_attr(not(feature = "parallel"), allow(unused_variables))]
fn map_tasks<Task: Sync, State: Default, T: Send>(
    tasks: &[Task],
    values: usize,
    run: impl Fn(&mut State, &Task) -> T + Sync,
) -> Vec<T> {
    // Below this, waking threads costs more than it saves.
    #[cfg(feature = "parallel")]
    if values > 200_000 {
        use rayon::prelude::*;
        return tasks.par_iter().map_init(State::default, &run).collect();
    }
    let mut state = State::default();
    tasks.iter().map(|task| run(&mut state, task)).collect()
}

/// The group's arrays over `[chain, draw, ..]`.
pub(crate) fn sampled_arrays(group: &Group) -> Vec<&Array> {
    group.arrays.iter().filter(|array| array.is_sampled()).collect()
}

/// Passes each value of a scalar statistic along one chain to `visit`, with its draw.
pub(crate) fn for_each_draw(
    array: &Array,
    chain: usize,
    draws: usize,
    mut visit: impl FnMut(usize, f64),
) -> Result<()> {
    const DRAWS_AT_ONCE: usize = 1 << 14;
    let mut buffer = Vec::new();
    for start in (0..draws).step_by(DRAWS_AT_ONCE) {
        let chains = vec![(chain, start..draws.min(start + DRAWS_AT_ONCE))];
        array.read_block(&Block { elements: 0..1, chains, stride: 1 }, &mut buffer)?;
        buffer.iter().zip(start..).for_each(|(&value, draw)| visit(draw, value));
    }
    Ok(())
}

/// A statistic of `sample_stats` with one value a draw.
pub(crate) fn statistic<'a>(stats: &'a Group, name: &str) -> Option<&'a Array> {
    stats.find(name).filter(|array| array.is_sampled() && array.draw_size() == 1)
}
