//! Hands tasks to workers that each own their state.

use std::sync::Mutex;

/// How many tasks can run at once.
pub(crate) fn available() -> usize {
    #[cfg(feature = "parallel")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    1
}

/// Runs `work` on each task with whichever worker is free, and returns the results in task order.
pub(crate) fn share<W: Send, T: Send, R: Send>(
    workers: &mut [W],
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(&mut W, T) -> R + Sync,
) -> Vec<R> {
    let tasks = Mutex::new(tasks.enumerate());
    let next = || tasks.lock().ok()?.next();
    let run = |worker: &mut W| {
        let results = std::iter::from_fn(next).map(|(place, task)| (place, work(worker, task)));
        results.collect::<Vec<_>>()
    };
    #[cfg(feature = "parallel")]
    let mut results: Vec<_> = {
        use rayon::prelude::*;
        workers.par_iter_mut().flat_map_iter(run).collect()
    };
    #[cfg(not(feature = "parallel"))]
    let mut results: Vec<_> = workers.iter_mut().flat_map(run).collect();
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}
