//! `model.loo(&fit)`.

use ppl::prelude::*;

use crate::support::{assert_close, backends};
use crate::*;

model! {
    model Part<const N: usize>(first: i64, #[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 1.0);
        for n in first..first + 5 {
            y[n] ~ Normal(mu, 1.0);
        }
    }

    model Grouped<const N: usize, const G: usize>(town: [Idx<G>; N], _half: [i64; N], #[observed] y: [f64; N]) {
        mu ~ Flat();
        level: [f64; G] ~ Normal(mu, 1.0);
        y ~ Normal(level[town], 0.5);
    }

    /// Each kind of event: summed, multivariate, with gaps that have coordinates, and from a solver.
    model Medley<const T: usize>(day: [f64; T], #[observed] y: [f64; T], #[observed] x: [Option<f64>; T], #[observed] pair: [[f64; 2]; T]) {
        #[ordered]
        mu: [f64; 2] ~ Normal(0.0, 2.0);
        stay ~ Beta(4.0, 1.0);
        state[0] ~ Bernoulli(0.5);
        for t in 1..T {
            state[t] ~ Bernoulli(if state[t - 1] == 1 { stay } else { 1.0 - stay });
        }
        y ~ Normal(mu[state], 1.0);
        decay ~ LogNormal(0.0, 0.3);
        let path = ode([1.0], 0.0, day, |t, u| [-decay * u[0]]);
        x ~ StudentT(4.0, column(path, 0), 1.0);
        corr: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        for t in 0..T {
            pair[t] ~ MvNormalCholesky([x[t], 0.0], corr);
        }
    }
}

fn medley(y: Vec<f64>) -> Medley<DYN> {
    let x = Vec::from_iter(normals(6, 2).into_iter().enumerate().map(|(at, x)| (at != 2).then_some(x)));
    let pairs = Vec::from_iter(normals(12, 3).chunks(2).map(<[f64]>::to_vec));
    Medley::new(vec![0.1, 0.2, 0.3, 0.4, 0.5, 0.6], y, x, pairs).unwrap()
}

#[test]
fn it_equals_the_estimate_from_a_stored_log_likelihood() -> ppl::Result<()> {
    let model = medley(normals(6, 1));
    let mut fit = model.sample().chains(2).tune(100).draws(151).log_likelihood(true).seed(1).quiet(true).run()?;
    let (all, of_x) = (fit.loo()?, fit.loo_of("x")?);
    fit.remove("log_likelihood");
    for backend in backends() {
        let request = model.loo(&fit).backend(backend);
        for (found, stored) in [(request.clone().run()?, &all), (request.of("x").run()?, &of_x)] {
            assert_eq!((found.to_string(), found.pareto_k.dims()), (stored.to_string(), stored.pareto_k.dims()));
            for (found, stored) in [(&found.pointwise, &stored.pointwise), (&found.pareto_k, &stored.pareto_k)] {
                found.to_f64().into_iter().zip(stored.to_f64()).for_each(|(a, b)| assert_close(a, b, 1e-8, "a figure"));
            }
        }
    }
    assert_refused(model.loo(&fit).of("y").leave_out("T").run(), "share the summed `state`");
    assert_refused(model.loo(&fit).of("z").run(), "no observations of `z`");
    assert_refused(medley(normals(6, 9)).loo(&fit).run(), "the model's `y` is not the fit's");
    Ok(())
}

/// The log density of one value of a `Sample`, given the others.
fn exact(y: &[f64], left_out: usize) -> f64 {
    let others = [&y[..left_out], &y[left_out + 1..]].concat();
    let (count, freedom) = (others.len() as f64, others.len() - 1);
    let mean = others.iter().sum::<f64>() / count;
    let width = (others.iter().map(|y| (y - mean).powi(2)).sum::<f64>() * (1.0 + 1.0 / count)).sqrt();
    // The beta function of a half and half of an even number.
    let beta: f64 = 2.0 * (1..freedom / 2).map(|k| k as f64 / (k as f64 + 0.5)).product::<f64>();
    -(beta * width).ln() - 0.5 * count * ((y[left_out] - mean) / width).powi(2).ln_1p()
}

#[test]
fn moment_matching_repairs_an_outlier() -> ppl::Result<()> {
    let y = [normals(29, 1), vec![20.0]].concat();
    let labels = (0..30).map(|row| format!("row {row}"));
    let model = Sample::bind(&Data::new().with("y", y.clone()).labels("N", labels))?;
    let fit = model.sample().seed(1).run()?;
    let plain = model.loo(&fit).run()?;
    assert_warns(plain.warnings(), "1 of 30 observations, so elpd may be too high: `y[row 29]`");
    assert!(plain.pointwise.to_f64()[29] > exact(&y, 29) + 10.0);
    let matched = model.loo(&fit).moment_match(true).run()?;
    assert_eq!(matched.warnings(), [""; 0]);
    for (row, found) in matched.pointwise.to_f64().into_iter().enumerate() {
        assert_within(found, exact(&y, row), if row == 29 { 0.2 } else { 0.02 });
    }
    Ok(())
}

