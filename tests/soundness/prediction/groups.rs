//! Labels, their order and whole axes are the fit's.

use super::*;

model! {
    pub model Steps<const N: usize, const G: usize>(g: [Idx<G>; N], #[observed] y: [f64; N]) {
        step: [f64; G] ~ Normal(0.0, 100.0);
        level = cumsum(step);
        y ~ Normal(level[g], 0.1);
    }

    pub model Centred<const N: usize, const G: usize>(g: [Idx<G>; N], #[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 100.0);
        raw: [f64; G] ~ Normal(0.0, 20.0);
        level = mu + raw - mean(raw);
        y ~ Normal(level[g], 0.1);
    }

    pub model Baseline<const N: usize, const G: usize>(g: [Idx<G>; N], #[observed] y: [f64; N]) {
        base ~ Normal(0.0, 100.0);
        effect: [f64; G - 1] ~ Normal(0.0, 100.0);
        for n in 0..N {
            level[n] = base + if g[n] == 0 { 0.0 } else { effect[g[n] - 1] };
            y[n] ~ Normal(level[n], 0.1);
        }
    }

    model Stan<const N: usize, const G: usize>(g: [i64; N], #[observed] y: [f64; N]) {
        a: [f64; G] ~ Normal(0.0, 100.0);
        y ~ Normal(a[g - 1], 0.1);
    }

    model Nested<const N: usize, const G: usize, const S: usize>(
        g: [Idx<G>; N], state: [Idx<S>; G], size: [f64; G], #[observed] y: [f64; N],
    ) {
        step: [f64; S] ~ Normal(0.0, 100.0);
        own: [f64; G] ~ Normal(0.0, 0.01);
        #[pinned]
        let centre = mean(size);
        #[pinned]
        let relative = size - mean(size);
        shown = relative;
        level = cumsum(step)[state] + own + size - centre;
        y ~ Normal(level[g], 0.1);
    }

    model Drift<const T: usize>(x: [f64; T], #[observed] y: [Option<f64>; T]) {
        shock: [f64; T] ~ Normal(0.0, 100.0);
        level = cumsum(shock + x);
        y ~ Normal(level, 0.1);
    }

    model Design<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [f64; N]) {
        beta: [f64; K] ~ Normal(0.0, 100.0);
        y ~ Normal(matvec(x, beta), 0.1);
    }
}

const ROWS: &str = "g,y / a,10 / b,30 / c,60";

fn steps(data: &Data) -> Steps {
    Steps::from_data(data).unwrap()
}

#[test]
fn a_subset_of_the_groups_uses_the_whole_axis() -> Result<()> {
    let (fitted, subset) = (saved_and_loaded(&fit(&steps(&table(ROWS)))?)?, table("g / b / c"));
    for fitted in [&fitted, &as_first_released(&fitted)?] {
        assert_predicts(steps(&subset).predictions(fitted).run(), &[30.0, 60.0]);
    }
    assert_predicts(Steps::<DYN, DYN>::new(vec!["c", "a"], vec![0.0; 2])?.predictions(&fitted).run(), &[60.0, 10.0]);
    let drawn = steps(&subset.clone().labels("G", ["c", "b"])).predictions(&fitted).run()?;
    assert_eq!(drawn.predictions("level")?.labels("G").unwrap(), ["c", "b"]);
    assert_eq!(means(drawn.predictions("level")?).iter().map(|x| x.round()).collect::<Vec<_>>(), [60.0, 30.0]);
    assert_eq!(drawn.predictions_constant_data("g")?.to_f64(), [1.0, 0.0]);
    let summaries = steps(&subset).predictions(&fitted).summarise()?;
    assert_eq!(summaries.mean("level")?.to_f64().iter().map(|x| x.round()).collect::<Vec<_>>(), [30.0, 60.0]);
    assert_refused(Steps::<DYN, 2>::from_data(&subset)?.predictions(&fitted).run(), &["`level`", "`G`", "DYN"]);

    let fitted = fit(&Centred::<DYN, DYN>::from_data(&table(ROWS))?)?;
    assert_predicts(Centred::<DYN, DYN>::from_data(&subset)?.predictions(&fitted).run(), &[30.0, 60.0]);
    Ok(())
}

#[test]
fn new_groups_leave_the_old_ones_alone_or_are_refused() -> Result<()> {
    let fitted = fit(&steps(&table(ROWS)))?;
    let grown = |rows| steps(&table(rows)).predictions(&fitted).new_groups(["G"]).seed(1).run();
    let drawn = grown("g / d / b")?;
    assert_eq!(means(drawn.predictions("y")?)[1].round(), 30.0);
    assert_eq!(drawn.predictions("step")?.labels("G").unwrap(), ["b", "d"]);
    assert_refused(grown("g / bb / c"), &["order of `G`", "`bb`"]);

    let fitted = fit(&Centred::<DYN, DYN>::from_data(&table(ROWS))?)?;
    let grown = |rows| Centred::<DYN, DYN>::from_data(&table(rows))?.predictions(&fitted).new_groups(["G"]).run();
    assert_refused(grown("g / b / d"), &["`level`", "`G`", "`raw`", "#[pinned]"]);
    assert_predicts(grown("g / b"), &[30.0]);
    Ok(())
}

