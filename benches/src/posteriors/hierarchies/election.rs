//! A logistic regression with five crossed sets of effects.

use ppl::prelude::*;

model! {
    /// Voting intentions in 1988, by age, education, the two together, state and region.
    pub model Election<const N: usize, const A: usize, const E: usize, const C: usize, const S: usize, const R: usize>(
        black: [f64; N],
        female: [f64; N],
        v_prev_full: [f64; N],
        age: [Idx<A>; N],
        edu: [Idx<E>; N],
        age_edu: [Idx<C>; N],
        state: [Idx<S>; N],
        region_full: [Idx<R>; N],
        #[observed] y: [i64; N],
    ) {
        sigma_a ~ Uniform(0.0, 100.0);
        sigma_b ~ Uniform(0.0, 100.0);
        sigma_c ~ Uniform(0.0, 100.0);
        sigma_d ~ Uniform(0.0, 100.0);
        sigma_e ~ Uniform(0.0, 100.0);
        a: [f64; A] ~ Normal(0.0, sigma_a);
        b: [f64; E] ~ Normal(0.0, sigma_b);
        c: [f64; C] ~ Normal(0.0, sigma_c);
        d: [f64; S] ~ Normal(0.0, sigma_d);
        e: [f64; R] ~ Normal(0.0, sigma_e);
        beta: [f64; 5] ~ Normal(0.0, 100.0);
        let fixed = beta[0] + beta[1] * black + beta[2] * female + beta[3] * v_prev_full + beta[4] * female * black;
        y ~ BernoulliLogit(fixed + a[age] + b[edu] + c[age_edu] + d[state] + e[region_full]);
    }
}

/// Binds posteriordb's `election88`.
pub fn bind(data: &Data) -> ppl::Result<Election<DYN, DYN, DYN, DYN, DYN, DYN>> {
    let mut data = data.clone();
    for (index, dim) in [("age", "A"), ("edu", "E"), ("age_edu", "C"), ("state", "S"), ("region_full", "R")] {
        data = data.one_based(index).rename(&format!("n_{index}"), dim);
    }
    Election::from_data(&data)
}
