//! Data keeps the meaning that its author gave it.

use ppl::prelude::*;

model! {
    model Ordinal<const N: usize, const K: usize>(#[observed] rating: [Idx<K>; N]) {
        #[ordered]
        cut: [f64; K - 1] ~ Normal(0.0, 3.0);
        rating ~ OrderedLogistic(0.0, cut);
    }

    model Groups<const N: usize, const J: usize>(site: [Idx<J>; N], #[observed] y: [f64; N]) {
        effect: [f64; J] ~ Normal(0.0, 50.0);
        y ~ Normal(effect[site], 1.0);
    }

    model Centred<const N: usize>(x: [f64; N]) {
        b ~ Normal(0.0, 1.0);
        centre = b + mean(x);
        top = max(b * x);
    }

    model Scaled<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        b ~ Normal(0.0, 1.0);
        y ~ Normal(b * (x - mean(x)) / sd(x), 1.0);
    }

    model Pinned<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        #[pinned]
        let scale = sd(x);
        b ~ Normal(0.0, 1.0);
        y ~ Normal(b * x / scale, 1.0);
    }

    model Guarded<const N: usize>(x: [f64; N]) {
        b ~ Normal(0.0, 1.0);
        centre = b + if N > 0 { mean(x) } else { 0.0 };
        top = b + max(0.0, max(x));
        scale = b * if sd(x) > 0.0 { sd(x) } else { 1.0 };
        let mut level = mean(x);
        for n in 0..N {
            level = 0.5 * (level + b * x[n]);
            smooth[n] = level;
        }
        #[pinned]
        least = min(x);
    }
}

fn warnings(trace: &Trace) -> Vec<String> {
    let verdict = trace.verdict();
    let warnings = verdict.problems().iter().filter(|problem| problem.kind == ppl::ProblemKind::Warning);
    warnings.map(|problem| problem.finding.clone()).collect()
}

#[track_caller]
fn assert_warns(trace: &Trace, parts: &[&str]) {
    let found = warnings(trace);
    assert!(!found.is_empty() && found.iter().all(|text| parts.iter().all(|part| text.contains(part))), "{found:?}");
}

#[track_caller]
fn assert_silent(trace: &Trace) {
    assert_eq!(warnings(trace), [""; 0]);
}

fn fit(model: &impl Model) -> ppl::Result<Trace> {
    model.sample().chains(1).tune(50).draws(20).seed(1).quiet(true).run()
}

fn prior(model: &impl Model) -> ppl::Result<Trace> {
    model.prior_predictive().draws(4).seed(1).run()
}

#[test]
fn ordinal_labels_are_not_sorted_in_silence() -> ppl::Result<()> {
    let data = Data::reader().parse("rating\nlow\nmedium\nhigh\nhigh\nhigh\n")?;
    let sorted = Ordinal::<DYN, DYN>::from_data(&data)?;
    let parts = ["`rating`", "`K`", r#""high", "low", "medium""#, ".labels("];
    assert_warns(&fit(&sorted)?, &parts);
    assert_warns(&prior(&sorted)?, &parts);

    let fitted = fit(&Ordinal::<DYN, DYN>::from_data(&data.labels("K", ["low", "medium", "high"]))?)?;
    assert_silent(&fitted);
    assert_silent(&sorted.predictions(&fitted).seed(1).run()?);
    Ok(())
}

#[test]
fn groups_need_no_order() -> ppl::Result<()> {
    let data = Data::reader().parse("site,y\nlow,1\nmedium,5\nhigh,2\n")?;
    assert_silent(&fit(&Groups::<DYN, DYN>::from_data(&data)?)?);
    Ok(())
}

#[test]
fn a_statistic_of_too_few_rows_is_named() -> ppl::Result<()> {
    let none = Vec::<f64>::new;
    let empty = fit(&Centred::<DYN>::new(none())?)?;
    assert_warns(&empty, &["`x`", "`N` is 0"]);
    assert!(matches!(&warnings(&empty)[..], [mean, max] if mean.contains("`centre`") && max.contains("`top`")));
    assert_silent(&fit(&Centred::<DYN>::new(vec![2.0])?)?);

    let message = fit(&Scaled::<DYN>::new(vec![2.0], vec![1.0])?).unwrap_err().to_string();
    assert!(message.contains("`x`") && message.contains("`N` is 1"), "{message}");
    assert_silent(&fit(&Scaled::<DYN>::new(none(), none())?)?);
    Ok(())
}

#[test]
fn a_statistic_that_is_guarded_or_taken_from_the_fit_raises_nothing() -> ppl::Result<()> {
    let (one, none) = (Guarded::<DYN>::new(vec![2.0])?, Guarded::<DYN>::new(Vec::<f64>::new())?);
    let fitted = fit(&one)?;
    assert_silent(&fitted);
    assert_warns(&fit(&none)?, &["`least`", "`x`", "`N` is 0"]);
    assert_silent(&none.predictions(&fitted).seed(1).run()?);
    Ok(())
}

#[test]
fn a_factor_keeps_its_order_unless_r_only_sorted_it() -> ppl::Result<()> {
    let drawn = |levels: &str| {
        let file = format!(r#"rating <- structure(c(1L, 2L, 3L, 3L), levels = c({levels}), class = "factor")"#);
        prior(&Ordinal::<DYN, DYN>::from_data(&Data::reader().parse(file)?)?)
    };
    assert_silent(&drawn(r#""low", "medium", "high""#)?);
    assert_warns(&drawn(r#""high", "low", "medium""#)?, &["`rating`", "`K`"]);
    Ok(())
}

#[test]
fn a_warning_from_a_file_reaches_every_trace() -> ppl::Result<()> {
    let data = Data::reader().parse("site,y,n\nx,10,4\ny,20,5\nz,40,6\nGesamt,70,15\n")?;
    let (model, folder) = (Groups::<DYN, DYN>::from_data(&data)?, tempfile::tempdir()?);
    let (fitted, path) = (fit(&model)?, folder.path().join("fit.zarr"));
    let stored = || model.sample().chains(1).tune(50).draws(20).seed(1).quiet(true).resume(&path).run();
    for trace in [
        prior(&model)?,
        model.posterior_predictive(&fitted).seed(1).run()?,
        model.predictions(&fitted).seed(1).run()?,
        stored()?,
        stored()?,
        Trace::load(&path)?,
        fitted,
    ] {
        assert_eq!(warnings(&trace).len(), 1);
        assert_warns(&trace, &["line 5", "\"Gesamt\""]);
    }
    let tempered = model.smc().chains(1).particles(200).seed(1).quiet(true).run()?;
    assert!(warnings(&tempered).iter().any(|warning| warning.contains("Gesamt")));
    Ok(())
}

#[test]
fn one_new_row_needs_no_spread_of_its_own() -> ppl::Result<()> {
    let fitted = fit(&Pinned::<DYN>::new(vec![1.0, 3.0], vec![1.0, 2.0])?)?;
    let one = Pinned::<DYN>::from_data(&Data::new().with("x", [2.0]))?;
    assert_silent(&one.predictions(&fitted).seed(1).run()?);
    Ok(())
}
