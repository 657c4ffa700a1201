//! A Gaussian process on a grid, whose covariance is a Kronecker product.

use ppl::prelude::*;

model! {
    /// `K` correlated outputs at `N` locations. `sigma1` is the variance of the noise.
    pub model KroneckerGp<const K: usize, const N: usize>(x1: [f64; N], y: [[f64; N]; K]) {
        var1 ~ LogNormal(0.0, 1.0);
        bw1 ~ HalfCauchy(2.5);
        l: [[f64; K]; K] ~ LkjCholesky(2.0);
        #[bounds(1e-5..)]
        sigma1 ~ LogNormal(0.0, 1.0);
        let kernel = array(0..N, |i| var1 * exp(-bw1 * (x1[i] - x1).powi(2))) + 1e-5 * eye(N);
        let (a, u) = eigh(matmul(l, transpose(l)));
        let (b, v) = eigh(kernel);
        // In the eigenvectors of the two factors, the entries of `y` are independent.
        let rotated = matmul(matmul(transpose(u), y), v);
        target += sum(Normal(0.0, sqrt(outer(a, b) + sigma1)).logp(rotated));
    }
}

/// Binds posteriordb's `synthetic_grid_RBF_kernels`.
pub fn bind(data: &Data) -> ppl::Result<KroneckerGp<DYN, DYN>> {
    KroneckerGp::from_data(data)
}
