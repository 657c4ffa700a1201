//! Each rewrite against the unoptimised density, on the data that is most likely to break it.

use ppl::prelude::*;
use proptest::prelude::{Strategy, any, prop, proptest};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{agrees_at, agrees_everywhere, assert_close, backends, wave};

/// A model that each rewrite applies to, with some switched off.
macro_rules! everything {
    ($name:ident $(, $off:ident)*) => {
        model! {
            $(#[without($off)])*
            model $name<const N: usize, const J: usize>(
                group: [Idx<J>; N], x: [f64; N], #[observed] y: [f64; N], #[observed] hit: [bool; N],
            ) {
                a: [f64; J] ~ Normal(0.0, 1.0);
                b ~ Normal(0.0, 1.0);
                sigma ~ HalfNormal(1.0);
                y ~ Normal(a[group] + b * x, sigma);
                hit ~ BernoulliLogit(exp(a)[group] * b + x);
                let mut level = 0.0;
                for n in 0..N {
                    level = 0.5 * level + exp(-(x[n] - b).powi(2));
                }
                target += -level * sum(0..N, |n| sum(0..J, |j| softplus(a[j]) * x[n].powi(2)));
            }
        }
    };
}
everything!(Everything);
everything!(Nothing, all);
everything!(FirstHalf, fuse, collapse, logs, shard);
everything!(SecondHalf, hoist, precompute, merge, split, lanes);

model! {
    model Regression<const N: usize, const K: usize, const J: usize>(
        group: [Idx<J>; N], x: [[f64; K]; N], scale: [f64; N], #[observed] y: [Option<f64>; N],
    ) {
        intercept: [f64; J] ~ Normal(0.0, 1.0);
        slope: [f64; K] ~ Normal(0.0, 1.0);
        sigma ~ HalfNormal(1.0);
        y ~ Normal(intercept[group] + matvec(x, slope), sigma * scale);
    }

    model Panel<const I: usize, const T: usize>(x: [[f64; T]; I], w: [[f64; T]; I], #[observed] y: [[f64; T]; I]) {
        a: [f64; I] ~ Normal(0.0, 1.0);
        sigma: [f64; I] ~ HalfNormal(1.0);
        b ~ Normal(0.0, 1.0);
        for i in 0..I {
            for t in 1..T {
                y[i][t] ~ Normal(a[i] + b * y[i][t - 1] + if x[i][t] > 0.0 { b * x[i][t] } else { a[i] }, sigma[i]);
                target -= w[i][t] * (x[i][t] - b).powi(2);
            }
        }
    }

    model Counts<const N: usize, const K: usize, const J: usize>(
        group: [Idx<J>; N], x: [[f64; K]; N], #[observed] count: [i64; N], #[observed] hit: [bool; N],
    ) {
        intercept: [f64; J] ~ Normal(0.0, 1.0);
        slope: [f64; K] ~ Normal(0.0, 1.0);
        let eta = intercept[group] + matvec(x, slope);
        count ~ PoissonLog(eta);
        hit ~ BernoulliLogit(eta);
    }

    model Logs<const N: usize>(x: [f64; N]) {
        a ~ Flat();
        target += sum(ln(x * a));
    }

    model Chain<const N: usize, const K: usize>(bias: [[f64; K]; K], y: [f64; N]) {
        step: [[f64; K]; K] ~ Normal(0.0, 1.0);
        mu: [f64; K] ~ Normal(0.0, 1.0);
        let mut alpha = mu;
        for t in 0..N {
            alpha = array(0..K, |k| log_sum_exp(array(0..K, |j| alpha[j] + step[j][k] + bias[j][k])) - (y[t] - mu[k]).powi(2));
        }
        target += log_sum_exp(alpha) + 0.5 * alpha[0];
    }
}

fn seeded() -> Config {
    Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Rows of a group below `groups`, and of `columns` values from few or many levels.
fn rows(groups: usize, columns: usize) -> impl Strategy<Value = Vec<(usize, Vec<f64>)>> {
    (1..=groups, prop::sample::select(vec![1, 1000])).prop_flat_map(move |(used, levels)| {
        let value = (0..=levels).prop_map(move |level| 2.0 * f64::from(level) / f64::from(levels) - 1.0);
        prop::collection::vec((0..used, prop::collection::vec(value, columns)), 0..70)
    })
}

fn column(rows: &[(usize, Vec<f64>)], at: usize) -> Vec<f64> {
    rows.iter().map(|row| row.1[at]).collect()
}

fn groups(rows: &[(usize, Vec<f64>)]) -> Vec<usize> {
    rows.iter().map(|row| row.0).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn qr_holds_for_offsets_collinear_columns_few_rows_and_empty_groups(
        rows in rows(5, 8),
        offset in prop::sample::select(vec![0.0, 1e9]),
        collinear in any::<bool>(),
        seed in 0..100usize,
    ) {
        let design = |row: &[f64]| vec![offset + row[0], if collinear { 2.0 * (offset + row[0]) } else { row[1] }, row[2], row[3], 0.0, 1.0];
        let x: Vec<_> = rows.iter().map(|row| design(&row.1)).collect();
        let scale: Vec<_> = rows.iter().map(|row| 1.5 + row.1[5]).collect();
        let y: Vec<_> = rows.iter().map(|row| (row.1[7] < 0.7).then_some(offset + row.1[6])).collect();
        let model = Regression::<DYN, 6, 5>::new(groups(&rows), x, scale, y).unwrap();
        // Near the mode the offsets cancel. Rounding leaves each residual an error of about `offset`
        // times epsilon, which the reference shares; normal equations would leave no digit.
        let mut position = wave(model.dim(), seed);
        position[5] = if collinear { 1.0 - 2.0 * position[6] } else { 1.0 };
        let precision = rows.len() as f64 / (0.5 * position[11].exp()).powi(2);
        let residual_error = 8.0 * offset * f64::EPSILON;
        let (mut found, mut expected) = ([0.0; 12], [0.0; 12]);
        let logp = model.density().gradient(Gradient::Forward).logp_grad(&position, &mut expected);
        for backend in backends() {
            let own = model.density().backend(backend).logp_grad(&position, &mut found);
            assert_close(own, logp, 1e-11 + 4.0 * residual_error, "logp");
            for (at, size) in [(0, 1.0), (4, 1.0), (5, offset), (6, 2.0 * offset), (7, 1.0), (10, 1.0)] {
                let allowed = (1e-11 + residual_error) * (1.0 + precision * size.max(1.0));
                assert!((found[at] - expected[at]).abs() <= allowed, "slope {at}: {} and {}", found[at], expected[at]);
            }
        }
    }

    #[test]
    fn merged_and_sorted_rows_give_the_same_density(rows in rows(3, 3), seed in 0..100usize) {
        let x: Vec<_> = rows.iter().map(|row| row.1[..2].to_vec()).collect();
        let count: Vec<_> = rows.iter().map(|row| (2.0 * row.1[2].abs()) as i64).collect();
        let hit: Vec<_> = rows.iter().map(|row| row.1[0] > 0.0).collect();
        let model = Counts::<DYN, DYN, 3>::from_data(
            &Data::new().with("group", groups(&rows)).with("x", x).with("count", count).with("hit", hit).dim("K", 2),
        ).unwrap();
        agrees_at(&model, &wave(model.dim(), seed), 1e-11).unwrap();
    }

    #[test]
    fn switching_rewrites_off_changes_nothing(rows in rows(4, 3), seed in 0..100usize) {
        let hit: Vec<_> = rows.iter().map(|row| row.1[2] > 0.0).collect();
        let data = Data::new().with("group", groups(&rows)).with("x", column(&rows, 0)).with("y", column(&rows, 1)).with("hit", hit);
        let position = wave(6, seed);
        agrees_at(&Everything::<DYN, 4>::from_data(&data).unwrap(), &position, 1e-11).unwrap();
        agrees_at(&Nothing::<DYN, 4>::from_data(&data).unwrap(), &position, 1e-11).unwrap();
        agrees_at(&FirstHalf::<DYN, 4>::from_data(&data).unwrap(), &position, 1e-11).unwrap();
        agrees_at(&SecondHalf::<DYN, 4>::from_data(&data).unwrap(), &position, 1e-11).unwrap();
    }

    #[test]
    fn a_product_of_logs_holds_at_any_magnitude(powers in prop::collection::vec(-320..307i32, 0..40), a in 0.5..2.0f64) {
        let model = Logs::<DYN>::new(Vec::from_iter(powers.iter().map(|&power| 10f64.powi(power / 2) * 10f64.powi(power - power / 2)).map(|x| x.max(1e-300)))).unwrap();
        agrees_at(&model, &[a], 1e-11).unwrap();
    }

    #[test]
    fn a_recurrence_in_log_space_survives_underflow(
        length in 0..30usize,
        spread in prop::sample::select(vec![1.0, 10.0, 1000.0]),
        bias in prop::sample::select(vec![0.0, -800.0, 800.0, f64::NEG_INFINITY]),
        seed in 0..100usize,
    ) {
        let y: Vec<_> = wave(length, seed).iter().map(|y| spread * y).collect();
        let model = Chain::<DYN, 3>::new([[0.0, 0.0, 0.0], [bias, 0.0, 0.0], [bias, bias, 0.0]], y).unwrap();
        assert!(model.explain().contains("rescale: "));
        agrees_at(&model, &wave(model.dim(), seed), 1e-9).unwrap();
    }
}

#[test]
fn nested_rows_group_scales_and_signed_weights_collapse() -> ppl::Result<()> {
    let table = |seed| Vec::from_iter(wave(27, seed).chunks(9).map(<[f64]>::to_vec));
    let model = Panel::<3, 9>::new(table(1), table(2), table(3))?;
    assert!(
        model.explain().contains("collapse: the squares of the rows of `x`, `y` become a QR factor for each group")
    );
    agrees_everywhere(&model)
}

#[test]
fn an_even_number_of_negative_factors_is_still_impossible() -> ppl::Result<()> {
    let model = Logs::<DYN>::new(vec![1.0; 32])?;
    assert_eq!(model.density().logp(&[-1.0]), f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn the_explanation_names_each_rewrite_that_ran() -> ppl::Result<()> {
    let data = Data::new().with("group", [0, 1]).with("x", [0.5, 1.5]).with("y", [1.0, 2.0]).with("hit", [true, false]);
    let explained = Everything::<DYN, 4>::from_data(&data)?.explain();
    for rewrite in ["fuse", "hoist", "precompute", "collapse", "logs", "split", "lanes"] {
        assert!(explained.contains(&format!("\n  {rewrite}: ")), "no {rewrite} in:\n{explained}");
    }
    assert!(Nothing::<DYN, 4>::from_data(&data)?.explain().starts_with("Nothing: 6 unconstrained coordinates\nTime"));
    Ok(())
}

#[test]
fn shards_add_up_to_the_whole_sum() -> ppl::Result<()> {
    let x: Vec<f64> = (0..140_003).map(|row| 1.0 + f64::from(row) * 1e-5).collect();
    let model = Logs::<DYN>::new(&x[..])?;
    assert!(model.explain().contains("shard: long sums are cut into 4 parts"));
    let mut gradient = [0.0];
    let logp = model.density().logp_grad(&[0.7], &mut gradient);
    assert_close(logp, x.iter().map(|x| (0.7 * x).ln()).sum(), 1e-11, "logp");
    assert_close(gradient[0], 140_003.0 / 0.7, 1e-11, "slope");
    Ok(())
}

model! {
    /// Its reads run off both ends of their arrays, under conditions, and along an inner loop.
    model Neighbours<const N: usize, const K: usize>(x: [f64; N], z: [[f64; N]; K], #[observed] y: [f64; N]) {
        b: [f64; K] ~ Normal(0.0, 1.0);
        u: [f64; N] ~ Normal(0.0, 1.0);
        for n in 0..N {
            let before = if n > 2 { u[n - 3] * x[n] } else { 0.0 };
            let after = if n + 1 < N { u[n + 1] } else { b[0] };
            y[n] ~ Logistic(before + after, 1.0);
        }
        target += -sum(1..N, |n| softplus(u[n - 1] * x[n] + sum(0..K, |k| b[k] * z[k][n])));
    }

    /// At the largest element `x / x` is exactly 1, which `x * (1 / x)` need not be.
    model Ratio<const N: usize>() {
        u: [f64; N] ~ Normal(0.0, 1.0);
        let size = 50.0 + u;
        let share = size / max(size);
        target += sum(0..N, |n| if share[n] < 1.0 { share[n].ln() } else { 7.0 });
    }
}

#[test]
fn whole_and_partial_vectors_agree_at_every_length() -> ppl::Result<()> {
    for rows in 1..35 {
        let model = Neighbours::<DYN, DYN>::new(wave(rows, 1), vec![wave(rows, 2), wave(rows, 3)], wave(rows, 4))?;
        agrees_at(&model, &wave(model.dim(), 5), 1e-12)?;
    }
    Ok(())
}

#[test]
fn a_comparison_sees_the_exact_quotient() -> ppl::Result<()> {
    let model = Ratio::<5>::new()?;
    (0..100).try_for_each(|seed| agrees_at(&model, &wave(5, seed), 1e-12))
}
