//! A store is what it seems: of this model, and undamaged.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ppl::prelude::*;

use crate::support::assert_close;

/// What the Rust function does, which stands for edits to its body: `SLOPE * x`, but 0 from `CEILING` on.
static SLOPE: AtomicU64 = AtomicU64::new(1_f64.to_bits());
static CEILING: AtomicU64 = AtomicU64::new(f64::INFINITY.to_bits());

fn in_rust(x: f64) -> (f64, [f64; 1]) {
    let [slope, ceiling] = [&SLOPE, &CEILING].map(|value| f64::from_bits(value.load(Ordering::Relaxed)));
    if x < ceiling { (slope * x, [slope]) } else { (0.0, [0.0]) }
}

mod original {
    const SPREAD: f64 = 1e5;

    ppl::model! {
        fn widen(x: f64) -> f64 { 2.0 * x }

        pub model Prices<const N: usize, const R: usize>(_region: [Idx<R>; N], #[observed] y: [f64; N]) {
            let prior_sd = 1e6;
            mu ~ Normal(0.0, prior_sd);
            sigma ~ HalfNormal(widen(SPREAD));
            y ~ Normal(mu, sigma);
        }
    }
}

/// The same model, written otherwise.
mod restyled {
    const SPREAD: f64 = 100_000.0;

    ppl::model! {
        /// Prices of houses.
        model Prices<const N: usize, const R: usize>(
            _region: [Idx<R>; N],
            #[observed] y: [f64; N],
        ) {
            let prior_sd = 1_000_000.0; // vague
            mu ~ Normal(0., prior_sd,);
            sigma ~ HalfNormal(widen(SPREAD));
            y ~ Normal(mu, sigma);
        }

        fn spare(x: f64) -> f64 { x }

        fn widen(x: f64) -> f64 {
            2.0 * x
        }
    }

    pub fn request(data: &ppl::Data) -> ppl::Sampling {
        super::short(&<Prices>::from_data(data).unwrap())
    }
}

mod other_local {
    const SPREAD: f64 = 1e5;

    ppl::model! {
        fn widen(x: f64) -> f64 { 2.0 * x }

        pub model Prices<const N: usize, const R: usize>(_region: [Idx<R>; N], #[observed] y: [f64; N]) {
            let prior_sd = 1e3;
            mu ~ Normal(0.0, prior_sd);
            sigma ~ HalfNormal(widen(SPREAD));
            y ~ Normal(mu, sigma);
        }
    }
}

mod other_constant {
    const SPREAD: f64 = 2e5;

    ppl::model! {
        fn widen(x: f64) -> f64 { 2.0 * x }

        pub model Prices<const N: usize, const R: usize>(_region: [Idx<R>; N], #[observed] y: [f64; N]) {
            let prior_sd = 1e6;
            mu ~ Normal(0.0, prior_sd);
            sigma ~ HalfNormal(widen(SPREAD));
            y ~ Normal(mu, sigma);
        }
    }
}

model! {
    extern fn scale(x: f64) -> f64 = in_rust;

    /// The likelihood is vast wherever the coordinates are small, and would hide a change in the prior.
    model Calling(#[observed] y: f64) {
        mu ~ Normal(0.0, 1e3);
        target += -1e-3 * scale(mu);
        y ~ Normal(mu, 0.01);
    }

    model Priors<const K: usize>(#[observed] y: f64) {
        s ~ Exponential(2.0);
        a: [f64; K] ~ Normal(0.0, s);
        w ~ Dirichlet([2.0; K]);
        #[ordered]
        cut: [f64; K] ~ Normal(0.0, 1.0);
        walk[0] ~ Normal(0.0, 1.0);
        for k in 1..K {
            walk[k] ~ Normal(walk[k - 1], 1.0);
        }
        y ~ Normal(a[0], 1.0);
    }
}

fn prices(regions: [&str; 2]) -> Data {
    Data::new().with("y", [240_000.0, 250_000.0, 260_000.0]).with("_region", [0, 1, 0]).labels("R", regions)
}

fn short(model: &impl Model) -> Sampling {
    model.sample().chain_numbers([0]).tune(100).draws(20).seed(1).quiet(true)
}

