//! Building, extending, merging and exporting traces.

use super::array::Array;
use super::attribute::Attribute;
use super::chain::{Chain, ChainStatus};
use super::group::Group;
use super::groups::Trace;
use super::layout::Layout;
use super::values::{DataType, Values};
use crate::base::error::Result;

fn draws(name: &str, shape: &[usize], values: impl Into<Values>) -> Array {
    Array::from_draws(name, shape, values).unwrap()
}

fn one(group: &str, array: Array) -> Trace {
    Trace::new().with(group, array).unwrap()
}

fn data(values: Vec<f64>) -> Array {
    Array::from_data("y", &[values.len()], values).unwrap()
}

fn message<T>(result: Result<T>) -> String {
    result.err().unwrap().to_string()
}

#[test]
fn a_miss_suggests_a_name() {
    let trace = one("posterior", draws("sigma", &[1, 1], vec![1.0])).with("observed_data", data(vec![1.0])).unwrap();
    assert_eq!(message(trace.posterior("sgima")), "`posterior` has no variable `sgima`; did you mean `sigma`?");
    assert_eq!(
        message(trace.posterior("y")),
        "`posterior` has no variable `y`; it has `sigma` (`y` is in `observed_data`)"
    );
    assert!(message(trace.prior("x")).starts_with("the trace has no group `prior`"));
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    assert!(message(Array::from_draws("b", &[2, 3], vec![0.0; 5])).contains("5 values"));
    assert!(message(Array::from_draws("b", &[3], vec![0.0; 3])).contains("chains and draws"));
    assert!(Array::from_draws("b", &[usize::MAX, 2, 0], Vec::<f64>::new()).is_err());
    let a = || draws("a", &[1, 1, 2, 2], vec![1, 2, 3, 4]);
    assert!(message(a().with_dims(&["K", "K"])).contains("`K_2`"));
    let named = || a().with_dims(&["G", "K"]).unwrap();
    assert!(message(named().with_labels("G", ["A"])).contains("2 values along `G`, but 1 labels"));
    assert!(message(named().with_labels("G", ["A", "A"])).contains("twice"));
    assert!(
        message(one("posterior", a()).with("posterior", draws("b", &[1, 2], vec![1, 2])))
            .contains("`draw` has length 1")
    );
}

#[test]
fn conversions_never_invent_a_value() {
    let counts = Layout::scalar("k", DataType::Integer).draws(1, 2, vec![3.0, f64::NAN]);
    assert_eq!(counts.values(), &Values::Integer(vec![3, Values::MISSING]));
    assert!(counts.to_f64()[1].is_nan());
    assert_eq!(counts.to_bool(), [true, false]);
    assert_eq!(message(counts.to_i64()), "`k[0, 1]` is NaN, which is not an integer");
    let huge = Layout::scalar("k", DataType::Integer).draws(1, 1, vec![1e30]);
    assert_eq!(huge.to_f64(), [1e30]);
}

#[test]
fn extend_never_overwrites() {
    let with_data =
        |group, value, y| one(group, draws("a", &[1, 1], vec![value])).with("observed_data", data(vec![y])).unwrap();
    let mut fit = with_data("posterior", 1.0, 5.0);
    let before = fit.clone();
    assert!(message(fit.extend(with_data("posterior", 2.0, 5.0))).contains("already holds `a` in `posterior`"));
    assert!(message(fit.extend(with_data("prior", 2.0, 6.0))).contains("other values of `y`"));
    assert_eq!(fit, before);
    fit.extend(with_data("prior", 2.0, 5.0)).unwrap();
    assert_eq!((fit.posterior("a").unwrap().to_f64(), fit.prior("a").unwrap().to_f64()), (vec![1.0], vec![2.0]));
}

