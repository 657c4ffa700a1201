//! A prediction on new data means what the fit meant.

#[path = "prediction/groups.rs"]
mod groups;
#[path = "prediction/outcomes.rs"]
mod outcomes;
#[path = "prediction/statistics.rs"]
mod statistics;
#[path = "prediction/subsets.rs"]
mod subsets;

use ppl::Result;
use ppl::prelude::*;
use ppl::trace::Array;

/// A table whose lines end at each ` / `.
fn table(text: &str) -> Data {
    Data::reader().parse(text.replace(" / ", "\n")).unwrap()
}

fn fit(model: &impl Model) -> Result<Trace> {
    model.sample().chains(1).tune(400).draws(300).seed(1).quiet(true).run()
}

/// Each element's mean over the draws.
fn means(array: &Array) -> Vec<f64> {
    let (values, size) = (array.to_f64(), array.shape()[2..].iter().product());
    (0..size).map(|at| values[at..].iter().step_by(size).sum::<f64>() * size as f64 / values.len() as f64).collect()
}

fn warnings(trace: &Trace) -> String {
    trace.attribute("warnings").map(ToString::to_string).unwrap_or_default()
}

/// The predictions of `y` have these means, rounded, and come with no warning.
#[track_caller]
fn assert_predicts(drawn: Result<Trace>, expected: &[f64]) {
    let drawn = drawn.unwrap();
    assert_eq!(warnings(&drawn), "");
    assert_eq!(means(drawn.predictions("y").unwrap()).iter().map(|mean| mean.round()).collect::<Vec<_>>(), expected);
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}

#[track_caller]
fn assert_refused(drawn: Result<Trace>, parts: &[&str]) {
    assert_says(&drawn.unwrap_err().to_string(), parts);
}

/// The arrays of a fit with no record of its dimensions, and with the first release's names for
/// axes such as `K - 1`.
fn as_first_released(fit: &Trace) -> Result<Trace> {
    let mut old = Trace::new();
    for group in fit.groups().iter().filter(|group| group.name() == "posterior" || group.name().ends_with("_data")) {
        for name in group.variables() {
            let array = group.get(name)?;
            let (mut copy, dims) = match group.name() {
                "posterior" => (Array::from_draws(name, array.shape(), array.values().clone())?, &array.dims()[2..]),
                _ => (Array::from_data(name, array.shape(), array.values().clone())?, array.dims()),
            };
            if !dims.iter().any(|dim| dim.contains("_minus_")) {
                copy = copy.with_dims(&dims.iter().map(String::as_str).collect::<Vec<_>>())?;
            }
            for (dim, labels) in dims.iter().filter_map(|dim| Some((dim, array.labels(dim)?))) {
                copy = copy.with_labels(dim, labels)?;
            }
            old = old.with(group.name(), copy)?;
        }
    }
    Ok(old)
}

fn saved_and_loaded(trace: &Trace) -> Result<Trace> {
    let folder = tempfile::tempdir()?;
    trace.save(folder.path().join("trace.zarr"))?;
    Trace::load(folder.path().join("trace.zarr"))
}
