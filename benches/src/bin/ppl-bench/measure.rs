//! Memory, child processes and tables.

use std::hash::{DefaultHasher, Hasher};
use std::process::{Command, Stdio};

pub use ppl_benchmarks::timing::*;
use serde_json::Value;

use crate::Result;

pub fn use_one_thread() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    Ok(pool.use_current_thread().build_global()?)
}

/// The smallest bulk effective sample size, counting one that is undefined as 0.
#[cfg(any(feature = "reproducers", feature = "spellings"))]
pub fn min_ess_bulk(summary: &ppl::Summary) -> f64 {
    least(summary.rows().iter().map(|row| row.ess_bulk.max(0.0)))
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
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