#[track_caller]
fn assert_refused(result: ppl::Result<Trace>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn an_edited_model_neither_resumes_nor_merges() -> ppl::Result<()> {
    let (folder, data) = (tempfile::tempdir()?, prices(["north", "south"]));
    let request = short(&<original::Prices>::from_data(&data)?);
    let [finished, unfinished] = ["finished", "unfinished"].map(|name| folder.path().join(name));
    let fit = request.clone().resume(&finished).run()?;
    request.time_limit(Duration::ZERO).resume(&unfinished).run()?;
    for (edited, cause) in [
        (short(&<other_local::Prices>::from_data(&data)?), "the model differs: its text"),
        (short(&<other_constant::Prices>::from_data(&data)?), "the model differs: its constant `SPREAD`"),
        (short(&<original::Prices>::from_data(&prices(["south", "north"]))?), "labels"),
    ] {
        assert_refused(edited.clone().resume(&finished).run(), cause);
        assert_refused(edited.clone().resume(&unfinished).run(), cause);
        assert_refused(Trace::merge([fit.clone(), edited.chain_numbers([1]).run()?]), cause);
    }
    let restyled = restyled::request(&data);
    assert_eq!(restyled.clone().resume(&finished).run()?, fit);
    assert_eq!(restyled.clone().resume(&unfinished).run()?, fit);
    let merged = Trace::merge([fit, restyled.clone().chain_numbers([1]).run()?])?;
    assert_eq!(merged, restyled.chain_numbers([0, 1]).run()?);
    Ok(())
}

#[test]
fn particles_and_forward_draws_of_an_edited_model_do_not_merge() -> ppl::Result<()> {
    fn runs(model: &impl Model) -> ppl::Result<[Trace; 2]> {
        let particles = model.smc().chains(1).particles(32).seed(1).quiet(true).run()?;
        Ok([particles, model.prior_predictive().draws(2).seed(1).run()?])
    }
    let data = prices(["north", "south"]);
    let edited = runs(&<other_local::Prices>::from_data(&data)?)?;
    for pair in runs(&<original::Prices>::from_data(&data)?)?.into_iter().zip(edited) {
        assert_refused(Trace::merge(<[Trace; 2]>::from(pair)), "the model differs");
    }
    Ok(())
}

#[test]
fn an_edit_to_rust_code_shows_in_what_it_computes() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, request) = (folder.path().join("fit.zarr"), short(&Calling::new(500.0)?));
    let fit = request.clone().resume(&path).run()?;
    assert_eq!(request.clone().resume(&path).run()?, fit);

    SLOPE.store(1.000_001_f64.to_bits(), Ordering::Relaxed);
    assert_refused(request.clone().resume(&path).run(), "`extern fn`");
    assert_refused(Trace::merge([fit.clone(), request.clone().chain_numbers([1]).run()?]), "`extern fn`");

    SLOPE.store(1_f64.to_bits(), Ordering::Relaxed);
    CEILING.store(400_f64.to_bits(), Ordering::Relaxed);
    assert_refused(request.resume(&path).run(), "the model differs: its log density at the last draw");
    assert_eq!(Trace::load(&path)?, fit);
    Ok(())
}

#[test]
fn a_flipped_bit_in_a_fit_is_an_error_that_names_the_file() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let [saved, streamed] = ["saved", "streamed"].map(|name| folder.path().join(name));
    let request = short(&<original::Prices>::from_data(&prices(["north", "south"]))?).resume(&streamed);
    request.clone().run()?.save(&saved)?;
    for store in [&saved, &streamed] {
        let file = store.canonicalize()?.join("posterior").join("mu").join("c").join("0").join("0");
        let mut bytes = std::fs::read(&file)?;
        bytes[6] ^= 0x10;
        std::fs::write(&file, bytes)?;
        assert_refused(Trace::load(store), &format!("`{}` fails its checksum", file.display()));
    }
    assert_refused(request.run(), "fails its checksum");
    Ok(())
}

#[test]
fn the_log_prior_is_of_the_constrained_values() -> ppl::Result<()> {
    let (folder, model) = (tempfile::tempdir()?, Priors::<2>::new(0.5)?);
    let request = short(&model).log_prior(true).log_likelihood(true);
    let streamed = request.clone().store(folder.path().join("fit.zarr")).run()?;
    assert_eq!(streamed, request.run()?);
    let particles = model.smc().chains(1).particles(32).seed(1).log_prior(true).quiet(true).run()?;
    let normal = |x: f64, sd: f64| -0.5 * ((x / sd).powi(2) + std::f64::consts::TAU.ln()) - sd.ln();
    for fit in [streamed, particles] {
        let names = ["s", "a", "w", "cut", "walk"];
        assert!(fit.group("log_prior")?.variables().eq(names));
        let [s, a, w, cut, walk] = names.map(|name| fit.posterior(name).unwrap().to_f64());
        let found = names.map(|name| fit.log_prior(name).unwrap().to_f64());
        assert_eq!(found.each_ref().map(|values| values.len() / s.len()), [1, 2, 1, 1, 2]);
        for (draw, &s) in s.iter().enumerate() {
            let (first, second) = (2 * draw, 2 * draw + 1);
            assert_close(found[0][draw], 2_f64.ln() - 2.0 * s, 1e-12, "s");
            assert_close(found[1][second], normal(a[second], s), 1e-12, "a");
            assert_close(found[2][draw], (6.0 * w[first] * w[second]).ln(), 1e-12, "w");
            assert_close(found[3][draw], normal(cut[first], 1.0) + normal(cut[second], 1.0), 1e-12, "cut");
            assert_close(found[4][first], normal(walk[first], 1.0), 1e-12, "walk[0]");
            assert_close(found[4][second], normal(walk[second] - walk[first], 1.0), 1e-12, "walk[1]");
        }
    }
    Ok(())
}
