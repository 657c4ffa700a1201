//! A piecewise linear trend with seasonal terms.

use ppl::prelude::*;

model! {
    /// Daily downloads. The trend's slope changes by `delta` at each of `t_change`, and a column of `x`
    /// multiplies the trend or adds to it, as `s_m` and `s_a` say.
    pub model Prophet<const T: usize, const S: usize, const K: usize>(
        t: [f64; T],
        t_change: [f64; S],
        x: [[f64; K]; T],
        sigmas: [f64; K],
        tau: f64,
        s_a: [f64; K],
        s_m: [f64; K],
        #[observed] y: [f64; T],
    ) {
        k ~ Normal(0.0, 5.0);
        m ~ Normal(0.0, 5.0);
        delta: [f64; S] ~ Laplace(0.0, tau);
        sigma_obs ~ HalfNormal(0.5);
        beta ~ Normal(0.0, sigmas);
        let trend = array(0..T, |i| m + k * t[i] + sum(0..S, |s| delta[s] * max(0.0, t[i] - t_change[s])));
        y ~ Normal(trend * (1.0 + matvec(x, s_m * beta)) + matvec(x, s_a * beta), sigma_obs);
    }
}

/// Binds posteriordb's `rstan_downloads`.
pub fn bind(data: &Data) -> ppl::Result<Prophet<DYN, DYN, DYN>> {
    Prophet::from_data(data)
}
