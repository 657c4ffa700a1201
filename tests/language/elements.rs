//! Assignment by element does what the same statements do in Rust, in time that grows with the work.

use std::time::{Duration, Instant};

use ppl::prelude::*;

use crate::support::{assert_close, assert_density, assert_same_density, evaluate, position};

const N: usize = 7;
const J: usize = 5;
const X: [f64; N] = [0.4, -1.2, 0.7, 1.5, -0.3, 0.9, -0.8];
const GROUP: [usize; N] = [2, 0, 2, 4, 1, 2, 0];
const ORDER: [usize; N] = [3, 0, 6, 1, 5, 2, 4];

/// Runs the statements in a model and in Rust, on a vector `a`, a short vector `t` and a matrix `m`.
macro_rules! cases {
    ($z:ident $x:ident $group:ident $order:ident $a:ident $t:ident $m:ident $target:ident; $($name:ident: { $($body:tt)* })*) => {$(
        #[test]
        #[allow(unused_mut, unused_variables, clippy::needless_range_loop, clippy::assign_op_pattern, clippy::unnecessary_cast, clippy::reversed_empty_ranges)]
        fn $name() -> ppl::Result<()> {
            model! {
                model Case<const N: usize, const J: usize>($x: [f64; N], $group: [Idx<J>; N], $order: [Idx<N>; N]) {
                    $z: [f64; N] ~ Flat();
                    let _ = ($x, $group, $order);
                    let (mut $a, mut $t, mut $m) = (0.5 * $z, [$z[1]; J], [[$z[2]; J]; N]);
                    $($body)*
                    total = sum(0..N, |n| sin($a[n] + n) + sum(0..J, |j| sin($m[n][j] + $t[j] + n - 2 * j)));
                    $target += total;
                }
            }
            let in_rust = |$z: &[f64]| {
                let ($x, $group, $order, mut $target) = (X, GROUP, ORDER, 0.0);
                let mut $a: [f64; N] = std::array::from_fn(|n| 0.5 * $z[n]);
                let (mut $t, mut $m) = ([$z[1]; J], [[$z[2]; J]; N]);
                $($body)*
                let cell = |n: usize, j: usize| ($m[n][j] + $t[j] + n as f64 - 2.0 * j as f64).sin();
                let row = |n: usize| ($a[n] + n as f64).sin() + (0..J).map(|j| cell(n, j)).sum::<f64>();
                ($target, (0..N).map(row).sum::<f64>())
            };
            let model = Case::<DYN, J>::new(X.to_vec(), GROUP.to_vec(), ORDER.to_vec())?;
            assert_density(&model, |at| in_rust(at).0 + in_rust(at).1);
            let point = model.initial_point().seed(1).jitter(true).run()?;
            assert_close(point.total, in_rust(&point.$z).1, 1e-12);
            Ok(())
        }
    )*};
}

cases! {
    z x group order a t m target;

    outside_loops: {
        a[0] = z[3] * a[1];
        let earlier = a;
        a[N - 1] *= a[0];
        m[2] = t;
        m[2][1] -= earlier[N - 1];
        if z[0] > 0.0 { a[2] = 1.0; } else { t[group[3]] /= 2.0 + z[4]; }
        (a[3], a[4]) = (a[4], a[3]);
    }
    recurrences: {
        for n in 0..N { a[n] = z[n] * x[n]; }
        for n in 1..N { a[n] += z[0] * a[n - 1] + a[0] * a[N - 1]; }
        for k in 0..N - 1 {
            let n = N - 2 - k;
            if z[n] > 0.0 { a[n] = a[n + 1] * a[n]; } else if x[n] > 0.0 { a[n] -= 1.0; }
        }
        for n in 5..N - 4 { a[n] = 0.0; }
    }
    strides_and_neighbours: {
        for k in 0..3 { a[2 * k + 1] = a[2 * k] * z[k]; a[2 * k] = x[k] * a[1]; }
        for n in 1..N { a[n - 1] *= z[n]; a[n] += a[n - 1]; a[0] += 0.1 * a[n]; }
    }
    additions: {
        for n in 0..N { t[group[n]] += z[n] * x[n]; }
        let mut carried = 1.0;
        for n in 0..N {
            carried = carried * z[n] + 1.0;
            for j in 0..J { if z[j as usize] > 0.0 { m[order[n]][j] -= carried * t[j]; } a[j as usize] += z[n]; }
        }
        for j in 0..J { for n in 0..N { t[j] += 0.1 * a[n]; } t[j] *= 0.5; }
    }
    lookups: {
        for n in 1..N { a[order[n]] = a[order[n - 1]] * z[n] + a[n]; }
        for n in 0..N { t[group[n]] = z[n] * t[2] + x[n]; }
        for n in 0..N { t[group[n]] = t[group[n]].max(z[n]); }
    }
    matrices: {
        for n in 1..N { for j in 0..J { m[n][j] = m[n - 1][j] * z[n] + t[j]; } }
        for j in 1..J { for n in j..N { m[n][j] -= 0.3 * m[n][j - 1] * m[0][j]; } }
        for j in 0..J { for n in 0..N { t[j] = 0.5 * t[j] + m[n][j]; } }
        for n in 0..2 { m[n + 1] = m[n]; }
    }
    counters: {
        let mut count = 0;
        for n in 0..N { if x[n] > 0.0 { a[count] = z[n] * a[n]; count += 1; } }
    }
    beside_terms_of_the_density: {
        for n in 1..N {
            a[n] = z[n] * a[n - 1] + x[n];
            t[group[n]] += a[n];
            for j in 0..J { m[n][j] = m[n - 1][j] + a[n]; target -= 0.1 * m[n][j] * z[j as usize]; }
            target -= a[n] * a[0];
        }
    }
}

