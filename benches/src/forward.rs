//! Two workloads for prior predictive sampling.

use ppl::prelude::*;

model! {
    /// A level and a slope that both drift, seen through noise.
    pub model LocalTrend<const T: usize>(#[observed] y: [f64; T]) {
        sigma_level ~ HalfNormal(0.5);
        sigma_slope ~ HalfNormal(0.05);
        sigma_obs ~ HalfNormal(1.0);
        level: [f64; T];
        slope: [f64; T];
        level[0] ~ Normal(0.0, 1.0);
        slope[0] ~ Normal(0.0, 0.1);
        for t in 1..T {
            level[t] ~ Normal(level[t - 1] + slope[t - 1], sigma_level);
            slope[t] ~ Normal(slope[t - 1], sigma_slope);
        }
        y ~ Normal(level, sigma_obs);
    }

    /// An outcome and a treatment `t` with correlated errors, and an instrument `z`.
    pub model Instrumental<const N: usize>(
        z: [f64; N], t: [f64; N], #[observed] pair: [[f64; 2]; N],
    ) {
        b_t: [f64; 2] ~ Normal(0.0, 1.0);
        b_y: [f64; 2] ~ Normal(0.0, 1.0);
        sd: [f64; 2] ~ Exponential(1.0);
        corr: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        let chol = matmul(diag(sd), corr);
        for n in 0..N {
            pair[n] ~ MvNormalCholesky([b_y[0] + b_y[1] * t[n], b_t[0] + b_t[1] * z[n]], chol);
        }
    }
}

/// The rows of the `iv` workload.
pub const ROWS: usize = 1000;

/// Binds the 500 steps of `local_trend`, which needs no data, and draws every variable.
pub fn local_trend(data: &Data, draws: usize, seed: u64) -> ppl::Result<Trace> {
    let model = LocalTrend::<500>::from_data(data)?;
    model.prior_predictive().draws(draws).seed(seed).run()
}

/// Binds `z` and `t` for `iv`, and draws every variable.
pub fn iv(data: &Data, draws: usize, seed: u64) -> ppl::Result<Trace> {
    let model = Instrumental::<ROWS>::from_data(data)?;
    model.prior_predictive().draws(draws).seed(seed).run()
}
