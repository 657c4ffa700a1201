//! The families of this folder's `distributions.json`: their models, and the moments of the multivariate ones.

use ppl::Backend;
use serde_json::json;

use crate::draws::check_moments;
use crate::models::Entry;
use crate::pairs::paired;

pub const TABLE: &str = include_str!("distributions.json");

macro_rules! with_zeros {
    (real $wrapper:ident $name:ident $reals:tt) => {
        with_zeros!($wrapper $name $reals x(f64) latent(f64) data())
    };
    (count $wrapper:ident $name:ident $reals:tt) => {
        with_zeros!($wrapper $name $reals x(i64) latent() data(i64))
    };
    ($wrapper:ident $name:ident($($real:ident),*) x $x:tt latent $latent:tt data $data:tt) => {
        models! {
            concat!(stringify!($wrapper), stringify!($name)), dims() reals(psi: f64, $($real: f64),*) counts()
            x $x latent $latent data $data values(moment) tails(logcdf logccdf)
            rows($wrapper(decode(psi[row]), $name($(decode($real[row])),*))) at(decode(x[row]))
            shared($wrapper(psi, $name($($real),*)))
        }
    };
}

pub fn entries() -> Vec<Entry> {
    vec![
        entry!(real ExGaussian(mu, sigma, nu) logcdf logccdf),
        entry!(real AsymmetricLaplace(kappa, mu, b) logcdf logccdf),
        entry!(real SkewStudentT(a, b, mu, sigma) logcdf logccdf),
        entry!(real Triangular(lo, hi, c) logcdf logccdf),
        entry!(real Kumaraswamy(a, b) logcdf logccdf),
        entry!(real LogitNormal(mu, sigma) logcdf logccdf),
        entry!(real GeneralizedExtremeValue(mu, sigma, xi) logcdf logccdf),
        entry!(real GeneralizedPareto(mu, sigma, xi) logcdf logccdf),
        entry!(real Rice(nu, sigma) logcdf logccdf),
        entry!(real LogLogistic(alpha, beta) logcdf logccdf),
        entry!(real Gompertz(shape, scale) logcdf logccdf),
        entry!(real Wiener(alpha, tau, beta, delta) logcdf logccdf),
        entry!(counts OrderedProbit(; eta: f64, cutpoints: [f64; K]) -> i64, dims(K) logcdf logccdf),
        entry!(count HyperGeometric(total, k, n;) logcdf logccdf),
        entry!(count DiscreteWeibull(; q, beta) logcdf logccdf),
        entry!(counts DirichletMultinomial(n; a: [f64; K]) -> [i64; K], dims(K)),
        entry!(array Wishart(nu: f64, scale: [[f64; K]; K]) -> [[f64; K]; K], dims(K)),
        entry!(array InverseWishart(nu: f64, scale: [[f64; K]; K]) -> [[f64; K]; K], dims(K)),
        entry!(sized LkjCorr(eta) -> [[f64; K]; K]),
        entry!(array MvNormalPrecision(mu: [f64; K], tau: [[f64; K]; K]) -> [f64; K], dims(K)),
        entry!(array MatrixNormal(mu: [[f64; 2]; K], rowcov: [[f64; K]; K], colcov: [[f64; 2]; 2]) -> [[f64; 2]; K], dims(K)),
        with_zeros!(count ZeroInflated NegativeBinomial(mu, alpha)),
        with_zeros!(real ZeroInflated Normal(mu, sigma)),
        with_zeros!(count Hurdle NegativeBinomial(mu, alpha)),
        with_zeros!(real Hurdle Gamma(shape, rate)),
        models! {
            "MixtureNormalGamma", dims() reals(w: f64, mu: f64, sigma: f64, shape: f64, rate: f64) counts()
            x(f64) latent(f64) data() values(moment) tails(logcdf logccdf)
            rows(Mixture([w[row], 1.0 - w[row]], [Normal(decode(mu[row]), sigma[row]), Gamma(shape[row], rate[row])]))
            at(decode(x[row])) shared(Mixture([w, 1.0 - w], [Normal(mu, sigma), Gamma(shape, rate)]))
        },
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
    let cov = [[4.0, 2.0, -2.0], [2.0, 2.0, -0.5], [-2.0, -0.5, 1.5]];
    let precision = [[2.75, -2.0, 3.0], [-2.0, 2.0, -2.0], [3.0, -2.0, 4.0]];
    plain("MvNormalPrecision", (json!([mu, precision]), json!(mu)), &mu, &|i, j| cov[i][j]);

    let (means, colcov) = ([[1.0, -2.0], [0.5, 0.0], [3.0, 4.0]], [[1.0, -0.6], [-0.6, 2.0]]);
    let inputs = (json!([means, cov, colcov]), json!(means));
    plain("MatrixNormal", inputs, means.as_flattened(), &|i, j| cov[i / 2][j / 2] * colcov[i % 2][j % 2]);

    // The entries are numbered row by row.
    let entries = |factor: f64| Vec::from_iter(cov.as_flattened().iter().map(|entry| factor * entry));
    let crossed = |a: usize, b: usize| cov[a / 3][b / 3] * cov[a % 3][b % 3] + cov[a / 3][b % 3] * cov[a % 3][b / 3];
    for nu in [3.5, 1e6] {
        plain("Wishart", (json!([nu, cov]), json!(cov)), &entries(nu), &|a, b| nu * crossed(a, b));
    }
    let (nu, spare) = (20.5, 16.5);
    plain("InverseWishart", (json!([nu, cov]), json!(cov)), &entries(1.0 / spare), &|a, b| {
        (2.0 * cov[a / 3][a % 3] * cov[b / 3][b % 3] + spare * crossed(a, b))
            / ((spare + 1.0) * spare * spare * (spare - 2.0))
    });

    let p = [0.125, 0.25, 0.625];
    for (n, total) in [(7.0, 0.4), (7.0, 1e9), (1e9, 8.0)] {
        let inputs = (json!([n, p.map(|p| p * total)]), json!([n, 0, 0]));
        let covariance = |i: usize, j: usize| n * p[i] * (same(i, j) - p[j]) * (n + total) / (1.0 + total);
        plain("DirichletMultinomial", inputs, &p.map(|p| p * n), &covariance);
    }

    // Correlations under LKJ are uncorrelated, each with variance 1 / (2 eta + K - 1).
    for eta in [0.7, 2.0, 1e6] {
        let inputs = (json!([eta]), json!([[1, 0, 0], [0, 1, 0], [0, 0, 1]]));
        let covariance = |i, j| same(i, j) / (2.0 * eta + 2.0);
        check_moments(named("LkjCorr"), inputs, (backends, count), |x| vec![x[1], x[6], x[7]], &[0.0; 3], covariance);
    }
}
