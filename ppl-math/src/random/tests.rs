//! Evidence of the generator's quality, and each sampler against its distribution.
//!
//! Every statistical bound is at least five standard errors, or a p-value below 1e-5.

use super::bits::random_bits;
use super::*;
use crate::lanes::testing::{lanes, on_every_type, same};
use std::f64::consts::{FRAC_1_SQRT_2, PI};

const DRAWS: usize = if cfg!(debug_assertions) { 10_000 } else { 500_000 };

pub(super) fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

/// The Kolmogorov-Smirnov test.
pub(super) fn assert_uniform(what: &str, mut ranks: Vec<f64>) {
    assert!(ranks.iter().all(|rank| rank.is_finite()), "{what}");
    ranks.sort_by(f64::total_cmp);
    let n = ranks.len() as f64;
    let gaps = ranks.iter().enumerate().map(|(at, rank)| (rank - (at as f64 + 0.5) / n).abs());
    let statistic = gaps.fold(0.0, f64::max) * n.sqrt();
    assert!(statistic < 2.5, "{what}: {statistic}");
}

/// Pearson's test, with sparse cells pooled, through Wilson and Hilferty's normal approximation.
fn assert_counts(what: &str, cells: impl IntoIterator<Item = (f64, f64)>) {
    let (mut statistic, mut freedom, mut seen, mut expected) = (0.0, 0.0, 0.0, 0.0);
    for cell in cells {
        (seen, expected) = (seen + cell.0, expected + cell.1);
        if expected >= 20.0 {
            statistic += (seen - expected) * (seen - expected) / expected;
            (freedom, seen, expected) = (freedom + 1.0, 0.0, 0.0);
        }
    }
    let variance: f64 = 2.0 / (9.0 * freedom);
    let z = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    assert!(z < 5.0 && seen < 50.0, "{what}: z = {z}, with {seen} left over");
}

fn sample(what: &str, draw: impl Fn([f64; 2], u64) -> f64) -> Vec<f64> {
    let stream = Stream::new(1, "test", what);
    (0..DRAWS as u64).map(|at| draw(stream.key(0, at / 100), at % 100)).collect()
}

/// Ranks under a density known up to a constant, by the trapezium rule over `low..high`.
fn ranks_under(draws: Vec<f64>, low: f64, high: f64, log_density: impl Fn(f64) -> f64) -> Vec<f64> {
    const STEPS: usize = 20_000;
    let step = (high - low) / STEPS as f64;
    let density = |at: usize| log_density(low + at as f64 * step).exp();
    let mut mass = vec![0.0];
    for at in 0..STEPS {
        mass.push(mass[at] + density(at) + density(at + 1));
    }
    let rank = |x: f64| {
        let place = ((x - low) / step).clamp(0.0, STEPS as f64 - 1e-6);
        let at = place as usize;
        (mass[at] + place.fract() * (mass[at + 1] - mass[at])) / mass[STEPS]
    };
    draws.into_iter().map(rank).collect()
}

#[test]
fn uniform_exponential_and_normal_have_their_distributions() {
    assert_uniform("uniform", sample("u", std_uniform));
    assert_uniform("exponential", sample("e", |key, at| (-std_exponential(key, at)).exp()));
    assert_uniform("normal", sample("n", |key, at| normal_cdf(std_normal(key, at))));
}

#[test]
fn gamma_has_its_distribution_at_any_shape() {
    for shape in [1e-3, 0.3, 1.0, 2.5, 40.0, 1e12, 1e20] {
        // With y = ln(x / shape), the log density is shape (y - exp(y) + 1).
        let draws = sample("gamma", |key, at| match shape < 1.0 {
            true => ln_std_gamma(key, at, shape) - shape.ln(),
            false => (std_gamma(key, at, shape) / shape).ln(),
        });
        let (low, high) = (-20.0 / shape - 8.0 / shape.sqrt(), (8.0 / shape.sqrt() + 20.0 / shape).ln_1p());
        assert_uniform(&format!("gamma {shape}"), ranks_under(draws, low, high, |y| shape * (y - y.exp_m1())));
    }
    let key = key(1, "test", "gamma", 0, 0);
    for shape in [0.3, 7.0, 1e308] {
        assert!((std_gamma(key, 0, shape).ln() - ln_std_gamma(key, 0, shape)).abs() < 1e-12);
    }
}

#[test]
fn von_mises_has_its_distribution_at_any_concentration() {
    for kappa in [0.0f64, 1e-8, 0.5, 4.0, 1e8, 1e300] {
        let reach = PI.min(8.0 / kappa.sqrt());
        let draws = sample("angle", |key, at| von_mises_draw(key, at, kappa));
        let ranks = ranks_under(draws, -reach, reach, |x| -2.0 * kappa * (0.5 * x).sin().powi(2));
        assert_uniform(&format!("von Mises {kappa}"), ranks);
    }
}

