//! What a user of PyMC, Stan or Rust types on the first day gets one error, with the right spelling.

use super::{assert_one_error, errors};

fn model(body: &str) -> String {
    format!(
        "model M<const N: usize, const K: usize>(x: [[f64; K]; N], w: [f64; N], #[observed] y: [f64; N]) {{
             b: [f64; K] ~ Normal(0.0, 1.0);
             {body}
             y ~ Normal(mu, 1.0);
         }}"
    )
}

#[test]
fn syntax() {
    for (body, expected) in [
        ("mu = x[0, 0];", "`x[i][j]`"),
        ("mu = x[:, 0];", "`transpose(x)[j]`"),
        ("mu = w[1:3];", "`x[a..b]`"),
        ("mu = x @ b;", "`matvec(x, b)`"),
        ("mu = x * b;", "`matvec(matrix, vector)`"),
        ("mu = x * transpose(x);", "`matmul(a, b)`"),
        ("mu = w .* w;", "leave out the `.`"),
        ("mu = x.T;", "`transpose(x)`"),
        ("mu = w ** 2;", "`x.powi(2)`"),
        ("mu = w ^ 2;", "`x.powi(2)`"),
        ("mu = w[0] > 0.0 ? 1.0 : 0.0;", "`if condition"),
        ("mu = (w > 0.0) & (w < 1.0);", "`&&`"),
        ("mu = dot(&b, &b);", "no references"),
        ("mu = w.iter().map(|&v| v * 2.0).sum::<f64>();", "`array(0..N, |i| ..)`"),
        ("mu = (0..N).map(|i| w[i]);", "`array(0..N, |i| ..)`"),
        ("for i in (0..N).rev() { target += w[i]; } mu = w;", "`let i = N - 1 - k;`"),
        ("for (i in 1:N) { target += w[i]; } mu = w;", "`for i in 0..N"),
        ("for v in w { target += v; } mu = w;", "`for i in 0..N"),
        ("mu = Beta(1.0, 2.0).draw();", "`x ~ D(..);`"),
        ("mu = sum(0..K, |b| b[b]);", "give this one another name"),
        ("mu = array(0..N, |n| b[n]);", "`n as usize`"),
        ("mu ~ Normal(mu = 0.0, sigma = 1.0);", "`Normal(mu, sigma)`"),
        ("mu ~ Gamma(shape: 1.0, rate: 1.0);", "`Gamma("),
        ("mu ~ Gamma(shape = 1.0, rate = 1.0);", "`Gamma("),
        ("mu ~ Normal(0.0, 1.0, shape = N);", "`x: [f64; K] ~ D(..);`"),
        ("mu ~ Normal(0.0, 1.0, observed = y);", "`#[observed]`"),
        ("mu = sum(x, axis = 1);", "along one axis"),
        ("mu = pm.Normal(\"mu\", 0.0, 1.0);", "`x ~ D(..);`"),
        ("mu = np.log(w);", "no `np.`; write `ln(..)`"),
        ("mu = pm.math.invlogit(w);", "no `pm.math.`; did you mean `inv_logit`?"),
        ("mu = normal_lpdf(w | 0.0, 1.0);", "`Normal(mu, sigma).logp(x)`"),
    ] {
        assert_one_error(&model(body), expected);
    }
}

#[test]
fn names() {
    for (name, expected) in [
        ("ndtri", "no inverse of the normal CDF"),
        ("expit", "`inv_logit`"),
        ("ode_rk45", "`ode(start, t0, times, |t, y| slope)`"),
        ("gp_exp_quad_cov", "`gp::exp_quad(..)`"),
        ("logistic", "`inv_logit`"),
        ("LKJCorr", "`LkjCorr`"),
        ("inv_wishart", "`InverseWishart`"),
        ("HurdleGamma", "`Hurdle(psi, D(..))`"),
        ("Kumaraswami", "`Kumaraswamy`"),
        ("lkj_corr_cholesky", "`LkjCholesky`"),
        ("normal", "`Normal`"),
        ("student_t", "`StudentT`"),
        ("multi_normal", "`MvNormal`"),
        ("Deterministic", "`name = value;`"),
        ("log1p", "`ln_1p`"),
        ("expm1", "`exp_m1`"),
        ("logsumexp", "`log_sum_exp`"),
        ("Phi", "`ndtr`"),
        ("gammaln", "`lgamma`"),
        ("inv_gamma_lpdf", "`InverseGamma(..).logp(x)`"),
        ("normal_rng", "`#[generated] x ~ Normal(..);`"),
    ] {
        assert_one_error(&model(&format!("mu = {name}(w);")), expected);
    }
}

#[test]
fn a_users_own_names_keep_their_meaning() {
    let functions = "fn map(x: f64) -> f64 { x } fn square(x: f64) -> f64 { x * x }";
    let body = "let np = w; mu = np.exp().map() + square(w) + array(0..N, |n| b[n as usize]);";
    assert_eq!(errors(&format!("{functions} {}", model(body))), [""; 0]);
}
