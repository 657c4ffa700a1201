//! The families of `distributions.json`: their models, and the moments of the multivariate ones.

use ppl::Backend;
use serde_json::json;

use crate::draws::check_moments;
use crate::models::Entry;
use crate::pairs::paired;

pub const TABLE: &str = include_str!("distributions.json");

pub fn entries() -> Vec<Entry> {
    vec![
        entry!(real Flat()),
        entry!(real HalfFlat()),
        entry!(real Normal(mu, sigma) logcdf logccdf),
        entry!(real StudentT(nu, mu, sigma) logcdf logccdf),
        entry!(real Cauchy(loc, scale) logcdf logccdf),
        entry!(real Laplace(mu, b) logcdf logccdf),
        entry!(real Logistic(mu, s) logcdf logccdf),
        entry!(real Gumbel(mu, beta) logcdf logccdf),
        entry!(real SkewNormal(mu, sigma, alpha)),
        entry!(real VonMises(mu, kappa)),
        entry!(real Uniform(lo, hi) logcdf logccdf),
        entry!(real Beta(a, b) logcdf logccdf),
        entry!(real HalfNormal(sigma) logcdf logccdf),
        entry!(real LogNormal(mu, sigma) logcdf logccdf),
        entry!(real HalfStudentT(nu, sigma) logcdf logccdf),
        entry!(real HalfCauchy(scale) logcdf logccdf),
        entry!(real Exponential(rate) logcdf logccdf),
        entry!(real Gamma(shape, rate) logcdf logccdf),
        entry!(real InverseGamma(shape, scale) logcdf logccdf),
        entry!(real ChiSquared(nu) logcdf logccdf),
        entry!(real Weibull(shape, scale) logcdf logccdf),
        entry!(real Pareto(alpha, m) logcdf logccdf),
        entry!(real Wald(mu, lam) logcdf logccdf),
        entry!(count Bernoulli(; p) logcdf logccdf),
        entry!(count BernoulliLogit(; eta) logcdf logccdf),
        entry!(count Binomial(n; p) logcdf logccdf),
        entry!(count BinomialLogit(n; eta) logcdf logccdf),
        entry!(count BetaBinomial(n; a, b)),
        entry!(count Poisson(; mu) logcdf logccdf),
        entry!(count PoissonLog(; eta) logcdf logccdf),
        entry!(count NegativeBinomial(; mu, alpha) logcdf logccdf),
        entry!(count Geometric(; p) logcdf logccdf),
        entry!(count DiscreteUniform(lo, hi;) logcdf logccdf),
        entry!(count ZeroInflatedPoisson(; psi, mu) logcdf logccdf),
        entry!(counts Categorical(; p: [f64; K]) -> i64, dims(K)),
        entry!(counts CategoricalLogit(; eta: [f64; K]) -> i64, dims(K)),
        entry!(counts OrderedLogistic(; eta: f64, cutpoints: [f64; K]) -> i64, dims(K) logcdf logccdf),
        entry!(counts Multinomial(n; p: [f64; K]) -> [i64; K], dims(K)),
        entry!(array Dirichlet(a: [f64; K]) -> [f64; K], dims(K)),
        entry!(array MvNormal(mu: [f64; K], cov: [[f64; K]; K]) -> [f64; K], dims(K)),
        entry!(array MvNormalCholesky(mu: [f64; K], chol: [[f64; K]; K]) -> [f64; K], dims(K)),
        entry!(array MvStudentT(nu: f64, mu: [f64; K], scale: [[f64; K]; K]) -> [f64; K], dims(K)),
        entry!(sized LkjCholesky(eta) -> [[f64; K]; K]),
        entry!(sized ZeroSumNormal(sigma) -> [f64; K]),
        entry!(Truncated Normal(mu, sigma)),
        entry!(Truncated Exponential(rate)),
        entry!(Truncated Gamma(shape, rate)),
        entry!(Truncated LogNormal(mu, sigma)),
        entry!(Truncated Weibull(shape, scale)),
        entry!(Truncated StudentT(nu, mu, sigma)),
        entry!(Censored Normal(mu, sigma)),
        entry!(Censored Exponential(rate)),
        entry!(Censored Gamma(shape, rate)),
        entry!(Censored LogNormal(mu, sigma)),
        entry!(Censored Weibull(shape, scale)),
        entry!(Censored StudentT(nu, mu, sigma)),
    ]
}

pub fn check_multivariate(backends: &[Backend], count: usize) {
    let all = paired();
    let named = |name: &str| all.iter().find(|(_, entry)| entry.name == name).unwrap();
    let same = |i: usize, j: usize| f64::from(i == j);
    let plain = |name, inputs, mean: &[f64], covariance: &dyn Fn(usize, usize) -> f64| {
        check_moments(named(name), inputs, (backends, count), <[f64]>::to_vec, mean, covariance);
    };

    let mu = [1.0, -2.0, 0.5];
    let chol = [[2.0, 0.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 0.5, 0.5]];
    let cov = [[4.0, 2.0, -2.0], [2.0, 2.0, -0.5], [-2.0, -0.5, 1.5]];
    let origin = || json!([0.0, 0.0, 0.0]);
    plain("MvNormal", (json!([mu, cov]), origin()), &mu, &|i, j| cov[i][j]);
    plain("MvNormalCholesky", (json!([mu, chol]), origin()), &mu, &|i, j| cov[i][j]);
    plain("MvStudentT", (json!([7.0, mu, cov]), origin()), &mu, &|i, j| cov[i][j] * 7.0 / 5.0);
    plain("ZeroSumNormal", (json!([2.0]), origin()), &[0.0; 3], &|i, j| 4.0 * (same(i, j) - 1.0 / 3.0));

    let p = [0.125, 0.25, 0.625];
    let trial = |i: usize, j: usize| p[i] * (same(i, j) - p[j]);
    for total in [0.004, 8.0, 1e9] {
        let inputs = (json!([p.map(|p| p * total)]), json!(p));
        plain("Dirichlet", inputs, &p, &|i, j| trial(i, j) / (total + 1.0));
    }
    for n in [7.0, 1e9] {
        let inputs = (json!([n, p]), json!([n, 0, 0]));
        plain("Multinomial", inputs, &p.map(|p| p * n), &|i, j| n * trial(i, j));
    }

    // Correlations under LKJ are uncorrelated, each with variance 1 / (2 eta + K - 1).
    let correlations = |l: &[f64]| vec![l[3], l[6], l[3] * l[6] + l[4] * l[7]];
    for eta in [0.1, 2.0, 1e6] {
        let identity = json!([[1, 0, 0], [0, 1, 0], [0, 0, 1]]);
        let covariance = |i, j| same(i, j) / (2.0 * eta + 2.0);
        check_moments(
            named("LkjCholesky"),
            (json!([eta]), identity),
            (backends, count),
            correlations,
            &[0.0; 3],
            covariance,
        );
    }
}
