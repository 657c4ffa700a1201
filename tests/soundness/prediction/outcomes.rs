//! Outcomes keep their coding, and supplied values are not redrawn in silence.

use super::*;

model! {
    model Ordinal<const N: usize, const K: usize>(#[observed] rating: [Option<Idx<K>>; N]) {
        #[ordered]
        cut: [f64; K - 1] ~ Normal(0.0, 3.0);
        rating ~ OrderedLogistic(0.0, cut);
    }

    model Treated<const N: usize>(#[observed] treat: [bool; N], #[observed] y: [f64; N]) {
        p ~ Beta(1.0, 1.0);
        b ~ Normal(0.0, 100.0);
        treat ~ Bernoulli(p);
        y ~ Normal(b * treat, 0.1);
    }
}

fn ordinal(data: &Data) -> Ordinal {
    Ordinal::from_data(data).unwrap()
}

#[test]
fn one_based_outcomes_are_predicted_one_based() -> Result<()> {
    let mut ratings = [Some(1), Some(2), Some(3), Some(3), Some(3)].repeat(20);
    ratings.push(None);
    let model = ordinal(&Data::new().with("rating", ratings).one_based("rating").dim("K", 3));
    let mut fitted = saved_and_loaded(&fit(&model)?)?;
    assert_eq!(fitted.observed_data("rating")?.to_f64()[..3], [1.0, 2.0, 3.0]);
    assert_eq!(fitted.posterior("rating")?.to_f64()[..3], [1.0, 2.0, 3.0]);
    assert_eq!(fitted.posterior("cut")?.dims()[2], "K_minus_1");
    fitted.extend(model.posterior_predictive(&fitted).seed(1).run()?)?;
    let replicated = means(fitted.posterior_predictive("rating")?);
    assert!((replicated.iter().sum::<f64>() / 101.0 - 2.4).abs() < 0.05, "{replicated:?}");
    assert_eq!(replicated[100], means(fitted.posterior("rating")?)[100]);

    let unseen = ordinal(&Data::new().dim("N", 2).dim("K", 3));
    let summaries = unseen.predictions(&fitted).seed(1).summarise()?;
    assert_eq!((summaries.min("rating")?.to_f64(), summaries.max("rating")?.to_f64()), (vec![1.0; 2], vec![3.0; 2]));
    model.prior_predictive().assert_within("rating", 1.0..=3.0, 1.0)?;

    let positions = fitted.observed_data("rating")?.to_f64().into_iter().map(|rating| match rating.is_nan() {
        true => ppl::trace::Values::MISSING,
        false => rating as i64 - 1,
    });
    let positions = Array::from_data("rating", &[101], positions.collect::<Vec<_>>())?.with_dims(&["N"])?;
    let cut = Array::from_draws("cut", &[1, 300, 2], fitted.posterior("cut")?.to_f64())?;
    let mut old = Trace::new().with("posterior", cut)?.with("observed_data", positions)?;
    old.extend(model.posterior_predictive(&old).seed(1).run()?)?;
    assert_eq!(old.observed_data("rating")?, fitted.observed_data("rating")?);
    Ok(())
}

#[test]
fn labels_come_back_with_the_draws() -> Result<()> {
    let levels = ["low", "medium", "high"];
    let data = Data::new().with("rating", ["low", "medium", "high", "high", "high"].repeat(20));
    let fitted = fit(&ordinal(&data.labels("K", levels)))?;
    for new in [Data::new().with("rating", ["high", "low"]), Data::new().dim("N", 2).dim("K", 3)] {
        let drawn = ordinal(&new).posterior_predictive(&fitted).seed(1).run()?;
        assert_eq!(saved_and_loaded(&drawn)?, drawn);
        let rating = drawn.posterior_predictive("rating")?;
        assert_eq!(rating.labels("K").unwrap(), levels);
        let labels: Vec<&str> = rating.to_labels().unwrap().into_iter().flatten().collect();
        let high = labels.iter().filter(|&&label| label == "high").count() as f64 / 600.0;
        assert!((high - 0.6).abs() < 0.08, "{high}");
        if let Ok(observed) = drawn.observed_data("rating") {
            assert_eq!(observed.to_i64()?, [2, 0]);
        }

        let folder = tempfile::tempdir()?;
        drawn.save_csv(folder.path().join("draws.csv"))?;
        let text = std::fs::read_to_string(folder.path().join("draws.csv"))?;
        assert_eq!(text.lines().skip(1).flat_map(|line| line.split(',').skip(2)).collect::<Vec<_>>(), labels);
    }
    let unknown = ordinal(&Data::new().with("rating", ["high", "awful"]));
    assert_refused(unknown.predictions(&fitted).run(), &["`K`", "`awful`"]);
    Ok(())
}

#[test]
fn supplied_values_are_held_on_request_or_warned_of() -> Result<()> {
    let model = |text| Treated::<DYN>::from_data(&table(text)).unwrap();
    let original = model("treat,y / 0,0 / 1,10 / 0,0 / 1,10");
    let fitted = fit(&original)?;
    let new = model("treat,y / 0,5 / 1,5");
    let warning = warnings(&new.predictions(&fitted).run()?);
    assert_says(&warning, &["`treat`", ".given([\"treat\"])"]);
    assert!(!warning.contains("given for `y`"), "{warning}");
    assert_predicts(new.predictions(&fitted).given(["treat"]).run(), &[0.0, 10.0]);
    for quiet in [
        new.predictions(&fitted).redraw(["treat"]),
        new.predictions(&fitted).variables(["treat"]),
        model("y / 1 / 2").predictions(&fitted),
        original.posterior_predictive(&fitted),
    ] {
        assert_eq!(warnings(&quiet.run()?), "");
    }
    let prior = new.prior_predictive().given(["treat"]).draws(3).run()?;
    assert_eq!(prior.prior_predictive("treat")?.to_f64(), [0.0, 1.0].repeat(3));
    assert_refused(new.predictions(&fitted).given(["b"]).run(), &["no observed variable `b`"]);
    assert_refused(model("y / 1").predictions(&fitted).given(["treat"]).run(), &["`treat` was not given"]);
    Ok(())
}
