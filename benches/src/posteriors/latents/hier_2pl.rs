//! An item response model with correlated item effects, centred.

use ppl::prelude::*;

model! {
    /// Whether person `jj[n]` solves item `ii[n]`. A row of `xi` is an item's log discrimination and difficulty.
    pub model Items<const I: usize, const J: usize, const N: usize>(
        ii: [Idx<I>; N],
        jj: [Idx<J>; N],
        #[observed] y: [i64; N],
    ) {
        theta: [f64; J] ~ Normal(0.0, 1.0);
        mu: [f64; 2] ~ Normal(0.0, [1.0, 5.0]);
        tau: [f64; 2] ~ Exponential(0.1);
        l_omega: [[f64; 2]; 2] ~ LkjCholesky(4.0);
        r = l_omega[1][0];
        for i in 0..I {
            xi[i] ~ MvNormalCholesky(mu, matmul(diag(tau), l_omega));
        }
        for n in 0..N {
            y[n] ~ BernoulliLogit(exp(xi[ii[n]][0]) * (theta[jj[n]] - xi[ii[n]][1]));
        }
    }
}

/// Binds posteriordb's `sat`.
pub fn bind(data: &Data) -> ppl::Result<Items<DYN, DYN, DYN>> {
    let data = data.clone().one_based("ii").one_based("jj");
    Items::from_data(&data)
}