/// Each chain is a number and a length, and its draws are 10 * number + draw.
fn run(chains: &[(usize, usize)], seed: u64, y: f64) -> Trace {
    let longest = chains.iter().map(|chain| chain.1).max().unwrap();
    let value = |(number, length): (usize, usize), draw| {
        if draw < length { (10 * number + draw) as f64 } else { f64::NAN }
    };
    let values: Vec<f64> = chains.iter().flat_map(|&chain| (0..longest).map(move |draw| value(chain, draw))).collect();
    let status = |length| {
        if length == 3 { ChainStatus::Complete } else { ChainStatus::Incomplete }
    };
    let held =
        |draws: fn(usize) -> usize| chains.iter().map(|&(number, n)| Chain::new(number, draws(n), status(n))).collect();
    let arrays = [("x", DataType::Real), ("k", DataType::Integer)]
        .map(|(name, data_type)| Layout::scalar(name, data_type).draws(chains.len(), longest, values.clone()));
    let posterior = Group::new("posterior").with_arrays(arrays).with_chains(held(|n| n));
    let start =
        Layout::scalar("x", DataType::Real).per_chain(chains.len(), chains.iter().map(|c| c.0 as f64).collect());
    one("observed_data", data(vec![y]))
        .with_group(posterior.with_attribute("seed", seed).with_attribute("sampling_time", chains[0].0 as f64))
        .with_group(Group::new("initial_point").with_arrays([start]).with_chains(held(|_| 1)))
}

#[test]
fn merged_chains_equal_one_run() {
    let merged =
        Trace::merge([run(&[(2, 2)], 1, 0.0), run(&[(0, 3), (5, 3)], 1, 0.0), run(&[(1, 0)], 1, 0.0)]).unwrap();
    assert_eq!(merged, run(&[(0, 3), (1, 0), (2, 2), (5, 3)], 1, 0.0));
    assert_eq!(merged.attribute("sampling_time"), Some(&Attribute::Real(2.0)));
    assert!(!merged.is_complete());
}

#[test]
fn merge_refuses_clashes_and_other_runs() {
    let refusal = |other| message(Trace::merge([run(&[(0, 3)], 1, 0.0), other]));
    assert!(refusal(run(&[(0, 3)], 1, 0.0)).contains("traces 0 and 1 both hold chain 0"));
    assert!(refusal(run(&[(1, 3)], 2, 0.0)).ends_with("its `seed` is 2, not 1"));
    assert!(refusal(run(&[(1, 3)], 1, 9.0)).ends_with("its data `y` is different"));
    assert!(refusal(Trace::new()).contains("only one of them has"));
    let wider = run(&[(1, 3)], 1, 0.0).groups.into_iter().map(|mut group| {
        if group.name == "initial_point" {
            group.arrays = vec![Layout::scalar("x", DataType::Real).axis("K", 2, None).per_chain(1, vec![0.0; 2])];
        }
        group
    });
    assert!(refusal(Trace::from_groups(wider.collect())).contains("another shape"));
    assert!(Trace::merge([]).is_err());
}

#[test]
fn csv_holds_the_draws_and_no_padding() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draws.csv");
    let trace = run(&[(0, 2), (4, 1)], 1, 0.0);
    let flags = Group::new("sample_stats").with_arrays([draws("diverging", &[2, 2], vec![false, true, false, false])]);
    let flags = flags.with_chains(trace.chains().to_vec());
    trace.with_group(flags).save_csv(&path).unwrap();
    let expected = "chain,draw,x,k,diverging__\n0,0,0.0,0,0\n0,1,1.0,1,1\n4,0,40.0,40,0\n";
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
    assert!(message(Trace::new().save_csv(&path)).contains("no draws"));
    assert!(message(run(&[(0, 2)], 1, 0.0).save_csv(folder.path())).ends_with("it is a folder"));
}

#[test]
fn text_stays_text_in_csv() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("summary.csv");
    let labelled = draws("a", &[1, 1, 3], vec![0.5, 1e-300, 3.0]).with_dims(&["G"]).unwrap();
    let labelled = labelled.with_labels("G", ["St. \"Louis\", MN", "x;=1+1", "Åland"]).unwrap();
    let trace = one("posterior", labelled).with("posterior", draws("=1+1", &[1, 1], vec![2.0])).unwrap();
    trace.summary().save_csv(&path).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    let beginnings = [
        "\u{feff}name,mean,sd,",
        "\"a[St. \"\"Louis\"\", MN]\",0.5,NaN,",
        "\"a[x;'=1+1]\",1e-300,",
        "a[Åland],3.0,",
        "\"'=1+1\",2.0,",
    ];
    assert_eq!(text.lines().count(), beginnings.len());
    text.lines().zip(beginnings).for_each(|(line, beginning)| assert!(line.starts_with(beginning), "{line}"));
}
