//! Six models, each written element by element, with whole arrays, and with its terms reordered.

use ppl::prelude::*;

model! {
    /// Counts with an exposure and an effect for each group.
    pub model Claims<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], exposure: [f64; N], #[observed] count: [i64; N],
    ) {
        alpha ~ Normal(0.0, 2.0);
        beta ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        for j in 0..J {
            z[j] ~ Normal(0.0, 1.0);
        }
        for n in 0..N {
            count[n] ~ Poisson(exposure[n] * exp(alpha + beta * x[n] + tau * z[group[n]]));
        }
    }

    pub model WholeClaims<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], exposure: [f64; N], #[observed] count: [i64; N],
    ) {
        alpha ~ Normal(0.0, 2.0);
        beta ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        count ~ Poisson(exposure * exp(alpha + beta * x + tau * z[group]));
    }

    pub model ReorderedClaims<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], exposure: [f64; N], #[observed] count: [i64; N],
    ) {
        alpha ~ Normal(0.0, 2.0);
        beta ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        let effect = z * tau;
        for n in 0..N {
            count[n] ~ Poisson(exp(effect[group[n]] + x[n] * beta + alpha) * exposure[n]);
        }
    }
}

model! {
    /// A regression with heavy tails of unknown weight.
    pub model Robust<const N: usize, const K: usize>(
        design: [[f64; K]; N], #[observed] y: [f64; N],
    ) {
        nu ~ Gamma(2.0, 0.1);
        sigma ~ Exponential(1.0);
        alpha ~ Normal(0.0, 2.0);
        for k in 0..K {
            beta[k] ~ Normal(0.0, 1.0);
        }
        for n in 0..N {
            y[n] ~ StudentT(nu, alpha + sum(0..K, |k| design[n][k] * beta[k]), sigma);
        }
    }

    pub model WholeRobust<const N: usize, const K: usize>(
        design: [[f64; K]; N], #[observed] y: [f64; N],
    ) {
        nu ~ Gamma(2.0, 0.1);
        sigma ~ Exponential(1.0);
        alpha ~ Normal(0.0, 2.0);
        beta: [f64; K] ~ Normal(0.0, 1.0);
        y ~ StudentT(nu, alpha + matvec(design, beta), sigma);
    }

    pub model ReorderedRobust<const N: usize, const K: usize>(
        design: [[f64; K]; N], #[observed] y: [f64; N],
    ) {
        nu ~ Gamma(2.0, 0.1);
        sigma ~ Exponential(1.0);
        alpha ~ Normal(0.0, 2.0);
        beta: [f64; K] ~ Normal(0.0, 1.0);
        for n in 0..N {
            y[n] ~ StudentT(nu, dot(beta, design[n]) + alpha, sigma);
        }
    }
}

model! {
    /// Ratings with an effect for each rater and for each item.
    pub model Crossed<const N: usize, const J: usize, const I: usize>(
        group: [Idx<J>; N], item: [Idx<I>; N], x: [f64; N], #[observed] y: [f64; N],
    ) {
        beta: [f64; 2] ~ Normal(0.0, 2.0);
        scale: [f64; 3] ~ HalfNormal(1.0);
        for j in 0..J {
            a[j] ~ Normal(0.0, scale[0]);
        }
        for i in 0..I {
            b[i] ~ Normal(0.0, scale[1]);
        }
        for n in 0..N {
            y[n] ~ Normal(beta[0] + beta[1] * x[n] + a[group[n]] + b[item[n]], scale[2]);
        }
    }

    pub model WholeCrossed<const N: usize, const J: usize, const I: usize>(
        group: [Idx<J>; N], item: [Idx<I>; N], x: [f64; N], #[observed] y: [f64; N],
    ) {
        beta: [f64; 2] ~ Normal(0.0, 2.0);
        scale: [f64; 3] ~ HalfNormal(1.0);
        a: [f64; J] ~ Normal(0.0, scale[0]);
        b: [f64; I] ~ Normal(0.0, scale[1]);
        y ~ Normal(beta[0] + beta[1] * x + a[group] + b[item], scale[2]);
    }

    pub model ReorderedCrossed<const N: usize, const J: usize, const I: usize>(
        group: [Idx<J>; N], item: [Idx<I>; N], x: [f64; N], #[observed] y: [f64; N],
    ) {
        beta: [f64; 2] ~ Normal(0.0, 2.0);
        scale: [f64; 3] ~ HalfNormal(1.0);
        a: [f64; J] ~ Normal(0.0, scale[0]);
        b: [f64; I] ~ Normal(0.0, scale[1]);
        y ~ Normal(b[item] + (x * beta[1] + a[group]) + beta[0], scale[2]);
    }
}

