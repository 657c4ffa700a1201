//! A renewal equation: a recurrence over all earlier days.

use ppl::prelude::*;

model! {
    /// Deaths in `M` countries over `T` days, under `P` interventions. `si` is the distribution of the days from one
    /// infection to the next, and `f` the chance of death so many days after one. Days count from 0.
    pub model Covid<const M: usize, const T: usize, const P: usize>(
        seeded_days: i64,
        first_day: [i64; M],
        last_day: [i64; M],
        pop: [f64; M],
        si: [f64; T],
        f: [[f64; M]; T],
        measures: [[[f64; P]; T]; M],
        #[observed] deaths: [[i64; M]; T],
    ) {
        tau ~ Exponential(0.03);
        y: [f64; M] ~ Exponential(1.0 / tau);
        kappa ~ HalfNormal(0.5);
        #[bounds(0.0..)]
        mu: [f64; M] ~ Normal(3.28, kappa);
        phi ~ HalfNormal(5.0);
        alpha_hier: [f64; P] ~ Gamma(0.1667, 1.0);
        #[bounds(0.0..)]
        ifr_noise: [f64; M] ~ Normal(1.0, 0.1);
        let alpha = alpha_hier - ln(1.05) / 6.0;
        for m in 0..M {
            for t in 0..seeded_days {
                infections[m][t] = y[m];
            }
            for t in seeded_days..T {
                let susceptible = 1.0 - sum(0..t, |s| infections[m][s]) / pop[m];
                let reproduction = mu[m] * exp(-dot(measures[m][t], alpha));
                infections[m][t] = susceptible * reproduction * sum(0..t, |s| infections[m][s] * si[t - s - 1]);
            }
            for t in first_day[m]..=last_day[m] {
                let expected = ifr_noise[m] * sum(0..t, |s| infections[m][s] * f[t - s - 1][m]);
                deaths[t][m] ~ NegativeBinomial(expected, phi);
            }
        }
    }
}

/// Binds posteriordb's `ecdc0401`.
pub fn bind(data: &Data) -> ppl::Result<Covid<DYN, DYN, DYN>> {
    let data = data.clone().rename("N0", "seeded_days").rename("X", "measures");
    let data = data.rename("EpidemicStart", "first_day").rename("N", "last_day");
    Covid::from_data(&data.one_based("first_day").one_based("last_day"))
}
