//! Chains on targets whose moments are known in closed form.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::chain::{Chain, ChainSettings};
use super::options::{Metric, Nuts};
use crate::backends::choice::Backend;
use crate::backends::evaluator::Evaluator;
use crate::run::chain::MarkovChain;
use crate::run::stats::DrawStats;

struct Target<F>(usize, F);

impl<F: Fn(&[f64], &mut [f64]) -> f64 + Send> Evaluator for Target<F> {
    fn dim(&self) -> usize {
        self.0
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.1(position, gradient)
    }
}

/// Independent normals with these means and standard deviations.
fn normals(moments: Vec<(f64, f64)>) -> impl Evaluator {
    Target(moments.len(), move |x: &[f64], gradient: &mut [f64]| {
        let mut logp = 0.0;
        for (index, (mean, sd)) in moments.iter().enumerate() {
            let z = (x[index] - mean) / sd;
            gradient[index] = -z / sd;
            logp -= 0.5 * z * z;
        }
        logp
    })
}

/// A standard normal, but with the mean of the coordinates shrunk to `narrow` times its spread.
fn pancake(dim: usize, narrow: f64) -> impl Evaluator {
    Target(dim, move |x: &[f64], gradient: &mut [f64]| {
        let sum: f64 = x.iter().sum();
        let pull = (narrow.powi(-2) - 1.0) * sum / dim as f64;
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x - pull);
        -0.5 * (x.iter().map(|x| x * x).sum::<f64>() + pull * sum)
    })
}

/// A stationary autoregression with unit variance: no few directions explain its covariance.
fn autoregression(dim: usize, rho: f64) -> impl Evaluator {
    Target(dim, move |x: &[f64], gradient: &mut [f64]| {
        let mut logp = -0.5 * x[0] * x[0];
        gradient[0] = -x[0];
        for index in 1..dim {
            let shock = x[index] - rho * x[index - 1];
            gradient[index] = -shock / (1.0 - rho * rho);
            gradient[index - 1] -= rho * gradient[index];
            logp += 0.5 * shock * gradient[index];
        }
        logp
    })
}

/// `x[0]` is normal with standard deviation `spread`, and is the log variance of the others.
fn funnel(dim: usize, spread: f64) -> impl Evaluator {
    Target(dim, move |x: &[f64], gradient: &mut [f64]| {
        let (precision, others) = ((-x[0]).exp(), (dim - 1) as f64);
        let squares: f64 = x[1..].iter().map(|x| x * x * precision).sum();
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x * precision);
        gradient[0] = -x[0] / (spread * spread) + 0.5 * (squares - others);
        -0.5 * ((x[0] / spread).powi(2) + squares + others * x[0])
    })
}

fn student(dim: usize, nu: f64) -> impl Evaluator {
    Target(dim, move |x: &[f64], gradient: &mut [f64]| {
        let pairs = gradient.iter_mut().zip(x);
        pairs.for_each(|(slope, x)| *slope = -(nu + 1.0) * x / (nu + x * x));
        x.iter().map(|x| -0.5 * (nu + 1.0) * (x * x / nu).ln_1p()).sum()
    })
}

fn new_chain(target: &mut dyn Evaluator, nuts: Nuts, [tune, draws]: [usize; 2], backend: Backend) -> Chain {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let start: Vec<f64> = (0..target.dim()).map(|_| rng.random_range(-1.0..1.0)).collect();
    let settings = ChainSettings { nuts, backend, tune, draws, gradient_cycles: 0.0 };
    Chain::new(settings, 1, 0, &start, target)
}

fn step(chain: &mut Chain, target: &mut dyn Evaluator) -> Option<DrawStats> {
    let (position, gradient) = chain.pending();
    let logp = target.logp_grad(position, gradient);
    chain.advance(logp)
}

fn draw(chain: &mut Chain, target: &mut dyn Evaluator) -> (Vec<f64>, DrawStats) {
    chain.begin();
    loop {
        if let Some(stats) = step(chain, target) {
            return (chain.position().to_vec(), stats);
        }
    }
}

fn thin(chain: &Chain) -> u64 {
    chain.facts().iter().find(|fact| fact.0 == "thin").and_then(|fact| fact.1.as_u64()).unwrap()
}

