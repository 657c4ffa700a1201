//! Each format gives what pandas reads from it. `make.py`, beside the fixtures, writes them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::error::Result;
use crate::data::named::Data;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name)
}

/// Each file that pandas has read, with the feature that reads it and whether that is on.
fn samples() -> Vec<(String, Value, &'static str, bool)> {
    let expected: Value = serde_json::from_slice(&std::fs::read(fixture("expected.json")).unwrap()).unwrap();
    let sample = |(name, columns): (&String, &Value)| {
        let (feature, is_on) = match name.rsplit('.').next().unwrap() {
            "xls" | "xlsx" => ("excel", cfg!(feature = "excel")),
            "parquet" => ("parquet", cfg!(feature = "parquet")),
            "gz" => ("gzip", cfg!(feature = "gzip")),
            _ => ("arrow", cfg!(feature = "arrow")),
        };
        (name.clone(), columns.clone(), feature, is_on)
    };
    expected.as_object().unwrap().iter().map(sample).collect()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in {message:?}");
}

#[test]
fn a_file_gives_what_pandas_reads_or_names_its_feature() {
    for (name, columns, feature, is_on) in samples() {
        if !is_on {
            assert_fails(Data::read(fixture(&name)), &[&name, &format!("the feature `{feature}`")]);
            continue;
        }
        let data = Data::read(fixture(&name)).unwrap();
        for (column, expected) in columns.as_object().unwrap() {
            match &expected["text"] {
                Value::Null => {
                    assert_eq!(Value::from(data.to_f64(column).unwrap()), expected["numbers"], "{name} {column}")
                }
                texts => assert_eq!(Value::from(data.to_text(column).unwrap()), *texts, "{name} {column}"),
            }
        }
    }
}

#[test]
fn a_file_that_is_cut_short_or_expands_too_far_is_refused() {
    for (name, ..) in samples().into_iter().filter(|sample| sample.3) {
        let bytes = std::fs::read(fixture(&name)).unwrap();
        // The last bytes of an old workbook are padding.
        for length in [bytes.len() / 2, bytes.len() - 8].into_iter().take(if name == "old.xls" { 1 } else { 2 }) {
            assert_fails(Data::reader().parse(&bytes[..length]), &["cut short"]);
        }
        assert_fails(Data::reader().expansion_limit(20).parse(&bytes), &["limit of 20 bytes", "expansion_limit"]);
    }
}

#[cfg(feature = "parquet")]
#[test]
fn a_few_bytes_that_hold_a_gibibyte_of_zeros_are_refused() {
    assert_fails(Data::read(fixture("vast.parquet")), &["vast.parquet", "limit of 1073741824 bytes"]);
}

#[cfg(feature = "parquet")]
#[test]
fn categories_keep_their_order_and_lists_are_rows() {
    for name in ["pandas.parquet", "pandas.feather", "polars.parquet", "polars.arrow", "polars.arrows"] {
        let data = Data::read(fixture(name)).unwrap();
        let levels = data.entry(data.position("arm").unwrap()).unwrap().levels.clone().unwrap();
        assert_eq!(levels.labels, ["low", "mid", "high", "unused"], "{name}");
        assert_eq!(data.shape("x").unwrap(), [4, 2]);
        assert_fails(data.drop_missing(["y"]).dummies("z", ["arm"]).shape("z"), &["row 3, column", "is missing"]);
    }
}

#[cfg(feature = "parquet")]
#[test]
fn a_column_that_is_no_array_spoils_no_other() {
    let data = Data::read(fixture("odd.parquet")).unwrap();
    assert_eq!(data.to_f64("y").unwrap(), [1.0, 2.0]);
    assert_fails(data.to_f64("ragged"), &["`ragged`", "row 2 has a list of 2"]);
    assert_fails(data.to_f64("nested"), &["`nested`", "Struct"]);
}

#[cfg(feature = "excel")]
#[test]
fn a_sheet_is_chosen_only_where_no_other_could_be_meant() {
    assert_fails(Data::read(fixture("years.xlsx")), &["\"2019\" and \"2020\"", ".sheet(..)"]);
    assert_eq!(Data::reader().sheet("2020").read(fixture("years.xlsx")).unwrap().to_f64("y").unwrap(), [1.0, 2020.0]);
    assert_fails(Data::reader().sheet("2021").read(fixture("years.xlsx")), &["no sheet \"2021\"", "\"2019\""]);
    assert_fails(Data::read(fixture("survey.xlsx")).unwrap().to_f64("dose"), &["sheet \"Answers\"", "\"Codes\""]);
    assert_fails(Data::reader().sheet("2020").parse("y\n1\n"), &["not a workbook"]);
}

#[cfg(feature = "excel")]
#[test]
fn errors_and_formulas_without_values_name_their_cell() {
    let survey = Data::read(fixture("survey.xlsx")).unwrap();
    assert_eq!(survey.row_numbers("y").unwrap(), [4, 5, 7]);
    assert_fails(survey.to_text("ratio"), &["cell H5", "#DIV/0!"]);
    let listed = Data::reader().missing(["#DIV/0!"]).read(fixture("survey.xlsx")).unwrap();
    assert_eq!(listed.drop_missing(["ratio"]).to_f64("y").unwrap(), [1.234, -0.1]);
    let year = Data::reader().sheet("2019").read(fixture("years.xlsx")).unwrap();
    assert_fails(year.to_f64("twice"), &["cell B2", "no saved value"]);
}

#[cfg(feature = "excel")]
#[test]
fn a_decimal_comma_in_text_does_not_change_a_number_cell() {
    let codes = Data::reader().sheet("codes").read(fixture("survey.xlsx")).unwrap();
    assert_eq!(codes.to_f64("dose").unwrap(), [1.5, 1.234, 2000.0]);
}
