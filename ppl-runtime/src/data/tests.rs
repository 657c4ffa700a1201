//! Binding, on headers alone. What generated code checks is tested with real models.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use ppl_abi::Element;

use super::input::{Along, Input, Leaf, Named};
use super::named::Data;
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::info::{Axis, DYN, DataInfo, ModelInfo};
use crate::program::kernels::Failures;
use crate::program::tables::BindingTable;

const fn axis(constant: i64, dims: &'static [(usize, i64)]) -> Axis {
    Axis { constant, dims }
}

const N: Axis = axis(0, &[(0, 1)]);
const J: Axis = axis(0, &[(1, 1)]);
const INDEX: Element = Element::Index(1);

fn argument(name: &'static str, element: Element, axes: &[Axis]) -> DataInfo {
    DataInfo { name, element, axes: axes.to_vec().leak(), optional: false, observed: false }
}

fn real(name: &'static str, axes: &[Axis]) -> DataInfo {
    argument(name, Element::Real, axes)
}

/// A header over `N` and, given two extents, `J`.
fn header(extents: &'static [usize], data: impl Into<Vec<DataInfo>>) -> BindingTable {
    let info = Box::leak(Box::new(ModelInfo {
        name: "Header",
        source: crate::program::info::SourceInfo::EMPTY,
        dims: &["N", "J"][..extents.len()],
        data: data.into().leak(),
        variables: &[],
        terms: &[],
        checks: &[],
        ordered_dims: &[],
        centred: &[],
        points_in_lanes: false,
        rewrites: &[],
    }));
    BindingTable {
        info,
        extents,
        constants: Vec::new,
        derive: |_, _, _| Ok(()),
        validate: |_| Failures::default(),
        prepare: |_| vec![vec![1.0]],
    }
}

fn table(content: &str) -> Data {
    Data::reader().parse(content).unwrap()
}

