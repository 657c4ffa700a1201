//! A linear regression with a categorical predictor.

use ppl::prelude::*;

model! {
    /// Party identification in the election study of 2000. The youngest age group is the baseline.
    pub model Party<const N: usize>(
        real_ideo: [f64; N],
        race_adj: [f64; N],
        age_discrete: [i64; N],
        educ1: [f64; N],
        gender: [f64; N],
        income: [f64; N],
        #[observed] partyid7: [f64; N],
    ) {
        beta: [f64; 9] ~ Flat();
        sigma ~ HalfFlat();
        for n in 0..N {
            let age = age_discrete[n];
            let x = [
                1.0, real_ideo[n], race_adj[n],
                (age == 2) as f64, (age == 3) as f64, (age == 4) as f64,
                educ1[n], gender[n], income[n],
            ];
            partyid7[n] ~ Normal(dot(x, beta), sigma);
        }
    }
}

/// Binds posteriordb's `nes2000`.
pub fn bind(data: &Data) -> ppl::Result<Party<DYN>> {
    Party::from_data(data)
}
