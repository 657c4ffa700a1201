//! Data that is filtered, coded and reshaped before it is bound.

use crate::expect::{assert_fails, assert_near, column};
use ppl::prelude::*;

const SCALE: f64 = 10.0;

model! {
    model Design<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [f64; N]) {
        beta: [f64; K] ~ Normal(0.0, SCALE);
        mu = matvec(x, beta);
        y ~ Normal(mu, 0.1);
    }

    model Walk<const N: usize, const T: usize>(day: [Idx<T>; N], #[observed] y: [f64; N]) {
        step: [f64; T] ~ Normal(0.0, 1.0);
        level = cumsum(step);
        y ~ Normal(level[day], 1.0);
    }

    model Lookup<const N: usize, const T: usize>(day: [Idx<T>; N], w: [f64; T], #[observed] y: [f64; N]) {
        slope ~ Normal(0.0, 1.0);
        y ~ Normal(slope * w[day], 1.0);
    }

    model Series<const T: usize>(#[observed] y: [f64; T]) {
        step: [f64; T] ~ Normal(0.0, 1.0);
        y ~ Normal(cumsum(step), 1.0);
    }

    model Wide<const P: usize, const I: usize>(age: [f64; P], #[observed] y: [[Option<f64>; I]; P]) {
        ease: [f64; I] ~ Normal(0.0, 1.0);
        for p in 0..P {
            y[p] ~ Normal(ease + age[p], 1.0);
        }
    }
}

fn table(content: &str) -> Data {
    Data::reader().parse(content).unwrap()
}

fn stored(fit: &Trace) -> ppl::Result<(Trace, tempfile::TempDir)> {
    let folder = tempfile::tempdir()?;
    fit.save(folder.path().join("fit.zarr"))?;
    Ok((Trace::load(folder.path().join("fit.zarr"))?, folder))
}

const SURVEY: &str = "sex,region,y\nf,east,0\nm,east,1\nf,north,10\nm,,5\nf,south,20\nm,south,21\n";

#[test]
fn a_prediction_has_the_dummies_of_the_fit() -> ppl::Result<()> {
    let data = table(SURVEY).drop_missing(["region"]).dummies("x", ["sex", "region"]);
    let fit = Design::bind(&data)?.sample().chains(1).tune(100).draws(20).seed(1).run()?;
    assert_eq!(fit.posterior("beta")?.labels("K").unwrap(), ["sex_m", "region_north", "region_south"]);
    let (fit, _folder) = stored(&fit)?;
    assert_eq!(fit.attribute("dropped_rows").and_then(|rows| rows.as_u64()), Some(1));
    assert!(fit.attribute("data_notes").unwrap().to_string().contains("1 of 6 with no `region` (line 5)"));

    let predict = |data: Data| Design::bind(&data)?.predictions(&fit).variables(["mu"]).run();
    let [male, north, south] = [0, 1, 2].map(|at| column(fit.posterior("beta").unwrap(), at)[0]);
    let lacking = table("sex,region\nm,south\nm,north\n");
    let reversed = table("sex,region\nf,east\nm,south\nf,north\n").labels("region", ["west", "south", "north", "east"]);
    for (data, expected) in [
        (lacking.dummies("x", ["sex", "region"]), vec![male + south, male + north]),
        (reversed.dummies("x", ["region", "sex"]), vec![0.0, male + south, north]),
        (table("sex,region\nm,north\n").dummies("x", ["sex", "region"]), vec![male + north]),
    ] {
        assert_near(&predict(data)?.predictions("mu")?.to_f64()[..expected.len()], &expected, 1e-12);
    }
    // The unseen level would be the reference here, and so has no column of its own.
    let unseen = table("sex,region\nm,north\nf,centre\n");
    assert_fails(predict(unseen.clone().dummies("x", ["sex", "region"])), &["`region`", "`centre`"]);
    assert_fails(predict(unseen.dummies("x", ["sex"])), &["`x` is made of", "dummies of region"]);
    Ok(())
}

#[test]
fn a_prediction_counts_days_from_the_origin_of_the_fit() -> ppl::Result<()> {
    let since = |origin| {
        let data = table("day,w,y\na,2020-01-02,1\n").days_since("w", origin);
        Lookup::bind(&data)
    };
    let fit = since("2020-01-01")?.sample().chains(1).tune(10).draws(4).seed(1).run()?;
    assert_fails(since("2019-01-01")?.predictions(&fit).run(), &["since 2019-01-01 here", "2020-01-01 in the fit"]);
    since("1 Jan 2020")?.predictions(&fit).run().map(drop)
}

