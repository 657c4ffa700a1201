//! A latent Gaussian process, non-centred.

use ppl::prelude::*;

model! {
    /// Counts whose log rate is a smooth function of `x`, of length scale `rho` and size `alpha`.
    pub model GpPoisson<const N: usize>(x: [f64; N], #[observed] k: [i64; N]) {
        rho ~ Gamma(25.0, 4.0);
        alpha ~ HalfNormal(2.0);
        z: [f64; N] ~ Normal(0.0, 1.0);
        let covariance = array(0..N, |i| array(0..N, |j| {
            // A little on the diagonal keeps the matrix positive definite after rounding.
            let nugget = if i == j { 1e-10 } else { 0.0 };
            alpha.powi(2) * exp(-(x[i] - x[j]).powi(2) / (2.0 * rho.powi(2))) + nugget
        }));
        f = matvec(cholesky(covariance), z);
        k ~ PoissonLog(f);
    }
}

/// Binds posteriordb's `gp_pois_regr`.
pub fn bind(data: &Data) -> ppl::Result<GpPoisson<11>> {
    GpPoisson::from_data(data)
}
