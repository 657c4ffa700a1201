//! Clocks, memory, child processes and tables.

use std::hash::{DefaultHasher, Hasher};
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use cpu_time::ProcessTime;
use ppl::Density;
use serde_json::Value;

use crate::Result;

/// How often a measurement is repeated, to take its least: other work on a machine only adds time.
const REPEATS: usize = 9;

pub fn use_one_thread() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    Ok(pool.use_current_thread().build_global()?)
}

/// Seconds. CPU time is that of all threads.
#[derive(Clone, Copy)]
pub struct Timing {
    pub wall: f64,
    pub cpu: f64,
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Timing) {
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    let result = work();
    let (wall, cpu) = (wall.elapsed().as_secs_f64(), cpu.elapsed().as_secs_f64());
    (result, Timing { wall, cpu })
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

/// An unconstrained point near the origin with no two coordinates alike.
pub fn some_point(dim: usize) -> Vec<f64> {
    (1..=dim).map(|at| 0.3 * (at as f64).sin()).collect()
}

/// The CPU seconds of one gradient of each density, measured in turns.
pub fn gradient_times(densities: &mut [Density]) -> Result<Vec<f64>> {
    const BATCH_SECONDS: f64 = 0.02;
    let time = |density: &mut Density, count: usize| {
        let point = some_point(density.dim());
        let mut gradient = vec![0.0; point.len()];
        let evaluate = |_| _ = black_box(density.logp_grad(black_box(&point), &mut gradient));
        timed(|| (0..count).for_each(evaluate)).1.cpu
    };
    let mut counts = Vec::new();
    for density in &mut *densities {
        // An invalid point could take a short cut.
        if !density.try_logp(&some_point(density.dim()))?.is_finite() {
            return Err("the density is not finite at the point where it is timed".into());
        }
        let mut count = 1;
        while time(density, count) < BATCH_SECONDS {
            count *= 2;
        }
        counts.push(count);
    }
    let mut times = vec![Vec::new(); densities.len()];
    for _ in 0..3 * REPEATS {
        for ((density, &count), times) in densities.iter_mut().zip(&counts).zip(&mut times) {
            times.push(time(density, count) / count as f64);
        }
    }
    Ok(times.into_iter().map(least).collect())
}

/// The most bytes that this process has had in memory. Only Linux tells; elsewhere NaN.
pub fn peak_memory() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kilobytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
    1024.0 * kilobytes.unwrap_or(f64::NAN)
}

/// Makes `peak_memory` start again from what is in memory now.
pub fn reset_peak_memory() {
    let _ = std::fs::write("/proc/self/clear_refs", "5");
}

/// A fingerprint of draws, to tell whether two processes made the same ones.
pub fn fingerprint<'a>(values: impl IntoIterator<Item = &'a f64>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (values.into_iter()).for_each(|value| hasher.write_u64(value.to_bits()));
    hasher.finish()
}

/// Runs this program again, and returns the JSON that it prints.
pub fn child(threads: usize, arguments: &[&str]) -> Result<Value> {
    let output = Command::new(std::env::current_exe()?)
        .args(arguments)
        .env("RAYON_NUM_THREADS", threads.to_string())
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(format!("`{}` failed: {}", arguments.join(" "), output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn number(report: &Value, field: &str) -> f64 {
    report[field].as_f64().unwrap_or(f64::NAN)
}

/// Prints a row that compares a child on one thread and on two. The child reports `wall_s` and
/// a `fingerprint`.
pub fn compare_threads(name: &str, arguments: &[&str]) -> Result<()> {
    let pair = |_| Ok([child(1, arguments)?, child(2, arguments)?]);
    let runs = (0..REPEATS).map(pair).collect::<Result<Vec<_>>>()?;
    let [one, two] = [0, 1].map(|at| least(runs.iter().map(|run| number(&run[at], "wall_s"))));
    let is_first = |run: &Value| run["fingerprint"] == runs[0][0]["fingerprint"];
    let same = if runs.iter().flatten().all(is_first) { "yes" } else { "NO" };
    println!("| {name} | {} | {} | {:.2} | {same} |", figure(one), figure(two), one / two);
    Ok(())
}

pub const THREAD_COLUMNS: &str = "model | one thread, s | two threads, s | speed-up | same draws";

/// Prints the head of a Markdown table, whose columns are separated by bars.
pub fn table(columns: &str) {
    println!("| {columns} |\n| --- |{}", " ---: |".repeat(columns.matches('|').count()));
}

/// A number to three significant digits, or whole if it has more.
pub fn figure(value: f64) -> String {
    let places = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0);
    format!("{value:.*}", if value == 0.0 { 0 } else { places as usize })
}