#[test]
fn the_order_of_labels_is_the_fits() -> Result<()> {
    let order = ["west", "north", "south"];
    let model = |data: Data| Baseline::<DYN, DYN>::from_data(&data).unwrap();
    let original = model(table("g,y / west,10 / north,20 / south,40").labels("G", order));
    let fitted = saved_and_loaded(&fit(&original)?)?;
    assert_eq!(fitted.posterior("effect")?.dims(), ["chain", "draw", "G_minus_1"]);
    let shuffled = table("g / north / south / west");
    assert_predicts(model(shuffled.clone()).predictions(&fitted).run(), &[20.0, 40.0, 10.0]);
    assert_predicts(model(table("g / south / north")).predictions(&fitted).run(), &[40.0, 20.0]);
    assert_predicts(model(table("g / 2 / 0").dim("G", 3)).predictions(&fitted).run(), &[40.0, 10.0]);

    let east = model(table("g / east / south / west"));
    assert_refused(east.predictions(&fitted).run(), &["`effect`", "`east`", "new_groups"]);
    let drawn = east.predictions(&fitted).new_groups(["G"]).run()?;
    assert_eq!(means(drawn.predictions("y")?)[1..].iter().map(|y| y.round()).collect::<Vec<_>>(), [40.0, 10.0]);

    let old = as_first_released(&fitted)?;
    assert_refused(model(shuffled.clone()).predictions(&old).run(), &["`effect`", "`G`", ".labels("]);
    assert_predicts(model(shuffled.labels("G", order)).predictions(&old).run(), &[20.0, 40.0, 10.0]);
    Ok(())
}

#[test]
fn integer_codes_mean_what_they_did() -> Result<()> {
    let rows = table("g,y / 1,10 / 2,30 / 3,60");
    let new = |text| table(text).dim("G", 3);
    let fitted = fit(&steps(&rows.clone().one_based("g").dim("G", 3)))?;
    assert_predicts(steps(&new("g / 3 / 1").one_based("g")).predictions(&fitted).run(), &[60.0, 10.0]);
    for (text, expected, first) in
        [("g / 2 / 1", [30.0, 10.0], "count from 1"), ("g / 2 / 0", [60.0, 10.0], "count from 0")]
    {
        let drawn = steps(&new(text)).predictions(&fitted).run()?;
        assert_eq!(means(drawn.predictions("y")?).iter().map(|y| y.round()).collect::<Vec<_>>(), expected);
        assert_says(&warnings(&drawn), &["`g`", first]);
    }

    let fitted = fit(&steps(&rows.categorical("g")))?;
    assert_predicts(steps(&table("g / 3 / 2").categorical("g")).predictions(&fitted).run(), &[60.0, 30.0]);
    assert_refused(steps(&new("g / 2 / 1")).predictions(&fitted).run(), &["`g`", "categorical"]);
    Ok(())
}

#[test]
fn plain_integers_index_the_models_own_labels() -> Result<()> {
    let model = |text, labels: &[&str]| Stan::<DYN, DYN>::from_data(&table(text).labels("G", labels));
    let fitted = fit(&model("g,y / 1,10 / 2,30 / 3,60", &["a", "b", "c"])?)?;
    assert_predicts(model("g / 1 / 2", &["c", "a"])?.predictions(&fitted).run(), &[60.0, 10.0]);
    Ok(())
}

#[test]
fn columns_may_move_or_be_added_but_not_be_left_out() -> Result<()> {
    let model = |text, columns: &[&str]| Design::<DYN, DYN>::from_data(&table(text).matrix("x", columns)).unwrap();
    let fitted = fit(&model("u,v,y / 1,0,10 / 0,1,30", &["u", "v"]))?;
    let rows = "u,v,w / 2,1,0 / 1,0,0";
    assert_predicts(model(rows, &["v", "u"]).predictions(&fitted).run(), &[50.0, 10.0]);
    assert_predicts(model(rows, &["v", "u", "w"]).predictions(&fitted).new_groups(["K"]).run(), &[50.0, 10.0]);
    assert_refused(model(rows, &["v"]).predictions(&fitted).run(), &["`K`", "`x`"]);
    Ok(())
}

#[test]
fn groups_within_groups_are_completed_from_the_fit() -> Result<()> {
    let model = |rows, groups| Nested::<DYN, DYN, DYN>::from_data(&table(rows).join(table(groups), "g")).unwrap();
    let fitted = fit(&model(ROWS, "g,state,size / a,p,1 / b,q,2 / c,r,3"))?;
    let request = model("g / c", "g,state,size / c,r,3").predictions(&fitted);
    assert_predicts(request.run(), &[60.0]);
    let request = model("g / d / c", "g,state,size / d,q,10 / c,r,3").predictions(&fitted).new_groups(["G"]);
    assert_predicts(request.clone().variables(["y"]).run(), &[38.0, 60.0]);
    assert_says(&warnings(&request.run()?), &["`relative`", "computed afresh"]);
    Ok(())
}

#[test]
fn a_forecast_from_the_last_steps_uses_them_all() -> Result<()> {
    let model = |text, months: &[&str]| Drift::<DYN>::from_data(&table(text).labels("T", months)).unwrap();
    let fitted = fit(&model("x,y / 1,10 / 2,30", &["may", "june"]))?;
    let drawn = model("x / 2 / 5", &["june", "july"]).predictions(&fitted).forecast("T").seed(1).run()?;
    let (level, shock) = (means(drawn.predictions("level")?), means(drawn.predictions("shock")?));
    assert_eq!((level[0].round(), (level[1] - shock[1]).round()), (30.0, 35.0));
    assert_eq!(drawn.predictions("y")?.to_f64()[0], 30.0);
    assert_eq!(drawn.predictions("y")?.labels("T").unwrap(), ["june", "july"]);
    Ok(())
}
