//! Prediction from a fit: matching by name and label, new rows and groups, and missing data.

use ppl::Result;
use ppl::prelude::*;
use ppl::trace::Array;

use crate::expect::{BACKENDS, assert_fails, assert_mean, assert_moments, assert_near, column, fit_of, fitted_vector};

model! {
    model Groups<const N: usize, const G: usize>(group: [Idx<G>; N], #[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 10.0);
        a: [f64; G] ~ Normal(mu, 1.0);
        effect = a[group];
        y ~ Normal(effect, 0.01);
    }

    model Line<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        #[initval(1.0)]
        b ~ Flat();
        #[pinned]
        centre = mean(x);
        m = b * x;
        centred = b * (x - centre);
        y ~ Normal(m, 0.01);
    }

    model Patchy<const N: usize>(#[observed] y: [Option<f64>; N]) {
        mu ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }
}

const DRAWS: usize = 1000;

fn groups(rows: &[&str], labels: &[&str]) -> Result<Groups> {
    Groups::from_data(&Data::new().with("group", rows.to_vec()).labels("G", labels))
}

fn groups_fit() -> Result<Trace> {
    let a = fitted_vector("a", DRAWS, "G", &[10.0, 20.0]).with_labels("G", ["A", "B"])?;
    fit_of(DRAWS, &[("mu", 15.0)]).with("posterior", a)
}

fn line(x: &[f64]) -> Result<Line> {
    Line::from_data(&Data::new().with("x", x.to_vec()))
}

fn record(trace: &Trace) -> [String; 3] {
    ["reused", "recomputed", "drawn"].map(|name| trace.attribute(name).unwrap().to_string())
}

#[test]
fn groups_are_matched_by_label() -> Result<()> {
    let fit = groups_fit()?;
    for &backend in BACKENDS {
        for (labels, means) in [(["A", "B"], [10.0, 20.0]), (["B", "A"], [20.0, 10.0])] {
            let model = groups(&labels, &labels)?;
            let drawn = model.posterior_predictive(&fit).backend(backend).seed(1).run()?;
            for (row, mean) in means.into_iter().enumerate() {
                assert_moments(&column(drawn.posterior_predictive("y")?, row), mean, 1e-4);
            }
            assert_eq!(record(&drawn), ["a", "effect", "y"]);
        }
    }
    let only_b = groups(&["B"], &["B"])?.predictions(&fit).seed(1).run()?;
    assert_eq!(column(only_b.predictions("effect")?, 0), [20.0; DRAWS]);
    Ok(())
}

#[test]
fn a_new_group_is_an_error_or_drawn_on_request() -> Result<()> {
    let (fit, model) = (groups_fit()?, groups(&["B", "C", "A", "C"], &["B", "C", "A"])?);
    assert_fails(model.predictions(&fit).run(), &["`a`", "`C`", "new_groups([\"G\"])"]);
    assert_fails(model.predictions(&fit).new_groups(["H"]).run(), &["dimension `H`"]);
    for &backend in BACKENDS {
        let drawn = model.predictions(&fit).new_groups(["G"]).backend(backend).seed(2).run()?;
        let effect = |row| Ok::<_, ppl::Error>(column(drawn.predictions("effect")?, row));
        assert_eq!((effect(0)?, effect(2)?), (vec![20.0; DRAWS], vec![10.0; DRAWS]));
        assert_moments(&effect(1)?, 15.0, 1.0);
        assert_eq!(effect(1)?, effect(3)?);
        assert_eq!(drawn.predictions("a")?.labels("G").unwrap(), ["B", "C", "A"]);
        assert_eq!(record(&drawn), ["mu, a", "effect", "a, y"]);
    }
    Ok(())
}

