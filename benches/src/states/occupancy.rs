//! Occupancy by many species, with a state for each species and one for each of its sites.

use ppl::prelude::*;

model! {
    pub model Occupancy<const J: usize, const S: usize>(visits: i64, #[observed] seen: [[i64; J]; S]) {
        alpha ~ Cauchy(0.0, 2.5);
        beta ~ Cauchy(0.0, 2.5);
        omega ~ Beta(2.0, 2.0);
        sigma_uv: [f64; 2] ~ HalfCauchy(2.5);
        rho_uv ~ Uniform(-1.0, 1.0);
        target += ln(1.0 - rho_uv.powi(2));
        let cross = rho_uv * sigma_uv[0] * sigma_uv[1];
        for i in 0..S {
            uv[i] ~ MvNormal([0.0, 0.0], [[sigma_uv[0].powi(2), cross], [cross, sigma_uv[1].powi(2)]]);
            in_region[i] ~ Bernoulli(omega);
            for j in 0..J {
                present[i][j] ~ Bernoulli(in_region[i] * inv_logit(alpha + uv[i][0]));
                seen[i][j] ~ Binomial(visits, present[i][j] * inv_logit(beta + uv[i][1]));
            }
        }
    }
}

/// Each species that was never seen gets a row of zeros.
pub fn bind(data: &Data) -> ppl::Result<Occupancy<DYN, DYN>> {
    let by_hand = crate::posteriors::latents::occupancy::bind(data)?;
    let (dims, counts) = (by_hand.bound().dims(), &by_hand.bound().data()[1]);
    let mut seen = Vec::from_iter(counts.chunks(dims[1]).map(<[f64]>::to_vec));
    seen.resize(dims[2], vec![0.0; dims[1]]);
    Occupancy::from_data(&data.clone().rename("K", "visits").with("seen", seen))
}
