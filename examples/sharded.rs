//! Times the gradient of a logistic regression whose rows are divided among the ranks of an MPI job.
//!
//! `mpirun -n 2 target/release/examples/sharded [ROWS]`. Each rank makes only its own rows, and they are the same rows
//! however many ranks there are, so every run prints the same log density.

use std::time::Instant;

use ppl::prelude::*;
use ppl::{Error, ErrorKind};

model! {
    model Clicks<const N: usize, const G: usize>(
        site: [Idx<G>; N], price: [f64; N], age: [f64; N], #[observed] clicked: [bool; N],
    ) {
        slopes: [f64; 2] ~ Normal(0.0, 1.0);
        spread ~ HalfNormal(1.0);
        base: [f64; G] ~ Normal(0.0, spread);
        #[pinned]
        let centre = mean(price);
        clicked ~ BernoulliLogit(base[site] + slopes[0] * (price - centre) + slopes[1] * age);
    }
}

const SITES: usize = 20;
const GRADIENTS: usize = 101;

/// A number from 0 to 1 that follows from the row and the column alone (SplitMix64).
fn uniform(row: usize, column: u64) -> f64 {
    let mut state = (4 * row as u64 + column + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (state ^ (state >> 31)) as f64 / 2.0_f64.powi(64)
}

fn simulate(rows: std::ops::Range<usize>) -> Data {
    let column = |column| Vec::from_iter(rows.clone().map(|row| uniform(row, column)));
    let clicked = |row| uniform(row, 3) < 1.0 / (1.0 + (uniform(row, 1) - uniform(row, 2)).exp());
    Data::new()
        .with("site", Vec::from_iter(rows.clone().map(|row| (uniform(row, 0) * SITES as f64) as usize)))
        .with("price", column(1))
        .with("age", column(2))
        .with("clicked", Vec::from_iter(rows.clone().map(clicked)))
        .dim("G", SITES)
}

fn main() -> ppl::Result<()> {
    let rows = std::env::args().nth(1).map_or(Ok(10_000_000), |rows| rows.parse::<usize>());
    let rows = rows.map_err(|_| Error::new(ErrorKind::Request, "the one argument is the number of rows"))?;
    let mut ranks = Ranks::join()?;
    let (rank, count) = (ranks.rank(), ranks.count());
    let data = simulate(rows * rank / count..rows * (rank + 1) / count);
    let Some(model) = ranks.shard::<Clicks<DYN, DYN>>(&data, "N")? else { return Ok(()) };

    let mut density = model.density();
    let position = Vec::from_iter((0..density.dim()).map(|at| uniform(at, 0) - 0.5));
    let (mut gradient, mut seconds, mut logp) = (position.clone(), Vec::new(), 0.0);
    for _ in 0..GRADIENTS {
        let began = Instant::now();
        logp = density.try_logp_grad(&position, &mut gradient)?;
        seconds.push(began.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    let median = 1e6 * seconds[GRADIENTS / 2];
    println!("ranks: {count}, rows: {rows}, log density: {logp:.10e}, median gradient: {median:.1} µs");
    Ok(())
}
