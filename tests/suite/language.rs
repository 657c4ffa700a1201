//! Each form of the language, against closed forms.

use std::f64::consts::{LN_2, TAU};

use ppl::prelude::*;

use crate::support::{agrees_everywhere, assert_close, backends, wave};

fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - sd.ln() - 0.5 * TAU.ln()
}

fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[track_caller]
fn assert_logp(model: &impl Model, position: &[f64], expected: f64) -> ppl::Result<()> {
    for backend in backends() {
        assert_close(
            model.density().backend(backend).try_logp(position)?,
            expected,
            1e-12,
            &format!("logp on {backend}"),
        );
    }
    Ok(())
}

#[track_caller]
fn assert_refused(bound: ppl::Result<impl Model + std::fmt::Debug>, expected: &str) {
    let message = bound.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

model! {
    model Pieces<const T: usize>(#[observed] y: [f64; T]) {
        s ~ Exponential(2.0);
        level[0] ~ Normal(0.0, 3.0);
        for t in 1..T {
            level[t] ~ Normal(level[t - 1], s);
        }
        change: [f64; T - 1];
        for t in 1..T {
            change[t - 1] = level[t] - level[t - 1];
        }
        for t in 2..T {
            y[t] ~ Normal(change[t - 1] + sum(1..=2, |lag| y[t - lag] / (lag + 1)), 1.0);
        }
    }

    model Placed<const N: usize, const K: usize>(place: [Idx<K>; N], read: [i64; N], end: i64) {
        x: [f64; K];
        for n in 0..N {
            x[place[n]] ~ Normal(if read[n] == -1 { 0.0 } else { x[read[n]] }, 1.0);
        }
        target += sum(x[1..end]);
    }
}

#[test]
fn pieces_combine_and_first_lags_are_plain_data() -> ppl::Result<()> {
    for length in [1, 2, 3, 11] {
        let (y, q) = (wave(length, 1), wave(length + 1, 2));
        let (s, level) = (q[0].exp(), &q[1..]);
        let prior = LN_2 - 2.0 * s + q[0] + normal(level[0], 0.0, 3.0);
        let walk: f64 = level.windows(2).map(|pair| normal(pair[1], pair[0], s)).sum();
        let mean = |t: usize| level[t] - level[t - 1] + y[t - 1] / 2.0 + y[t - 2] / 3.0;
        let likelihood: f64 = (2..length).map(|t| normal(y[t], mean(t), 1.0)).sum();
        let model = Pieces::<DYN>::new(&y)?;
        assert_logp(&model, &q, prior + walk + likelihood)?;
        agrees_everywhere(&model)?;
    }
    let start = Initvals::new().set("level", [1.0, 3.0, 7.0]);
    assert_eq!(Pieces::<DYN>::new(vec![0.0; 3])?.initial_point().initvals(&start).run()?.change, [2.0, 4.0]);
    Ok(())
}

#[test]
fn data_can_place_the_pieces() -> ppl::Result<()> {
    let model = Placed::<DYN, 3>::new(vec![2, 0, 1], vec![-1, 2, 0], 3)?;
    let x = [0.3, -0.4, 1.1];
    assert_logp(&model, &x, normal(x[2], 0.0, 1.0) + normal(x[0], x[2], 1.0) + normal(x[1], x[0], 1.0) + x[1] + x[2])?;
    agrees_everywhere(&model)
}

#[test]
fn pieces_and_indices_are_checked_when_data_is_bound() {
    let bind = |place: &[usize], read: &[i64], end: i64| Placed::<DYN, 3>::new(place, read, end);
    assert_refused(bind(&[0, 1, 1, 2], &[-1; 4], 3), "`x[1]` is defined twice");
    assert_refused(bind(&[0, 2], &[-1; 2], 3), "`x[1]` is");
    assert_refused(bind(&[0, 1], &[-1; 2], 2), "`x[2]` is never defined");
    assert_refused(bind(&[0, 1, 2], &[-1, 2, 0], 3), "`x[2]` is read before it is defined");
    assert_refused(bind(&[0, 1, 2], &[-1, 1, 0], 3), "`x[1]` is read before it is defined");
    assert_refused(bind(&[0, 1, 2], &[-1, 0, 3], 3), "in `x[read[n]]`, the index is 3 at n = 2");
    assert_refused(bind(&[0, 1, 2], &[-1, -2, 0], 3), "the index is -2 at n = 1");
    assert_refused(bind(&[0, 1, 2], &[-1; 3], 4), "the slice 1..4 is not within 0..3");
    assert_refused(bind(&[0, 1, 2], &[-1; 3], 0), "the slice 1..0 is not within 0..3");
    assert_refused(Pieces::<DYN>::new(Vec::<f64>::new()), "`change` would have a negative extent");
}

const SLOPE: f64 = 0.25;
const LAG: usize = 2;

model! {
    model Values<const N: usize, const K: usize>(x: [f64; N], group: [Idx<K>; N], count: [i64; K], on: bool) {
        #[initval([2.0; K])]
        w: [f64; K] ~ Normal(0.0, 1.0);
        let scaled = w * count;
        gathered = scaled[group];
        differences = x[1..] - x[..N - 1];
        shifted = array(1..N, |n| x[n] * n);
        running = cumsum(count);
        halves = count / 2;
        moments = [sum(x), mean(x), sd(x), min(x), max(x), x.len()];
        integers = [-7 % 3, (-7).rem_euclid(3), (-7).div_euclid(2), -2.9 as i64, count[0] * count[1], sum(x > 1.5)];
        ragged = array(0..K, |k| sum(0..count[k], |j| j));
        constants = SLOPE * x[LAG] + std::f64::consts::PI;
        logic = on && !(x[0] > x[1]) && any(0..N, |n| x[n] == 4.0) && !all(0..N, |n| x[n] < 4.0);
        branch = if !on { 1.0 } else if w[0] > 3.0 { 2.0 } else { let exp = 1.5; exp * 2 };
        nested = [[1.0, 2.0], [3.0, w[0]]][1];
        passes_nan = max(f64::NAN, w[0]).is_nan() && min(w[0], f64::NAN).is_nan();
        empty = sum(N..0, |n| x[n]);
        padded = sum([1.0; count[0] - 2]) + 7 % count[1];
    }
}

#[test]
fn expressions_have_their_values() -> ppl::Result<()> {
    let model = Values::new([1.0, 2.0, 4.0, 1.0], [2, 0, 0, 1], [3, 5, 0], true)?;
    let point = model.initial_point().run()?;
    assert_eq!(point.gathered, [0.0, 6.0, 6.0, 10.0]);
    assert_eq!(point.differences, [1.0, 2.0, -3.0]);
    assert_eq!(point.shifted, [2.0, 8.0, 3.0]);
    assert_eq!(point.running, [3, 8, 8]);
    assert_eq!(point.halves, [1.5, 2.5, 0.0]);
    assert_eq!(point.moments, [8.0, 2.0, 2f64.sqrt(), 1.0, 4.0, 4.0]);
    assert_eq!(point.integers, [-1, 2, -4, -2, 15, 2]);
    assert_eq!(point.ragged, [3, 10, 0]);
    assert_eq!(point.constants, 1.0 + std::f64::consts::PI);
    assert_eq!((point.logic, point.passes_nan), (1, 1));
    assert_eq!((point.branch, point.empty), (3.0, 0.0));
    assert_eq!(point.nested, [3.0, 2.0]);
    assert_eq!(point.padded, 3.0);
    assert_refused(Values::new([1.0, 2.0], [0, 0], [3, 5], true), "in `x[LAG]`, the index is 2");
    assert_refused(Values::new([1.0; 3], [0; 3], [1, 5], true), "`count[0] - 2` gives an array the size -1");
    assert_refused(Values::new([1.0; 3], [0; 3], [3, 0], true), "divides an integer by zero");
    Ok(())
}

model! {
    model Control<const N: usize>(censored: [bool; N], x: [f64; N], #[observed] y: [f64; N]) {
        a ~ Flat();
        let mut state = [a, 1.0];
        let mut seen = 0;
        for n in 0..N {
            if censored[n] {
                target += Exponential(exp(a)).logccdf(x[n].abs());
                seen += 1;
            } else {
                y[n] ~ Normal(state[0], 1.0 + seen);
                state = [0.5 * state[1], state[0] + y[n]];
            }
            if a > x[n] {
                target -= sqrt(a - x[n]).powi(5);
            }
        }
        target += state[1] + Logistic(0.0, 1.0).logcdf(a);
    }
}

#[test]
fn scans_branches_and_potentials() -> ppl::Result<()> {
    for length in [0, 1, 13] {
        let (censored, x, y) = (Vec::from_iter((0..length).map(|n| n % 3 == 1)), wave(length, 1), wave(length, 2));
        let a: f64 = 0.3;
        let (mut state, mut seen, mut expected) = ([a, 1.0], 0.0, inv_logit(a).ln());
        for n in 0..length {
            if censored[n] {
                expected -= a.exp() * x[n].abs();
                seen += 1.0;
            } else {
                expected += normal(y[n], state[0], 1.0 + seen);
                state = [0.5 * state[1], state[0] + y[n]];
            }
            expected -= (a - x[n]).max(0.0).powf(2.5);
        }
        let model = Control::<DYN>::new(censored, x, y)?;
        assert_logp(&model, &[a], expected + state[1])?;
        agrees_everywhere(&model)?;
    }
    Ok(())
}

fn cubic(x: f64, scale: f64) -> (f64, [f64; 2]) {
    (scale * x.powi(3), [3.0 * scale * x * x, x.powi(3)])
}

model! {
    extern fn cube(x: f64, scale: f64) -> f64 = cubic;

    fn norm<const K: usize>(x: [f64; K]) -> f64 {
        sqrt(dot(x, x))
    }

    // It shadows a built-in, which the library's own functions still see.
    fn softplus(x: f64) -> f64 {
        let mut total = 0.0;
        for power in 1..=3 {
            total += x.powi(power);
        }
        total
    }

    distribution Rayleigh(scale: f64) -> f64 {
        require scale > 0.0;
        support 0.0..;
        fn logp(x) { ln(x) - 2.0 * ln(scale) - 0.5 * (x / scale).powi(2) }
    }

    model Items<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        a ~ Flat();
        r ~ Rayleigh(2.0);
        y ~ Rayleigh(a);
        target += norm(x * r) + sum(softplus(x * a)) + sum(cube(x + a, r)) + BernoulliLogit(a).logp(1);
    }
}

