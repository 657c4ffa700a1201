//! `check()` and calibration pass sound models, and name what is wrong with others.

use ppl::Result;
use ppl::prelude::*;

use crate::expect::assert_fails;

/// Its derivative is right only where `fault` is 1.
fn cube(x: f64, fault: f64) -> (f64, [f64; 2]) {
    (x.powi(3), [3.0 * fault * x * x, 0.0])
}

model! {
    extern fn cubed(x: f64, fault: f64) -> f64 = cube;

    // Each draws rightly only with a `shift` of 0 and a `stretch` of 1.
    distribution Bell(mu: f64, sigma: f64, shift: f64, stretch: f64) -> f64 {
        require sigma > 0.0;
        fn logp(x) { Normal(mu, sigma).logp(x) }
        fn draw() { mu + sigma * (shift + stretch * std_normal()) }
        fn moment() { mu }
    }

    distribution Wait(rate: f64, shift: f64, stretch: f64) -> f64 {
        require rate > 0.0;
        support 0.0..;
        fn logp(x) { ln(rate) - rate * x }
        fn draw() { (shift + stretch * std_exponential()) / rate }
        fn moment() { 1.0 / rate }
    }

    distribution Tally(mu: f64, shift: f64) -> i64 {
        require mu > 0.0;
        support 0..;
        fn logp(x) { Poisson(mu).logp(x) }
        fn draw() { poisson_draw(mu) + shift }
        fn moment() { floor(mu) }
    }

    model Custom<const N: usize>(faults: [f64; 6], #[observed] y: [f64; N], #[observed] count: [i64; N]) {
        mu ~ Normal(0.0, 1.0);
        sigma ~ Wait(1.0, faults[0], faults[1]);
        y ~ Bell(mu, 0.5 + sigma, faults[2], faults[3]);
        count ~ Tally(exp(0.1 * cubed(mu, faults[4])), faults[5]);
    }

    distribution Spiky(mu: f64, stretch: f64) -> f64 {
        fn logp(x) { Cauchy(mu, 1.0).logp(x) }
        fn draw() { mu + stretch * std_normal() / std_normal() }
        fn moment() { mu }
    }

    distribution Shares<const K: usize>(a: [f64; K], stretch: f64) -> [f64; K] {
        support simplex;
        fn logp(x) { Dirichlet(a).logp(x) }
        fn draw() { Dirichlet(stretch * a).draw() }
    }

    model Awkward(
        faults: [f64; 4],
        #[observed] wait: [f64; 4],
        #[observed] series: [f64; 3],
        #[observed] shares: [[f64; 3]; 4],
    ) {
        rate ~ LogNormal(0.0, 0.5);
        wait ~ Wait(rate, faults[0], faults[1]);
        for t in 1..3 {
            series[t] ~ Spiky(0.5 * series[t - 1], faults[2]);
        }
        for n in 0..4 {
            shares[n] ~ Shares([1.0 + rate, 2.0, 3.0], faults[3]);
        }
    }

    model Careless(#[observed] y: f64) {
        mu ~ Normal(0.0, 1.0);
        sigma ~ Normal(0.5, 1.0);
        forgotten ~ Normal(mu, 1.0);
        y ~ Normal(mu, sigma);
    }

    model Clamped(#[observed] y: f64) {
        floor ~ Censored(Normal(0.0, 1.0), 0.0..);
        y ~ Normal(floor, 1.0);
    }

    model Rich<const N: usize, const K: usize>(group: [Idx<K>; N], #[observed] y: [Option<f64>; N]) {
        rho ~ Uniform(-1.0, 1.0);
        #[bounds(0.0..1.0 - rho)]
        drift ~ Flat();
        weight ~ Dirichlet([2.0; K]);
        #[ordered]
        mu: [f64; K] ~ Normal(0.0, 1.0);
        angle ~ VonMises(0.0, 1.0);
        corr: [[f64; 2]; 2] ~ LkjCholesky(2.0);
        for n in 1..N {
            y[n] ~ Normal(drift + rho * y[n - 1] + mu[group[n]] * cos(angle), weight[group[n]] + corr[1][1]);
        }
    }
}

const SOUND: [f64; 6] = [0.0, 1.0, 0.0, 1.0, 1.0, 0.0];

fn custom(fault: usize, value: f64) -> Result<Custom<4>> {
    let mut faults = SOUND;
    faults[fault] = value;
    Custom::new(faults, [0.3, -1.0, 0.8, 2.0], [1, 0, 2, 1])
}

fn awkward(faults: [f64; 4]) -> Result<Awkward> {
    Awkward::new(faults, [0.1, 1.0, 2.0, 0.4], [0.0, 1.0, -3.0], [[0.2, 0.3, 0.5]; 4])
}

