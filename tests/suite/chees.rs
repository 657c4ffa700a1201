//! Many chains that move together.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};

use ppl::prelude::*;
use ppl::{CancelHandle, Chees, ProblemKind, Sampling};

use crate::expect::{BACKENDS, assert_fails};

model! {
    /// Scales from 0.001 to 1000, a narrow ridge, and a state that is summed out.
    model Awkward() {
        narrow ~ Normal(5.0, 0.001);
        wide ~ Gamma(4.0, 0.002);
        a ~ Normal(0.0, 1.0);
        b ~ Normal(a, 0.01);
        side ~ Bernoulli(0.3);
        shifted ~ Normal(if side == 1 { 1.0 } else { 0.0 }, 1.0);
    }

    model Round() {
        angle ~ VonMises(0.0, 0.001);
        x ~ Normal(0.0, 1.0);
    }

    /// Modes too far apart to cross.
    model Apart() {
        #[initval(random)]
        x ~ Mixture([0.5, 0.5], |k| Normal(40.0 * k as f64, 1.0));
    }

    /// Far up the slope, the step that suits the bulk is many times too large.
    model Steep() {
        x ~ Normal(0.0, 10.0);
        target += x - exp(x);
    }
}

static CALLS_LEFT: AtomicI64 = AtomicI64::new(0);
static HANDLE: LazyLock<CancelHandle> = LazyLock::new(CancelHandle::new);

/// A flat term that cancels the run when its calls are used up.
fn count(_: f64) -> (f64, [f64; 1]) {
    if CALLS_LEFT.fetch_sub(1, Ordering::Relaxed) == 1 {
        HANDLE.cancel();
    }
    (0.0, [0.0])
}

model! {
    extern fn count(x: f64) -> f64 = count;

    model Counted() {
        x ~ Normal(0.0, 1.0);
        target += count(x);
    }
}

fn chees(model: &impl Model) -> Sampling {
    model.sample().sampler(Chees::new().into()).chains(32).tune(250).draws(120).seed(1).quiet(true)
}

#[track_caller]
fn assert_moments(fit: &Trace, name: &str, mean: f64, sd: f64) {
    let row = fit.summary().get(name).unwrap().clone();
    assert!((row.mean - mean).abs() < 4.5 * row.mcse_mean && (row.sd - sd).abs() < 4.5 * row.mcse_sd, "{row:?}");
}

#[test]
fn it_finds_known_moments() -> ppl::Result<()> {
    for &backend in BACKENDS {
        let fit = chees(&Awkward::new()?).backend(backend).run()?;
        fit.verdict().into_result()?;
        assert_moments(&fit, "narrow", 5.0, 0.001);
        assert_moments(&fit, "wide", 2000.0, 1000.0);
        assert_moments(&fit, "b", 0.0, 1.0001_f64.sqrt());
        assert_moments(&fit, "side", 0.3, 0.21_f64.sqrt());
        assert_moments(&fit, "shifted", 0.3, 1.21_f64.sqrt());
        // With scales alone, crossing the ridge would take hundreds.
        assert!(fit.sample_stats("n_steps")?.to_f64().iter().all(|&steps| steps <= 30.0));
        assert_eq!(fit.attribute("superchains"), Some(&16_usize.into()));
    }
    Ok(())
}

#[test]
fn a_free_angle_does_not_lengthen_trajectories() -> ppl::Result<()> {
    let fit = chees(&Round::new()?).run()?;
    assert_moments(&fit, "x", 0.0, 1.0);
    assert!(fit.sample_stats("n_steps")?.to_f64().iter().all(|&steps| steps <= 12.0));
    let cosines = fit.posterior("angle")?.to_f64().iter().map(|angle| angle.cos()).sum::<f64>();
    assert!(cosines.abs() / (32.0 * 120.0) < 0.1);
    Ok(())
}

#[test]
fn superchains_share_starts_and_show_modes() -> ppl::Result<()> {
    let fit = chees(&Apart::new()?).sampler(Chees::new().superchains(8).max_steps(8).into()).run()?;
    let starts = fit.get("initial_point", "x")?.to_f64();
    assert!((0..32).all(|chain| (starts[chain] == starts[0]) == (chain % 8 == 0)));
    assert!(fit.verdict().problem(ProblemKind::RHat).is_some_and(|problem| problem.finding.starts_with("Nested")));
    Ok(())
}

#[test]
fn warm_up_brings_a_straggler_to_the_others() -> ppl::Result<()> {
    let start = |chain: usize| Initvals::new().set("x", if chain == 5 { 12.0 } else { chain as f64 / 200.0 - 1.0 });
    let fit =
        chees(&Steep::new()?).chains(300).tune(100).draws(5).initvals(Vec::from_iter((0..300).map(start))).run()?;
    assert!(fit.posterior("x")?.to_f64().iter().all(|&x| x < 3.0));
    let step_sizes = fit.sample_stats("step_size")?.to_f64();
    assert!(step_sizes.iter().all(|&own| own == step_sizes[0]));
    Ok(())
}

#[test]
#[cfg(feature = "parallel")]
fn draws_do_not_depend_on_the_threads() -> ppl::Result<()> {
    let request = chees(&Awkward::new()?).chains(11).tune(120).draws(5);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| request.clone().run())
    };
    assert_eq!(on(1)?.posterior("b")?.to_f64(), on(3)?.posterior("b")?.to_f64());
    Ok(())
}

#[test]
fn a_stopped_run_resumes_to_the_same_draws() -> ppl::Result<()> {
    let (folder, request) = (tempfile::tempdir().unwrap(), chees(&Counted::new()?).chains(8).tune(10).draws(40));
    let (path, whole) = (folder.path().join("fit.zarr"), request.clone().run()?.posterior("x")?.to_f64());
    CALLS_LEFT.store(-CALLS_LEFT.load(Ordering::Relaxed) * 2 / 3, Ordering::Relaxed);
    let stopped = request.clone().store(&path).cancel_with(&HANDLE).run()?;
    assert!(stopped.chains().iter().all(|chain| (1..40).contains(&chain.draws)));
    for _ in 0..2 {
        assert_eq!(request.clone().resume(&path).run()?.posterior("x")?.to_f64(), whole);
    }
    assert_fails(request.chains(9).resume(&path).run(), &["cannot"]);
    Ok(())
}

#[test]
fn what_it_cannot_do_is_refused() -> ppl::Result<()> {
    let request = chees(&Steep::new()?);
    let with = |options: Chees| request.clone().sampler(options.into());
    assert_fails(request.clone().chains(4).run(), &["at least 8 chains", "\"nuts\""]);
    assert_fails(request.clone().chain_numbers(0..8).run(), &["chain_numbers"]);
    assert_fails(request.clone().centring(true).run(), &["centring", "\"chees\""]);
    assert_fails(request.clone().target_accept(1.0).run(), &["target_accept"]);
    assert_fails(with(Chees::new().superchains(17)).run(), &["from 2 to 16 superchains"]);
    assert_fails(with(Chees::new().superchains(4)).initvals(vec![Initvals::new(); 32]).run(), &["list of initvals"]);
    assert_fails(with(Chees::new().max_steps(0)).run(), &["max_steps"]);
    Ok(())
}
