//! Each pattern of dependence, in the spellings that users have for it.

use ppl::prelude::*;

use super::enumeration::{is_the_same_in_lanes, matches_enumeration};
use super::support::wave;

model! {
    model Clusters<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        weight ~ Dirichlet([2.0; K]);
        mu: [f64; K] ~ Normal(0.0, 2.0);
        sigma: [f64; K] ~ HalfNormal(1.0);
        z: [Idx<K>; N] ~ Categorical(weight);
        centre = mu[z];
        y ~ Normal(centre, sigma[z]);
    }

    model Occupancy<const S: usize>(visits: [i64; S], #[observed] seen: [i64; S]) {
        psi ~ Beta(1.0, 1.0);
        p ~ Beta(1.0, 1.0);
        present: [i64; S] ~ Bernoulli(psi);
        seen ~ Binomial(visits, present * p);
    }

    model Visits<const S: usize, const N: usize>(site: [Idx<S>; N], x: [f64; N], #[observed] seen: [bool; N]) {
        psi ~ Beta(1.0, 1.0);
        b ~ Normal(0.0, 1.0);
        present: [i64; S] ~ Bernoulli(psi);
        seen ~ Bernoulli(present[site] * inv_logit(b * x));
    }

    model Species<const S: usize, const J: usize>(#[observed] seen: [[i64; J]; S]) {
        omega ~ Beta(2.0, 2.0);
        psi: [f64; S] ~ Beta(2.0, 2.0);
        p ~ Beta(2.0, 2.0);
        for i in 0..S {
            w[i] ~ Bernoulli(omega);
            for j in 0..J {
                z[i][j] ~ Bernoulli(w[i] * psi[i]);
                seen[i][j] ~ Binomial(3, z[i][j] * p);
            }
        }
    }

    model Regions<const R: usize, const S: usize, const N: usize>(region: [Idx<R>; S], site: [Idx<S>; N], #[observed] y: [f64; N]) {
        a: [f64; 3] ~ Normal(0.0, 1.0);
        w: [i64; R] ~ DiscreteUniform(1, 5);
        z ~ BernoulliLogit(a[0] * w[region]);
        y ~ Normal(a[1] * z[site] + a[2] * w[region[site]], 1.0);
    }

    model Abundance<const S: usize, const J: usize>(cap: i64, #[observed] count: [[i64; J]; S]) {
        rate ~ Gamma(2.0, 1.0);
        p ~ Beta(1.0, 1.0);
        #[sum_to(cap)]
        n: [i64; S] ~ Poisson(rate);
        for i in 0..S {
            count[i] ~ Binomial(n[i], p);
        }
    }

    model TwoInARow<const N: usize, const K: usize>(most: [i64; N], #[observed] y: [f64; N]) {
        mu: [f64; K] ~ Normal(0.0, 2.0);
        p ~ Beta(2.0, 2.0);
        for n in 0..N {
            class[n] ~ CategoricalLogit(mu);
            tries[n] ~ DiscreteUniform(most[n] - 1, most[n]);
            hits[n] ~ Binomial(tries[n], p);
            y[n] ~ Normal(mu[class[n]] + hits[n], 1.0);
        }
    }

    model Skills<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        b: [f64; K] ~ Normal(0.0, 1.0);
        has: [[i64; K]; N] ~ Bernoulli(0.3);
        for n in 0..N {
            y[n] ~ Normal(dot(b, has[n]), 1.0);
        }
    }

    model Selection<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [f64; N]) {
        b: [f64; K] ~ Normal(0.0, 1.0);
        keep: [i64; K] ~ Bernoulli(0.4);
        y ~ Normal(matvec(x, b * keep), 1.0);
    }

    model Blocks<const I: usize, const J: usize>(#[observed] y: [[f64; J]; I]) {
        mean: [[f64; 2]; 2] ~ Normal(0.0, 1.0);
        row: [i64; I] ~ Bernoulli(0.4);
        col: [i64; J] ~ Bernoulli(0.6);
        for i in 0..I {
            for j in 0..J {
                y[i][j] ~ Normal(mean[row[i]][col[j]], 1.0);
            }
        }
    }

    /// The coordinate of `x` means another value under each state.
    model Support<const N: usize>(#[observed] y: [f64; N]) {
        k: [i64; N] ~ DiscreteUniform(1, 3);
        x ~ Uniform(0.0, k);
        scale ~ HalfNormal(1.0);
        u ~ Normal(k, scale);
        y ~ Normal(x + u, 1.0);
    }

    model Potentials<const N: usize, const M: usize>(y: [f64; N], v: [f64; M]) {
        a ~ Normal(0.0, 1.0);
        first: [i64; N] ~ Bernoulli(0.5);
        second: [i64; M] ~ Bernoulli(0.3);
        let mut total = 0.0;
        for m in 0..M {
            total += a * v[m] * second[m];
        }
        target += inv_logit(a) * sum(Normal(a * first, 1.0).logp(y)) - total;
        for n in 0..N {
            if first[n] == 1 {
                target += a * y[n];
            }
        }
    }

    /// A state whose arguments are invalid is impossible, and the others are not.
    model Invalid<const N: usize>(#[observed] y: [f64; N]) {
        a ~ HalfNormal(1.0);
        k: [i64; N] ~ DiscreteUniform(-2, 3);
        let table = [0.5, 1.0, 2.0];
        y ~ Normal(table[k] + ln(a * k), a * k);
    }

    model Missing<const N: usize, const K: usize>(#[observed] x: [Option<Idx<K>>; N], #[observed] y: [Option<f64>; N]) {
        share ~ Dirichlet([1.0; K]);
        b: [f64; K] ~ Normal(0.0, 1.0);
        x ~ Categorical(share);
        y ~ Normal(b[x], 1.0);
    }

    model MissingCounts<const T: usize>(#[observed] y: [Option<i64>; T]) {
        b ~ Beta(2.0, 2.0);
        y[0] ~ Poisson(2.0);
        for t in 1..T {
            #[sum_to(8)]
            y[t] ~ Poisson(1.0 + b * y[t - 1]);
        }
    }

    model Switch<const T: usize>(#[observed] count: [i64; T]) {
        early ~ Exponential(1.0);
        late ~ Exponential(1.0);
        s ~ DiscreteUniform(0, T - 1);
        for t in 0..T {
            count[t] ~ Poisson(if t < s { early } else { late });
        }
    }

    model Years<const T: usize>(year: [f64; T], #[observed] count: [i64; T]) {
        late ~ Exponential(1.0);
        s ~ DiscreteUniform(min(year) as i64, max(year) as i64);
        rate = if s >= year { 0.0 } else { late };
        count ~ Poisson(rate);
    }

    model TwoSwitches<const T: usize>(#[observed] y: [f64; T]) {
        level: [f64; 3] ~ Normal(0.0, 1.0);
        first ~ DiscreteUniform(0, T - 2);
        second ~ DiscreteUniform(first + 1, T - 1);
        for t in 0..T {
            y[t] ~ Normal(if t < first { level[0] } else if t <= second { level[1] } else { level[2] }, if t >= first { 1.0 } else { 2.0 });
        }
    }

    model Stages<const T: usize, const K: usize>(#[observed] y: [f64; T]) {
        jump ~ Normal(0.0, 1.0);
        s[0] ~ DiscreteUniform(1, T - K);
        for k in 1..K {
            s[k] ~ DiscreteUniform(s[k - 1] + 1, T - 1);
        }
        for t in 0..T {
            y[t] ~ Normal(jump * sum((s <= t) as f64), 1.0);
        }
    }

    model Onsets<const P: usize, const N: usize>(person: [Idx<P>; N], day: [i64; N], #[observed] y: [f64; N]) {
        jump ~ Normal(0.0, 1.0);
        onset: [i64; P] ~ DiscreteUniform(1, 6);
        y ~ Normal(jump * (day >= onset[person]) as f64, 1.0);
    }

    model Hinge<const T: usize>(#[observed] y: [f64; T]) {
        slope ~ Normal(0.0, 1.0);
        s ~ DiscreteUniform(0, T - 1);
        let mut level = 0.0;
        for t in 0..T {
            level = 0.5 * level + if t > s { slope * (t - s) } else { 0.0 };
            y[t] ~ Normal(level, 1.0);
        }
    }

    model Regimes<const T: usize, const K: usize>(#[observed] y: [f64; T]) {
        for k in 0..K {
            next[k] ~ Dirichlet([2.0; K]);
        }
        #[ordered]
        mu: [f64; K] ~ Normal(0.0, 5.0);
        state[0] ~ CategoricalLogit([0.0; K]);
        for t in 1..T {
            state[t] ~ Categorical(next[state[t - 1]]);
        }
        y ~ Normal(mu[state], 1.0);
    }

    model Survival<const N: usize, const T: usize>(marked: [i64; N], #[observed] seen: [[i64; T]; N]) {
        phi ~ Beta(2.0, 2.0);
        p ~ Beta(2.0, 2.0);
        alive: [[i64; T]; N];
        for i in 0..N {
            for t in 0..T {
                alive[i][t] ~ Bernoulli(if t <= marked[i] { 1.0 } else { phi * alive[i][t - 1] });
                if t > marked[i] {
                    seen[i][t] ~ Bernoulli(p * alive[i][t]);
                }
            }
        }
    }

    model Sequences<const S: usize, const N: usize>(start: [i64; S], end: [i64; S], #[observed] y: [f64; N]) {
        stay: [f64; S] ~ Beta(2.0, 2.0);
        gap ~ Normal(0.0, 1.0);
        z: [i64; N];
        for s in 0..S {
            z[start[s]] ~ Bernoulli(0.5);
            for n in start[s]..end[s] - 1 {
                z[n + 1] ~ Bernoulli(if z[n] == 1 { stay[s] } else { 1.0 - stay[s] });
            }
        }
        y ~ Normal(gap * z, 1.0);
    }

    /// Two chains, a state for each step beside them, and one for the whole.
    model Coupled<const T: usize>(#[observed] y: [f64; T]) {
        b: [f64; 3] ~ Normal(0.0, 1.0);
        mood ~ Bernoulli(0.4);
        one[0] ~ Bernoulli(0.5);
        two[0] ~ Binomial(2, 0.5);
        mean[0] = b[0] * one[0] + two[0];
        for t in 1..T {
            one[t] ~ BernoulliLogit(b[1] * one[t - 1] - two[t - 1] + mood);
            two[t] ~ Binomial(2, inv_logit(b[2] * two[t - 1]));
            mean[t] = b[0] * one[t] + two[t] - 0.3 * one[t - 1];
        }
        wild: [i64; T] ~ Bernoulli(0.2);
        y ~ Normal(mean, 1.0 + 2.0 * wild);
    }

    model Survivors<const T: usize>(#[observed] count: [i64; T]) {
        phi ~ Beta(2.0, 2.0);
        n[0] ~ Binomial(6, 0.7);
        for t in 1..T {
            n[t] ~ Binomial(n[t - 1], phi);
        }
        count ~ Binomial(n, 0.5);
    }

    /// The first element has no `~`, and is all that bounds the others on one side.
    model Dwindling<const T: usize>(#[observed] left: [Option<i64>; T], #[observed] reached: [Option<i64>; T]) {
        phi ~ Beta(2.0, 2.0);
        for t in 1..T {
            left[t] ~ Binomial(left[t - 1], phi);
            reached[t] ~ DiscreteUniform(reached[t - 1], 5);
        }
    }

    /// The first number of tries has no `~`, and lies beyond the support of the others.
    model Tries<const T: usize>(#[observed] tries: [Option<i64>; T], #[observed] y: [f64; T]) {
        p ~ Beta(2.0, 2.0);
        for t in 1..T {
            tries[t] ~ Binomial(2, p);
        }
        hits ~ Binomial(tries, p);
        y ~ Normal(hits, 3.0);
    }

    model Ahead<const T: usize>(#[observed] y: [f64; T]) {
        b ~ Normal(0.0, 1.0);
        z: [i64; T] ~ Bernoulli(0.3);
        for t in 0..T {
            y[t] ~ Normal(b * z[t] + if t + 1 < T { z[t + 1] } else { 0 }, 1.0);
        }
    }

    model Grid<const I: usize, const J: usize>(#[observed] y: [[f64; J]; I]) {
        pull ~ Normal(0.0, 1.0);
        z: [[i64; J]; I] ~ Bernoulli(0.5);
        for i in 0..I {
            for j in 0..J {
                if i > 0 { target += pull * (z[i][j] == z[i - 1][j]) as f64; }
                if j > 0 { target += pull * (z[i][j] == z[i][j - 1]) as f64; }
            }
        }
        y ~ Normal(z, 1.0);
    }

    model Topics<const N: usize, const M: usize, const V: usize, const K: usize>(doc: [Idx<M>; N], #[observed] word: [Idx<V>; N]) {
        theta: [[f64; K]; M] ~ Dirichlet([1.0; K]);
        phi: [[f64; V]; K] ~ Dirichlet([1.0; V]);
        topic ~ Categorical(theta[doc]);
        word ~ Categorical(phi[topic]);
    }

    model Vectors<const N: usize, const K: usize>(#[observed] y: [[f64; 2]; N]) {
        mu: [[f64; 2]; K] ~ Normal(0.0, 1.0);
        rho: [f64; K] ~ Uniform(-1.0, 1.0);
        for n in 0..N {
            z[n] ~ CategoricalLogit([0.0; K]);
            y[n] ~ MvNormal(mu[z[n]], [[1.0, rho[z[n]]], [rho[z[n]], 1.0]]);
        }
    }
}

