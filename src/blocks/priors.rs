crate::library! {
    /// Priors for many coefficients, and for the effects of groups.
    ///
    /// | Item | Gives |
    /// | --- | --- |
    /// | `b: [f64; K] ~ Horseshoe(global_scale, slab_scale, slab_df)` | Coefficients of which few are far from 0 |
    /// | `b: [f64; K] ~ R2D2(sigma, mean, precision, concentration)` | Coefficients with a prior on the share of variance that they explain |
    /// | `u: [[f64; K]; J] ~ Correlated(scale, eta)` | `K` correlated effects for each of `J` groups |
    pub mod priors {
        // Piironen and Vehtari (2017).
        pub submodel Horseshoe<const K: usize>(global_scale: f64, slab_scale: f64, slab_df: f64) -> [f64; K] {
            global ~ HalfCauchy(global_scale);
            slab_variance ~ InverseGamma(0.5 * slab_df, 0.5 * slab_df * slab_scale.powi(2));
            local: [f64; K] ~ HalfCauchy(1.0);
            z: [f64; K] ~ Normal(0.0, 1.0);
            let (slab, spike) = (sqrt(slab_variance), global * local);
            z * slab * spike / hypot(slab, spike)
        }

        // Zhang, Naughton, Bondell and Reich (2022), with normal coefficients.
        pub submodel R2D2<const K: usize>(
            sigma: f64, mean: f64, precision: f64, #[broadcast(K)] concentration: [f64; K],
        ) -> [f64; K] {
            r2 ~ Beta(mean * precision, (1.0 - mean) * precision);
            shares: [f64; K] ~ Dirichlet(concentration);
            z: [f64; K] ~ Normal(0.0, 1.0);
            sigma * sqrt(r2 / (1.0 - r2) * shares) * z
        }

        pub submodel Correlated<const J: usize, const K: usize>(scale: Distribution, eta: f64) -> [[f64; K]; J] {
            sigma: [f64; K] ~ scale;
            chol: [[f64; K]; K] ~ LkjCholesky(eta);
            correlation = matmul(chol, transpose(chol));
            z: [[f64; K]; J] ~ Normal(0.0, 1.0);
            array(0..J, |j| sigma * matvec(chol, z[j]))
        }
    }
}
