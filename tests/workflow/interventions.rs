//! `.intervene(..)`.

use ppl::prelude::*;

use crate::support::backends;
use crate::*;

model! {
    use ppl::blocks::{gp, series};

    model Design<const N: usize, const K: usize, const G: usize>(x: [[f64; K]; N], age: [f64; N], town: [Idx<G>; N], u: [f64; G]) {
        b: [f64; K] ~ Normal(1.0, 1e-6);
        step: [f64; G] ~ Normal(100.0, 1e-6);
        mu = matvec(x, b) + 10.0 * age + cumsum(step + u)[town];
    }

    model Smooth<const N: usize>(x: [f64; N], t: [f64; N], #[observed] y: [f64; N]) {
        b ~ Normal(2.0, 1e-6);
        y ~ gp::Marginal(b * t, gp::exp_quad(x, 3.0, 1.0), 0.01);
    }

    model Echo<const T: usize>(t: [f64; T], #[observed] y: [f64; T]) {
        b ~ Normal(2.0, 1e-6);
        y ~ series::ArErrors(b * t, 0.9, 0.01);
    }

    model Chain(dose: f64) {
        z ~ Normal(0.0, 1.0);
        x ~ Normal(z + dose, 1.0);
        mean = 2.0 * x + z;
        half = dose / 2.0;
        y ~ Normal(mean, 1.0);
    }

    model Study<const N: usize>(#[observed] age: [f64; N], #[observed] treat: [bool; N], #[observed] pulse: [f64; N], #[observed] y: [f64; N]) {
        b: [f64; 6] ~ Normal(0.0, 3.0);
        age ~ Normal(0.0, 1.0);
        treat ~ BernoulliLogit(b[0] * age);
        pulse ~ Normal(b[1] * treat, 0.5);
        y ~ Normal(b[2] + b[3] * treat + b[4] * age + b[5] * pulse, 0.5);
    }

    model Fields<const N: usize, const F: usize>(field: [Idx<F>; N], rain: [f64; N], tries: [i64; N], #[observed] won: [i64; N]) {
        #[pinned]
        let centre = mean(rain);
        slope ~ Normal(0.0, 1.0 / sd(rain));
        soil: [f64; F] ~ Normal(0.0, 1.0);
        growth: [f64; N] ~ Normal(slope * (rain - centre), 0.001);
        total = sum(soil);
        level = soil[field] + growth;
        won ~ BinomialLogit(tries, level);
    }
}

#[test]
fn an_intervention_cuts_a_variable_off_from_its_causes() -> ppl::Result<()> {
    for backend in backends() {
        let request = Chain::new(0.0)?.prior_predictive().draws(20_000).backend(backend).seed(1);
        let draws = request.clone().intervene("x", 1).run()?;
        assert_normal(draws.prior("z")?, (0.0, 1.0), 2e4);
        assert_normal(draws.prior("y")?, (2.0, 2.0_f64.sqrt()), 2e4);
        assert_normal(request.clone().intervene("dose", 3.0).run()?.prior("y")?, (6.0, 14.0_f64.sqrt()), 2e4);
        assert_normal(request.intervene("mean", 5.0).run()?.prior("y")?, (5.0, 1.0), 2e4);
    }
    Ok(())
}

#[test]
fn it_passes_through_fitted_latents_and_leaves_the_others() -> ppl::Result<()> {
    let draws = |name: &str, value: f64| Array::from_draws(name, &[1, 4000], vec![value; 4000]);
    let fit = Trace::new()
        .with("posterior", draws("z", 7.0)?)?
        .with("posterior", draws("x", 0.0)?)?
        .with("posterior", draws("y", 0.0)?)?;
    let ahead = Chain::new(0.0)?.predictions(&fit).intervene("dose", 100.0).seed(1).run()?;
    assert_normal(ahead.predictions("y")?, (221.0, 5.0_f64.sqrt()), 4000.0);
    assert_eq!(ahead.attribute("drawn"), Some(&vec!["x", "y"].into()));
    assert_eq!(ahead.attribute("reused"), Some(&vec!["z"].into()));
    assert_eq!(ahead.predictions_constant_data("dose")?.to_f64(), [100.0]);
    Ok(())
}