fn rows<const COLUMNS: usize>(count: usize) -> Vec<[f64; COLUMNS]> {
    wave(count * COLUMNS, 2).chunks(COLUMNS).map(|row| row.try_into().unwrap()).collect()
}

#[test]
fn a_state_for_each_row() -> ppl::Result<()> {
    for rows in [0, 6] {
        matches_enumeration(&Clusters::<DYN, 3>::new(wave(rows, 1))?, &[("z", 0..=2)])?;
    }
    matches_enumeration(&Occupancy::new([3, 4, 0, 2, 900], [0, 2, 0, 2, 400])?, &[("present", 0..=1)])?;
    let abundance = |cap, counts: &[[i64; 3]]| Abundance::<DYN, 3>::new(cap, counts);
    matches_enumeration(&abundance(9, &[[0, 0, 0], [3, 1, 3], [2, 5, 0]])?, &[("n", 0..=9)])?;
    // Large counts take another form of the density.
    matches_enumeration(&abundance(540, &[[498, 480, 498]])?, &[("n", 0..=540)])?;
    matches_enumeration(&Topics::<_, 2, 3, 2>::new([0, 0, 1, 1, 1], [2, 0, 1, 1, 2])?, &[("topic", 0..=1)])?;
    matches_enumeration(&Vectors::<DYN, 3>::new(rows::<2>(4))?, &[("z", 0..=2)])?;
    matches_enumeration(&Invalid::<DYN>::new(wave(3, 1))?, &[("k", -2..=3)])
}

