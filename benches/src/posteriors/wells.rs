//! A logistic regression with interactions.

use ppl::prelude::*;

model! {
    /// Whether households in Bangladesh left a well with arsenic for a safe one further off.
    pub model Wells<const N: usize>(
        dist: [f64; N],
        arsenic: [f64; N],
        educ: [f64; N],
        #[observed] switched: [i64; N],
    ) {
        let d = (dist - mean(dist)) / 100.0;
        let a = arsenic - mean(arsenic);
        let e = (educ - mean(educ)) / 4.0;
        alpha ~ Flat();
        beta: [f64; 6] ~ Flat();
        for n in 0..N {
            let x = [d[n], a[n], e[n], d[n] * a[n], d[n] * e[n], a[n] * e[n]];
            switched[n] ~ BernoulliLogit(alpha + dot(x, beta));
        }
    }
}

/// Binds posteriordb's `wells_data`.
pub fn bind(data: &Data) -> ppl::Result<Wells<3020>> {
    Wells::from_data(data)
}