fn assert_masses(what: &str, draws: &[f64], largest: usize, log_mass: impl Fn(f64) -> f64) {
    let mut seen = vec![0.0; largest + 1];
    for &draw in draws {
        assert!(draw >= 0.0 && draw.fract() == 0.0, "{what}: {draw}");
        seen[draw as usize] += 1.0;
    }
    assert_counts(what, (0..=largest).map(|k| (seen[k], DRAWS as f64 * log_mass(k as f64).exp())));
}

#[test]
fn counts_have_their_masses() {
    let ln_factorial = |k: f64| libm::lgamma(k + 1.0);
    for mu in [0.05f64, 3.0, 9.99, 10.0, 17.3, 800.0] {
        let draws = sample("poisson", |key, at| poisson_draw(key, at, mu));
        assert_masses(&format!("Poisson {mu}"), &draws, 1200, |k| k * mu.ln() - mu - ln_factorial(k));
    }
    for (n, p) in [(1.0, 0.3f64), (19.0, 0.5), (20.0, 0.5), (100.0, 0.97), (100.0, 0.1), (1000.0, 0.8)] {
        let draws = sample("binomial", |key, at| binomial_draw(key, at, n, p));
        assert_masses(&format!("binomial {n} {p}"), &draws, n as usize, |k| {
            ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k) + k * p.ln() + (n - k) * (-p).ln_1p()
        });
    }
}

#[test]
fn huge_counts_reach_their_limits() {
    for size in [1e12f64, 1e18] {
        let poisson = |key, at| (poisson_draw(key, at, size) - size) / size.sqrt();
        assert_uniform("Poisson", sample("huge", |key, at| normal_cdf(poisson(key, at))));
        let binomial = |key, at| (binomial_draw(key, at, size, 0.7) - 0.7 * size) / (0.21 * size).sqrt();
        assert_uniform("binomial", sample("huge", |key, at| normal_cdf(binomial(key, at))));
        for mu in [4.0f64, 30.0] {
            let rare = sample("rare", |key, at| binomial_draw(key, at, size, mu / size));
            assert_masses("rare", &rare, 100, |k| k * mu.ln() - mu - libm::lgamma(k + 1.0));
        }
    }
}

#[test]
fn edge_arguments_give_their_one_value_and_invalid_ones_nan() {
    let key = key(1, "test", "edge", 0, 0);
    assert_eq!(poisson_draw(key, 0, 0.0), 0.0);
    assert_eq!(poisson_draw(key, 0, 1e308), 1e308);
    for (n, p, only) in [(0.0, 0.5, 0.0), (9.0, 0.0, 0.0), (9.0, 1.0, 9.0)] {
        assert_eq!(binomial_draw(key, 0, n, p), only);
    }
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let draws = [
            std_gamma(key, 0, bad),
            ln_std_gamma(key, 0, bad),
            poisson_draw(key, 0, bad),
            binomial_draw(key, 0, bad, 0.5),
            binomial_draw(key, 0, 3.0, bad),
            von_mises_draw(key, 0, bad),
        ];
        assert!(draws.iter().all(|draw| draw.is_nan()), "{bad}: {draws:?}");
    }
    assert!(std_gamma(key, 0, 0.0).is_nan() && binomial_draw(key, 0, 2.5, 0.5).is_nan());
}

#[test]
fn each_lane_makes_the_scalar_draw_of_its_key() {
    fn check<R: Real>(zero: R) {
        let stream = Stream::new(1, "test", "lanes");
        let keys = [0, 1].map(|half| zero.build(|lane| stream.key(0, lane as u64)[half]));
        let arguments = [2.0, 0.2, f64::NAN, 1e9, 1.0, -1.0, 30.0, 0.05];
        let argument = zero.build(|lane| arguments[lane]);
        for at in 0..1_000 {
            let exact = [std_uniform(keys, at), std_normal(keys, at), poisson_draw(keys, at, argument)];
            for (lane, gamma) in lanes(std_gamma(keys, at, argument)).into_iter().enumerate() {
                let (key, argument) = (stream.key(0, lane as u64), arguments[lane]);
                let scalar = [std_uniform(key, at), std_normal(key, at), poisson_draw(key, at, argument)];
                assert!(exact.iter().zip(scalar).all(|(vector, scalar)| same(vector.lane(lane), scalar)));
                let expected = std_gamma(key, at, argument);
                assert!(same(gamma, expected) || (gamma / expected - 1.0).abs() < 1e-12);
            }
        }
    }
    on_every_type!(check);
}