struct Fit {
    draws: Vec<(Vec<f64>, DrawStats)>,
    warmup_steps: usize,
    metric: (&'static str, usize),
    thin: u64,
}

fn fit(mut target: impl Evaluator, nuts: Nuts, [tune, draws]: [usize; 2]) -> Fit {
    let mut chain = new_chain(&mut target, nuts, [tune, draws], Backend::default());
    Fit {
        warmup_steps: (0..tune).map(|_| draw(&mut chain, &mut target).1.n_steps).sum(),
        draws: (0..draws).map(|_| draw(&mut chain, &mut target)).collect(),
        metric: chain.metric(),
        thin: thin(&chain),
    }
}

impl Fit {
    fn mean_stat(&self, stat: impl Fn(&DrawStats) -> f64) -> f64 {
        self.draws.iter().map(|(_, stats)| stat(stats)).sum::<f64>() / self.draws.len() as f64
    }

    fn steps(&self) -> f64 {
        self.mean_stat(|stats| stats.n_steps as f64)
    }

    fn divergent_share(&self) -> f64 {
        self.mean_stat(|stats| f64::from(stats.diverging))
    }

    /// Holds a mean to 4.5 standard errors, estimated from 40 batches.
    #[track_caller]
    fn expect(&self, expected: f64, of: impl Fn(&[f64]) -> f64) {
        let mean_of =
            |batch: &[(Vec<f64>, DrawStats)]| batch.iter().map(|(x, _)| of(x)).sum::<f64>() / batch.len() as f64;
        let means: Vec<f64> = self.draws.chunks_exact(self.draws.len() / 40).map(mean_of).collect();
        let mean = means.iter().sum::<f64>() / 40.0;
        let error = (means.iter().map(|m| (m - mean).powi(2)).sum::<f64>() / (39.0 * 40.0)).sqrt();
        assert!((mean - expected).abs() < 4.5 * error, "{mean} +- {error}, not {expected}");
    }
}

const METRICS: [Metric; 4] = [Metric::Auto, Metric::Diagonal, Metric::LowRank, Metric::Dense];

#[test]
fn scales_sixteen_orders_apart_are_learnt() {
    let moments = vec![(3.0, 1e-8), (-1e4, 1.0), (0.0, 1e8)];
    let fit = fit(normals(moments.clone()), Nuts::new(), [400, 800]);
    for (index, (mean, sd)) in moments.into_iter().enumerate() {
        fit.expect(0.0, |x| (x[index] - mean) / sd);
        fit.expect(1.0, |x| ((x[index] - mean) / sd).powi(2));
    }
    assert_eq!(fit.metric, ("diagonal", 0));
    assert_eq!(fit.divergent_share(), 0.0);
    assert!(fit.steps() < 7.0, "{}", fit.steps());
}

#[test]
fn the_default_metric_corrects_what_pays() {
    let dense = fit(autoregression(6, 0.999), Nuts::new(), [200, 400]);
    assert_eq!(dense.metric.0, "dense");
    assert!(dense.steps() < 8.0, "{}", dense.steps());
    assert!(dense.warmup_steps < 2500, "{}", dense.warmup_steps);
    dense.expect(0.999, |x| x[2] * x[3]);
    dense.expect(0.002, |x| (x[2] - x[3]).powi(2));
}

#[test]
fn a_restored_chain_continues_with_the_same_draws() {
    for backend in Backend::all() {
        let target = &mut autoregression(5, 0.9);
        let mut whole = new_chain(target, Nuts::new(), [70, 10], backend);
        let mut broken = new_chain(target, Nuts::new(), [70, 10], backend);
        for _ in 0..80 {
            assert_eq!(draw(&mut broken, target), draw(&mut whole, target));
            let between = broken.save();
            broken.begin();
            if (0..2).all(|_| step(&mut broken, target).is_none()) {
                broken.abandon();
                assert_eq!(broken.save(), between);
            }
            broken = new_chain(target, Nuts::new(), [70, 10], backend);
            assert!(broken.restore(&between));
        }
        assert_eq!(broken.metric().0, "dense");
    }
}

#[test]
fn a_thinned_draw_is_the_last_of_its_transitions_and_hides_none_of_their_trouble() {
    let nuts = Nuts::new().initial_step_size(0.9);
    let (all, thinned) = (fit(funnel(4, 3.0), nuts, [0, 300]), fit(funnel(4, 3.0), nuts.thin(3), [0, 100]));
    assert!(all.divergent_share() > 0.0);
    for (three, (position, stats)) in all.draws.chunks(3).zip(&thinned.draws) {
        let each = || three.iter().map(|(_, stats)| stats);
        assert_eq!((position, stats.lp, stats.energy), (&three[2].0, three[2].1.lp, three[2].1.energy));
        assert_eq!(stats.n_steps, each().map(|stats| stats.n_steps).sum::<usize>());
        assert_eq!(stats.diverging, each().any(|stats| stats.diverging));
        assert_eq!(Some(stats.tree_depth), each().map(|stats| stats.tree_depth).max());
        assert_eq!(stats.max_energy_error.abs(), each().map(|stats| stats.max_energy_error.abs()).fold(0.0, f64::max));
        assert!((3.0 * stats.acceptance_rate - each().map(|stats| stats.acceptance_rate).sum::<f64>()).abs() < 1e-12);
    }
}

#[test]
fn only_a_chain_that_mixes_slowly_is_thinned() {
    assert_eq!(fit(normals(vec![(0.0, 1.0); 20]), Nuts::new(), [400, 1]).thin, 1);
    // One transition changes the energy by about the root of the dimension, so `x[0]` moves by a random walk.
    assert!(fit(funnel(40, 0.7), Nuts::new(), [400, 1]).thin > 1);
    assert_eq!(fit(funnel(40, 0.7), Nuts::new().max_depth(2), [400, 1]).thin, 1);
    assert_eq!(fit(funnel(40, 0.7), Nuts::new(), [100, 1]).thin, 1);
}

#[test]
fn a_chain_that_is_restored_within_a_thinned_draw_gives_the_same_draws() {
    let (target, length) = (&mut funnel(20, 1.0), [250, 10]);
    let mut whole = new_chain(target, Nuts::new(), length, Backend::Scalar);
    let mut broken = new_chain(target, Nuts::new(), length, Backend::Scalar);
    for number in 0..260 {
        let mut stats = None;
        if number >= 240 || number == 150 {
            let before = broken.save();
            // Stops a little later each time, until a transition has ended.
            for steps in 1.. {
                broken.begin();
                stats = (0..steps).find_map(|_| step(&mut broken, target));
                let saved = broken.save();
                broken = new_chain(target, Nuts::new(), length, Backend::Scalar);
                assert!(broken.restore(&saved));
                if saved != before {
                    break;
                }
            }
        }
        let drawn = stats.map(|stats| (broken.position().to_vec(), stats));
        assert_eq!(drawn.unwrap_or_else(|| draw(&mut broken, target)), draw(&mut whole, target));
    }
    assert!(thin(&whole) > 1);
}

#[test]
fn a_damaged_state_is_refused() {
    let target = &mut student(2, 5.0);
    let mut new = || new_chain(target, Nuts::new(), [30, 10], Backend::Scalar);
    let mut saved = new().save();
    assert!(!new().restore(&saved[..saved.len() - 8]));
    assert!(!new().restore(&[]));
    saved[20] ^= 1;
    assert!(!new().restore(&saved));
}

#[test]
fn hitting_a_wall_is_a_divergence_and_never_a_draw() {
    let half_normal = Target(1, |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = if x[0] < -1.0 { f64::NAN } else { -1.0 - x[0] };
        if x[0] < -1.0 { f64::NEG_INFINITY } else { -0.5 * (x[0] + 1.0).powi(2) }
    });
    let fit = fit(half_normal, Nuts::new(), [200, 2000]);
    assert!(fit.divergent_share() > 0.1);
    assert!(fit.draws.iter().all(|(x, _)| x[0] >= -1.0));
    fit.expect((2.0 / std::f64::consts::PI).sqrt(), |x| x[0] + 1.0);
}