#[test]
fn without_labels_the_extents_must_agree() -> Result<()> {
    let bind = |count| Groups::<DYN, DYN>::from_data(&Data::new().with("group", [0]).dim("G", count));
    let fit = groups_fit()?;
    assert_mean(&column(bind(2)?.predictions(&fit).seed(1).run()?.predictions("y")?, 0), 10.0);
    assert_fails(bind(1)?.predictions(&fit).run(), &["`a` has 1", "but 2"]);
    assert_fails(bind(3)?.predictions(&fit).run(), &["`a` has 3", "but 2", "new_groups"]);
    let unlabelled = Trace::new().with("posterior", fitted_vector("a", 4, "G", &[1.0, 2.0]))?;
    let labelled = groups(&["A"], &["A", "B"])?;
    assert_fails(labelled.predictions(&unlabelled).run(), &["`a`", "none in the trace"]);
    Ok(())
}

#[test]
fn redrawing_is_explicit() -> Result<()> {
    let (fit, model) = (groups_fit()?, groups(&["A", "B"], &["A", "B"])?);
    let drawn = model.posterior_predictive(&fit).redraw(["a"]).seed(3).run()?;
    assert_moments(&column(drawn.posterior_predictive("y")?, 1), 15.0, 1.0001);
    let asked = model.posterior_predictive(&fit).variables(["a"]).seed(3).run()?;
    assert_eq!(column(asked.posterior_predictive("a")?, 1), [20.0; DRAWS]);

    let blocked = model.predictions(&fit).redraw(["mu"]).seed(3).run()?;
    let warning = blocked.attribute("warnings").unwrap().to_string();
    assert!(warning.contains("`a` keeps its fitted values"), "{warning}");
    assert_fails(model.predictions(&fit).redraw(["effect"]).run(), &["deterministic", "`a`"]);
    assert_fails(model.predictions(&fit).redraw(["nu"]).run(), &["no latent `nu`"]);
    assert_fails(model.predictions(&fit).variables(["z"]).run(), &["no variable `z`"]);
    Ok(())
}

#[test]
fn rows_follow_the_new_inputs_and_pinned_statistics_stay() -> Result<()> {
    let stale = fitted_vector("m", 8, "N", &[2.0, 4.0, 6.0]);
    let fit = fit_of(8, &[("b", 2.0), ("centre", 2.0)]).with("posterior", stale)?;
    for x in [&[10.0][..], &[10.0, 20.0, 30.0], &[]] {
        let drawn = line(x)?.predictions(&fit).seed(1).run()?;
        let means: Vec<f64> = x.iter().map(|x| 2.0 * x).collect();
        assert_eq!(drawn.predictions("y")?.shape(), [1, 8, x.len()]);
        assert_eq!(drawn.predictions("m")?.to_f64(), means.repeat(8));
        assert_near(&drawn.predictions("y")?.to_f64(), &means.repeat(8), 0.05);
        assert_eq!(drawn.predictions_constant_data("x")?.to_f64(), x);
    }
    let model = line(&[11.0, 12.0, 13.0])?;
    let pinned = model.predictions(&fit).seed(1).run()?;
    assert_eq!(pinned.predictions("centred")?.to_f64()[..3], [18.0, 20.0, 22.0]);
    let afresh = model.predictions(&fit).redraw(["centre"]).seed(1).run()?;
    assert_eq!(afresh.predictions("centred")?.to_f64()[..3], [-2.0, 0.0, 2.0]);
    Ok(())
}

#[test]
fn nothing_falls_back_to_the_prior() -> Result<()> {
    let model = line(&[10.0, 20.0])?;
    let misnamed = fit_of(4, &[("beta", 2.0)]);
    assert_fails(model.posterior_predictive(&misnamed).run(), &["no draws of `b`", "`beta`"]);
    assert_fails(model.posterior_predictive(&misnamed).redraw(["b"]).run(), &["`b`", "Flat"]);
    assert_fails(model.prior_predictive().run(), &["`b`", "Flat"]);
    assert_fails(model.predictions(&fit_of(4, &[("b", 2.0)])).run(), &["no draws of `centre`"]);
    let damaged = fit_of(4, &[("b", f64::NAN)]);
    assert_fails(model.posterior_predictive(&damaged).run(), &["no value of `b`", "draw 0"]);
    let vector = Trace::new().with("posterior", fitted_vector("b", 4, "K", &[1.0, 2.0]))?;
    assert_fails(model.posterior_predictive(&vector).run(), &["`b` has shape []", "[2]"]);
    assert_fails(model.predictions(&Trace::new()).run(), &["posterior"]);
    Ok(())
}

