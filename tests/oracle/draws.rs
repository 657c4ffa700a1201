//! Samplers against exact CDFs, and multivariate ones against exact moments.

use ppl::Backend;
use serde_json::{Value, json};

use crate::families::check_multivariate;
use crate::models::Entry;
use crate::pairs::{BACKENDS, paired};
use crate::table::{Row, list, numbers};

/// Each forward draw holds this many values, so that both draws and rows are tested.
const ROWS: usize = 25;

/// A right sampler fails one comparison with a chance below e^-20.
const SURPRISE: f64 = 21.0;

/// Chernoff's exponent for seeing a share `seen` of `count` events of probability `p`. Unlike a
/// bound on the CDF's largest error, it is sharp in the tails.
fn surprise(seen: f64, p: f64, count: usize) -> f64 {
    let part = |seen: f64, p: f64| {
        if seen > 0.0 { seen * (seen / p).ln() } else { 0.0 }
    };
    count as f64 * (part(seen, p) + part(1.0 - seen, 1.0 - p))
}

fn check_univariate(backends: &[Backend], count: usize) {
    let mut misses = Vec::new();
    for (distribution, entry) in paired() {
        for set in list(&distribution["sampling"]) {
            let row = Row::new(&distribution, &set["args"], &Value::Null);
            let model = entry.shared.with_shared(&row, ROWS).unwrap();
            for &backend in backends {
                let label = format!("{backend} {} {}", entry.name, set["args"]);
                let draws = model.forward(backend, "x", count / ROWS);
                assert_eq!(draws.len(), count);
                let whole = distribution["kind"] == "discrete";
                let bad = |x: &&f64| !x.is_finite() || (whole && x.fract() != 0.0);
                misses.extend(draws.iter().find(bad).map(|x| format!("{label} drew {x}")));
                for (x, cdf) in numbers(&set["x"]).into_iter().zip(numbers(&set["cdf"])) {
                    let seen = draws.iter().filter(|&&draw| draw <= x).count() as f64 / count as f64;
                    if surprise(seen, cdf, count) > SURPRISE {
                        misses.push(format!("{label}: {seen} at or below {x}, not {cdf}"));
                    }
                }
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

/// Checks the means and covariances of `feature` of each draw, and that draws have a density.
pub fn check_moments(
    (distribution, entry): &(Value, Entry),
    (args, example): (Value, Value),
    (backends, count): (&[Backend], usize),
    feature: impl Fn(&[f64]) -> Vec<f64>,
    mean: &[f64],
    covariance: impl Fn(usize, usize) -> f64,
) {
    let (width, size) = (list(&example).len(), numbers(&example).len());
    let model = entry.shared.with_shared(&Row::new(distribution, &args, &example), ROWS);
    let model = model.unwrap();
    for &backend in backends {
        let label = format!("{backend} {} {args}", entry.name);
        let draws = model.forward(backend, "x", count / ROWS);
        for draw in draws.chunks(size).take(ROWS) {
            let x = if size == width { json!(draw) } else { draw.chunks(size / width).collect() };
            let scored = entry.shared.with_shared(&Row::new(distribution, &args, &x), 1);
            assert!(scored.unwrap().density(Backend::Scalar).0.is_finite(), "{label} drew {x}");
        }
        let features: Vec<_> = draws.chunks(size).map(&feature).collect();
        let expect = |what: String, want: f64, of: &dyn Fn(&[f64]) -> f64| {
            let errors = || features.iter().map(|feature| of(feature) - want);
            let spread = errors().map(|error| error * error).sum::<f64>().sqrt();
            let total: f64 = errors().sum();
            assert!(total.abs() <= 5.5 * spread, "{label}: {what} is off by {}", total / count as f64);
        };
        for i in 0..mean.len() {
            expect(format!("mean {i}"), mean[i], &|f| f[i]);
            for j in 0..=i {
                let product = |f: &[f64]| (f[i] - mean[i]) * (f[j] - mean[j]);
                expect(format!("covariance {i}, {j}"), covariance(i, j), &product);
            }
        }
    }
}

#[test]
fn small_samples_match() {
    check_univariate(BACKENDS, 1000);
    check_multivariate(BACKENDS, 1000);
}

#[test]
#[ignore = "slow"]
fn large_samples_match() {
    check_univariate(BACKENDS, 100_000);
    check_multivariate(BACKENDS, 100_000);
}

#[cfg(all(feature = "cuda", target_os = "linux"))]
#[test]
#[ignore = "slow"]
fn samples_match_on_cuda_too() {
    check_univariate(&[crate::pairs::cuda()], 10_000);
    check_multivariate(&[crate::pairs::cuda()], 10_000);
}
