//! What each step makes of a table. Binding and prediction are tested with real models.

use std::fmt::Debug;

use crate::base::error::Result;
use crate::data::calendar::{Moment, first_uneven_step};
use crate::data::named::Data;

fn table(content: &str) -> Data {
    Data::reader().parse(content).unwrap()
}

fn survey() -> Data {
    table(
        "Survey\n\nage,income,sex,region\n34,10,f,north\n17,20,m,east\nNA,30,f,south\n\n51,.,m,south\n45,50,m,west\n29,60,f,north\n",
    )
}

fn columns(data: &Data, name: &str) -> Vec<String> {
    data.entry(data.position(name).unwrap()).unwrap().column_names.clone().unwrap_or_default()
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in {message:?}");
}

#[test]
fn dropped_rows_are_counted_and_the_rest_keep_their_lines() {
    let data = survey().with("weight", [1, 2, 3, 4, 5, 6]).with("knots", [0.0, 1.0]);
    let data = data.drop_missing(["age", "income"]).filter("age", |age| age >= 18.0);
    assert_eq!(data.to_f64("weight").unwrap(), [1.0, 5.0, 6.0]);
    assert_eq!(data.to_f64("knots").unwrap(), [0.0, 1.0]);
    assert_eq!(data.row_numbers("sex").unwrap(), [4, 9, 10]);
    assert_eq!(data.dropped_rows().unwrap(), 3);
    assert_eq!(
        data.account_of_dropped().unwrap(),
        "3 rows were dropped from the data: 1 of 6 with no `age` (line 6); then 1 of 5 with no `income` (line 8); \
         then 1 of 4 by the filter on `age` (line 5)"
    );
    assert_fails(data.filter_text("region", |name| name == "west").to_f64("sex"), &["line 9, column 3"]);
}

#[test]
fn a_filter_sees_gaps_and_says_how_many_it_dropped() {
    assert_eq!(survey().filter("age", |age| age.is_nan() || age > 50.0).to_f64("income").unwrap()[0], 30.0);
    let adults = survey().filter("age", |age| age >= 18.0);
    assert!(adults.account_of_dropped().unwrap().contains("2 of 6 by the filter on `age`, which is missing in 1"));
    assert_fails(survey().filter("age", |age| age > 99.0).dropped_rows(), &["`Data::filter`", "all 6 rows"]);
    assert_fails(survey().filter("agee", |_| true).to_f64("age"), &["no `agee`"]);
    assert_fails(survey().filter("sex", |_| true).to_f64("age"), &["line 4", "not a number"]);
}

