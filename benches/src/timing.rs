//! Clocks, and comparisons in which the rivals take turns.

use std::hint::black_box;
use std::time::Instant;

use cpu_time::ProcessTime;
use ppl::{Density, Error, ErrorKind, Result};

/// How often a measurement is repeated, to take its least: other work on a machine only adds time.
pub const REPEATS: usize = 9;

const BATCH_SECONDS: f64 = 0.02;

/// Seconds.
#[derive(Clone, Copy)]
pub struct Timing {
    /// By the clock.
    pub wall: f64,
    /// Of all threads.
    pub cpu: f64,
}

/// What `work` gives, and how long it takes.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Timing) {
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    let result = work();
    let (wall, cpu) = (wall.elapsed().as_secs_f64(), cpu.elapsed().as_secs_f64());
    (result, Timing { wall, cpu })
}

/// Infinite if there are none.
pub fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

/// An unconstrained point near the origin with no two coordinates alike.
pub fn some_point(dim: usize) -> Vec<f64> {
    (1..=dim).map(|at| 0.3 * (at as f64).sin()).collect()
}

/// The CPU seconds of one call of each rival.
pub fn in_turns(rivals: &mut [impl FnMut()]) -> Vec<f64> {
    let time = |rival: &mut dyn FnMut(), count: usize| timed(|| (0..count).for_each(|_| rival())).1.cpu;
    let mut counts = vec![1; rivals.len()];
    for (rival, count) in rivals.iter_mut().zip(&mut counts) {
        while time(rival, *count) < BATCH_SECONDS {
            *count *= 2;
        }
    }
    let mut times = vec![Vec::new(); rivals.len()];
    for _ in 0..3 * REPEATS {
        for ((rival, &count), times) in rivals.iter_mut().zip(&counts).zip(&mut times) {
            times.push(time(rival, count) / count as f64);
        }
    }
    times.into_iter().map(least).collect()
}

/// The CPU seconds of one gradient of each density.
pub fn gradient_times(densities: &mut [Density]) -> Result<Vec<f64>> {
    gradient_times_at(densities, some_point)
}

/// The same, at the point that a function gives for each dimension.
pub fn gradient_times_at(densities: &mut [Density], point: impl Fn(usize) -> Vec<f64>) -> Result<Vec<f64>> {
    let mut rivals = Vec::new();
    for density in densities {
        let point = valid(point(density.dim()), density)?;
        let mut gradient = point.clone();
        rivals.push(move || _ = black_box(density.logp_grad(black_box(&point), &mut gradient)));
    }
    Ok(in_turns(&mut rivals))
}

/// The same for four gradients at once, as the chains of a fit ask for them.
pub fn batch_times(densities: &mut [Density]) -> Result<Vec<f64>> {
    let mut rivals = Vec::new();
    for density in densities {
        let points = valid(some_point(density.dim()), density)?.repeat(4);
        let mut gradients = points.clone();
        rivals.push(move || _ = black_box(density.try_logp_grad_batch(&points, &mut gradients, &mut [0.0; 4])));
    }
    Ok(in_turns(&mut rivals))
}

/// An invalid point could take a short cut.
fn valid(point: Vec<f64>, density: &mut Density) -> Result<Vec<f64>> {
    match density.try_logp(&point)?.is_finite() {
        true => Ok(point),
        false => Err(Error::new(ErrorKind::Request, "the density is not finite at the point where it is timed")),
    }
}