#[test]
fn a_state_for_each_group() -> ppl::Result<()> {
    let seen = [false, true, false, false, false, true];
    matches_enumeration(&Visits::<4, 6>::new([0, 2, 0, 2, 3, 2], wave(6, 1), seen)?, &[("present", 0..=1)])?;
    matches_enumeration(
        &Species::<DYN, 3>::new(vec![[0, 0, 0], [0, 2, 0], [1, 3, 0]])?,
        &[("w", 0..=1), ("z", 0..=1)],
    )?;
    let regions = Regions::<2, 4, 5>::new([1, 0, 1, 1], [3, 0, 1, 1, 3], wave(5, 1))?;
    matches_enumeration(&regions, &[("w", 1..=5), ("z", 0..=1)])
}

#[test]
fn several_states_for_each_row() -> ppl::Result<()> {
    matches_enumeration(
        &TwoInARow::<2, 3>::new([1, 3], wave(2, 1))?,
        &[("class", 0..=2), ("tries", 0..=3), ("hits", 0..=3)],
    )?;
    matches_enumeration(&Skills::<DYN, 3>::new(wave(3, 1))?, &[("has", 0..=1)])?;
    matches_enumeration(&Support::<DYN>::new(wave(3, 1))?, &[("k", 1..=3)])?;
    matches_enumeration(&Potentials::<DYN, DYN>::new(wave(4, 1), wave(3, 2))?, &[("first", 0..=1), ("second", 0..=1)])
}

