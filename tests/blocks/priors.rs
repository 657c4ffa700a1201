use ppl::prelude::*;

use crate::support::*;

model! {
    use ppl::blocks::priors;

    model Shrunk<const J: usize>(#[observed] y: [f64; J]) {
        sparse: [f64; 3] ~ priors::Horseshoe(0.1, 2.0, 6.0);
        shared: [f64; 3] ~ priors::R2D2(1.5, 0.3, 5.0, 0.5);
        u: [[f64; 3]; J] ~ priors::Correlated(LogNormal(0.0, 0.3), 2.0);
        y ~ Normal(matvec(u, sparse + shared), 1.0);
    }
}

/// The share of draws below a quantile is within 5 errors of what it should be.
#[track_caller]
fn assert_quantile(draws: &[Vec<f64>], element: usize, quantile: f64, share: f64) {
    let count = draws.len() as f64;
    let found = draws.iter().filter(|draw| draw[element] < quantile).count() as f64 / count;
    assert!((found - share).abs() < 5.0 * (share * (1.0 - share) / count).sqrt(), "{found} is not {share}");
}

#[test]
fn coefficients_follow_their_definitions() {
    let prior =
        without_warnings(Shrunk::bind(&Data::new().dim("J", 1)).unwrap().prior_predictive().draws(4000).seed(1).run());
    let [global, slab, local, r2, shares, correlation] =
        ["sparse.global", "sparse.slab_variance", "sparse.local", "shared.r2", "shared.shares", "u.correlation"]
            .map(|name| draws(prior.prior(name)));
    let independent = |variance: &dyn Fn(usize) -> f64| {
        Gaussian::centred(Matrix::from_fn(3, 3, |i, j| if i == j { variance(i) } else { 0.0 }))
    };
    let standardised = |name: &str, variance: &dyn Fn(usize, usize) -> f64| {
        let scaled = |(at, draw): (usize, &Vec<f64>)| Vec::from_iter((0..3).map(|k| draw[k] / variance(at, k).sqrt()));
        assert_drawn_from(&Vec::from_iter(draws(prior.prior(name)).iter().enumerate().map(scaled)), |_| {
            independent(&|_| 1.0)
        });
    };
    standardised("sparse", &|at, k| 1.0 / (1.0 / slab[at][0] + (global[at][0] * local[at][k]).powi(-2)));
    standardised("shared", &|at, k| 2.25 * shares[at][k] * r2[at][0] / (1.0 - r2[at][0]));
    // The medians are SciPy's, of invgamma(3, scale=12) and beta(1.5, 3.5). The others have closed forms.
    assert_quantile(&global, 0, 0.1, 0.5);
    assert_quantile(&local, 2, 1.0, 0.5);
    assert_quantile(&slab, 0, 4.487_557_717, 0.5);
    assert_quantile(&r2, 0, 0.271_806_742, 0.5);
    assert_quantile(&shares, 1, 0.25, 0.5);
    assert_quantile(&correlation, 5, 0.0, 0.5);
}

#[test]
fn a_new_group_has_the_fitted_covariance() {
    let model = Shrunk::bind(&Data::new().with("y", [0.4, -1.0])).unwrap();
    model.check().run().unwrap();
    let fit = fit(&model);
    let more = Shrunk::bind(&Data::new().dim("J", 3)).unwrap();
    let ahead = without_warnings(more.predictions(&fit).new_groups(["J"]).seed(2).run());
    let [sigma, correlation, fitted] = ["u.sigma", "u.correlation", "u"].map(|name| draws(fit.posterior(name)));
    assert_drawn_from(&draws(ahead.predictions("u")), |at| {
        let cov = Matrix::from_fn(3, 3, |i, j| sigma[at][i] * sigma[at][j] * correlation[at][3 * i + j]);
        Gaussian::centred(Matrix::identity(3, 3).kronecker(&cov)).given(&fitted[at])
    });
}
