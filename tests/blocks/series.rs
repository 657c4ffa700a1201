use ppl::prelude::*;

use crate::support::*;

model! {
    use ppl::blocks::series;

    model Parts<const T: usize>(#[observed] y: [f64; T]) {
        sigma ~ LogNormal(-1.0, 0.2);
        partial: [f64; 3] ~ Uniform(-0.7, 0.7);
        phi = series::stationary(partial);
        walk: [f64; T] ~ series::RandomWalk(0.3, sigma, Normal(1.0, 2.0));
        trend: [f64; T] ~ series::LocalTrend(sigma, 0.1, Normal(0.0, 1.0), Normal(0.5, 0.2));
        season: [f64; T] ~ series::Seasonal(3, sigma, 1.0);
        ar: [f64; T] ~ series::Ar(phi, sigma);
        y ~ Normal(walk + trend + season + ar, 1.0);
    }

    model Errors<const T: usize, const P: usize>(phi: [f64; P], #[observed] y: [f64; T], #[observed] gappy: [Option<f64>; T]) {
        sigma ~ LogNormal(0.0, 1.0);
        y ~ series::ArErrors(2.0, phi, sigma);
        gappy ~ series::ArErrors([2.0; T], phi, sigma);
        #[generated]
        again: [f64; T] ~ series::ArErrors(2.0, phi, sigma);
    }
}

/// From the weights that past innovations have in each step.
fn autoregression(mean: f64, phi: &[f64], sigma: f64, steps: usize) -> Gaussian {
    let mut weights = vec![1.0];
    while weights.len() < steps || weights.iter().rev().take(phi.len()).any(|weight: &f64| weight.abs() > 1e-8) {
        weights.push(phi.iter().zip(weights.iter().rev()).map(|(phi, weight)| phi * weight).sum());
    }
    let at_lag = |lag: usize| sigma * sigma * weights.iter().zip(&weights[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let covariances = Vec::from_iter((0..steps).map(at_lag));
    Gaussian::new(std::iter::repeat(mean), Matrix::from_fn(steps, steps, |i, j| covariances[i.abs_diff(j)]))
}

/// What each definition says is a standard normal, at each of these steps.
fn innovations(trace: &ppl::Trace, group: &str, sigma: &[Vec<f64>], steps: std::ops::Range<usize>) -> Vec<Vec<f64>> {
    let [walk, trend, slope, season] =
        ["walk", "trend", "trend.slope", "season"].map(|name| draws(trace.get(group, name)));
    let at_step = |at: usize, t: usize| {
        [
            (walk[at][t] - walk[at][t - 1] - 0.3) / sigma[at][0],
            (trend[at][t] - trend[at][t - 1] - slope[at][t - 1]) / sigma[at][0],
            (slope[at][t] - slope[at][t - 1]) / 0.1,
            season[at][t - 2..=t].iter().sum::<f64>() / sigma[at][0],
        ]
    };
    (0..sigma.len()).map(|at| steps.clone().flat_map(|t| at_step(at, t)).collect()).collect()
}

#[test]
fn latent_series_follow_their_definitions() {
    let model = Parts::bind(&Data::new().dim("T", 5)).unwrap();
    let prior = without_warnings(model.prior_predictive().draws(DRAWS).seed(1).run());
    let [sigma, phi, walk, trend, slope] =
        ["sigma", "phi", "walk", "trend", "trend.slope"].map(|name| draws(prior.prior(name)));
    assert_standard(&innovations(&prior, "prior", &sigma, 2..5));
    let starts = (0..DRAWS).map(|at| vec![(walk[at][0] - 1.0) / 2.0, trend[at][0], (slope[at][0] - 0.5) / 0.2]);
    assert_standard(&Vec::from_iter(starts));
    assert_drawn_from(&draws(prior.prior("ar")), |at| autoregression(0.0, &phi[at], sigma[at][0], 5));
    let point = model.initial_point().initvals(&Initvals::new().set("partial", [0.7 - 1e-12, -0.4, 0.3]));
    assert_close(&point.run().unwrap().phi, &reference("series.phi"), 1e-11);
}

#[test]
fn latent_series_continue_from_their_fitted_steps() {
    let model = Parts::bind(&Data::new().with("y", position(4))).unwrap();
    model.check().run().unwrap();
    let (fit, longer) = (fit(&model), Parts::bind(&Data::new().dim("T", 7)).unwrap());
    let ahead = without_warnings(longer.predictions(&fit).forecast("T").seed(2).run());
    for name in ["walk", "trend", "season"] {
        assert_close(&draws(ahead.predictions(name))[5][..4], &draws(fit.posterior(name))[5], 1e-12);
    }
    let [sigma, phi, ar] = ["sigma", "phi", "ar"].map(|name| draws(fit.posterior(name)));
    assert_standard(&innovations(&ahead, "predictions", &sigma, 4..7));
    assert_drawn_from(&draws(ahead.predictions("ar")), |at| {
        autoregression(0.0, &phi[at], sigma[at][0], 7).given(&ar[at])
    });
}

pub fn with_gaps(y: &[f64]) -> (Vec<Option<f64>>, Vec<f64>) {
    let gappy = Vec::from_iter(y.iter().enumerate().map(|(t, &y)| (![0, 3, 4].contains(&t)).then_some(y)));
    (gappy.clone(), gappy.into_iter().map(|y| y.unwrap_or(f64::NAN)).collect())
}

#[test]
fn an_observed_autoregression_is_statsmodels() {
    let (phi, y) = (reference("series.phi"), reference("series.y"));
    let (gappy, seen) = with_gaps(&y);
    let model = Errors::<DYN, DYN>::new(&phi, &y, gappy).unwrap();
    model.check().skip_draws().run().unwrap();
    let prior = Gaussian::centred(Matrix::identity(1, 1)).logp(&[0.8_f64.ln()]);
    let expected = prior + reference("series.ar").iter().sum::<f64>();
    assert_close(&[model.density().logp(&[0.8_f64.ln()])], &[expected], 1e-9);

    let (fit, longer) = (fit(&model), Errors::bind(&Data::new().with("phi", &phi).dim("T", 10)).unwrap());
    let ahead = without_warnings(longer.predictions(&fit).forecast("T").seed(2).run());
    let (sigma, unit) = (draws(fit.posterior("sigma")), autoregression(2.0, &phi, 1.0, 10));
    for (drawn, known) in
        [(ahead.predictions("y"), &y), (ahead.predictions("gappy"), &seen), (fit.posterior("gappy"), &seen)]
    {
        let drawn = draws(drawn);
        let given = unit.given(known).part(0..drawn[0].len());
        assert_drawn_from(&drawn, |at| Gaussian { cov: &given.cov * sigma[at][0].powi(2), ..given.clone() });
    }
    let again = random_points(&model, &Initvals::new().set("sigma", 1.0)).into_iter().map(|point| point.again);
    assert_all_drawn_from(&Vec::from_iter(again), &unit.part(0..8));
    assert_refused(Errors::bind(&Data::new().with("phi", [0.6, 0.5]).dim("T", 10)), "is_stationary(phi)");
}