#[test]
fn the_effect_in_a_confounded_study_is_recovered() -> ppl::Result<()> {
    let (count, [age, luck, first, second]) = (600, [1, 2, 3, 4].map(|seed| normals(600, seed)));
    let treat = Vec::from_iter((0..count).map(|at| age[at] + luck[at] > 0.0));
    let pulse = Vec::from_iter((0..count).map(|at| f64::from(treat[at]) + 0.5 * first[at]));
    let y =
        Vec::from_iter((0..count).map(|at| f64::from(treat[at]) + 2.0 * age[at] + 0.5 * pulse[at] + 0.5 * second[at]));
    let model = Study::<DYN>::new(age.clone(), treat, pulse, y)?;
    let fit = model.laplace().draws(400).seed(1).run()?;
    let effect = |given: &[&str]| -> ppl::Result<_> {
        let [with, without] = [true, false].map(|treat| {
            let ahead = model.predictions(&fit).given(given).intervene("treat", vec![treat; count]).seed(2).run()?;
            assert!(ahead.verdict().is_ok(), "{}", ahead.verdict());
            ahead.predictions("y")?.mean_over("N")
        });
        let effect = (&with? - &without?)?;
        Ok((effect.mean().scalar()?, effect.sd().scalar()?))
    };
    // In all it is 1.5, of which 0.5 goes by way of the pulse. The treated and the others differ by about 3.8.
    for (given, expected) in [(&["age"][..], 1.5), (&["age", "pulse"], 1.0)] {
        let (mean, sd) = effect(given)?;
        assert!(sd < 0.08, "{sd}");
        assert_within(mean, expected, 4.0 * sd);
    }
    let replicated = model.posterior_predictive(&fit).intervene("treat", 1.0).seed(2).run()?;
    assert!(replicated.observed_data("treat").is_err());
    fit.clone().extend(replicated)
}

fn fields(field: [&str; 4]) -> Fields<DYN, DYN> {
    Fields::new(field.to_vec(), vec![1.0, 2.0, 3.0, 6.0], vec![9; 4], vec![8, 1, 4, 9]).unwrap()
}

/// One draw, in which the slope is 2, and the fields a, b and c have 10, 20 and 30.
fn fit_of_fields() -> ppl::Result<Trace> {
    let mut fit = fields(["a", "b", "c", "a"]).prior_predictive().draws(1).seed(1).run()?;
    fit.remove("prior");
    let soil = Array::from_draws("soil", &[1, 1, 3], vec![10.0, 20.0, 30.0])?
        .with_dims(&["F"])?
        .with_labels("F", ["a", "b", "c"])?;
    let growth = Array::from_draws("growth", &[1, 1, 4], vec![0.0; 4])?.with_dims(&["N"])?;
    fit.with("posterior", Array::from_draws("slope", &[1, 1], vec![2.0])?)?
        .with("posterior", soil)?
        .with("posterior", growth)
}

#[track_caller]
fn assert_rounds_to(draws: &Array, expected: &[f64]) {
    assert_eq!(draws.map(f64::round).to_f64(), expected);
}

#[test]
fn labels_pins_and_statistics_stay_those_of_the_fit() -> ppl::Result<()> {
    let (model, fit) = (fields(["a", "b", "c", "a"]), fit_of_fields()?);
    let wetter = model.predictions(&fit).intervene("rain", [4.0, 5.0, 3.0, 4.0]).seed(1).run()?;
    assert_rounds_to(wetter.predictions("level")?, &[12.0, 24.0, 30.0, 12.0]);
    let problems = wetter.verdict().problems().to_vec();
    assert!(problems.len() == 1 && problems[0].finding.contains("`slope` keeps its fitted values"), "{problems:?}");

    let moved = model.predictions(&fit).intervene("field", "b").intervene("tries", 1).seed(1).run()?;
    assert_rounds_to(moved.predictions("level")?, &[20.0; 4]);
    assert_rounds_to(moved.predictions("won")?, &[1.0; 4]);

    // The values lie along this model's labels, and the field that it lacks keeps its draw.
    let some = fields(["c", "c", "b", "b"]).predictions(&fit).intervene("soil", [1.0, 2.0]).seed(1).run()?;
    assert_rounds_to(some.predictions("level")?, &[2.0, 2.0, 1.0, 1.0]);
    assert_rounds_to(some.predictions("total")?, &[13.0]);

    let prior =
        model.prior_predictive().intervene("rain", [4.0, 4.0, 5.0, 5.0]).intervene("slope", 2.0).draws(1).run()?;
    assert_rounds_to(prior.prior("growth")?, &[2.0, 2.0, 4.0, 4.0]);
    Ok(())
}

#[test]
fn a_column_or_a_factor_of_a_matrix_can_be_set() -> ppl::Result<()> {
    let table = Data::reader().parse("age,arm\n30,drug\n40,placebo\n50,rest\n")?.with("scale", 1.0);
    let model = Regression::bind(&table.dummies("x", ["arm"]).matrix("x", ["age", "x"]))?;
    let inputs =
        |request: ppl::PriorPredictive| ppl::Result::<_>::Ok(request.draws(1).run()?.constant_data("x")?.to_f64());
    let request = || model.prior_predictive().intervene("age", [1, 2, 3]);
    assert_eq!(inputs(request().intervene("arm", "rest"))?, [1.0, 0.0, 1.0, 2.0, 0.0, 1.0, 3.0, 0.0, 1.0]);
    assert_eq!(
        inputs(request().intervene("arm", ["placebo", "drug", "drug"]))?,
        [1.0, 1.0, 0.0, 2.0, 0.0, 0.0, 3.0, 0.0, 0.0]
    );
    assert_refused(request().intervene("arm", "drugs").run(), "no label of `arm`; did you mean `drug`?");
    Ok(())
}

