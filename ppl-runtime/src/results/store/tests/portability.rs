//! What other systems and other readers make of a store.

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::results::trace::attribute::Attribute;
use crate::results::trace::values::Values;

fn metadata(store: &Path, node: &str) -> Value {
    serde_json::from_slice(&fs::read(store.join(node).join("zarr.json")).unwrap()).unwrap()
}

fn one(name: &str) -> Array {
    Array::from_draws(name, &[1, 1, 1], vec![f64::from(name.as_bytes()[0])]).unwrap().with_dims(&["N"]).unwrap()
}

#[test]
fn no_two_folders_are_one_on_windows_or_macos() {
    let (_folder, path) = scratch();
    let names_and_nodes = [
        ("sigma", "sigma"),
        ("Sigma", "Sigma_3"),
        ("sigma_2", "sigma_2"),
        ("\u{c5}", "\u{c5}"),
        ("\u{212b}", "\u{212b}_2"),
        ("\u{d55c}", "\u{d55c}"),
        ("\u{1112}\u{1161}\u{11ab}", "\u{1112}\u{1161}\u{11ab}_2"),
        ("σ", "σ"),
        ("ς", "ς_2"),
        ("aux", "aux_2"),
        ("Con", "Con_2"),
        ("com1", "com1_2"),
        ("com10", "com10"),
        ("nul.x", "nul%2Ex"),
        ("a.tau", "a.tau"),
        ("a.Tau", "a.Tau_2"),
        ("a.", "a%2E"),
        ("Zarr.json", "Zarr%2Ejson"),
        ("Chain", "Chain_2"),
        ("n", "n"),
    ];
    let mut trace = Trace::new().with("nul", one("x")).unwrap();
    for (name, _) in names_and_nodes {
        trace = trace.with("posterior", one(name)).unwrap();
    }
    let labelled = one("k").with_dims(&["K"]).unwrap().with_labels("K", ["a"]).unwrap();
    let trace = trace.with("prior", one("Sigma")).unwrap().with("prior", labelled).unwrap();
    trace.save(&path).unwrap();
    assert_eq!(Trace::load(&path).unwrap(), trace);
    for (name, node) in names_and_nodes {
        let json = metadata(&path, &format!("posterior/{node}"));
        assert_eq!(json["attributes"]["long_name"].as_str().unwrap_or(node), name);
        assert_eq!(json["dimension_names"], json!(["chain", "draw", "N"]));
    }
    assert_eq!(fs::read_dir(path.join("posterior")).unwrap().count(), names_and_nodes.len() + 3);
    assert_eq!(metadata(&path, "prior/k")["dimension_names"][2], "K_2");
    assert!(path.join("prior/Sigma_3").is_dir() && path.join("nul_2/x").is_dir());
    trace.save(&path).unwrap();
}

#[test]
fn attributes_take_forms_that_netcdf_has_and_come_back_as_they_were() {
    let (_folder, path) = scratch();
    let mut trace = specimen();
    let cases = [
        ("flag", true.into(), json!(1)),
        ("flags", vec![true, false].into(), json!("[true,false]")),
        ("nested", vec![vec![1_i64]].into(), json!("[[1]]")),
        ("mixed", Attribute::List(vec![1.5.into(), "a".into()]), json!(r#"[1.5,"a"]"#)),
        ("names", vec!["a", "b"].into(), json!(["a", "b"])),
    ];
    trace.groups[0].attributes.extend(cases.iter().map(|(name, value, _)| ((*name).to_owned(), value.clone())));
    trace.save(&path).unwrap();
    for (name, _, stored) in cases {
        assert_eq!(metadata(&path, "posterior")["attributes"][name], stored);
    }
    assert_eq!(Trace::load(&path).unwrap(), trace);
}

#[test]
fn counts_with_gaps_are_shown_without_them() {
    let (_folder, path) = scratch();
    let data = Array::from_data("y", &[2, 2], vec![4, Values::MISSING, Values::MISSING, 7]).unwrap();
    let draws = Array::from_draws("y", &[2, 2, 2, 2], (0..16).collect::<Vec<i64>>()).unwrap();
    let trace = Trace::new().with("observed_data", data).unwrap().with("posterior_predictive", draws).unwrap();
    trace.save(&path).unwrap();
    assert_eq!(Trace::load(&path).unwrap(), trace);
    let stored = crate::results::store::read::open(&path).unwrap().trace;
    assert_eq!(stored.observed_data("y").unwrap().to_i64().unwrap(), [4, 7]);
    let shown = stored.posterior_predictive("y").unwrap();
    assert_eq!(shown.to_i64().unwrap(), [0, 3, 4, 7, 8, 11, 12, 15]);
    assert_eq!(shown.labels("y_observed").unwrap(), ["y[0, 0]", "y[1, 1]"]);
    assert!(metadata(&path, "observed_data/y")["attributes"]["_FillValue"].is_null());
}