#[test]
fn helpers_custom_distributions_and_rust_functions() -> ppl::Result<()> {
    let (x, y) = (wave(11, 1), Vec::from_iter(wave(11, 2).into_iter().map(f64::exp)));
    let (a, r): (f64, f64) = (0.7, 1.3);
    let rayleigh = |x: f64, scale: f64| (x / (scale * scale)).ln() - x * x / (2.0 * scale * scale);
    let rows = x
        .iter()
        .zip(&y)
        .map(|(&x, &y)| rayleigh(y, a) + x * a + (x * a).powi(2) + (x * a).powi(3) + r * (x + a).powi(3));
    let norm = r * x.iter().map(|x| x * x).sum::<f64>().sqrt();
    let model = Items::<11>::new(&x, y.clone())?;
    assert_logp(&model, &[a, r.ln()], rayleigh(r, 2.0) + r.ln() + norm + rows.sum::<f64>() + inv_logit(a).ln())?;
    crate::support::agrees_at(&model, &[a, r.ln()], 1e-12)?;
    assert_logp(&model, &[-a, 0.0], f64::NEG_INFINITY)?;
    assert_refused(Items::new([0.0, 0.0], [1.0, -1.0]), "y[1]");
    Ok(())
}

model! {
    model Gappy<const N: usize>(weight: [Option<f64>; N], #[observed] y: [Option<f64>; N]) {
        mu ~ Flat();
        y ~ Normal(mu, weight.unwrap_or(2.0));
        target += mu * sum(weight.is_none());
    }

    model Restricted(floor: f64) {
        a ~ Uniform(0.0, 1.0);
        #[bounds(floor..1.0 - a)]
        b ~ Normal(0.0, 1.0);
        #[ordered]
        c: [f64; 3] ~ Normal(0.0, 1.0);
        #[bounds(..b)]
        d ~ Flat();
        e ~ Truncated(Exponential(2.0), a..);
    }
}

