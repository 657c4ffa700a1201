//! Times reading and binding a large table.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pico_args::Arguments;
use ppl::prelude::*;
use serde_json::json;

use crate::Result;
use crate::measure::{self, figure, number, peak_memory, table, timed};
use crate::simulate::Simulator;

const COLUMNS: [&str; 10] = ["county", "y", "a", "b", "c", "d", "e", "f", "g", "h"];

model! {
    pub model Survey<const N: usize, const J: usize, const K: usize>(
        county: [Idx<J>; N], x: [[f64; K]; N], #[observed] y: [f64; N],
    ) {
        alpha: [f64; J] ~ Normal(0.0, 1.0);
        beta: [f64; K] ~ Normal(0.0, 1.0);
        y ~ Normal(alpha[county] + matvec(x, beta), 1.0);
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    let sizes = crate::names(arguments, &["1000000", "10000000"])?;
    table("rows | file, MB | reading, s | binding, s | peak / binary size, read | and bound");
    let path = std::env::current_exe()?.with_extension("csv");
    for rows in sizes {
        let rows: usize = rows.parse()?;
        write_table(&path, rows)?;
        let megabytes = fs::metadata(&path)?.len() as f64 / 1e6;
        let report = measure::child(1, &["probe-read", &path.to_string_lossy()]);
        fs::remove_file(&path)?;
        let (report, binary) = (report?, (rows * COLUMNS.len() * size_of::<f64>()) as f64);
        let times = ["read_s", "bind_s"].map(|name| figure(number(&report, name)));
        let peaks = ["read_peak", "peak"].map(|name| figure(number(&report, name) / binary));
        let (times, peaks) = (times.join(" | "), peaks.join(" | "));
        println!("| {rows} | {megabytes:.0} | {times} | {peaks} |");
    }
    Ok(())
}

/// A column of labels, and nine of numbers with all their digits.
fn write_table(path: &Path, rows: usize) -> Result<()> {
    let (mut file, mut random) = (BufWriter::new(File::create(path)?), Simulator::new());
    writeln!(file, "{}", COLUMNS.join(","))?;
    for county in random.indices(rows, 100) {
        write!(file, "county {county}")?;
        (1..COLUMNS.len()).try_for_each(|_| write!(file, ",{}", random.normal()))?;
        writeln!(file)?;
    }
    Ok(file.flush()?)
}

pub fn probe(mut arguments: Arguments) -> Result<()> {
    let path: PathBuf = arguments.free_from_str()?;
    let idle = peak_memory();
    let (data, reading) = timed(|| Data::read(path));
    let (data, read_peak) = (data?.matrix("x", &COLUMNS[2..]), peak_memory() - idle);
    let (model, binding) = timed(|| Survey::<DYN, DYN, DYN>::from_data(&data));
    model?;
    let report = json!({
        "read_s": reading.cpu,
        "bind_s": binding.cpu,
        "read_peak": read_peak,
        "peak": peak_memory() - idle,
    });
    println!("{report}");
    Ok(())
}
