//! Counts on a map, with effects that are partly spatial.

use ppl::prelude::*;

model! {
    /// Traffic accidents in `N` areas with `L` links between neighbours. `rho` is the spatial share of the variance.
    pub model Bym2<const N: usize, const L: usize>(
        node1: [Idx<N>; L],
        node2: [Idx<N>; L],
        exposure: [f64; N],
        scaling_factor: f64,
        #[observed] y: [i64; N],
    ) {
        beta0 ~ Normal(0.0, 1.0);
        sigma ~ HalfNormal(1.0);
        rho ~ Beta(0.5, 0.5);
        theta: [f64; N] ~ Normal(0.0, 1.0);
        // Neighbours are alike, and the sum is held near zero.
        phi: [f64; N] ~ Flat();
        target += -0.5 * sum((phi[node1] - phi[node2]).powi(2));
        target += Normal(0.0, 0.001 * N).logp(sum(phi));
        let effect = sqrt(1.0 - rho) * theta + sqrt(rho / scaling_factor) * phi;
        y ~ Poisson(exposure * exp(beta0 + sigma * effect));
    }
}

/// Binds posteriordb's `traffic_accident_nyc`.
pub fn bind(data: &Data) -> ppl::Result<Bym2<DYN, DYN>> {
    let data = data.clone().rename("E", "exposure").one_based("node1").one_based("node2");
    Bym2::from_data(&data)
}
