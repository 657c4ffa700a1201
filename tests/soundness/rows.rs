//! The rewrites of sums over rows against the unoptimised density, with data on both sides of each choice.

use ppl::Result;
use ppl::prelude::*;

use crate::loops::agrees;
use crate::support::{agrees_at, wave};

model! {
    model Counts<const N: usize, const J: usize, const H: usize>(
        group: [Idx<J>; N], kind: [Idx<H>; N], x: [f64; N], #[observed] y: [i64; N], #[observed] again: [i64; N],
    ) {
        a: [f64; J] ~ Normal(0.0, 1.0);
        c: [f64; H] ~ Normal(0.0, 1.0);
        shape ~ LogNormal(0.0, 1.0);
        y ~ Poisson(exp(a[group] + c[kind] * x));
        again ~ NegativeBinomial(exp(a[group] - x), shape);
    }

    model Tails<const N: usize>(x: [f64; N], stretch: f64) {
        nu ~ LogNormal(0.0, 1.0);
        a ~ Normal(0.0, 1.0);
        for n in 1..N {
            target += StudentT(stretch * nu, a, exp(a * x[n - 1])).logp(x[n]);
            target += if x[n] > 1.3 { log_ndtr(a - x[n] * x[n - 1]) } else { stretch * a * ln(nu + x[n] * x[n]) };
            target += if x[n] < a { sin(a * x[n]) } else { exp(-x[n] * nu) };
        }
    }

    model Shares<const J: usize, const K: usize>(n: [i64; J], #[observed] y: [[i64; K]; J], total: f64) {
        phi: [f64; K] ~ Dirichlet([1.0; K]);
        p: [[f64; K]; J] ~ Dirichlet(total * phi);
        for j in 0..J {
            y[j] ~ Multinomial(n[j], p[j]);
            let tilted = softmax(n[j] * 0.001 * phi + p[j]);
            target += Categorical(tilted).logp(0) + sum(tilted) * tilted[K - 1] + sum(1..K, |k| tilted[k]);
        }
    }

    /// Loops over one range, of which only some may become one.
    model Neighbours<const N: usize, const K: usize>(x: [[f64; K]; N]) {
        a: [f64; K] ~ Normal(0.0, 1.0);
        for n in 0..N {
            let u = sin(a * x[n]);
            let v = array(0..K, |k| cos(u[k] + u[K - 1 - k] + if k > 0 { u[k - 1] } else { 0.0 }));
            let w = exp(v - max(v)) * u;
            target += sin(sum(w * v) + w[0] * sum(u)) + max(w);
        }
        let b = tanh(a);
        let c = b / sum(exp(b));
        target += sum(0..K, |k| sin(c[k] * b[K - 1 - k]) + c[k] * b[k]);
    }
}

model! {
    model Panels<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], #[observed] y: [f64; N], #[observed] won: [i64; N],
    ) {
        a: [f64; J] ~ Normal(0.0, 1.0);
        b: [f64; J] ~ Normal(0.0, 1.0);
        y ~ Normal(a[group] + b[group] * x, 2.0);
        won ~ BernoulliLogit(a[group] * x - b[group]);
        // In the rows that skip it, the argument is one for which `lgamma` has no finite value.
        target += sum(if x > 0.0 { lgamma(ceil(x) * exp(a[group]) + floor(x)) } else { min(0.5, b[group] * x) });
    }
}

#[test]
fn many_small_groups_agree() -> Result<()> {
    for (rows, groups) in [(16, 8), (45, 9), (100, 33), (131, 12), (1300, 600)] {
        let group = Vec::from_iter((0..rows).map(|row| if row % 7 == 0 { row * row } else { row } % groups));
        let data = Data::new().with("group", group).with("x", wave(rows, 1)).with("y", wave(rows, 2));
        let data = data.with("won", Vec::from_iter((0..rows).map(|row| row % 3 % 2)));
        agrees(&<Panels>::from_data(&data.dim("J", groups))?, 1e-11)?;
    }
    Ok(())
}

#[test]
fn counts_agree_however_many_are_large_or_alike() -> Result<()> {
    for (rows, large_every, distinct) in
        [(0, 1, 1), (1, 1, 1), (90, 1000, 90), (90, 9, 90), (90, 2, 90), (90, 1, 90), (400, 50, 2), (600, 70, 600)]
    {
        let count = |row: usize| (row % 5 + if (row + 1).is_multiple_of(large_every) { 700 } else { 0 }) as i64;
        let (x, column) = (wave(distinct, 1), |of: &dyn Fn(usize) -> i64| Vec::from_iter((0..rows).map(of)));
        let data = Data::new()
            .with("group", column(&|row| row as i64 % 20))
            .with("kind", column(&|row| row as i64 / 20 % 2))
            .with("x", Vec::from_iter((0..rows).map(|row| x[row % distinct])))
            .with("y", column(&count))
            .with("again", column(&|row| count(row + 3)));
        let model = <Counts>::from_data(&data.dim("J", 20).dim("H", 2))?;
        let explained = model.explain();
        assert!(explained.contains("a loop of their own") && explained.contains("once for each value"), "{explained}");
        agrees(&model, 1e-11)?;
    }
    Ok(())
}

#[test]
fn logarithms_agree_with_small_and_large_coefficients() -> Result<()> {
    for (rows, stretch) in [(0, 1.0), (1, 1.0), (41, 1.0), (41, 200.0), (41, 1e9), (70_000, 3.0)] {
        let model = <Tails>::new(wave(rows, 2), stretch)?;
        assert!(model.explain().contains("logs: a sum"));
        agrees(&model, 1e-11)?;
    }
    Ok(())
}

#[test]
fn rows_of_shares_agree() -> Result<()> {
    for (rows, parts, scale, total) in
        [(0, 2, 1, 3.0), (1, 1, 1, 3.0), (19, 3, 1, 3.0), (19, 3, 90, 1e4), (2, 17, 1, 600.0)]
    {
        let y = Vec::from_iter((0..rows).map(|row| Vec::from_iter((0..parts).map(|part| (row + part) % 4 * scale))));
        let n = Vec::from_iter(y.iter().map(|row| row.iter().sum::<i64>()));
        let data = Data::new().with("y", y).with("n", n).with("total", total);
        let model = <Shares>::from_data(&data.dim("K", parts as usize))?;
        assert!(model.explain().contains("shares: "));
        agrees(&model, 1e-10)?;
        agrees_at(&model, &vec![f64::NAN; model.dim()], 1e-10)?;
    }
    Ok(())
}

#[test]
fn neighbouring_loops_agree() -> Result<()> {
    [(1, 1), (19, 3), (2, 21), (9, 9)].into_iter().try_for_each(|(rows, width)| {
        let x = Vec::from_iter((0..rows).map(|row| wave(width, row)));
        agrees(&<Neighbours>::new(x)?, 1e-11)
    })
}
