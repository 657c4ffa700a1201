//! The models of the language reference, on every backend.

use ppl::prelude::*;

model! {
    /// Coaching effects in eight schools.
    pub model EightSchools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        #[initval(1.0)]
        tau ~ HalfCauchy(5.0);
        for j in 0..J {
            z[j] ~ Normal(0.0, 1.0);
            theta[j] = mu + tau * z[j];
            y[j] ~ Normal(theta[j], sigma[j]);
        }
    }
}

model! {
    pub model Radon<const N: usize, const J: usize>(
        county: [Idx<J>; N], floor: [f64; N], #[observed] log_radon: [f64; N],
    ) {
        #[initval(mean(log_radon))]
        mu ~ Normal(0.0, 10.0);
        #[initval(random)]
        tau ~ HalfNormal(1.0);
        #[initval(moment)]
        sigma ~ HalfNormal(1.0);
        beta ~ Normal(0.0, 10.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        alpha = mu + tau * z;
        log_radon ~ Normal(alpha[county] + beta * floor, sigma);
    }
}

model! {
    pub model Garch<const T: usize>(sigma1: f64, #[observed] y: [f64; T]) {
        mu ~ Flat();
        alpha0 ~ HalfFlat();
        alpha1 ~ Uniform(0.0, 1.0);
        #[bounds(0.0..1.0 - alpha1)]
        beta1 ~ Flat();
        let mut variance = sigma1.powi(2);
        for t in 0..T {
            y[t] ~ Normal(mu, variance.sqrt());
            variance = alpha0 + alpha1 * (y[t] - mu).powi(2) + beta1 * variance;
        }
    }
}

model! {
    pub model Hmm<const N: usize, const K: usize>(centre: [f64; K], y: [f64; N]) {
        for k in 0..K {
            theta[k] ~ Dirichlet([1.0; K]);
        }
        #[ordered]
        #[bounds(0.0..)]
        mu: [f64; K] ~ Normal(centre, 1.0);
        let mut alpha = array(0..K, |k| Normal(mu[k], 1.0).logp(y[0]));
        for t in 1..N {
            alpha = array(0..K, |k| {
                log_sum_exp(array(0..K, |j| alpha[j] + theta[j][k].ln())) + Normal(mu[k], 1.0).logp(y[t])
            });
        }
        target += log_sum_exp(alpha);
    }
}

model! {
    pub model Clusters<const N: usize, const K: usize>(#[observed] y: [f64; N]) {
        weight ~ Dirichlet([5.0; K]);
        #[ordered]
        mu: [f64; K] ~ Normal(0.0, 2.0);
        sigma: [f64; K] ~ HalfNormal(2.0);
        y ~ Mixture(weight, |k| Normal(mu[k], sigma[k]));
    }
}

model! {
    pub model Instrumental<const N: usize>(
        z: [f64; N], t: [f64; N], #[observed] pair: [[f64; 2]; N],
    ) {
        b_t: [f64; 2] ~ Normal(0.0, 1.0);
        b_y: [f64; 2] ~ Normal(0.0, 1.0);
        sd: [f64; 2] ~ Exponential(1.0);
        corr: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        let chol = matmul(diag(sd), corr);
        for n in 0..N {
            pair[n] ~ MvNormalCholesky([b_y[0] + b_y[1] * t[n], b_t[0] + b_t[1] * z[n]], chol);
        }
    }
}

use crate::support::{agrees_everywhere, wave};

const SIGMA: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
const Y: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];

#[test]
fn eight_schools() -> ppl::Result<()> {
    let model = EightSchools::new(SIGMA, Y)?;
    let start = model.initial_point().run()?;
    assert_eq!((start.mu, start.tau, start.theta[7]), (0.0, 1.0, 0.0));
    agrees_everywhere(&model)
}

#[test]
fn radon() -> ppl::Result<()> {
    let county: Vec<usize> = (0..37).map(|row| row * row % 7).collect();
    agrees_everywhere(&Radon::<DYN, 7>::new(county, wave(37, 1), wave(37, 2))?)
}

#[test]
fn garch() -> ppl::Result<()> {
    agrees_everywhere(&Garch::<21>::new(0.5, wave(21, 1))?)
}

#[test]
fn hmm() -> ppl::Result<()> {
    agrees_everywhere(&Hmm::<DYN, 3>::new([1.0, 2.0, 4.0], wave(19, 1))?)
}

#[test]
fn clusters() -> ppl::Result<()> {
    agrees_everywhere(&Clusters::<DYN, 3>::new(wave(29, 1))?)
}

#[test]
fn instrumental() -> ppl::Result<()> {
    let pair: Vec<[f64; 2]> = wave(11, 3).into_iter().zip(wave(11, 4)).map(Into::into).collect();
    agrees_everywhere(&Instrumental::<11>::new(wave(11, 1), wave(11, 2), pair)?)
}
