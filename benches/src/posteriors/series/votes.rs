//! Gaussian processes over time for groups and their members.

use ppl::prelude::*;

model! {
    fn kernel(distance: f64, length: f64) -> f64 {
        exp(-distance.powi(2) / (2.0 * length.powi(2)))
    }

    /// Vote shares in `S` states of `R` regions, over `T` elections of which the first `Y` have data.
    pub model Votes<const N: usize, const S: usize, const R: usize, const Y: usize, const T: usize>(
        state_ind: [Idx<S>; N],
        region_ind: [Idx<R>; N],
        year_ind: [i64; N],
        state_region_ind: [Idx<R>; S],
        #[observed] y: [f64; N],
    ) {
        gp_region_std: [[f64; R]; T] ~ Normal(0.0, 1.0);
        gp_state_std: [[f64; S]; T] ~ Normal(0.0, 1.0);
        year_std: [f64; Y] ~ Normal(0.0, 1.0);
        state_std: [f64; S] ~ Normal(0.0, 1.0);
        region_std: [f64; R] ~ Normal(0.0, 1.0);
        mu ~ Normal(0.5, 0.5);
        length_region_long ~ Weibull(30.0, 8.0);
        length_state_long ~ Weibull(30.0, 8.0);
        length_region_short ~ Weibull(30.0, 3.0);
        length_state_short ~ Weibull(30.0, 3.0);
        // The variance is shared among years, regions, the states of each of ten regions, four kernels and the noise.
        tot_var ~ Gamma(3.0, 3.0);
        prop_var ~ Dirichlet([2.0; 17]);
        let v = 17.0 * tot_var * prop_var;
        let region_covariance = array(0..T, |s| array(0..T, |t| {
            v[12] * kernel(s - t, length_region_long) + v[14] * kernel(s - t, length_region_short)
        }));
        let state_covariance = array(0..T, |s| array(0..T, |t| {
            v[13] * kernel(s - t, length_state_long) + v[15] * kernel(s - t, length_state_short)
        }));
        let gp_region = matmul(cholesky(region_covariance + 1e-6 * eye(T)), gp_region_std);
        let gp_state = matmul(cholesky(state_covariance + 1e-6 * eye(T)), gp_state_std);
        for n in 0..N {
            let t = year_ind[n];
            let s = state_ind[n];
            let r = region_ind[n];
            let effects = sqrt(v[0]) * year_std[t] + sqrt(v[1]) * region_std[r]
                + sqrt(v[2 + state_region_ind[s]]) * state_std[s];
            y[n] ~ Normal(mu + effects + gp_region[t][r] + gp_state[t][s], sqrt(v[16]));
        }
    }
}

/// Binds posteriordb's `state_wide_presidential_votes`.
pub fn bind(data: &Data) -> ppl::Result<Votes<DYN, DYN, DYN, DYN, DYN>> {
    let data = data.clone().rename("N_regions", "R").rename("N_years_obs", "Y").rename("N_years", "T");
    let indices = ["state_ind", "region_ind", "year_ind", "state_region_ind"];
    Votes::from_data(&indices.into_iter().fold(data, Data::one_based))
}
