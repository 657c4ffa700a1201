//! Start values: strategies, overrides, jitter, and what a failed start says.

use ppl::prelude::*;
use ppl::{Error, ErrorKind, Result};

use crate::expect::{assert_fails, assert_mean, assert_moments, assert_near};

model! {
    model Chained() {
        #[initval(5.0)]
        a ~ Normal(0.0, 1.0);
        #[initval(3.0)]
        s ~ HalfNormal(2.0);
        b ~ Normal(2.0 * a, s);
        u ~ Uniform(0.0, s);
        twice = 2.0 * u;
    }

    model Assorted<const N: usize>(#[observed] y: [f64; N]) {
        #[initval(mean(y))]
        level ~ Flat();
        #[initval(level + 1.0)]
        above ~ Normal(0.0, 1.0);
        z ~ Uniform(10.0, 20.0);
        x: [f64; 2] ~ Uniform(0.0, z);
        #[ordered]
        c: [f64; 3] ~ Normal(0.0, 1.0);
        w ~ Dirichlet([1.0, 2.0, 5.0]);
        k ~ Poisson(3.7);
        y ~ Normal(level, 1.0);
    }

    model Narrow(#[observed] y: f64) {
        b ~ Normal(0.0, 0.001);
        y ~ Uniform(b - 0.001, b + 0.001);
    }

    model Steep(#[observed] y: f64) {
        x ~ Normal(0.0, 1.0);
        s ~ Normal(1.0, 1.0);
        y ~ Normal(1e200 * (1e200 * x), s);
    }
}

fn chained(inits: Initvals) -> Result<[f64; 4]> {
    let point = Chained::new()?.initial_point().initvals(&inits).run()?;
    Ok([point.a, point.s, point.b, point.u])
}

fn assorted(inits: Initvals) -> Result<Vec<f64>> {
    let model = Assorted::new([1.0, 2.0, 6.0])?;
    model.unconstrain(&model.initial_point().initvals(&inits).run()?)
}

#[test]
fn overrides_flow_to_descendants_and_leave_the_model_alone() -> Result<()> {
    let new = Initvals::new;
    let cases = [
        (new().set("a", 1.0), [1.0, 3.0, 2.0, 1.5]),
        (new().set("a", Init::Moment), [0.0, 3.0, 0.0, 1.5]),
        (new().set_unconstrained("s", 0.0), [5.0, 1.0, 10.0, 0.5]),
        (new().set_unconstrained("u", 2.0_f64.ln()), [5.0, 3.0, 10.0, 2.0]),
        (new().set("a", 7).set("a", 1), [1.0, 3.0, 2.0, 1.5]),
        (new(), [5.0, 3.0, 10.0, 1.5]),
    ];
    for (inits, expected) in cases {
        assert_near(&chained(inits)?, &expected, 1e-12);
    }
    let model = Chained::new()?;
    let point = model.initial_point().run()?;
    assert_near(&[point.twice], &[3.0], 1e-12);
    assert_near(&model.unconstrain(&point)?, &[5.0, 3.0_f64.ln(), 10.0, 0.0], 1e-12);
    Ok(())
}

#[test]
fn closures_read_earlier_starts_in_any_order() -> Result<()> {
    let inits = Initvals::new()
        .set_with("b", |earlier| Ok(earlier.scalar("a")? + earlier.scalar("s")?))
        .set_unconstrained_with("s", |earlier| Ok(earlier.scalar("a")?.ln()));
    assert_near(&chained(inits.clone())?, &[5.0, 5.0, 10.0, 2.5], 1e-12);

    let batch = Chained::new()?.initial_points(20).initvals(&inits);
    for point in batch.jitter(Jitter::off().set("a", 1.0)).seed(1).run()? {
        assert_ne!(point.a, 5.0);
        assert_near(&[point.s, point.b], &[point.a, 2.0 * point.a], 1e-12);
    }

    let from_data = Initvals::new().set_with("level", |earlier| Ok(earlier.values("y")?[2]));
    assert_near(&assorted(from_data)?[..2], &[6.0, 7.0], 1e-12);
    Ok(())
}

