//! Special functions against mpmath. `tests/oracle/special.py` writes the reference values.

use super::*;
use crate::lanes::testing::{normals, on_every_type, same};

/// Calls a function on the arguments as the reference lists them, without the redundant ones.
fn call<R: Real>(name: &str, [a, b, c]: [R; 3]) -> R {
    match name {
        "lgamma" => lgamma(a),
        "digamma" => digamma(a),
        "trigamma" => trigamma(a),
        "lgamma_rest" => lgamma_rest(a),
        "digamma_rest" => digamma_rest(a),
        "lbeta" => lbeta(a, b),
        "digamma_step" => digamma_step(a, b),
        "ln_ratio" => ln_ratio(a, b, a - b),
        "deviance" => deviance(a, b, a - b),
        "exp_m1" => exp_m1(a),
        "exp_m1_mx" => exp_m1_mx(a),
        "log1m_exp" => log1m_exp(a),
        "log_ndtr" => log_ndtr(a),
        "log_ndtr_slope" => log_ndtr_slope(a),
        "mills_drop" => mills_drop(a, b),
        "ln_scaled_bessel_i0" => ln_scaled_bessel_i0(a),
        "ln_scaled_bessel_i0_slope" => ln_scaled_bessel_i0_slope(a),
        "ln_gamma_tail" => ln_gamma_tail(a, b, b.ln(), c),
        "ln_gamma_tail_by_shape" => ln_gamma_tail_by_shape(a, b, b.ln(), c),
        "ln_gamma_tail_by_ln" => ln_gamma_tail_by_ln(a, b, b.ln(), c),
        "ln_beta_tail" => ln_beta_tail(a, b, c, c.ln()),
        "ln_beta_tail_by_a" => ln_beta_tail_by_a(a, b, c, c.ln()),
        "ln_beta_tail_by_b" => ln_beta_tail_by_b(a, b, c, c.ln()),
        "ln_beta_tail_by_ln" => ln_beta_tail_by_ln(a, b, c, c.ln()),
        _ => panic!("no function {name}"),
    }
}

/// One function at many points, with neighbours sharing a vector.
fn evaluate<R: Real>(zero: R, name: &str, points: &[[f64; 3]]) -> Vec<f64> {
    let mut values = Vec::new();
    for points in points.chunks(R::WIDTH) {
        let arguments = [0, 1, 2].map(|at| zero.build(|lane| points[lane % points.len()][at]));
        let result = call(name, arguments);
        values.extend((0..points.len()).map(|lane| result.lane(lane)));
    }
    values
}

struct Reference {
    name: &'static str,
    points: Vec<[f64; 3]>,
    values: Vec<f64>,
}

fn references() -> Vec<Reference> {
    let mut all: Vec<Reference> = Vec::new();
    for line in include_str!("reference.txt").lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let mut numbers: Vec<f64> = numbers.split(' ').map(|n| n.parse().unwrap()).collect();
        if all.last().is_none_or(|last| last.name != name) {
            let (points, values) = Default::default();
            all.push(Reference { name, points, values });
        }
        let last = all.last_mut().unwrap();
        last.values.push(numbers.pop().unwrap());
        numbers.resize(3, 0.0);
        last.points.push(numbers.try_into().unwrap());
    }
    all
}

