//! Survival with a shared frailty.

use ppl::prelude::*;

model! {
    /// Times to infection, some cut short by the end of follow-up. Each patient's frailty multiplies their hazard.
    pub model Frailty<const N: usize, const K: usize, const J: usize>(
        x: [[f64; K]; N],
        patient: [Idx<J>; N],
        follow_up: [f64; N],
        #[observed] time: [f64; N],
    ) {
        a ~ Normal(0.0, 2.0);
        b: [f64; K] ~ Normal(0.0, 1.0);
        shape ~ Gamma(2.0, 1.0);
        precision ~ Gamma(2.0, 0.5);
        frailty: [f64; J] ~ Gamma(precision, precision);
        for n in 0..N {
            let hazard = frailty[patient[n]] * exp(a + dot(x[n], b));
            time[n] ~ Censored(Weibull(shape, hazard.powf(-1.0 / shape)), ..follow_up[n]);
        }
    }
}

/// Binds the simulated data.
pub fn bind(data: &Data) -> ppl::Result<Frailty<DYN, DYN, DYN>> {
    Frailty::from_data(&data.clone().one_based("patient"))
}