#[test]
fn the_depth_limit_is_reported() {
    let nuts = Nuts::new().max_depth(3).initial_step_size(1e-3);
    for (_, stats) in fit(student(2, 5.0), nuts, [0, 5]).draws {
        assert_eq!((stats.tree_depth, stats.n_steps, stats.reached_max_treedepth), (3, 7, true));
        assert!((stats.step_size - 1e-3).abs() < 1e-15);
    }
}

#[test]
fn any_length_of_warmup_works() {
    for tune in [0, 1, 2, 5, 10, 11, 12, 19, 20, 33] {
        let fit = fit(normals(vec![(0.0, 0.1); 2]), Nuts::new(), [tune, 40]);
        assert!(fit.mean_stat(|stats| stats.acceptance_rate) > 0.3, "{tune}");
        assert!(fit.steps() < 40.0, "{tune}");
    }
}

#[test]
#[ignore = "slow"]
fn normal_moments_are_exact_under_every_metric() {
    for metric in METRICS {
        for dim in [1, 2, 9] {
            let fit = fit(autoregression(dim, 0.9), Nuts::new().metric(metric), [500, 200_000]);
            fit.expect(0.0, |x| x[0]);
            fit.expect(1.0, |x| x[dim - 1].powi(2));
            fit.expect(3.0, |x| x[0].powi(4));
            fit.expect(0.9_f64.powi(dim as i32 - 1), |x| x[0] * x[dim - 1]);
            assert_eq!(fit.divergent_share(), 0.0);
        }
    }
}