/// A fit of one draw, whose latents are at the middle of their narrow priors.
fn at_start(model: &impl Model) -> ppl::Result<Trace> {
    model.laplace().draws(1).seed(1).quiet(true).run()
}

#[test]
fn new_rows_take_the_fits_columns_and_labels() -> ppl::Result<()> {
    let bind = |rows: &str, u: Vec<f64>| {
        let table = Data::reader().parse(format!("Age,region,town\n{rows}"))?;
        Design::bind(&table.dummies("x", ["region"]).matrix("x", ["Age", "x"]).with("u", u))
    };
    let fit = at_start(&bind("0,east,a\n0,north,b\n0,south,c\n", vec![1000.0; 3])?)?;
    let new = bind("1,north,c\n2,south,c\n", vec![1000.0])?;
    let mu = |request: ppl::PosteriorPredictive<'_>| {
        ppl::Result::<_>::Ok(request.run()?.predictions("mu")?.map(f64::round).to_f64())
    };
    let request = || new.predictions(&fit);
    assert_eq!(mu(request())?, [3312.0, 3323.0]);
    assert_eq!(mu(request().intervene("region", "east"))?, [3311.0, 3322.0]);
    assert_eq!(mu(request().intervene("region_south", 0))?, [3312.0, 3322.0]);
    assert_eq!(mu(request().intervene("b", 0))?, [3310.0, 3320.0]);
    assert_eq!(mu(request().intervene("step", 0).intervene("u", 0))?, [12.0, 23.0]);
    assert_eq!(mu(request().intervene("town", "a"))?, [1112.0, 1123.0]);
    for age in ["age", "Age"] {
        assert_eq!(mu(request().intervene(age, 0))?, [3301.0; 2]);
    }
    assert_refused(request().intervene("town", "d").run(), "no label of `G`");
    Ok(())
}

#[test]
fn observations_that_are_kept_stay_under_their_own_causes() -> ppl::Result<()> {
    let smooth = Smooth::<DYN>::new(vec![0.0, 1.0, 2.0, 3.0], vec![0.0, 1.0, 0.0, 1.0], vec![1.0, 4.0, 3.0, 6.0])?;
    let fit = at_start(&smooth)?;
    assert_rounds_to(
        smooth.predictions(&fit).intervene("t", 0).seed(1).run()?.predictions("y")?,
        &[1.0, 2.0, 3.0, 4.0],
    );
    assert_refused(smooth.predictions(&fit).intervene("b", 0).run(), "not made under this intervention");
    let [plain, untreated] = [smooth.posterior_predictive(&fit), smooth.posterior_predictive(&fit).intervene("t", 0)]
        .map(|request| request.seed(1).run()?.posterior_predictive("y").cloned());
    assert_rounds_to(&(plain? - untreated?)?, &[0.0, 2.0, 0.0, 2.0]);

    let fit = at_start(&Echo::<DYN>::new(vec![0.0; 3], vec![0.0; 3])?)?;
    let longer = Echo::bind(&Data::new().with("t", [0.0; 5]))?;
    let request = || longer.predictions(&fit).forecast("T").seed(1);
    assert_rounds_to(request().intervene("t", 1).run()?.predictions("y")?, &[0.0, 0.0, 0.0, 2.0, 2.0]);
    assert_rounds_to(request().intervene("t", [0, 0, 0, 0, 1]).run()?.predictions("y")?, &[0.0, 0.0, 0.0, 0.0, 2.0]);
    assert_refused(request().intervene("t", [0, 1, 0, 0, 1]).run(), "cannot change the past, so `t[1]`");
    Ok(())
}

#[test]
fn a_mistaken_intervention_is_named() -> ppl::Result<()> {
    let (model, fit) = (fields(["a", "b", "c", "a"]), fit_of_fields()?);
    let request = || model.predictions(&fit);
    assert_refused(request().intervene("rian", 1.0).run(), "did you mean `rain`?");
    assert_refused(request().intervene("rain", [1.0; 3]).run(), "an array of shape [4], not one of shape [3]");
    assert_refused(request().intervene("rain", [1.0, f64::NAN, 1.0, 1.0]).run(), "`rain[1]` is NaN");
    assert_refused(request().intervene("rain", "wet").run(), "is text");
    assert_refused(request().intervene("field", "d").run(), "`d`, which is no label of `F`");
    assert_refused(request().intervene("tries", 0.5).run(), "must be a whole number");
    assert_refused(request().intervene("tries", -1).run(), "under the intervention");
    assert_refused(request().intervene("slope", 1.0).redraw(["slope"]).run(), "both intervened on and redrawn");
    assert_refused(Chain::new(0.0)?.prior_predictive().intervene("half", 1.0).run(), "from data alone");
    Ok(())
}
