//! The models, and their data.

use std::ops::Range;
use std::sync::Mutex;

use ppl::prelude::*;

model! {
    /// It has one of everything that must count once, or be taken over all the rows.
    pub model Sales<const N: usize, const G: usize, const K: usize>(
        town: [Idx<G>; N], wealth: [f64; G], area: [f64; N], design: [[f64; K]; N],
        #[observed] survey: f64, #[observed] price: [Option<f64>; N],
    ) {
        logged = ln(area);
        #[pinned]
        let centre = mean(logged);
        #[pinned]
        let spread = sd(logged);
        #[pinned]
        let count = N;
        #[pinned]
        let means = mean(0..N, |n| design[n]);
        #[pinned]
        let range = max(area) - min(area);
        #[initval(centre)]
        level ~ Normal(centre, range);
        tau ~ HalfNormal(1.0);
        base: [f64; G] ~ Normal(level + 0.1 * wealth, tau);
        slope ~ Normal(0.0, spread);
        effects: [f64; K] ~ Normal(0.0, 1.0);
        per_row = slope / count;
        mu = base[town] + slope * (logged - centre) / spread + matvec(design, effects) - dot(means, effects);
        price ~ Normal(mu, 0.5);
        survey ~ Normal(level, 2.0);
        target += -0.3 * slope * slope - 0.01 * tau * sum(mu * mu) + 0.02 * N * slope;
    }
}

/// Runs at each evaluation of `Mean` on this rank, with `mu`.
pub static MISCHIEF: Mutex<fn(f64)> = Mutex::new(|_| {});

fn watched(mu: f64) -> (f64, [f64; 1]) {
    let mischief = *MISCHIEF.lock().unwrap();
    mischief(mu);
    (mu, [1.0])
}

model! {
    extern fn watch(mu: f64) -> f64 = watched;

    /// A mixture with a state for each row. Where `shift` is 0, its posterior is normal.
    pub model Mean<const N: usize>(shift: f64, #[observed] noise: [Option<f64>; N], #[observed] y: [f64; N]) {
        mu ~ Normal(1.0, 0.5);
        noise ~ Normal(1.0, 1.0);
        is_shifted: [bool; N] ~ Bernoulli(0.3);
        y ~ Normal(watch(mu) + shift * is_shifted, noise + shift * mu);
    }
}

pub const ROWS: usize = 30;

/// No third of the rows has all the towns or all the kinds, and the first of each in order is among the last rows.
pub fn sales(rows: Range<usize>) -> Data {
    let area = |row: usize| 50.0 + 40.0 * (row as f64).sin() + row as f64;
    let town = |row: usize| ["York", "Hull", "Leeds", "Bath"][row / 10 + row % 2];
    let kind = |row: usize| ["semi", "flat", "barn"][(row + 5 * (row % 2)) / 12];
    let price = |row: usize| (row % 7 != 3).then(|| area(row).ln() + 0.4 * (3.0 * row as f64).cos());
    Data::new()
        .with("town", Vec::from_iter(rows.clone().map(town)))
        .with("kind", Vec::from_iter(rows.clone().map(kind)))
        .with("area", Vec::from_iter(rows.clone().map(area)))
        .with("floor", Vec::from_iter(rows.clone().map(|row| (row % 3) as f64)))
        .with("price", Vec::from_iter(rows.map(price)))
        .with("wealth", [2.0, -1.0, 0.5, 1.0])
        .with("survey", 4.0)
        .dummies("kinds", ["kind"])
        .matrix("design", ["kinds", "floor"])
}

pub fn measured(row: usize) -> f64 {
    2.0 + (row as f64).sin()
}

/// The share of one of two ranks.
pub fn half(rank: usize) -> Range<usize> {
    [0..11, 11..ROWS][rank].clone()
}

pub fn measurements(rows: Range<usize>) -> Data {
    Data::new().with("noise", vec![1.0; rows.len()]).with("y", Vec::from_iter(rows.map(measured))).with("shift", 0.0)
}