model! {
    /// Returns whose log variance is an autoregression.
    pub model Volatility<const T: usize>(#[observed] y: [f64; T]) {
        mu ~ Normal(0.0, 2.0);
        phi ~ Uniform(-1.0, 1.0);
        sigma ~ HalfNormal(1.0);
        h: [f64; T];
        h[0] ~ Normal(mu, sigma);
        for t in 1..T {
            h[t] ~ Normal(mu + phi * (h[t - 1] - mu), sigma);
        }
        for t in 0..T {
            y[t] ~ Normal(0.0, exp(h[t] / 2.0));
        }
    }

    pub model WholeVolatility<const T: usize>(#[observed] y: [f64; T]) {
        mu ~ Normal(0.0, 2.0);
        phi ~ Uniform(-1.0, 1.0);
        sigma ~ HalfNormal(1.0);
        h: [f64; T];
        h[0] ~ Normal(mu, sigma);
        for t in 1..T {
            h[t] ~ Normal(mu + phi * (h[t - 1] - mu), sigma);
        }
        y ~ Normal(0.0, exp(h / 2.0));
    }

    pub model ReorderedVolatility<const T: usize>(#[observed] y: [f64; T]) {
        mu ~ Normal(0.0, 2.0);
        phi ~ Uniform(-1.0, 1.0);
        sigma ~ HalfNormal(1.0);
        h: [f64; T];
        h[0] ~ Normal(mu, sigma);
        y[0] ~ Normal(0.0, exp(0.5 * h[0]));
        for t in 1..T {
            h[t] ~ Normal(h[t - 1] * phi + (1.0 - phi) * mu, sigma);
            y[t] ~ Normal(0.0, exp(0.5 * h[t]));
        }
    }
}

model! {
    /// Who won, by the gap in skill and an advantage at home.
    pub model Matches<const N: usize, const J: usize>(
        group: [Idx<J>; N], rival: [Idx<J>; N], #[observed] won: [i64; N],
    ) {
        home ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        for j in 0..J {
            skill[j] ~ Normal(0.0, tau);
        }
        for n in 0..N {
            won[n] ~ BernoulliLogit(home + skill[group[n]] - skill[rival[n]]);
        }
    }

    pub model WholeMatches<const N: usize, const J: usize>(
        group: [Idx<J>; N], rival: [Idx<J>; N], #[observed] won: [i64; N],
    ) {
        home ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        skill: [f64; J] ~ Normal(0.0, tau);
        won ~ BernoulliLogit(home + skill[group] - skill[rival]);
    }

    pub model ReorderedMatches<const N: usize, const J: usize>(
        group: [Idx<J>; N], rival: [Idx<J>; N], #[observed] won: [i64; N],
    ) {
        home ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        skill: [f64; J] ~ Normal(0.0, tau);
        won ~ BernoulliLogit(-skill[rival] + (skill[group] + home));
    }
}

model! {
    /// Lifetimes with a frailty for each group.
    pub model Lifetimes<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], #[observed] lifetime: [f64; N],
    ) {
        shape ~ Gamma(2.0, 1.0);
        beta ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        for j in 0..J {
            frailty[j] ~ Normal(0.0, tau);
        }
        for n in 0..N {
            lifetime[n] ~ Weibull(shape, exp(beta * x[n] + frailty[group[n]]));
        }
    }

    pub model WholeLifetimes<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], #[observed] lifetime: [f64; N],
    ) {
        shape ~ Gamma(2.0, 1.0);
        beta ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        frailty: [f64; J] ~ Normal(0.0, tau);
        lifetime ~ Weibull(shape, exp(beta * x + frailty[group]));
    }

    pub model ReorderedLifetimes<const N: usize, const J: usize>(
        group: [Idx<J>; N], x: [f64; N], #[observed] lifetime: [f64; N],
    ) {
        shape ~ Gamma(2.0, 1.0);
        beta ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        frailty: [f64; J] ~ Normal(0.0, tau);
        let log_scale = frailty[group] + x * beta;
        lifetime ~ Weibull(shape, log_scale.exp());
    }
}
