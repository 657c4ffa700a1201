//! Penalised splines for both a mean and a scale.

use ppl::prelude::*;

model! {
    /// The acceleration of a helmet in a crash. Each spline has linear columns and a penalised basis.
    pub model Splines<const N: usize, const K: usize, const B: usize, const L: usize, const C: usize>(
        xs: [[f64; K]; N],
        basis: [[f64; B]; N],
        xs_sigma: [[f64; L]; N],
        basis_sigma: [[f64; C]; N],
        #[observed] y: [f64; N],
    ) {
        intercept ~ StudentT(3.0, -13.0, 36.0);
        bs: [f64; K] ~ Flat();
        z: [f64; B] ~ Normal(0.0, 1.0);
        sds ~ HalfStudentT(3.0, 36.0);
        intercept_sigma ~ StudentT(3.0, 0.0, 10.0);
        bs_sigma: [f64; L] ~ Flat();
        z_sigma: [f64; C] ~ Normal(0.0, 1.0);
        sds_sigma ~ HalfStudentT(3.0, 36.0);
        let mu = intercept + matvec(xs, bs) + sds * matvec(basis, z);
        let ln_sigma = intercept_sigma + matvec(xs_sigma, bs_sigma) + sds_sigma * matvec(basis_sigma, z_sigma);
        y ~ Normal(mu, exp(ln_sigma));
    }
}

/// Binds posteriordb's `mcycle_splines`.
pub fn bind(data: &Data) -> ppl::Result<Splines<DYN, DYN, DYN, DYN, DYN>> {
    let data = data.clone().rename("Zs_1_1", "basis").rename("Zs_sigma_1_1", "basis_sigma");
    Splines::from_data(&data)
}