#[test]
fn neighbouring_streams_are_independent() {
    type Neighbour = fn(u64) -> ([f64; 2], u64);
    let neighbours: [(&str, Neighbour); 7] = [
        ("seed", |at| (key(2, "prior", "a", 0, at / 50), at % 50)),
        ("purpose", |at| (key(1, "priora", "", 0, at / 50), at % 50)),
        ("variable", |at| (key(1, "prior", "b", 0, at / 50), at % 50)),
        ("chain", |at| (key(1, "prior", "a", 1, at / 50), at % 50)),
        ("draw", |at| (key(1, "prior", "a", 0, at / 50 + 1), at % 50)),
        ("counter", |at| (key(1, "prior", "a", 0, at / 50), at % 50 + 1)),
        ("loop", |at| (key(1, "prior", "a", 0, at / 50), count(at % 50, 0))),
    ];
    for (what, neighbour) in neighbours {
        let mut cells = [0.0; 256];
        for at in 0..DRAWS as u64 {
            let (other_key, other_counter) = neighbour(at);
            let first = std_uniform(key(1, "prior", "a", 0, at / 50), at % 50);
            let second = std_uniform(other_key, other_counter);
            cells[(first * 16.0) as usize * 16 + (second * 16.0) as usize] += 1.0;
        }
        assert_counts(what, cells.map(|seen| (seen, DRAWS as f64 / 256.0)));
    }
}

/// Two keys by two counters is the smallest pattern in which the hash's input is not random.
#[test]
fn rectangles_of_keys_and_counters_show_no_pattern() {
    let stream = Stream::new(1, "test", "rectangle");
    let mut cells = vec![[0.0; 256]; 16];
    for at in 0..DRAWS as u64 {
        let corner = |draw, counter| random_bits(stream.key(0, 2 * at + draw), at % 7 + counter).to_bits();
        let [a, b, c, d] = [corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)];
        let combined = [a ^ b ^ c ^ d, a.wrapping_sub(b).wrapping_sub(c).wrapping_add(d)];
        for (cells, byte) in cells.iter_mut().zip(combined.into_iter().flat_map(u64::to_le_bytes)) {
            cells[usize::from(byte)] += 1.0;
        }
    }
    for cells in cells {
        assert_counts("rectangle", cells.map(|seen| (seen, DRAWS as f64 / 256.0)));
    }
}

#[test]
fn nested_loops_never_share_a_counter() {
    let mut seen = std::collections::HashSet::new();
    for call in 0..20 {
        assert!(seen.insert(call));
        for outer in -5..40 {
            assert!(seen.insert(count(call, outer)));
            assert!((0..40).all(|inner| seen.insert(count(count(call, outer), inner))));
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_billion_normals_fill_fine_bins_out_to_the_tails() {
    const TOTAL: u64 = 1 << 30;
    const BINS: usize = 3584;
    const PER_UNIT: f64 = 256.0;

    fn histogram<R: Real>(zero: R) -> Vec<u32> {
        let (stream, mut bins) = (Stream::new(1, "test", "tails"), vec![0; BINS]);
        zero.enable(
            #[inline(always)]
            || {
                for draw in (0..TOTAL / 1024).step_by(R::WIDTH) {
                    let keys = [0, 1].map(|half| zero.build(|lane| stream.key(0, draw + lane as u64)[half]));
                    for at in 0..1024 {
                        let place =
                            std_normal(keys, count(0, at)) * zero.splat(PER_UNIT) + zero.splat(BINS as f64 / 2.0);
                        for lane in 0..R::WIDTH {
                            bins[(place.lane(lane) as u32 as usize).min(BINS - 1)] += 1;
                        }
                    }
                }
            },
        );
        bins
    }

    #[cfg(feature = "simd")]
    let bins = crate::lanes::simd::narrow().map_or_else(|| histogram(0.0), histogram);
    #[cfg(not(feature = "simd"))]
    let bins = histogram(0.0);
    let below = |bin: usize| TOTAL as f64 * normal_cdf((bin as f64 - BINS as f64 / 2.0) / PER_UNIT);
    assert_counts("normal", (0..BINS).map(|bin| (f64::from(bins[bin]), below(bin + 1) - below(bin))));
    for beyond in [3.0, 4.0, 4.5, 5.0, 5.5] {
        let outer = BINS / 2 - (beyond * PER_UNIT) as usize;
        for side in [&bins[..outer], &bins[BINS - outer..]] {
            let seen = f64::from(side.iter().sum::<u32>());
            assert!((seen - below(outer)).abs() < 5.0 * below(outer).sqrt(), "{seen} beyond {beyond}");
        }
    }
}