#[track_caller]
fn assert_refused(result: Result<Arc<Bound>>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

fn labels(bound: &Bound) -> &[String] {
    bound.labels[1].as_deref().unwrap()
}

#[test]
fn rust_values_of_every_kind_are_row_major() {
    let model = header(&[DYN, DYN], [real("x", &[N, J])]);
    let rows = [[1, 2, 3], [4, 5, 6]];
    let matrix = DMatrix::from_row_slice(2, 3, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    for data in [
        Data::new().with("x", rows),
        Data::new().with("x", &rows[..]),
        Data::new().with("x", vec![&rows[0][..], &rows[1][..]]),
        Data::new().with("x", [vec![Some(1u8), Some(2), Some(3)], vec![Some(4), Some(5), Some(6)]]),
        Data::new().with("x", &matrix),
        Data::new().with("x", [DVector::from(vec![1, 2, 3]), DVector::from(vec![4, 5, 6])]),
        table("a,b,c\n1,2,3\n4,5,6").matrix("x", ["a", "b", "c"]),
    ] {
        let bound = model.bind_data(&data).unwrap();
        assert_eq!(bound.dims, [2, 3]);
        assert_eq!(bound.data, [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]);
    }
    let ragged = Data::new().with("x", vec![vec![1, 2], vec![3]]);
    assert_refused(model.bind_data(&ragged), &["`x`", "[1] has length 1"]);
}

#[test]
fn arrays_infer_their_dimension_and_vecs_are_not_copied() {
    fn extent<const N: usize>(_: impl Input<Along<Named<N>, Leaf>>) -> usize {
        N
    }
    let borrowed: &[f64; 2] = &[1.0, 2.0];
    assert_eq!((extent([1, 2, 3]), extent(borrowed)), (3, 2));

    let values = vec![1.0, f64::INFINITY];
    let address = values.as_ptr();
    let column = Input::<Along<Named<DYN>, Leaf>>::into_column(values);
    let bound = header(&[DYN], [real("x", &[N])]).bind_columns(vec![column]);
    assert_eq!(bound.unwrap().data[0].as_ptr(), address);
}

#[test]
fn extents_are_solved_from_sums_and_differences() {
    let (sum, less) = (axis(0, &[(0, 1), (1, 1)]), axis(-1, &[(1, 1)]));
    let model = header(&[DYN, DYN], [real("all", &[sum]), real("cuts", &[less])]);
    let data = Data::new().with("all", [0; 7]).with("cuts", [0; 2]);
    assert_eq!(model.bind_data(&data).unwrap().dims, [4, 3]);
    let short = data.with("all", [0; 2]);
    assert_refused(model.bind_data(&short), &["`all` has shape [2]", "N + J", "J is 3"]);

    let mut cuts = real("cuts", &[less]);
    cuts.observed = true;
    let model = header(&[1, DYN], [cuts]);
    assert_refused(model.bind_data(&Data::new().dim("J", 0)), &["negative", "[J - 1] = [-1]"]);
    assert_refused(model.bind_data(&Data::new().dim("J", 1 << 40)), &["limit"]);
    assert_refused(model.bind_data(&Data::new().with("J", -2)), &["`J` is -2"]);
}

#[test]
fn a_column_is_not_a_vector() {
    let model = header(&[DYN], [real("mean", &[N]), real("y", &[N])]);
    let data = Data::new().with("mean", [1, 2, 3]);
    for data in [data.clone().with("y", [[1], [2], [3]]), data.with("y", DMatrix::from_element(3, 1, 1.0))] {
        assert_refused(model.bind_data(&data), &["`y` has shape [3, 1]", "[N] = [3]"]);
    }
}

#[test]
fn a_file_must_agree_with_its_declared_size() {
    let model = header(&[DYN], [real("x", &[N])]);
    let bind = |content| model.bind_data(&table(content));
    assert_refused(bind(r#"{"N": 3, "x": [1, 2]}"#), &["`x`", "shape [2]", "= [3]"]);
    assert_refused(bind(r#"{"n": 3, "x": []}"#), &["`x`", "shape [0]", "= [3]"]);
    assert_refused(bind(r#"{"N": 3}"#), &["no `x`"]);
    assert_eq!(bind(r#"{"N": 0, "x": []}"#).unwrap().dims, [0]);
    assert_eq!(bind("N,x\n9,1\n").unwrap().dims, [1]);
}

#[test]
fn indices_never_wrap_and_never_give_the_extent() {
    let model = header(&[DYN, 2], [argument("g", INDEX, &[N])]);
    let bind = |g: [i32; 2]| model.bind_data(&Data::new().with("g", g));
    assert_refused(bind([0, 2]), &["`g[1]` is 2", "0..2"]);
    assert_refused(bind([0, -1]), &["`g[1]` is -1", "0..2"]);
    assert_refused(bind([1, 2]), &["`g[1]` is 2", "0..2", ".one_based(\"g\")"]);
    let one_based = |content| model.bind_data(&table(content).one_based("g"));
    assert_eq!(one_based("g\n1\n2\n").unwrap().data, [[0.0, 1.0]]);
    assert_refused(one_based("g\n1\n0\n"), &["line 3", "`g[1]` is 0", "1..=2"]);

    let open = header(&[DYN, DYN], [argument("g", INDEX, &[N])]);
    let data = Data::new().with("g", [0, 1]);
    assert_refused(open.bind_data(&data), &["extent of `J` is unknown", ".dim("]);
    assert_eq!(open.bind_data(&data.dim("J", 5)).unwrap().dims, [2, 5]);
}

#[test]
fn counts_are_whole_and_exact() {
    let model = header(&[DYN], [argument("y", Element::Integer, &[N])]);
    let bind = |data: Data| model.bind_data(&data);
    assert_eq!(bind(table("y\n2.0\n")).unwrap().data, [[2.0]]);
    assert_refused(bind(Data::new().with("y", [2.7])), &["`y[0]` is 2.7", "whole"]);
    assert_refused(bind(Data::new().with("y", [f64::INFINITY])), &["is inf"]);
    assert_refused(bind(Data::new().with("y", [(1i64 << 53) + 1])), &["2^53"]);
    assert_refused(bind(table("y\n9007199254740993\n")), &["line 2", "2^53"]);
    let flags = header(&[DYN], [argument("y", Element::Bool, &[N])]);
    assert_refused(flags.bind_data(&table("y\n1\n2\n")), &["`y[1]` is 2", "bool"]);
}

#[test]
fn missing_values_are_the_same_by_every_route() {
    let mut optional = real("y", &[N]);
    optional.optional = true;
    let (optional, plain) = (header(&[DYN], [optional]), header(&[DYN], [real("y", &[N])]));
    for data in [
        Data::new().with("y", [Some(1), None, Some(3)]),
        Data::new().with("y", vec![1.0, f64::NAN, 3.0]),
        table("y\n1\nNA\n3\n"),
        table("x,y\n0,1\n0,\n0,3\n"),
        table(r#"{"y": [1, null, 3]}"#),
    ] {
        let values = &optional.bind_data(&data).unwrap().data[0];
        assert_eq!(format!("{values:?}"), "[1.0, NaN, 3.0]");
        assert_refused(plain.bind_data(&data), &["`y[1]` is missing", "Option<f64>"]);
    }
    let gap = table("y\n1\n\n3\n");
    assert_refused(optional.bind_data(&gap), &["line 3", "keep_empty_rows"]);
}

#[test]
fn absent_observed_data_mentions_a_near_miss() {
    let mut y = real("log_radon", &[N]);
    y.observed = true;
    let model = header(&[DYN], [y]);
    let data = Data::new().with("log_raddon", [1.0]);
    assert_refused(model.bind_data(&data), &["`N` is unknown", "log_raddon"]);
    let bound = model.bind_data(&data.dim("N", 1)).unwrap();
    assert!(bound.absent == [0] && bound.cache.is_empty());
    let message = bound.require_observed("sampling").unwrap_err().to_string();
    assert!(message.contains(".rename(\"log_raddon\", \"log_radon\")"));
}

#[test]
fn text_labels_a_dimension() {
    let sides = [argument("home", INDEX, &[N]), argument("away", INDEX, &[N])];
    let model = header(&[DYN, DYN], sides);
    let data = table("home,away\nc,a\na,b\n");
    let bound = model.bind_data(&data).unwrap();
    assert_eq!(labels(&bound), ["a", "b", "c"]);
    assert_eq!(bound.data, [[2.0, 0.0], [0.0, 1.0]]);
    assert_eq!(bound.element_name("x", &[N, J], 5), "x[1, c]");
    assert_eq!(bound.dim_names("x", &[J, axis(2, &[]), J]), ["J", "x_dim_1", "J_2"]);

    let bound = model.bind_data(&data.clone().labels("J", ["z", "c", "b", "a"]));
    assert_eq!(bound.unwrap().data, [[1.0, 3.0], [3.0, 2.0]]);
    let too_few = model.bind_data(&data.labels("J", ["a", "c"]));
    assert_refused(too_few, &["line 3, column 2", "`away[1]` is \"b\""]);
}

#[test]
fn labels_are_checked_against_arrays_at_once() {
    let model = header(&[1, DYN], [real("u", &[J])]);
    let data = Data::new().with("u", [1, 2, 3]).labels("J", ["A", "B"]);
    assert_refused(model.bind_data(&data), &["`u` has shape [3]", "J is 2", "labels"]);
    assert_refused(model.bind_data(&data.labels("J", ["A", "B", "A"])), &["twice"]);
}

#[test]
fn doubtful_labels_are_errors_that_an_option_settles() {
    let model = header(&[DYN, DYN], [argument("g", INDEX, &[N])]);
    let bind = |data: Data| model.bind_data(&data);
    let years = table("g\n2010\n999\n2010\n");
    assert_refused(bind(years.clone().dim("J", 2)), &[".categorical(\"g\")"]);
    assert_eq!(labels(&bind(years.categorical("g")).unwrap()), ["999", "2010"]);
    assert_eq!(labels(&bind(table("g\n10\n007\n")).unwrap()), ["007", "10"]);
    assert_refused(bind(table("g\n0\n1\nl\n")), &["line 4", ".categorical("]);
    for twin in ["AITKIN", "Ait kin", "Aitkin.", "Ａｉｔｋｉｎ"] {
        let twins = table(&format!("g\nAitkin\n{twin}\n"));
        assert_refused(bind(twins.clone()), &["line 3", "letter case"]);
        assert_eq!(bind(twins.categorical("g")).unwrap().dims, [2, 2]);
    }
    let regions = "g\nEU\nNA\n";
    assert_refused(bind(table(regions)), &["line 3", "\"NA\"", ".missing("]);
    let data = Data::reader().missing([""]).parse(regions).unwrap();
    assert_eq!(labels(&bind(data).unwrap()), ["EU", "NA"]);
}

#[test]
fn a_table_of_groups_is_matched_by_label() {
    let model = header(&[DYN, DYN], [argument("g", INDEX, &[N]), real("u", &[J])]);
    let groups = || table("G,u\n30,0.3\n10,0.1\n20,0.2\n");
    let data = table("g\n10\n30\n10\n").join(groups(), "g");
    let bound = model.bind_data(&data).unwrap();
    assert_eq!(labels(&bound), ["30", "10", "20"]);
    assert_eq!(bound.data, [[1.0, 0.0, 1.0], [0.3, 0.1, 0.2]]);
    let bound = model.bind_data(&data.clone().labels("J", [10, 30])).unwrap();
    assert_eq!(bound.data, [vec![0.0, 1.0, 0.0], vec![0.1, 0.3]]);

    let stranger = table("g\n10\n40\n").join(groups(), "g");
    assert_refused(model.bind_data(&stranger), &["line 3", "\"40\""]);
    let twice = table("g\na\n").join(table("g,u\na,1\na,2\n"), "g");
    assert_refused(model.bind_data(&twice), &["line 3", "repeats"]);
    let gap = table("g\na\n").join(table("g,u\nb,1\na,NA\n"), "g");
    assert_refused(model.bind_data(&gap), &["line 3", "`u[a]` is missing"]);
    // There are as many groups as rows, which must not let one pass for the other.
    let by_row = header(&[DYN, DYN], [argument("g", INDEX, &[N]), real("u", &[N])]);
    assert_refused(by_row.bind_data(&data), &["one row for each group", "u[g]"]);
}

#[test]
fn a_matrix_labels_its_columns() {
    let model = header(&[DYN, DYN], [real("X", &[N, J])]);
    let data = table("age,Body Mass\n1,2\n3,\n").matrix("X", ["body_mass", "age"]);
    assert_refused(model.bind_data(&data), &["line 3, column 2", "`X[1, body_mass]`"]);
    let slip = data.matrix("X", ["age", "bodymass"]);
    assert_refused(model.bind_data(&slip), &["Data::matrix", "\"Body Mass\""]);
}

#[test]
fn a_name_in_another_case_serves_only_one_argument() {
    let model = header(&[DYN], [real("x", &[N]), real("X", &[N])]);
    assert_refused(model.bind_data(&table("X\n1\n")), &["no `x`"]);
    let renamed = table("X,w\n1,2\n").rename("w", "x");
    assert_eq!(model.bind_data(&renamed).unwrap().data, [[2.0], [1.0]]);
}

#[test]
fn r_gives_its_order_of_levels_and_names() {
    let model = header(&[DYN, DYN], [argument("g", INDEX, &[N])]);
    let factor = r#"g <- structure(c(3L, 1L), .Label = c("low", "medium", "high"), class = "factor")"#;
    let bound = model.bind_data(&table(factor)).unwrap();
    assert_eq!(labels(&bound), ["low", "medium", "high"]);
    assert_eq!(bound.data, [[2.0, 0.0]]);
    assert_eq!(model.bind_data(&table("g <- \"NA\"\nN <- 1")).unwrap().data, [[0.0]]);

    let model = header(&[DYN, DYN], [argument("g", INDEX, &[N]), real("dose", &[J])]);
    let data = table(&format!("{factor}\ndose <- c(high = 9, low = 1, medium = 5)"));
    let bound = model.bind_data(&data).unwrap();
    assert_eq!(bound.data[0].iter().map(|&at| bound.data[1][at as usize]).collect::<Vec<_>>(), [9.0, 1.0]);
    assert_refused(model.bind_data(&data.labels("J", ["low", "medium", "high"])), &["`dose`", "order"]);
}

#[test]
fn an_array_beside_sorted_steps_of_a_scale_is_doubted() {
    let model = header(&[DYN, DYN], [argument("g", INDEX, &[N]), real("dose", &[J])]);
    let doubts = |g: [&str; 2]| {
        let bound = model.bind_data(&Data::new().with("g", g).with("dose", [1, 9])).unwrap();
        bound.warnings.of_fit().iter().filter(|warning| warning.contains("`dose`")).count()
    };
    assert_eq!([["low", "high"], ["plot2", "plot10"], ["Oslo", "Bergen"]].map(doubts), [1, 1, 0]);
}

#[test]
fn a_file_that_mixes_encodings_does_not_split_a_group_in_silence() {
    let model = header(&[DYN, DYN], [argument("g", INDEX, &[N])]);
    let warnings = |content: &[u8]| {
        model.bind_data(&Data::reader().parse(content).unwrap()).unwrap().warnings.always.iter().count()
    };
    assert_eq!(warnings(b"g,y\nL\xe9on,1\nL\xc3\xa9on,2\n"), 1);
    assert_eq!(warnings(b"\xef\xbb\xbfg,y\nL\xe9on,1\n"), 1);
    assert_eq!(warnings("g,y\nLéon,1\nSão Tomé,2\n東京,3\n".as_bytes()), 0);
}