#[test]
fn a_failing_closure_is_named() {
    let later = Initvals::new().set_with("a", |earlier| earlier.scalar("b"));
    assert_fails(chained(later), &["starts `a`", "`b` is not wholly defined before `a`"]);
    let own = Initvals::new().set_with("b", |_| Err::<f64, _>(Error::new(ErrorKind::Other, "no luck")));
    assert_fails(chained(own), &["starts `b`", "no luck"]);
    let shape = Initvals::new().set_with("b", |_| Ok([1.0, 2.0]));
    assert_fails(chained(shape), &["`b` must be a single number", "[2]"]);
}

#[test]
fn random_starts_are_drawn_given_the_parents_starts() -> Result<()> {
    let batch = |count| {
        let points = Chained::new()?.initial_points(count);
        points.default_init(Init::Random).seed(3).run()
    };
    let points = batch(2000)?;
    assert!(points.iter().all(|point| point.a == 5.0));
    assert_moments(&points.iter().map(|p| p.b).collect::<Vec<_>>(), 10.0, 9.0);
    assert_moments(&points.iter().map(|p| p.u).collect::<Vec<_>>(), 1.5, 0.75);
    assert_eq!(batch(3)?[2].b, points[2].b);
    Ok(())
}

#[test]
fn jitter_moves_moments_alone_unless_told_otherwise() -> Result<()> {
    let model = Chained::new()?;
    let points = model.initial_points(500).jitter(true).seed(4).run()?;
    assert!(points.iter().all(|point| point.a == 5.0 && (point.b - 10.0).abs() <= 1.0));
    assert_moments(&points.iter().map(|p| p.b).collect::<Vec<_>>(), 10.0, 1.0 / 3.0);

    let jitter = Jitter::all(1.0).set("b", 0.0);
    let points = model.initial_points(500).jitter(jitter).seed(4).run()?;
    for point in &points {
        assert!((point.s / 3.0).ln().abs() <= 1.0 && point.u < point.s);
        assert_near(&[point.b], &[2.0 * point.a], 1e-12);
    }
    assert_moments(&points.iter().map(|p| p.a).collect::<Vec<_>>(), 5.0, 1.0 / 3.0);

    // A third of the jittered bounds fall below this start, and are drawn again.
    let inits = Initvals::new().set("u", 2.2);
    let batch = model.initial_points(100).initvals(&inits).seed(4);
    let points = batch.jitter(Jitter::off().set("s", 1.0)).run()?;
    assert!(points.iter().all(|point| point.s > 2.2 && (point.u - 2.2).abs() < 1e-12));

    assert_fails(model.initial_point().jitter(Jitter::all(f64::NAN)).run(), &["width", "NaN"]);
    assert_fails(model.initial_point().jitter(Jitter::off().set("q", 1.0)).run(), &["`q`"]);
    Ok(())
}

#[test]
fn default_starts_are_interior_and_follow_the_data() -> Result<()> {
    let point = Assorted::new([1.0, 2.0, 6.0])?.initial_point().run()?;
    assert_near(&[point.level, point.above, point.z], &[3.0, 4.0, 15.0], 1e-12);
    assert!(point.c[0] < point.c[1] && point.c[1] < point.c[2]);
    assert_near(&point.w, &[0.125, 0.25, 0.625], 1e-12);
    assert_eq!(point.k, 3);
    assert_eq!(Assorted::new([10.0, 20.0])?.initial_point().run()?.level, 15.0);

    let unobserved = Assorted::<3>::from_data(&Data::new())?;
    assert_fails(unobserved.initial_point().run(), &["`y`"]);
    let inits = Initvals::new().set("level", 2.0);
    assert_near(&[unobserved.initial_point().initvals(&inits).run()?.above], &[3.0], 1e-12);
    Ok(())
}

#[test]
fn starts_under_a_random_bound_ignore_the_order_given() -> Result<()> {
    let first = assorted(Initvals::new().set("x", [0.2, 0.5]).set("z", 15.0))?;
    let second = assorted(Initvals::new().set("z", 15.0).set("x", vec![0.2, 0.5]))?;
    assert_eq!(first, second);
    assert_near(&first[2..5], &[0.0, -4.3041, -3.3673], 1e-4);
    let outside = Initvals::new().set("x", [0.2, 16.0]).set("z", 15.0);
    assert_fails(assorted(outside), &["x[1]", "16", "15", "given by the user"]);
    Ok(())
}

