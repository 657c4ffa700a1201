//! A model for each kind of latent that the sampler can centre. All have proper priors.

use ppl::prelude::*;

model! {
    pub model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }

    pub model WrittenOut<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        z: [f64; J] ~ Normal(0.0, 1.0);
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta = mu + tau * z;
        y ~ Normal(theta, sigma);
    }

    pub model Nested<const J: usize>(#[observed] y: [i64; J]) {
        spread ~ HalfNormal(0.5);
        level ~ StudentT(5.0, 0.0, spread);
        tau ~ LogNormal(-1.0, spread);
        shape ~ LogNormal(2.0, 0.5);
        rate: [f64; J] ~ LogNormal(level, tau);
        frailty: [f64; J] ~ Gamma(shape, shape);
        y ~ Poisson(rate * frailty);
    }

    pub model Walk<const T: usize>(#[observed] y: [f64; T]) {
        step ~ HalfNormal(0.5);
        keep ~ Uniform(0.0, 1.0);
        x: [f64; T];
        x[0] ~ Normal(0.0, 1.0);
        for t in 1..T {
            x[t] ~ Normal(keep * x[t - 1], step);
        }
        y ~ Normal(x, 0.5);
    }

    pub model Steps<const T: usize>(#[observed] y: [f64; T]) {
        z: [f64; T] ~ Normal(0.0, 1.0);
        first ~ Normal(0.0, 1.0);
        step ~ HalfNormal(0.5);
        x = first + step * cumsum(z);
        y ~ Normal(x, 0.5);
    }

    pub model Trend<const T: usize>(#[observed] y: [f64; T]) {
        step: [f64; 2] ~ HalfNormal(0.5);
        z: [f64; T] ~ Normal(0.0, 1.0);
        w: [f64; T] ~ Normal(0.0, 1.0);
        slope = cumsum(step[0] * w);
        level: [f64; T];
        for t in 0..T {
            level[t] = if t == 0 { z[t] } else { level[t - 1] + slope[t - 1] + step[1] * z[t] };
        }
        y ~ Normal(level, 0.5);
    }

    pub model SecondOrder<const T: usize>(first: [f64; T], #[observed] y: [f64; T]) {
        step ~ HalfNormal(0.5);
        z: [f64; T] ~ Normal(0.0, 1.0);
        x: [f64; T];
        for t in 0..T {
            x[t] = if t < 2 { first[t] } else { x[t - 1] - 0.5 * x[t - 2] + step * z[t] };
        }
        y ~ Normal(x, 0.5);
    }

    pub model Panel<const J: usize, const T: usize>(#[observed] y: [[f64; T]; J]) {
        keep ~ Uniform(0.0, 1.0);
        z: [[f64; T]; J] ~ Normal(0.0, 1.0);
        step: [f64; J] ~ HalfNormal(0.5);
        x: [[f64; T]; J];
        for j in 0..J {
            x[j][0] = 2.0 * z[j][0];
            for t in 1..T {
                x[j][t] = keep * x[j][t - 1] + step[j] * z[j][t];
            }
        }
        y ~ Normal(x, 0.5);
    }

    pub model Correlated<const J: usize>(#[observed] y: [[f64; 2]; J]) {
        mu: [f64; 2] ~ Normal(0.0, 1.0);
        tau: [f64; 2] ~ HalfNormal(1.0);
        corr: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        effect: [[f64; 2]; J] ~ MvNormalCholesky(mu, array(0..2, |i| tau[i] * corr[i]));
        y ~ Normal(effect, 0.7);
    }

    pub model Bounded<const J: usize>(#[observed] y: [f64; J]) {
        mu ~ Normal(0.5, 0.5);
        tau ~ HalfNormal(0.5);
        size: [f64; J] ~ TruncatedNormal(mu, tau, 0.0, f64::INFINITY);
        share: [f64; J] ~ Truncated(Normal(mu, tau), -1.0..2.0);
        y ~ Normal(size + share, 1.0);
    }

    pub model Balanced<const J: usize>(#[observed] y: [f64; J]) {
        tau ~ HalfNormal(1.0);
        effect: [f64; J] ~ ZeroSumNormal(tau);
        y ~ Normal(effect, 0.7);
    }
}

pub const SIGMA: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
pub const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];

/// Calls a generic function with each model.
macro_rules! for_each_model {
    ($test:ident) => {{
        use super::models::*;
        let y = [0.3, -0.8, 1.1, 0.2, -0.1, 0.6];
        $test(&Schools::new(SIGMA, EFFECTS)?)?;
        $test(&WrittenOut::new(SIGMA, EFFECTS)?)?;
        $test(&Nested::new([0, 3, 1, 2, 0])?)?;
        $test(&Walk::new(y)?)?;
        $test(&Steps::new(y)?)?;
        $test(&Trend::new(y)?)?;
        $test(&SecondOrder::new(y, y)?)?;
        $test(&Panel::new([[0.3, -0.8, 1.1], [0.2, -0.1, 0.6]])?)?;
        $test(&Correlated::new(y.map(|y| [y, y * y]))?)?;
        $test(&Bounded::new(y)?)?;
        $test(&Balanced::new(y)?)
    }};
}

pub(super) use for_each_model;
