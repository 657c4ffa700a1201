//! A logistic regression with far more predictors than rows.

use ppl::prelude::*;

model! {
    /// Ovarian tumours by gene expression, under a regularised horseshoe prior.
    pub model Horseshoe<const N: usize, const D: usize>(
        x: [[f64; D]; N],
        scale_icept: f64,
        scale_global: f64,
        nu_global: f64,
        nu_local: f64,
        slab_scale: f64,
        slab_df: f64,
        #[observed] y: [i64; N],
    ) {
        beta0 ~ Normal(0.0, scale_icept);
        z: [f64; D] ~ Normal(0.0, 1.0);
        lambda: [f64; D] ~ HalfStudentT(nu_local, 1.0);
        tau ~ HalfStudentT(nu_global, 2.0 * scale_global);
        caux ~ InverseGamma(slab_df / 2.0, slab_df / 2.0);
        let slab_variance = slab_scale.powi(2) * caux;
        let scale = tau * lambda;
        let beta = z * scale * sqrt(slab_variance / (slab_variance + scale.powi(2)));
        y ~ BernoulliLogit(beta0 + matvec(x, beta));
    }
}

/// Binds posteriordb's `ovarian`.
pub fn bind(data: &Data) -> ppl::Result<Horseshoe<DYN, DYN>> {
    Horseshoe::from_data(data)
}