model! {
    model Experts<const N: usize, const D: usize>(x: [[f64; D]; N], #[observed] y: [f64; N]) {
        slope: [[f64; D]; 2] ~ Flat();
        y ~ Mixture([0.25, 0.75], |k| Normal(matvec(x, slope[k]), 1.0));
    }
}

#[test]
fn components_can_hold_loops() -> ppl::Result<()> {
    let model = Experts::new([[1.0, 2.0]], [0.5])?;
    let mixed = 0.25 * normal(0.5, 0.5, 1.0).exp() + 0.75 * normal(0.5, 1.1, 1.0).exp();
    assert_logp(&model, &[0.1, 0.2, 0.3, 0.4], mixed.ln())?;
    agrees_everywhere(&model)
}

#[test]
fn missing_data() -> ppl::Result<()> {
    let model = Gappy::new([Some(0.5), None, None], [Some(1.0), None, Some(3.0)])?;
    assert_logp(&model, &[0.2], normal(1.0, 0.2, 0.5) + normal(3.0, 0.2, 2.0) + 0.4)?;
    agrees_everywhere(&model)
}

#[test]
fn bounds_and_order_do_not_renormalise_but_truncation_does() -> ppl::Result<()> {
    let (model, q) = (Restricted::new(-2.0)?, [0.4, -0.3, 0.2, -0.5, 0.6, 0.1, -0.7]);
    let spread = |u: f64| (inv_logit(u) * inv_logit(-u)).ln();
    let a = inv_logit(q[0]);
    let b = -2.0 + (3.0 - a) * inv_logit(q[1]);
    let c = [q[2], q[2] + q[3].exp(), q[2] + q[3].exp() + q[4].exp()];
    let jacobian = spread(q[0]) + (3.0 - a).ln() + spread(q[1]) + q[3] + q[4] + q[5] + q[6];
    let density = normal(b, 0.0, 1.0) + c.iter().map(|&c| normal(c, 0.0, 1.0)).sum::<f64>() + LN_2 - 2.0 * q[6].exp();
    assert_logp(&model, &q, density + jacobian)?;
    agrees_everywhere(&model)
}
