//! Large copies from the card, on every thread.
//!
//! The driver's own copy into ordinary memory takes one thread, which mostly waits for new pages to be mapped.

use std::sync::{Mutex, PoisonError};

use super::driver::{Memory, Pinned, Stream};
use crate::base::error::Result;
use crate::base::workers;

/// What a thread copies at a time: one huge page.
const PIECE: usize = 1 << 18;
/// More threads than this would only wait for the bus.
const MOST_THREADS: usize = 16;

/// Pinning memory takes longer than copying it, so what has been pinned is kept.
static SPARE: Mutex<Vec<(Stream, Pinned)>> = Mutex::new(Vec::new());

/// Copies the first words of `memory`, once `stream` has done its work.
pub(super) fn download(stream: &Stream, memory: &Memory, values: &mut [f64]) -> Result<()> {
    let threads = workers::available().min(values.len() / PIECE).min(MOST_THREADS);
    if threads < 2 {
        return stream.download(memory, 0, values);
    }
    let spare = || SPARE.lock().unwrap_or_else(PoisonError::into_inner);
    let carrier = |_| spare().pop().map_or_else(|| Ok((Stream::new()?, Pinned::new(PIECE)?)), Ok);
    let mut carriers = (0..threads).map(carrier).collect::<Result<Vec<_>>>()?;
    stream.wait()?;
    let copied =
        workers::share(&mut carriers, values.chunks_mut(PIECE).enumerate(), |(stream, staged), (number, piece)| {
            let staged = &mut staged.values_mut()[..piece.len()];
            stream.download(memory, number * PIECE, staged).map(|()| piece.copy_from_slice(staged))
        });
    spare().extend(carriers);
    copied.into_iter().collect()
}
