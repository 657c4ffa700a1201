use ppl::prelude::*;

use crate::series::with_gaps;
use crate::support::*;

model! {
    use ppl::blocks::series;

    model Trend<const T: usize>(#[observed] y: [Option<f64>; T]) {
        push ~ LogNormal(-1.0, 0.3);
        let step = [[1.0, 1.0], [0.0, 1.0]];
        let system = series::StateSpace(0.0, [1.0, 0.0], 0.5, step, diag([push * push, 0.01]), [0.5, 0.2], diag([4.0, 1.0]));
        y ~ system;
        state: [[f64; 2]; T] ~ series::Smoothed(y, system);
        #[generated]
        again: [f64; T] ~ system;
    }

    // The design changes with time, and only one direction of the state is pushed.
    model Pair<const T: usize, const S: usize>(design: [[[f64; S]; 2]; T], step: [[f64; S]; S], #[observed] y: [[Option<f64>; 2]; T]) {
        push ~ LogNormal(-1.0, 0.3);
        let cov = [[push * push; S]; S];
        let system = series::MvStateSpace([1.0, -1.0], design, [0.5, 0.3], push * step, cov, [0.5; S], eye(S));
        y ~ system;
        state: [[f64; S]; T] ~ series::MvSmoothed(y, system);
        #[generated]
        again: [[f64; 2]; T] ~ system;
    }
}

/// The observations and then the states, from the covariance of every pair of states.
fn joint(step: &Matrix, push: &Matrix, start: Gaussian, design: &Matrix, noise: &[(f64, f64)]) -> Gaussian {
    let (size, rows, states) = (step.nrows(), design.nrows(), design.ncols());
    let (mut mean, mut cov, mut now) = (Matrix::zeros(states, 1), Matrix::zeros(states, states), start);
    for first in (0..states).step_by(size) {
        mean.rows_mut(first, size).copy_from(&now.mean);
        let mut cross = now.cov.clone();
        for later in (first..states).step_by(size) {
            cov.view_mut((later, first), (size, size)).copy_from(&cross);
            cov.view_mut((first, later), (size, size)).copy_from(&cross.transpose());
            cross = step * cross;
        }
        now = Gaussian { mean: step * now.mean, cov: step * now.cov * step.transpose() + push };
    }
    let map =
        Matrix::from_fn(rows + states, states, |i, j| if i < rows { design[(i, j)] } else { f64::from(i - rows == j) });
    let mut joint = Gaussian::new((&map * mean).iter().copied(), &map * cov * map.transpose());
    for (row, (mean, sigma)) in (0..rows).zip(noise.iter().cycle()) {
        joint.mean[row] += mean;
        joint.cov[(row, row)] += sigma * sigma;
    }
    joint
}

fn both(trace: &ppl::Trace, group: &str) -> Vec<Vec<f64>> {
    let [y, state] = ["y", "state"].map(|name| draws(trace.get(group, name)));
    y.into_iter().zip(state).map(|(y, state)| [y, state].concat()).collect()
}

/// A fit of `model` in which `push` is always 0.3, so that one dense computation serves every draw.
fn fixed_fit(model: &impl Model) -> ppl::Trace {
    let mut fit = model.sample().chains(1).tune(0).draws(1).seed(1).quiet(true).run().unwrap();
    fit.remove("posterior");
    fit.with("posterior", ppl::trace::Array::from_draws("push", &[1, DRAWS], vec![0.3; DRAWS]).unwrap()).unwrap()
}

fn log_likelihood(model: &impl Model) -> f64 {
    let at = [0.3_f64.ln()];
    model.density().logp(&at) - Gaussian::new([-1.0], Matrix::repeat(1, 1, 0.09)).logp(&at)
}

fn trend(push: f64, steps: usize) -> Gaussian {
    let [step, push, start] = [[1.0, 1.0, 0.0, 1.0], [push * push, 0.0, 0.0, 0.01], [4.0, 0.0, 0.0, 1.0]]
        .map(|rows| Matrix::from_row_slice(2, 2, &rows));
    let design = Matrix::from_fn(steps, 2 * steps, |t, j| f64::from(j == 2 * t));
    joint(&step, &push, Gaussian::new([0.5, 0.2], start), &design, &[(0.0, 0.5)])
}