#[test]
fn values_match_mpmath() {
    fn check<R: Real>(zero: R, misses: &mut Vec<String>) {
        for Reference { name, points, values } in references() {
            let found = evaluate(zero, name, &points);
            for ((point, want), got) in points.iter().zip(values).zip(found) {
                // Near a root, only an absolute bound makes sense.
                let floor = if matches!(name, "lgamma" | "lbeta") { 0.1 } else { 1e-290 };
                if got.is_nan() || (got - want).abs() > 2e-12 * want.abs().max(floor) {
                    misses.push(format!("{zero:?} {name}{point:?}: {got:e}, not {want:e}"));
                }
            }
        }
    }
    let mut misses = Vec::new();
    on_every_type!(check, &mut misses);
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn lanes_are_independent_whatever_the_input() {
    let awkward = [f64::NAN, -1.0, 0.0, 5e-324, 0.3, 150.0, 1e300, f64::INFINITY];
    let count = awkward.len();
    let points: Vec<_> =
        (0..count.pow(3)).map(|at| [at, at / count, at / count / count].map(|at| awkward[at % count])).collect();
    fn check<R: Real>(zero: R, points: &[[f64; 3]]) {
        for Reference { name, .. } in references() {
            let together = evaluate(zero, name, points);
            for (point, together) in points.iter().zip(together) {
                let alone = evaluate(zero, name, &[*point])[0];
                let same = alone == together || (alone.is_nan() && together.is_nan());
                assert!(same, "{zero:?} {name}{point:?}: {alone} and {together}");
                assert!(alone.is_nan() || !point[0].is_nan(), "{name}{point:?} hides NaN");
            }
        }
    }
    on_every_type!(check, &points);
}

/// A vector form, the system's function, and the relative error that is allowed at a result.
type Pairing<R> = (&'static str, fn(R, R) -> R, fn(f64, f64) -> f64, fn(f64) -> f64);

#[test]
fn vector_forms_match_the_system_library() {
    fn check<R: Real>(zero: R, points: &[[f64; 2]]) {
        let close: fn(f64) -> f64 = |_| 1e-15;
        let pairings: [Pairing<R>; 17] = [
            ("sin", |x, _| sin(x), |x, _| x.sin(), close),
            ("cos", |x, _| cos(x), |x, _| x.cos(), close),
            ("tan", |x, _| tan(x), |x, _| x.tan(), close),
            ("asin", |x, _| asin(x), |x, _| x.asin(), close),
            ("acos", |x, _| acos(x), |x, _| x.acos(), close),
            ("atan", |x, _| atan(x), |x, _| x.atan(), close),
            ("atan2", atan2, f64::atan2, close),
            ("sinh", |x, _| sinh(x), |x, _| x.sinh(), close),
            ("cosh", |x, _| cosh(x), |x, _| x.cosh(), close),
            ("tanh", |x, _| tanh(x), |x, _| x.tanh(), close),
            // As much as a change in the exponent's last digits would make.
            ("powf", powf, f64::powf, |value| 5e-16 * (2.0 + value.abs().ln().abs())),
            ("cbrt", |x, _| cbrt(x), |x, _| x.cbrt(), close),
            ("hypot", hypot, f64::hypot, close),
            ("round", |x, _| round(x), |x, _| x.round(), |_| 0.0),
            ("round_ties_even", |x, _| round_ties_even(x), |x, _| x.round_ties_even(), |_| 0.0),
            ("erf", |x, _| erf(x), |x, _| libm::erf(x), close),
            ("erfc", |x, _| erfc(x), |x, _| libm::erfc(x), |_| 2e-15),
        ];
        for (name, vector, plain, allowed) in pairings {
            for points in points.chunks_exact(R::WIDTH) {
                let found = vector(zero.build(|lane| points[lane][0]), zero.build(|lane| points[lane][1]));
                for (lane, &[x, y]) in points.iter().enumerate() {
                    let (got, want) = (found.lane(lane), plain(x, y));
                    let is_near = want.is_finite() && (got - want).abs() <= allowed(want) * want.abs() + 1e-322;
                    assert!(got == want || same(got, want) || is_near, "{name}({x:e}, {y:e}): {got:e}, not {want:e}");
                }
            }
        }
    }
    let sizes = [0.0, 5e-324, 1e-160, 0.49999999999999994, 0.5, 1.0, 2.0, 2.5, 3.0, std::f64::consts::PI, 26.5, 709.9];
    let sizes = sizes.into_iter().chain([999_999_999.5, 4.6e15, 1e160, f64::MAX, f64::INFINITY, f64::NAN]);
    let edges = Vec::from_iter(sizes.flat_map(|size| [size, -size]));
    let mut points = Vec::from_iter(edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])));
    points.extend(normals(1, 3000).chunks(3).map(|z| [z[0] * z[2].exp().powi(2), 3.0 * z[1]]));
    on_every_type!(check, &points);
}

#[test]
fn whole_powers_and_roots_are_exact() {
    fn check<R: Real>(zero: R) {
        for (base, power) in [(2.0, 3.0), (10.0, 15.0), (-3.0, 5.0), (7.0, 2.0)] {
            let (base, whole) = (zero.splat(base), f64::powi(base, power as i32));
            assert_eq!(powf(base, zero.splat(power)).lane(0), whole);
            assert_eq!(cbrt(base * base * base).lane(0), base.lane(0));
        }
    }
    on_every_type!(check);
}

#[test]
fn bisection_of_the_whole_line_ends_in_64_steps() {
    for goal in [-1e300, -2.5, 0.0, 5e-324, 7.0, f64::MAX] {
        let (mut below, mut above) = (f64::NEG_INFINITY, f64::INFINITY);
        for _ in 0..64 {
            let middle = midway(below, above);
            *(if middle < goal { &mut below } else { &mut above }) = middle;
        }
        assert_eq!(above, goal);
    }
}