#[test]
fn bad_overrides_are_errors_that_name_the_variable() {
    let new = Initvals::new;
    let both = new().set("s", 1.0).set_unconstrained("s", 0.0);
    assert_fails(chained(both), &["`s`", "both"]);
    assert_fails(chained(new().set("s", -1.0)), &["s = -1"]);
    assert_fails(chained(new().set("s", 0.0)), &["s = 0"]);
    assert_fails(chained(new().set("a", f64::NAN)), &["`a`", "finite"]);
    assert_fails(chained(new().set("twice", 1.0)), &["`twice`", "deterministic"]);
    assert_fails(assorted(new().set("levl", 1.0)), &["`levl`", "did you mean `level`"]);
    assert_fails(assorted(new().set("y", [1.0; 3])), &["`y`", "observed"]);
    assert_fails(assorted(new().set("x", 1.0)), &["`x`", "[2]", "a single number"]);
    assert_fails(assorted(new().set("k", 2.7)), &["`k`", "whole", "2.7"]);
    assert_fails(assorted(new().set("k", -1)), &["k = -1"]);
    assert_fails(assorted(new().set_unconstrained("k", 1.0)), &["`k`", "discrete"]);
    assert_fails(assorted(new().set("w", [1.0, 1.0, 2.0])), &["w = [1.0, 1.0, 2.0]"]);
    assert_fails(assorted(new().set("c", [0.0, 2.0, 1.0])), &["c = [0.0, 2.0, 1.0]"]);
    assert_fails(assorted(new().set("level", Init::Random)), &["`level`", "Flat"]);
}

#[test]
fn unconstrain_checks_an_edited_point() -> Result<()> {
    let model = Assorted::new([1.0, 2.0, 6.0])?;
    let mut point = model.initial_point().run()?;
    point.z = 25.0;
    assert_fails(model.unconstrain(&point), &["z = 25"]);
    point.z = 15.0;
    point.x.pop();
    assert_fails(model.unconstrain(&point), &["`x`", "[2]", "[1]"]);
    Ok(())
}

#[test]
fn chains_begin_exactly_at_given_values_or_find_a_narrow_region() -> Result<()> {
    let model = Narrow::new(0.0)?;
    let run = || model.sample().tune(10).draws(4).seed(1).quiet(true);
    let inits = [0.0, 0.0005].map(|b| Initvals::new().set("b", b));
    let fit = run().chains(2).initvals(&inits).run()?;
    assert_eq!(fit.initial_point("b")?.to_f64(), [0.0, 0.0005]);
    assert_near(&[model.density().logp(&[0.0])], &[12.2034], 1e-4);

    let found = run().chains(40).run()?.initial_point("b")?.to_f64();
    assert!(found.iter().all(|b| *b != 0.0 && b.abs() < 0.001), "{found:?}");
    assert_mean(&found, 0.0);
    Ok(())
}

#[test]
fn a_failed_start_tells_density_from_gradient() -> Result<()> {
    let model = Steep::new(1.0)?;
    let run = |inits: Initvals| {
        let run = model.sample().chains(1).tune(10).draws(4).seed(1);
        run.initvals(&inits).quiet(true).run()
    };
    let gradient = ["is finite", "gradient in `x` is inf", "x = 0.0 (given by the user)"];
    assert_fails(run(Initvals::new().set("x", 0.0)), &gradient);
    let density = ["is -inf", "sigma > 0", "y ~ Normal", "s = -2.0 (given by the user)"];
    assert_fails(run(Initvals::new().set("s", -2.0)), &density);
    Ok(())
}

model! {
    model Skewed(#[observed] y: f64) {
        sigma ~ HalfCauchy(2.0);
        a ~ LogNormal(0.0, sigma);
        y ~ Normal(a, 1.0);
    }
}

/// A third of the jittered points put `a` above 60, and some at a million.
#[test]
fn chains_do_not_begin_far_out_in_the_tails() -> Result<()> {
    let fit = Skewed::new(1.0)?.sample().chains(50).tune(0).draws(1).seed(1).quiet(true).run()?;
    let starts = fit.initial_point("a")?.to_f64();
    assert!(starts.iter().all(|&a| a < 60.0) && starts.iter().any(|&a| a > 10.0), "{starts:?}");
    Ok(())
}