#[test]
fn edges_heavy_tails_recurrences_and_simplexes_are_tested_fairly() -> Result<()> {
    awkward([0.0, 1.0, 1.0, 1.0])?.check().run()?;
    let parts = ["prior draws of `wait`", "`Spiky`", "`series` are too wide", "`Shares`"];
    assert_fails(awkward([-0.05, 1.0, 2.0, 3.0])?.check().run(), &parts);
    Ok(())
}

#[test]
fn sound_models_pass() -> Result<()> {
    custom(0, 0.0)?.check().run()?;
    let y = [Some(0.5), Some(1.0), None, Some(-0.3), Some(0.2)];
    Rich::<5, 2>::new([0, 1, 1, 0, 1], y)?.check().run()
}

#[test]
fn a_draw_that_disagrees_with_its_density_is_named() -> Result<()> {
    let cases = [
        (1, 1.5, ["`Wait`", "`sigma`", "too high"]),
        (2, -0.3, ["`Bell`", "`y`", "too low"]),
        (3, 1.3, ["`Bell`", "`y`", "too wide"]),
        (5, 1.0, ["`Tally`", "`count`", "too high"]),
        (0, -0.1, ["`sigma`", "`support`", "prior draws"]),
    ];
    for (fault, value, parts) in cases {
        assert_fails(custom(fault, value)?.check().run(), &parts);
    }
    assert_fails(custom(3, 0.7)?.check().run(), &["1 problem:", "too narrow"]);
    custom(3, 0.7)?.check().skip_draws().run()
}

#[test]
fn a_latent_with_point_masses_is_refused_by_name() -> Result<()> {
    assert_fails(Clamped::new(1.0)?.check().run(), &["`floor` has point masses"]);
    Ok(())
}

#[test]
fn a_wrong_derivative_is_named() -> Result<()> {
    let check = custom(4, 1.01)?.check().skip_draws();
    assert_fails(check.run(), &["1 problem:", "`cubed`", "wrong derivative", "argument 0"]);
    Ok(())
}

#[test]
fn every_problem_is_listed_with_its_remedy() -> Result<()> {
    let model = Careless::new(1.0)?;
    let both = ["2 problems", "latent `forgotten`", "`y` could not be drawn", "sigma = -"];
    assert_fails(model.check().run(), &both);
    let check = model.check().allow_unused(["forgotten"]).skip_draws();
    check.clone().run()?;
    let inits = Initvals::new().set("sigma", -3.0);
    assert_fails(check.initvals(&inits).run(), &["y ~ Normal", "sigma > 0", "sigma = -3"]);
    assert_fails(model.check().allow_unused(["forgoten"]).run(), &["did you mean `forgotten`"]);
    Ok(())
}

#[test]
#[ignore = "slow"]
fn a_sound_custom_model_passes_under_any_seed() -> Result<()> {
    let checks = [custom(0, 0.0)?.check(), awkward([0.0, 1.0, 1.0, 1.0])?.check()];
    let passes = |check: &ppl::Check| (0..100).try_for_each(|seed| check.clone().seed(seed).run());
    checks.iter().try_for_each(passes)
}

#[test]
#[ignore = "slow"]
fn calibration_passes_a_sound_model_and_fails_an_unsound_one() -> Result<()> {
    custom(0, 0.0)?.calibration().run()?;
    assert_fails(custom(2, 1.0)?.calibration().run(), &["`mu` is too high"]);
    assert_fails(custom(3, 2.0)?.calibration().run(), &["`sigma` is too high"]);
    Ok(())
}

#[test]
fn calibration_finds_a_gross_fault_quickly() -> Result<()> {
    let quick = |model: Custom<4>| model.calibration().simulations(30).tune(50).draws(80).run();
    quick(custom(0, 0.0)?)?;
    assert_fails(quick(custom(2, 4.0)?), &["`mu` is too high"]);
    assert_fails(custom(0, 0.0)?.calibration().simulations(1).run(), &["from 20"]);
    Ok(())
}

#[test]
fn the_design_models_pass() -> Result<()> {
    use crate::design::{Clusters, Garch, Hmm, Instrumental, Radon};
    use crate::support::wave;

    let rows = 12_573;
    let county: Vec<usize> = (0..rows).map(|row| row * row % 7).collect();
    Radon::<DYN, 7>::new(county, wave(rows, 1), wave(rows, 2))?.check().run()?;
    Garch::<21>::new(0.5, wave(21, 1))?.check().run()?;
    Hmm::<DYN, 3>::new([1.0, 2.0, 4.0], wave(19, 1))?.check().run()?;
    Clusters::<DYN, 3>::new(wave(29, 1))?.check().run()?;
    let pair: Vec<[f64; 2]> = wave(11, 3).into_iter().zip(wave(11, 4)).map(Into::into).collect();
    Instrumental::<11>::new(wave(11, 1), wave(11, 2), pair)?.check().run()
}
