//! Whether the way a model is written changes its speed.

mod models;

use ppl::Density;
use ppl::prelude::*;

use crate::Result;
use crate::measure::{figure, gradient_times, some_point, table};
use crate::simulate::Simulator;
use models::*;

const ROWS: usize = 2000;
const GROUPS: usize = 50;
const ITEMS: usize = 20;
const PREDICTORS: usize = 8;

/// The densities of three spellings with fixed sizes, and of the first with `DYN` ones.
macro_rules! four_ways {
    ($data:expr, $elementwise:ident, $whole:ident, $reordered:ident, [$($size:ident $open:ident),*]) => {
        [
            $elementwise::<$($size),*>::from_data($data)?.density(),
            $whole::<$($size),*>::from_data($data)?.density(),
            $reordered::<$($size),*>::from_data($data)?.density(),
            $elementwise::<$($open),*>::from_data($data)?.density(),
        ]
    };
}

pub fn run() -> Result<()> {
    let data = &simulated();
    table("µs per gradient | element-wise | whole arrays | reordered | `DYN` | worst / best");
    let claims = four_ways!(data, Claims, WholeClaims, ReorderedClaims, [ROWS DYN, GROUPS DYN]);
    compare("Poisson with exposure", claims)?;
    let robust = four_ways!(data, Robust, WholeRobust, ReorderedRobust, [ROWS DYN, PREDICTORS DYN]);
    compare("Student-t regression", robust)?;
    let crossed = four_ways!(data, Crossed, WholeCrossed, ReorderedCrossed, [ROWS DYN, GROUPS DYN, ITEMS DYN]);
    compare("crossed effects", crossed)?;
    let volatility = four_ways!(data, Volatility, WholeVolatility, ReorderedVolatility, [ROWS DYN]);
    compare("stochastic volatility", volatility)?;
    let matches = four_ways!(data, Matches, WholeMatches, ReorderedMatches, [ROWS DYN, GROUPS DYN]);
    compare("paired comparisons", matches)?;
    let lifetimes = four_ways!(data, Lifetimes, WholeLifetimes, ReorderedLifetimes, [ROWS DYN, GROUPS DYN]);
    compare("Weibull lifetimes", lifetimes)
}

fn simulated() -> Data {
    let mut random = Simulator::new();
    let exposure: Vec<_> = (0..ROWS).map(|_| (0.3 * random.normal()).exp()).collect();
    Data::new()
        .with("group", random.indices(ROWS, GROUPS))
        .with("rival", random.indices(ROWS, GROUPS))
        .with("item", random.indices(ROWS, ITEMS))
        .with("design", random.rows::<PREDICTORS>(ROWS))
        .with("x", random.normals(ROWS))
        .with("y", random.normals(ROWS))
        .with("count", random.indices(ROWS, 6))
        .with("won", random.indices(ROWS, 2))
        .with("lifetime", exposure.clone())
        .with("exposure", exposure)
        .dim("J", GROUPS)
        .dim("I", ITEMS)
}

fn compare(name: &str, mut densities: [Density; 4]) -> Result<()> {
    let point = some_point(densities[0].dim());
    let logps = densities.each_mut().map(|density| density.logp(&point));
    if !logps.iter().all(|logp| (logp / logps[0] - 1.0).abs() < 1e-10) {
        return Err(format!("the spellings of {name} have different densities: {logps:?}").into());
    }
    let mut times = gradient_times(&mut densities)?;
    let figures: Vec<_> = times.iter().map(|time| figure(1e6 * time)).collect();
    times.sort_by(f64::total_cmp);
    println!("| {name} | {} | {:.2} |", figures.join(" | "), times[3] / times[0]);
    Ok(())
}
