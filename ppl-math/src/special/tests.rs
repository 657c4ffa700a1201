//! Special functions against mpmath. `tests/oracle/special.py` writes the reference values.

use super::*;
use crate::lanes::testing::on_every_type;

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