#[test]
fn each_draw_of_each_chain_is_used_in_its_place() -> Result<()> {
    let slopes: Vec<f64> = (0..3 * 77).map(f64::from).collect();
    let fit = Trace::new().with("posterior", Array::from_draws("b", &[3, 77], slopes.clone())?)?;
    let x: Vec<f64> = (0..19).map(f64::from).collect();
    let expected: Vec<f64> = slopes.iter().flat_map(|b| x.iter().map(move |x| b * x)).collect();
    for &backend in BACKENDS {
        let drawn = line(&x)?.predictions(&fit).variables(["y", "m"]).backend(backend).seed(1).run()?;
        assert_eq!(drawn.predictions("m")?.to_f64(), expected);
        let noise = column(drawn.predictions("y")?, 0);
        assert!((0..77).all(|draw| noise[draw] != noise[77 + draw]));
    }
    Ok(())
}

#[test]
fn an_unfinished_fit_gives_unfinished_predictions() -> Result<()> {
    let model = Patchy::<DYN>::new(vec![Some(1.0), Some(3.0)])?;
    let failing = Initvals::new().set_with("mu", |_| Err::<f64, _>(ppl::Error::new(ppl::ErrorKind::Other, "no start")));
    let run = model.sample().chains(2).tune(20).draws(13).seed(1).quiet(true);
    let error = run.initvals(&[Initvals::new(), failing]).run().unwrap_err();
    let fit = error.into_trace().unwrap();
    let drawn = model.posterior_predictive(&fit).seed(1).run()?;
    let values = drawn.posterior_predictive("y")?.to_f64();
    assert!(values[..26].iter().all(|y| y.is_finite()) && values[26..].iter().all(|y| y.is_nan()));
    assert!(!drawn.is_complete());
    assert_eq!(drawn.chains().iter().map(|chain| chain.draws).collect::<Vec<_>>(), [13, 0]);
    let summaries = model.posterior_predictive(&fit).seed(1).summarise()?;
    assert_eq!(summaries.count("y")?.to_f64(), [13.0, 13.0]);
    Ok(())
}

#[test]
fn a_gap_is_fitted_and_then_copied() -> Result<()> {
    let model = Patchy::<DYN>::new(vec![Some(1.0), None, Some(3.0)])?;
    assert_near(&[model.density().logp(&[0.0])], &[-7.7568], 1e-4);
    let run = model.sample().chains(2).tune(200).draws(1000).log_likelihood(true);
    let mut fit = run.seed(1).quiet(true).run()?;
    assert_eq!(fit.log_likelihood("y")?.shape(), [2, 1000, 2]);
    let (mu, gap) = (fit.posterior("mu")?.to_f64(), column(fit.posterior("y")?, 1));
    let thinned = |draws: &[f64]| draws.iter().copied().step_by(4).collect::<Vec<_>>();
    assert_moments(&thinned(&mu), 4.0 / 3.0, 1.0 / 3.0);
    assert_moments(&thinned(&gap), 4.0 / 3.0, 4.0 / 3.0);
    let exact = -0.5 * (3.0 - mu[0]).powi(2) - 0.5 * std::f64::consts::TAU.ln();
    assert_near(&fit.log_likelihood("y")?.to_f64()[1..2], &[exact], 1e-12);

    fit.extend(model.posterior_predictive(&fit).seed(2).run()?)?;
    let replicated = fit.posterior_predictive("y")?;
    assert_eq!(column(replicated, 1), gap);
    assert_moments(&thinned(&column(replicated, 2)), 4.0 / 3.0, 4.0 / 3.0);

    // On other observations the gap is not the one that was fitted.
    let other = Patchy::<DYN>::new(vec![Some(2.0), None, Some(3.0)])?;
    let drawn = other.posterior_predictive(&fit).seed(2).run()?;
    assert_ne!(column(drawn.posterior_predictive("y")?, 1), gap);
    Ok(())
}