#[test]
fn the_final_step_stays_below_those_that_were_unstable() {
    let mut step_size = super::step_size::StepSize::new(0.4, 0.8);
    (0..4).for_each(|_| step_size.watch(100.0));
    (0..20).for_each(|_| step_size.update(1.0, 1));
    assert!(step_size.current().size > 0.4 && (step_size.mean().size - 0.2).abs() < 1e-12);
}

#[test]
#[ignore = "slow"]
fn the_step_size_meets_its_target() {
    for target in [0.6, 0.8, 0.95] {
        let fit = fit(student(50, 8.0), Nuts::new().target_accept(target), [1000, 2000]);
        let rate = fit.mean_stat(|stats| stats.acceptance_rate);
        assert!((rate - target).abs() < 0.3 * (1.0 - target), "{rate} for {target}");
    }
}

#[test]
#[ignore = "slow"]
fn heavy_tails_are_exact() {
    use std::f64::consts::PI;
    for metric in METRICS {
        let nuts = Nuts::new().metric(metric).thin(1);
        let cauchy = fit(student(3, 1.0), nuts, [1000, 100_000]);
        for bound in [1.0_f64, 10.0] {
            cauchy.expect(2.0 * bound.atan() / PI, |x| f64::from(x[1].abs() < bound));
        }
        let five = fit(student(10, 5.0), nuts, [1000, 50_000]);
        five.expect(5.0 / 3.0, |x| x[4] * x[4]);
    }
}

#[test]
#[ignore = "slow"]
fn a_mild_funnel_is_exact_and_a_sharp_one_diverges() {
    for metric in METRICS {
        let nuts = Nuts::new().metric(metric).thin(1);
        let mild = fit(funnel(5, 1.0), nuts.target_accept(0.95), [1000, 100_000]);
        mild.expect(0.0, |x| x[0]);
        mild.expect(1.0, |x| x[0] * x[0]);
        mild.expect(0.022_750_13, |x| f64::from(x[0] < -2.0));
        mild.expect(0.5_f64.exp(), |x| x[1] * x[1]);
        assert!(fit(funnel(10, 3.0), nuts, [1000, 20_000]).divergent_share() > 0.0);
    }
}

#[test]
#[ignore = "slow"]
fn one_narrow_direction_among_thousands_is_found() {
    let dim = 2000;
    let fit = fit(pancake(dim, 0.02), Nuts::new(), [600, 400]);
    assert_eq!(fit.metric.0, "low_rank");
    assert!(fit.steps() < 40.0, "{}", fit.steps());
    fit.expect(0.02 * 0.02, |x| x.iter().sum::<f64>().powi(2) / dim as f64);
    fit.expect(1.0, |x| x[7] * x[7]);
}

#[test]
#[ignore = "slow"]
fn noise_is_not_taken_for_correlation() {
    for dim in [10, 60, 300] {
        assert_eq!(fit(student(dim, 6.0), Nuts::new(), [1000, 1]).metric, ("diagonal", 0));
    }
}
