//! Predators and their prey.

use ppl::prelude::*;

model! {
    /// Pelts of hares and of lynx, in the first year and at each later time.
    pub model LotkaVolterra<const N: usize>(ts: [f64; N], #[observed] y_init: [f64; 2], #[observed] y: [[f64; 2]; N]) {
        #[bounds(0.0..)]
        theta ~ Normal([1.0, 0.05, 1.0, 0.05], [0.5, 0.05, 0.5, 0.05]);
        z_init: [f64; 2] ~ LogNormal(ln(10.0), 1.0);
        sigma: [f64; 2] ~ LogNormal(-1.0, 1.0);
        #[solver(rtol = 1e-5, atol = 1e-3, max_steps = 500)]
        let z = ode(z_init, 0.0, ts, |t, z| [z[0] * (theta[0] - theta[1] * z[1]), z[1] * (theta[3] * z[0] - theta[2])]);
        y_init ~ LogNormal(ln(z_init), sigma);
        for n in 0..N {
            y[n] ~ LogNormal(ln(z[n]), sigma);
        }
    }
}

/// Binds posteriordb's `hudson_lynx_hare`.
pub fn bind(data: &Data) -> ppl::Result<LotkaVolterra> {
    LotkaVolterra::bind(data)
}
