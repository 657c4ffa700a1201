//! Predicting some of a fit's rows and groups, in any order, gives that part of predicting them all.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::groups::{Baseline, Centred, Steps};
use super::*;

model! {
    model Shares<const N: usize, const G: usize, const H: usize>(
        g: [Idx<G>; N], h: [Idx<H>; N], x: [f64; N], #[observed] y: [f64; N],
    ) {
        share ~ Dirichlet([2.0; G]);
        #[ordered]
        rung: [f64; H] ~ Normal(0.0, 1.0);
        both: [[f64; H]; G] ~ Normal(0.0, 1.0);
        #[pinned]
        let centre = mean(x);
        level = array(0..N, |n| {
            G * cumsum(share)[g[n]] + rung[H - 1 - h[n]] + softmax(both[g[n]])[h[n]] * (x[n] - centre) + 0.1 * h[n]
        });
        y ~ Normal(level, 1.0);
    }

    model Walk<const N: usize, const G: usize>(g: [Idx<G>; N], size: [f64; G], #[observed] y: [f64; N]) {
        b ~ Normal(0.0, 1.0);
        state[0] ~ Normal(0.0, 1.0);
        for j in 1..G {
            state[j] ~ Normal(state[j - 1], 1.0);
        }
        level = state - dot(state, size) / sum(size) + b * (size - mean(size));
        y ~ Normal(level[g], 1.0);
    }
}

const GROUPS: [&str; 5] = ["west", "north", "south", "east", "centre"];
const RUNGS: [&str; 3] = ["low", "medium", "high"];
const ROWS: usize = 15;

/// These rows of one table.
fn data(rows: &[usize]) -> Data {
    let column = |value: &dyn Fn(usize) -> f64| rows.iter().map(|&row| value(row)).collect::<Vec<_>>();
    Data::new()
        .with("g", rows.iter().map(|row| GROUPS[row % 5]).collect::<Vec<_>>())
        .with("h", rows.iter().map(|row| RUNGS[row % 3]).collect::<Vec<_>>())
        .with("x", column(&|row| (row as f64).sin()))
        .with("y", column(&|row| (row as f64).cos()))
}

/// The same with a table of the rows' own groups, which lists them as they first appear.
fn data_with_groups(rows: &[usize]) -> Data {
    let groups: Vec<usize> = rows.iter().map(|row| row % 5).collect();
    let first: Vec<usize> = (0..groups.len()).filter(|&at| !groups[..at].contains(&groups[at])).collect();
    let names: Vec<&str> = first.iter().map(|&at| GROUPS[groups[at]]).collect();
    let sizes: Vec<f64> = first.iter().map(|&at| 1.0 + groups[at].pow(2) as f64).collect();
    data(rows).join(Data::new().with("g", names).with("size", sizes), "g")
}

/// The draws of `level` for each row, whether it runs along the rows or along the groups.
fn levels(drawn: &Trace, rows: &[usize]) -> Result<Vec<Vec<f64>>> {
    let level = drawn.predictions("level")?;
    let (values, width) = (level.to_f64(), level.shape()[2]);
    let place = |at: usize| match level.labels("G") {
        Some(labels) => labels.iter().position(|label| label == GROUPS[rows[at] % 5]).unwrap(),
        None => at,
    };
    Ok((0..rows.len()).map(|at| values[place(at)..].iter().copied().step_by(width).collect()).collect())
}

fn holds_for<M: Model>(bind: fn(&Data) -> Result<M>, data: fn(&[usize]) -> Data) -> Result<()> {
    let (mut rng, all) = (SmallRng::seed_from_u64(1), Vec::from_iter(0..ROWS));
    let model = bind(&data(&all).labels("G", GROUPS).labels("H", RUNGS))?;
    let fitted = model.sample().chains(2).tune(30).draws(9).seed(1).quiet(true).run()?;
    let expected = levels(&model.predictions(&fitted).run()?, &all)?;
    for _ in 0..40 {
        let mut rows = all.clone();
        rows.shuffle(&mut rng);
        rows.truncate(rng.random_range(1..=ROWS));
        let drawn = bind(&data(&rows).without("y"))?.predictions(&fitted).run()?;
        assert_eq!(warnings(&drawn), "", "rows {rows:?}");
        assert_eq!(
            levels(&drawn, &rows)?,
            Vec::from_iter(rows.iter().map(|&row| expected[row].clone())),
            "rows {rows:?}"
        );
    }
    Ok(())
}

#[test]
fn part_of_the_rows_gives_part_of_the_predictions() -> Result<()> {
    holds_for(Steps::<DYN, DYN>::from_data, data)?;
    holds_for(Centred::<DYN, DYN>::from_data, data)?;
    holds_for(Baseline::<DYN, DYN>::from_data, data)?;
    holds_for(Shares::<DYN, DYN, DYN>::from_data, data)?;
    holds_for(Walk::<DYN, DYN>::from_data, data_with_groups)
}