#[test]
fn a_filter_on_a_joined_table_drops_the_rows_of_its_groups() {
    let regions = table("region,rain\nwest,1\nsouth,\neast,3\nnorth,4\nisles,5\nmoors,6\n");
    let data = survey().join(regions, "region");
    assert_eq!(data.clone().filter("age", |age| age > 40.0).shape("rain").unwrap(), [6]);
    let data = data.drop_missing(["rain"]);
    assert_eq!(data.to_f64("rain").unwrap(), [1.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(data.to_f64("age").unwrap(), [34.0, 17.0, 45.0, 29.0]);
    assert_eq!(data.dropped_rows().unwrap(), 2);
}

#[test]
fn dummies_leave_out_the_first_level_that_is_left() {
    let data = survey().dummies("x", ["sex", "region"]);
    assert_eq!(columns(&data, "x"), ["sex_m", "region_north", "region_south", "region_west"]);
    assert_eq!(data.to_f64("x").unwrap()[..12], [0., 1., 0., 0., 1., 0., 0., 0., 0., 0., 1., 0.]);
    let keep = |data: Data| data.filter_text("region", |name| name == "north" || name == "west");
    let (after, before) = (keep(data), keep(survey()).dummies("x", ["sex", "region"]));
    assert_eq!(columns(&after, "x"), ["sex_m", "region_west"]);
    assert_eq!(after.to_f64("x").unwrap(), before.to_f64("x").unwrap());
    let wider = after.matrix("x", ["age", "x"]);
    assert_eq!(wider.to_f64("x").unwrap(), [34., 0., 0., 45., 1., 1., 29., 0., 0.]);
    assert_eq!(wider.filter("age", |age| age < 30.0).shape("x").unwrap(), [1, 1]);
}

#[test]
fn listed_levels_set_the_reference_and_stay() {
    let data = survey().labels("sex", ["m", "f", "x"]).dummies("x", ["sex"]).filter_text("sex", |sex| sex == "f");
    assert_eq!(columns(&data, "x"), ["sex_f", "sex_x"]);
    assert_fails(survey().labels("sex", ["m"]).dummies("x", ["sex"]).shape("x"), &["line 4", "\"f\""]);
    assert_fails(survey().dummies("x", ["sex"]).labels("sex", ["m", "f"]).shape("x"), &["before making them"]);
}

#[test]
fn dummies_refuse_what_is_not_plainly_a_set_of_labels() {
    assert_fails(survey().dummies("x", ["age"]).shape("x"), &["line 6", "missing", "drop_missing"]);
    assert_fails(table("g\n1\n2.5\n").dummies("x", ["g"]).shape("x"), &["line 3", "2.5", "measurement"]);
    assert_fails(table("g,y\nWest,1\nwest,2\n").dummies("x", ["g"]).shape("x"), &["letter case"]);
    let keys = Data::new().with("key", Vec::from_iter(0..20_000));
    assert_fails(keys.dummies("x", ["key"]).shape("x"), &["20000 levels", "limit"]);
}

fn dates(cells: &[&str]) -> Data {
    Data::new().with("day", cells.to_vec())
}

#[test]
fn a_date_has_one_label_however_it_is_written() {
    for text in [
        "2020-01-31",
        "2020/1/31",
        "20200131",
        "31 Jan 2020",
        "31-JAN-2020",
        "31JAN2020",
        "January 31, 2020",
        "Fri, 31 Jan 2020",
        "2020-01-31T00:00:00.000",
        "31/01/2020",
        "1/31/2020 12:00 AM",
        "31.01.2020 00:00",
    ] {
        assert_eq!(dates(&[text]).dates("day").to_text("day").unwrap(), ["2020-01-31"], "{text}");
    }
    for (text, label) in [
        ("2020-03", "2020-03-01"),
        ("Mar 2020", "2020-03-01"),
        ("2020-03-04T05:06Z", "2020-03-04 05:06:00+00:00"),
        ("2020-03-04 17:06:07.25 -0330", "2020-03-04 17:06:07.250-03:30"),
    ] {
        assert_eq!(dates(&[text]).dates("day").dates("day").to_text("day").unwrap(), [label], "{text}");
    }
}

#[test]
fn day_and_month_are_never_guessed() {
    let read = |cells: &[&str]| dates(cells).dates("day").to_text("day");
    assert_eq!(read(&["01/02/2020", "", "13/02/2020"]).unwrap(), ["2020-02-01", "", "2020-02-13"]);
    assert_eq!(read(&["01/02/2020", "01/13/2020"]).unwrap(), ["2020-01-02", "2020-01-13"]);
    assert_fails(read(&["01/01/2020", "01/02/2020"]), &["`day[1]`", "01/02/2020", "dates_as(\"day\", \"%d/%m/%Y\")"]);
    assert_fails(read(&["13/01/2020", "01/13/2020"]), &["month first", "day first"]);
    assert_fails(read(&["2020-12-01", "13/01/2020"]), &["swapped"]);
    for text in ["13/01/20", "20-01-13", "2020-02-30", "2020-01-01 25:00", "43831", "202011", "Jan 20", "2020-01-011"] {
        assert_fails(read(&[text]), &[text, "not a date"]);
    }
    assert_fails(read(&["2020-01-01 10:00", "2020-01-01 10:00Z"]), &["time zone"]);
    let told = dates(&["01/02/20", "2020-03-04"]).dates_as("day", "%m/%d/%y");
    assert_eq!(told.to_text("day").unwrap(), ["2020-01-02", "2020-03-04"]);
    assert_fails(dates(&["01/02/20"]).dates_as("day", "%d/%m/%Y").to_text("day"), &["in the format"]);
    assert_fails(dates(&["2020-01-01"]).days_since("day", "01/02/2020").to_f64("day"), &["origin"]);
}

#[test]
fn days_are_counted_across_leap_days_and_offsets() {
    let days = |cells: &[&str], origin| dates(cells).days_since("day", origin).to_f64("day").unwrap();
    assert_eq!(days(&["2020-03-01", "2019-12-31 18:00", "2021-01-01"], "2020-01-01"), [60.0, -0.25, 366.0]);
    assert_eq!(days(&["2020-01-02 00:00+06:00"], "2020-01-01"), [1.0]);
    assert_eq!(days(&["2020-01-02 00:00+06:00"], "2020-01-01 00:00Z"), [0.75]);
    assert!(days(&["", "2020-01-01"], "2020-01-01")[0].is_nan());
}

#[test]
fn months_and_days_across_a_change_of_clocks_are_even_steps() {
    let uneven =
        |texts: &[&str]| first_uneven_step(&Vec::from_iter(texts.iter().filter_map(|text| Moment::plain(text))));
    assert_eq!(uneven(&["2020-01-31", "2020-02-29", "2020-03-31", "2020-04-30"]), None);
    assert_eq!(uneven(&["2024-03-30 00:00+01:00", "2024-03-31 00:00+01:00", "2024-04-01 00:00+02:00"]), None);
    assert_eq!(uneven(&["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-06"]), Some(2));
}

#[test]
fn a_pivot_puts_each_column_on_the_axes_that_it_varies_along() {
    let long = table("person,item,y,age,words,time\nbo,10,1,30,5,7\nal,2,0,40,9,8\nbo,2,1,30,9,9\ncy,10,0,50,5,6\n");
    let wide = long.pivot("y", "person", "item");
    assert_eq!(format!("{:?}", wide.to_f64("y").unwrap()), "[0.0, NaN, 1.0, 1.0, NaN, 0.0]");
    assert_eq!(wide.to_text("item").unwrap(), ["2", "10"]);
    assert_eq!(wide.to_f64("age").unwrap(), [40.0, 30.0, 50.0]);
    assert_eq!(wide.to_f64("words").unwrap(), [9.0, 5.0]);
    assert_eq!(wide.shape("time").unwrap(), [3, 2]);
    let complete = wide.filter("words", |words| words < 9.0).drop_missing(["y"]);
    assert_eq!(complete.to_f64("time").unwrap(), [7.0, 6.0]);
    assert_eq!(complete.to_text("person").unwrap(), ["bo", "cy"]);
    let twice = table("person,item,y\nal,a,1\nbo,a,2\nal,a,3\n").pivot("y", "person", "item");
    assert_fails(twice.shape("y"), &["line 4", "\"al\"", "as in line 2"]);
}
