use ppl::prelude::*;

use crate::support::*;

model! {
    use ppl::blocks::basis;

    model Curves<const N: usize, const K: usize>(x: [f64; N], t: [f64; N], #[observed] y: [f64; N]) {
        cubic = basis::bspline(x, basis::quantile_knots(x, K), 3);
        linear = basis::bspline(x, basis::even_knots(x, 3), 1);
        fourier = basis::fourier(t, 6.5, 2);
        a: [f64; K + 2] ~ Normal(0.0, 1.0);
        b: [f64; 3] ~ Normal(0.0, 1.0);
        c: [f64; 4] ~ Normal(0.0, 1.0);
        y ~ Normal(matvec(cubic, a) + matvec(linear, b) + matvec(fourier, c), 1.0);
    }

    model Additive<const N: usize, const K: usize>(x: [f64; N], level: [Idx<K>; N], #[observed] y: [f64; N]) {
        f ~ basis::Smooth(x, 0.4, 1.5, 7);
        m ~ basis::Monotonic(level, -2.0, 1.5);
        y ~ Normal(f + m, 1.0);
    }
}

fn inputs(x: &[f64], knots: usize) -> Data {
    Data::new().with("x", x).with("t", Vec::from_iter(0..x.len())).dim("K", knots)
}

#[test]
fn splines_are_scipys_and_keep_their_knots() {
    let model = Curves::bind(&inputs(&reference("basis.x"), 4).with("y", position(8))).unwrap();
    model.check().run().unwrap();
    let fit = fit(&model);
    assert_close(&draws(fit.posterior("cubic"))[0], &reference("basis.cubic"), 1e-14);
    assert_close(&draws(fit.posterior("fourier"))[0], &reference("basis.fourier"), 1e-14);
    let predict = |x: &[f64]| Curves::bind(&inputs(x, 4)).unwrap().predictions(&fit).seed(1).run();
    let ahead = without_warnings(predict(&reference("basis.new")));
    assert_close(&draws(ahead.predictions("cubic"))[0], &reference("basis.cubic_new"), 1e-14);
    assert_close(&draws(ahead.predictions("linear"))[0], &reference("basis.linear_new"), 1e-14);
    let alone = without_warnings(predict(&[2.0]));
    assert_close(&draws(alone.predictions("cubic"))[0], &reference("basis.cubic_new")[6..12], 1e-14);
    assert_refused(predict(&[1.0, 4.5]), "input 1 is 4.5, outside the knots' range of 0..4");
}

#[test]
fn bad_knots_are_refused() {
    let bind = |x: &[f64], knots| Curves::bind(&inputs(x, knots).with("y", x));
    assert_refused(bind(&[0.0, 1.0, 2.0], 1), "at least 2, not 1");
    assert_refused(bind(&[0.0, 0.0, 0.0, 2.0], 3), "the knots must increase, but knot 1 is 0, after 0");
}

/// The B-spline that begins at the knot `first`, where the knots are the integers.
fn spline(first: f64, degree: u32, u: f64) -> f64 {
    let Some(lower) = degree.checked_sub(1) else { return f64::from((first..first + 1.0).contains(&u)) };
    let degree = f64::from(degree);
    ((u - first) * spline(first, lower, u) + (first + degree + 1.0 - u) * spline(first + 1.0, lower, u)) / degree
}

#[test]
fn a_smooth_has_the_penalty_as_its_precision_and_steps_are_monotonic() {
    let (x, new) = ([0.0, 4.0, 0.3, 1.0, 1.1, 2.9], [2.2, 4.0 - 1e-6, 4.0, 6.0]);
    let data = |x: &[f64]| Data::new().with("x", x).with("level", &[0, 3, 1, 2, 2, 0][..x.len()]).dim("K", 4);
    let model = Additive::bind(&data(&x).with("y", position(6))).unwrap();
    model.check().run().unwrap();
    let fit = fit(&model);
    let ahead = without_warnings(Additive::bind(&data(&new)).unwrap().predictions(&fit).seed(1).run());
    let (fitted, predicted) = (draws(fit.posterior("f")), draws(ahead.predictions("f")));

    let (all, centre) = ([&x[..], &new[..1]].concat(), x.iter().sum::<f64>() / 6.0);
    let curves = fitted.iter().zip(&predicted).map(|(fitted, predicted)| {
        Vec::from_iter(fitted.iter().chain(predicted).zip(&all).map(|(f, x)| f - 0.4 * (x - centre)))
    });
    let map = linear_map(&draws(fit.posterior("f.z")), &Vec::from_iter(curves));
    let splines = Matrix::from_fn(7, 7, |n, k| spline(k as f64 - 3.0, 3, all[n]));
    let centred = Matrix::from_fn(7, 7, |n, k| splines[(n, k)] - splines.column(k).rows(0, 6).mean());
    let differences = Matrix::from_fn(5, 7, |i, k| *[1.0, -2.0, 1.0].get(k.wrapping_sub(i)).unwrap_or(&0.0));
    let prior = (differences.transpose() * differences).pseudo_inverse(1e-9).unwrap();
    let expected = &centred * &prior * centred.transpose() * (2.25 * 7.0 / prior.trace());
    assert_close((&map * map.transpose()).as_slice(), expected.as_slice(), 1e-9);

    let f = &predicted[0];
    assert_close(&[(f[3] - f[2]) / 2.0], &[(f[2] - f[1]) / 1e-6], 1e-5);
    let shares = &draws(fit.posterior("m.shares"))[9];
    let expected = [0.0, -2.0, -2.0 * shares[0], -2.0 * (shares[0] + shares[1])];
    assert_close(&draws(ahead.predictions("m"))[9], &expected, 1e-14);
    assert_refused(Additive::bind(&data(&[1.0, 1.0]).with("y", [0.0, 1.0])), "the inputs must vary, but all are 1");
}