#[test]
fn states_that_are_read_together() -> ppl::Result<()> {
    matches_enumeration(&Selection::<DYN, 5>::new(rows::<5>(4), wave(4, 1))?, &[("keep", 0..=1)])?;
    matches_enumeration(&Blocks::<DYN, 4>::new(rows::<4>(3))?, &[("row", 0..=1), ("col", 0..=1)])?;
    matches_enumeration(&Grid::<DYN, 3>::new(rows::<3>(3))?, &[("z", 0..=1)])
}

#[test]
fn gaps_in_discrete_data() -> ppl::Result<()> {
    let y = [Some(0.3), Some(1.0), None, Some(-0.4), Some(0.1)];
    matches_enumeration(&Missing::<5, 3>::new([Some(2), None, None, Some(0), None], y)?, &[("x", 0..=2)])?;
    matches_enumeration(&Missing::<5, 3>::new([2, 1, 1, 0, 2].map(Some), y)?, &[("x", 0..=2)])?;
    matches_enumeration(&MissingCounts::new([None, Some(11), None, None, Some(2), Some(0)])?, &[("y", 0..=8)])
}

#[test]
fn given_elements_with_no_distribution_bound_the_sums_that_read_them() -> ppl::Result<()> {
    let dwindling = Dwindling::new([Some(6), None, None, Some(0)], [Some(2), None, Some(5), Some(5)])?;
    matches_enumeration(&dwindling, &[("left", 0..=6), ("reached", 0..=5)])?;
    for last in [None, Some(2)] {
        let tries = Tries::new([Some(6), Some(1), last], wave(3, 1))?;
        matches_enumeration(&tries, &[("tries", 0..=2), ("hits", 0..=6)])?;
    }
    Ok(())
}