#[test]
fn the_filter_is_statsmodels_and_the_smoother_is_exact() {
    let y = reference("series.y");
    let (gappy, seen) = with_gaps(&y);
    let (whole, model) = (Trend::<DYN>::new(&y).unwrap(), Trend::<DYN>::new(&gappy).unwrap());
    assert_close(&[log_likelihood(&whole), log_likelihood(&model)], &reference("series.trend"), 1e-12);
    model.check().skip_draws().run().unwrap();

    let short = Trend::<DYN>::new(&gappy[..4]).unwrap();
    let again = random_points(&short, &Initvals::new().set("push", 0.3)).into_iter().map(|point| point.again);
    assert_all_drawn_from(&Vec::from_iter(again), &trend(0.3, 4).part(0..4));
    let fit = fit(&short);
    let push = draws(fit.posterior("push"));
    assert_drawn_from(&both(&fit, "posterior"), |at| trend(push[at][0], 4).given(&seen[..4]));

    let (fit, longer) = (fixed_fit(&model), Trend::bind(&Data::new().dim("T", 10)).unwrap());
    let ahead = without_warnings(longer.predictions(&fit).forecast("T").seed(2).run());
    let expected = trend(0.3, 10).given(&seen);
    assert_all_drawn_from(&both(&ahead, "predictions"), &expected);
    let newer = Trend::<DYN>::new([&gappy[..], &[None, Some(7.0)]].concat()).unwrap();
    let ahead = without_warnings(newer.predictions(&fit).forecast("T").seed(3).run());
    assert_all_drawn_from(&both(&ahead, "predictions"), &trend(0.3, 10).given(&[&seen[..], &[f64::NAN, 7.0]].concat()));
    let again = without_warnings(model.predictions(&fit).redraw(["y"]).seed(4).run());
    assert_all_drawn_from(&both(&again, "predictions"), &trend(0.3, 8));
}

#[test]
fn vectors_may_be_partly_missing() {
    let numbers = position(30);
    let design = |steps: usize| {
        Vec::from_iter(numbers.chunks(6).take(steps).map(|rows| [rows[..3].to_vec(), rows[3..].to_vec()]))
    };
    let step = [[2.0, 1.0, 0.0], [0.0, 3.0, -1.0], [0.5, 0.0, 1.0]];
    let data = |steps| Data::new().with("design", design(steps)).with("step", step);
    let y = [[Some(0.4), Some(-1.2)], [None, Some(0.3)], [None, None], [Some(2.0), None]];
    let model = Pair::bind(&data(4).with("y", y)).unwrap();
    model.check().skip_draws().run().unwrap();

    let rows = Matrix::from_fn(10, 15, |i, j| if j / 3 == i / 2 { numbers[3 * i + j % 3] } else { 0.0 });
    let (step, start) =
        (Matrix::from_row_slice(3, 3, step.as_flattened()) * 0.3, Gaussian::new([0.5; 3], Matrix::identity(3, 3)));
    let joint = joint(&step, &Matrix::repeat(3, 3, 0.09), start, &rows, &[(1.0, 0.5), (-1.0, 0.3)]);
    let seen = Vec::from_iter(y.as_flattened().iter().map(|y| y.unwrap_or(f64::NAN)));
    assert_close(&[log_likelihood(&model)], &[joint.logp(&seen)], 1e-12);
    let again = random_points(&model, &Initvals::new().set("push", 0.3))
        .into_iter()
        .map(|point| point.again.iter().flatten().copied().collect());
    assert_all_drawn_from(&Vec::from_iter(again), &joint.part(0..8));
    let (fit, longer) = (fixed_fit(&model), Pair::bind(&data(5)).unwrap());
    let ahead = without_warnings(longer.predictions(&fit).forecast("T").seed(2).run());
    assert_all_drawn_from(&both(&ahead, "predictions"), &joint.given(&seen));
}
