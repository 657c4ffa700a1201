//! A nonlinear growth curve, with a level for each group.

use ppl::prelude::*;

model! {
    /// Insurance losses, which grow along a Weibull curve to each cohort's loss ratio `lr`.
    pub model LossCurves<const N: usize, const C: usize, const T: usize>(
        cohort_id: [Idx<C>; N],
        t_idx: [Idx<T>; N],
        t_value: [f64; T],
        premium: [f64; C],
        #[observed] loss: [f64; N],
    ) {
        omega ~ LogNormal(0.0, 0.5);
        theta ~ LogNormal(0.0, 0.5);
        mu_lr ~ Normal(0.0, 0.5);
        sd_lr ~ LogNormal(0.0, 0.5);
        lr: [f64; C] ~ LogNormal(mu_lr, sd_lr);
        loss_sd ~ LogNormal(0.0, 0.7);
        let growth = 1.0 - exp(-(t_value / theta).powf(omega));
        loss ~ Normal(lr[cohort_id] * premium[cohort_id] * growth[t_idx], loss_sd * premium[cohort_id]);
    }
}

/// Binds posteriordb's `loss_curves`.
pub fn bind(data: &Data) -> ppl::Result<LossCurves<DYN, DYN, DYN>> {
    let data = data.clone().one_based("cohort_id").one_based("t_idx");
    LossCurves::from_data(&data)
}
