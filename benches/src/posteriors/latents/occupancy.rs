//! Occupancy by many species, with two nested discrete states summed out.

use ppl::prelude::*;

model! {
    // The log probability of `seen` detections at a site, whether or not the species lives there.
    fn at_site(seen: i64, visits: i64, psi: f64, p: f64) -> f64 {
        let occupied = ln(psi) + Binomial(visits, p).logp(seen);
        if seen > 0 { occupied } else { log_add_exp(occupied, ln(1.0 - psi)) }
    }

    /// Butterflies at `J` sites. Of `S` possible species, each in the region with probability `omega`,
    /// the first `N` were seen. A row of `uv` is a species' effects on occupancy and on detection.
    pub model Occupancy<const N: usize, const J: usize, const S: usize>(visits: i64, x: [[i64; J]; N]) {
        alpha ~ Cauchy(0.0, 2.5);
        beta ~ Cauchy(0.0, 2.5);
        omega ~ Beta(2.0, 2.0);
        sigma_uv: [f64; 2] ~ HalfCauchy(2.5);
        rho_uv ~ Uniform(-1.0, 1.0);
        target += ln(1.0 - rho_uv.powi(2));
        let cross = rho_uv * sigma_uv[0] * sigma_uv[1];
        for i in 0..S {
            uv[i] ~ MvNormal([0.0, 0.0], [[sigma_uv[0].powi(2), cross], [cross, sigma_uv[1].powi(2)]]);
        }
        let psi = array(0..S, |i| inv_logit(alpha + uv[i][0]));
        let p = array(0..S, |i| inv_logit(beta + uv[i][1]));
        let psi_seen = psi[..N];
        let p_seen = p[..N];
        for i in 0..N {
            target += ln(omega) + sum(0..J, |j| at_site(x[i][j], visits, psi_seen[i], p_seen[i]));
        }
        for i in N..S {
            target += log_add_exp(ln(omega) + J * at_site(0, visits, psi[i], p[i]), ln(1.0 - omega));
        }
    }
}

/// Binds posteriordb's `butterfly`.
pub fn bind(data: &Data) -> ppl::Result<Occupancy<DYN, DYN, DYN>> {
    let data = data.clone().rename("K", "visits");
    Occupancy::from_data(&data)
}
