//! Sums over discrete latents.

use ppl::prelude::*;

use crate::density::assert_matches_scalar;
use crate::{cuda, wave};

model! {
    /// A chain, a change point, states that rows look up, and counts along a row.
    model Summed<const T: usize, const K: usize, const S: usize>(
        site: [Idx<S>; T], #[observed] y: [f64; T], #[observed] count: [[i64; 5]; S],
    ) {
        next: [[f64; K]; K] ~ Dirichlet([2.0; K]);
        mu: [f64; K] ~ Normal(0.0, 2.0);
        p ~ Beta(2.0, 2.0);
        state[0] ~ CategoricalLogit(mu);
        for t in 1..T {
            state[t] ~ Categorical(next[state[t - 1]]);
        }
        y ~ Normal(mu[state], 1.0);
        change ~ DiscreteUniform(0, T - 1);
        target += sum(0..T, |t| if t < change { p * y[t] } else { 0.0 });
        #[sum_to(9)]
        n: [i64; S] ~ Poisson(3.0);
        for s in 0..S {
            count[s] ~ Binomial(n[s], p);
        }
        target += sum(sin(n[site] * y * p));
    }

    model Updated() {
        a ~ Normal(0.0, 1.0);
        #[gibbs]
        k ~ Poisson(exp(a));
    }
}

#[test]
fn sums_match() -> ppl::Result<()> {
    let count = Vec::from_iter((0..37).map(|site| [0, 1, 2, 3, 4].map(|visit| site * visit % 4)));
    let site = Vec::from_iter((0..45).map(|row| row * 5 % 37));
    assert_matches_scalar(&Summed::<DYN, 3, DYN>::new(site, wave(45, 1), count)?, 2);
    Ok(())
}

#[test]
fn gibbs_updates_are_refused() -> ppl::Result<()> {
    let message = Updated::new()?.sample().backend(cuda()).run().unwrap_err().to_string();
    assert!(message.contains("cuda") && message.contains("`#[gibbs]` variable `k`"), "{message}");
    Ok(())
}
