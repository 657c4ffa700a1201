//! Hands tasks to workers that each own their state.

use std::sync::{Mutex, PoisonError};

use super::audience::Audience;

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
    let (count, idle) = (workers.len(), Mutex::new(workers.iter_mut()));
    let (tasks, results) = (Mutex::new(tasks.enumerate()), Mutex::new(Vec::new()));
    let next = || tasks.lock().ok()?.next();
    at_once(count, &|| {
        let Some(worker) = idle.lock().ok().and_then(|mut idle| idle.next()) else { return };
        while let Some((place, task)) = next() {
            Audience::unwind_if_gone();
            let result = work(worker, task);
            let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
            if results.len() <= place {
                results.resize_with(place + 1, || None);
            }
            results[place] = Some(result);
        }
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().flatten().collect()
}

/// It is not generic, so that rayon's code is compiled once and not for each caller.
fn at_once(count: usize, run: &(dyn Fn() + Sync)) {
    cfg_select! {
        feature = "parallel" => {
            use rayon::prelude::*;
            (0..count).into_par_iter().for_each(|_| run());
        }
        _ => (0..count).for_each(|_| run()),
    }
}