#[test]
fn what_was_said_of_the_rows_follows_a_filter() -> ppl::Result<()> {
    let named = table(SURVEY).labels("N", ["a", "b", "c", "d", "e", "f"]).filter("y", |y| y >= 10.0);
    let prior = Design::bind(&named.dummies("x", ["sex"]))?.prior_predictive().draws(1).run()?;
    assert_eq!(prior.prior("mu")?.labels("N").unwrap(), ["c", "e", "f"]);

    let stan = table(r#"{"N": 3, "x": [[1], [2], [3]], "y": [1, null, 3]}"#);
    assert_eq!(Design::bind(&stan.drop_missing(["y"]))?.dim(), 1);
    let gap = table("a,y\n1,1\n2,2\n3,\n").filter("a", |a| a > 1.0).matrix("x", ["a"]);
    assert_fails(Design::bind(&gap), &["line 4, column 2", "missing"]);
    Ok(())
}

#[test]
fn a_forecast_takes_new_dates_as_the_next_steps() -> ppl::Result<()> {
    let days = table("day,y\n1 Feb 2020,3\n30 Jan 2020,1\n31 Jan 2020,2\n15 Feb 2020,9\n").dates("day");
    let fit =
        Walk::bind(&days.clone().filter("y", |y| y < 9.0))?.sample().chains(1).tune(50).draws(20).seed(1).run()?;
    assert_eq!(fit.posterior("step")?.labels("T").unwrap(), ["2020-01-30", "2020-01-31", "2020-02-01"]);
    assert!(fit.attribute("warnings").is_none());
    let (fit, _folder) = stored(&fit)?;

    let forecast = |days: &[&str]| {
        let data = Data::new().with("day", days.to_vec()).dates("day");
        Walk::bind(&data)?.predictions(&fit).forecast("T").variables(["step", "level"]).seed(1).run()
    };
    let ahead = forecast(&["Feb 3, 2020", "2020-02-02"])?;
    let (step, level) = (ahead.predictions("step")?, ahead.predictions("level")?);
    assert_eq!(level.labels("T").unwrap(), ["2020-02-02", "2020-02-03"]);
    let (last, steps) = (column(fit.posterior("level")?, 2)[0], step.to_f64());
    assert_near(&level.to_f64()[..2], &[last + steps[0], last + steps[0] + steps[1]], 1e-12);
    assert_fails(forecast(&["2020-02-09"]), &["2020-02-09 would be the next step after 2020-02-01"]);
    assert_fails(forecast(&["2020-01-29"]), &["can only follow", "2020-01-29"]);

    let uneven = Walk::bind(&days)?.sample().chains(1).tune(10).draws(4).seed(1).run()?;
    assert!(
        uneven.attribute("data_notes").unwrap().to_string().contains("2020-02-15 as the next step after 2020-02-01")
    );
    Ok(())
}

#[test]
fn a_series_whose_rows_go_back_in_time_draws_a_warning() -> ppl::Result<()> {
    let warnings = |data: Data| -> ppl::Result<_> {
        Ok(Series::bind(&data)?.prior_predictive().draws(1).run()?.attribute("warnings").map(ToString::to_string))
    };
    let days = table("day,y\n2020-01-02,1\n2020-01-03,2\n2020-01-01,3\n").dates("day");
    assert!(warnings(days.clone())?.unwrap().contains("line 4, column 1"));
    assert_eq!(warnings(days.filter("y", |y| y < 3.0))?, None);
    assert_fails(Series::bind(&table("y\n2020-01-02\n")), &["is a date", "days_since"]);
    Ok(())
}

#[test]
fn a_pivot_labels_both_dimensions_and_follows_their_order() -> ppl::Result<()> {
    let long = table("person,item,y\nbo,hard,1\nal,easy,2\nbo,easy,3\n");
    let people = table("person,age\ncy,50\nbo,30\nal,40\n");
    let wide = long.pivot("y", "person", "item").join(people, "person").labels("I", ["hard", "easy", "unused"]);
    let prior = Wide::bind(&wide)?.prior_predictive().draws(1).run()?;
    let y = prior.group("observed_data")?.get("y")?;
    assert_eq!(y.labels("P").unwrap(), ["al", "bo"]);
    assert_eq!(format!("{:?}", y.to_f64()), "[NaN, 2.0, NaN, 1.0, 3.0, NaN]");
    assert_eq!(prior.group("constant_data")?.get("age")?.to_f64(), [40.0, 30.0]);
    assert_fails(Wide::bind(&wide.labels("I", ["hard"])), &["\"easy\"", "not a label of `I`"]);

    let turned = table("person,item,y,age\n1,1,0,5\n1,2,0,5\n2,1,0,6\n2,2,0,6\n").pivot("y", "item", "person");
    assert_fails(Wide::bind(&turned), &["`P` has a position for each", "`person`", "`item`"]);
    assert_fails(Design::bind(&long.pivot("y", "person", "item").rename("y", "x")), &["no row", "`x[al, hard]`"]);
    Ok(())
}

#[test]
fn what_a_filter_would_silently_change_is_refused() {
    let by_chance = table("day,y\na,1\na,2\n").with("w", [5.0, 6.0]).filter("y", |y| y > 1.0);
    assert_fails(Lookup::bind(&by_chance), &["equally long", "`w`"]);
    let shifted = table("day,y\n0,1\n1,2\n").with("w", [5.0, 6.0, 7.0]).filter("w", |w| w > 5.0);
    assert_fails(Lookup::bind(&shifted), &["`day` holds positions along `T`"]);
}