#[test]
fn change_points() -> ppl::Result<()> {
    matches_enumeration(&Switch::<DYN>::new(vec![3, 4, 2, 0, 1, 0, 700])?, &[("s", 0..=6)])?;
    let years = Years::new([1993.0, 1990.0, 1991.5, 1996.0, 1993.0, 1992.0], [0, 0, 0, 2, 1, 0])?;
    matches_enumeration(&years, &[("s", 1990..=1996)])?;
    matches_enumeration(&TwoSwitches::<DYN>::new(wave(7, 1))?, &[("first", 0..=6), ("second", 0..=6)])?;
    matches_enumeration(
        &Onsets::<3, 6>::new([0, 0, 1, 0, 1, 1], vec![0, 3, 2, 9, 5, 5], wave(6, 1))?,
        &[("onset", 1..=6)],
    )?;
    matches_enumeration(&Stages::<DYN, 3>::new(wave(6, 1))?, &[("s", 0..=5)])?;
    matches_enumeration(&Hinge::<DYN>::new(wave(6, 1))?, &[("s", 0..=5)])
}

#[test]
fn chains() -> ppl::Result<()> {
    for steps in [1, 2, 6] {
        matches_enumeration(&Regimes::<DYN, 3>::new(wave(steps, 1))?, &[("state", 0..=2)])?;
    }
    let survival = Survival::new([0, 1, 0], [[1, 0, 1, 0], [0, 1, 0, 0], [1, 1, 0, 0]])?;
    matches_enumeration(&survival, &[("alive", 0..=1)])?;
    matches_enumeration(&Sequences::<3, DYN>::new([0, 3, 4], [3, 4, 8], wave(8, 1))?, &[("z", 0..=1)])?;
    matches_enumeration(
        &Coupled::<DYN>::new(wave(3, 1))?,
        &[("mood", 0..=1), ("one", 0..=1), ("two", 0..=2), ("wild", 0..=1)],
    )?;
    matches_enumeration(&Survivors::new([3, 1, 2, 0])?, &[("n", 0..=6)])?;
    matches_enumeration(&Ahead::<DYN>::new(wave(6, 1))?, &[("z", 0..=1)])
}

#[test]
fn many_rows_fill_the_lanes() -> ppl::Result<()> {
    let counts = |rows: usize, most: f64| {
        Vec::from_iter(self::rows::<3>(rows).into_iter().map(|row| row.map(|x| (x * most / 1.5).max(0.0) as i64)))
    };
    is_the_same_in_lanes(&Clusters::<DYN, 3>::new(wave(37, 1))?)?;
    is_the_same_in_lanes(&Species::<DYN, 3>::new(counts(37, 3.9))?)?;
    is_the_same_in_lanes(&Abundance::<DYN, 3>::new(20, counts(37, 12.0))?)?;
    is_the_same_in_lanes(&Skills::<DYN, 3>::new(wave(37, 1))?)?;
    is_the_same_in_lanes(&Switch::<DYN>::new(counts(13, 6.0).concat())?)?;
    is_the_same_in_lanes(&TwoSwitches::<DYN>::new(wave(21, 1))?)?;
    is_the_same_in_lanes(&Regimes::<DYN, 3>::new(wave(37, 1))?)?;
    is_the_same_in_lanes(&Sequences::<3, DYN>::new([0, 11, 12], [11, 12, 37], wave(37, 1))?)
}