const SIZES: [usize; 8] = [20, 1, 5, 12, 3, 8, 20, 6];

/// Towns with these levels. Also gives each row's town and value.
fn towns(levels: [f64; 8]) -> (Grouped<DYN, DYN>, Vec<usize>, Vec<f64>) {
    let town = Vec::from_iter(SIZES.iter().enumerate().flat_map(|(town, &size)| vec![town; size]));
    let y = Vec::from_iter(town.iter().zip(normals(75, 2)).map(|(&town, noise)| levels[town] + 0.5 * noise));
    let names = Vec::from_iter(town.iter().map(|town| format!("town {town}")));
    (Grouped::new(names, Vec::from_iter((0..75).map(|row| row % 8)), y.clone()).unwrap(), town, y)
}

#[test]
fn a_group_that_the_prior_seldom_reaches_is_named() -> ppl::Result<()> {
    let (model, ..) = towns([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 5.0, 0.0]);
    let loo = model.loo(&model.laplace().draws(30).seed(1).run()?).leave_out("G").run()?;
    assert_warns(loo.warnings(), "near the data of `town[town 6]`, so");
    Ok(())
}

#[test]
fn a_group_is_left_out_with_its_own_latent() -> ppl::Result<()> {
    let (model, town, y) = towns([0.5, -1.5, 1.5, 0.0, -1.0, 0.3, -0.6, 1.0]);
    let fit = model.sample().seed(1).run()?;
    let loo = model.loo(&fit).leave_out("town").run()?;
    assert_eq!(loo.warnings(), [""; 0]);

    // A group's mean is normal about `mu`, and its other contrasts are independent of that.
    let rows = |of: usize| y.iter().zip(&town).filter(move |row| *row.1 == of).map(|row| *row.0);
    let means = Vec::from_iter((0..8).map(|of| rows(of).sum::<f64>() / SIZES[of] as f64));
    let variances = SIZES.map(|size| 1.0 + 0.25 / size as f64);
    for left_out in 0..8 {
        let others = || (0..8).filter(|&other| other != left_out);
        let spread = 1.0 / others().map(|other| 1.0 / variances[other]).sum::<f64>();
        let centre = spread * others().map(|other| means[other] / variances[other]).sum::<f64>();
        let within = rows(left_out).map(|y| log_normal(y, means[left_out], 0.5)).sum::<f64>()
            - log_normal(0.0, 0.0, 0.5 / (SIZES[left_out] as f64).sqrt());
        let expected = within + log_normal(means[left_out], centre, (spread + variances[left_out]).sqrt());
        assert_within(loo.pointwise.select("G", &format!("town {left_out}"))?.scalar()?, expected, 0.1);
    }

    assert_eq!(model.loo(&fit).leave_out("half").run()?.pareto_k.labels("half").map(<[_]>::len), Some(8));
    assert_refused(
        compare([("towns", &loo), ("halves", &model.loo(&fit).leave_out("half").run()?)]),
        "different groups",
    );
    assert_refused(
        compare([("towns", &loo), ("rows", &model.loo(&fit).run()?)]),
        "8 groups, and the second 75 observations",
    );
    assert_refused(model.loo(&fit).leave_out("y").run(), "holds real numbers");
    assert_refused(model.loo(&fit).leave_out("twon").run(), "did you mean `town`?");
    Ok(())
}

#[test]
fn fits_that_score_different_elements_are_not_compared() -> ppl::Result<()> {
    let loo = |first: i64| {
        let model = Part::<DYN>::new(first, normals(6, 1))?;
        model.loo(&model.laplace().draws(100).seed(1).run()?).run()
    };
    assert_refused(compare([("late", &loo(1)?), ("early", &loo(0)?)]), "different elements: [1] in the first");
    Ok(())
}

#[test]
fn only_a_whole_fit_of_the_same_model_will_do() -> ppl::Result<()> {
    let model = Sample::<DYN>::new(normals(8, 1))?;
    let request = model.sample().chains(1).tune(50).draws(50).seed(1).quiet(true);
    assert_refused(model.loo(&request.clone().variables(["mu"]).run()?).run(), "no draws of `log_sd`");
    assert_refused(model.loo(&request.draws(10).run()?).run(), "at least 25 draws");
    Ok(())
}