model! {
    model Long<const N: usize, const R: usize>(x: [f64; N], order: [Idx<N>; N], _rows: [f64; R]) {
        z ~ Flat();
        let (mut a, mut b, mut c, mut m) = ([1.0; N], [1.0; N], [0.0; N], [[1.0; 8]; R]);
        for n in 1..N {
            a[n] = z * a[n - 1] + x[n];
        }
        for n in 1..N {
            b[order[n]] = z * b[order[n - 1]] + x[n];
        }
        for n in 0..N {
            c[order[n]] += a[n];
        }
        for r in 1..R {
            for k in 0..8 {
                m[r][k] = z * m[r - 1][k] + 1.0;
            }
        }
        target += a[N - 1] + b[order[N - 1]] + c[order[N - 1]] + m[R - 1][7];
    }
}

/// A copy of any one array in each pass would take 40 billion steps, and 320 GB.
#[test]
fn long_loops_take_linear_time() -> ppl::Result<()> {
    let (count, start) = (200_000, Instant::now());
    let order = Vec::from_iter((0..count).map(|n| n * 7 % count));
    let model = Long::<DYN, DYN>::new(vec![1.0; count], order, vec![0.0; count])?;
    let ((value, gradient), z) = (evaluate(&model), position(1)[0]);
    // Each is a geometric series.
    assert_close(value, 4.0 / (1.0 - z), 1e-12);
    assert_close(gradient[0], 4.0 / (1.0 - z).powi(2), 1e-12);
    assert!(start.elapsed() < Duration::from_secs(60), "{:?}", start.elapsed());
    Ok(())
}

model! {
    model Stock<const N: usize, const J: usize>(group: [Idx<J>; N], #[observed] y: [f64; N], #[observed] total: [f64; J]) {
        rho ~ Normal(0.0, 0.5);
        let (mut level, mut sums) = ([0.0; N], [0.0; J]);
        y[0] ~ Normal(0.0, 1.0);
        for n in 1..N {
            level[n] = rho * level[n - 1] + 0.1 * y[n - 1];
            y[n] ~ Normal(level[n], 1.0);
            sums[group[n]] += rho * y[n];
        }
        total ~ Normal(sums, 1.0);
    }

    model StockWrittenOut<const N: usize, const J: usize>(
        group: [Idx<J>; N], #[observed] y: [f64; N], #[observed] total: [f64; J],
    ) {
        rho ~ Normal(0.0, 0.5);
        let mut level = 0.0;
        y[0] ~ Normal(0.0, 1.0);
        for n in 1..N {
            level = rho * level + 0.1 * y[n - 1];
            y[n] ~ Normal(level, 1.0);
        }
        total ~ Normal(array(0..J, |j| sum(1..N, |n| if group[n] == j { rho * y[n] } else { 0.0 })), 1.0);
    }
}

#[test]
fn densities_and_draws_match_a_model_with_no_such_arrays() -> ppl::Result<()> {
    let (group, y) = (Vec::from_iter((0..500).map(|n| n * n % 3)), position(500));
    let model = Stock::<DYN, 3>::new(group.clone(), y.clone(), [1.0, -2.0, 0.5])?;
    let written_out = StockWrittenOut::<DYN, 3>::new(group, y, [1.0, -2.0, 0.5])?;
    assert_same_density(&model, &written_out);
    let drawn = model.prior_predictive().draws(20).seed(1).run()?;
    let expected = written_out.prior_predictive().draws(20).seed(1).run()?;
    let [drawn, expected] = [drawn.prior_predictive("total")?.to_f64(), expected.prior_predictive("total")?.to_f64()];
    drawn.into_iter().zip(expected).for_each(|(drawn, expected)| assert_close(drawn, expected, 1e-9));
    Ok(())
}
