//! Shrunken tables against direct sums over the rows that came in.

use super::*;
use crate::lanes::testing::{normals, uniforms};

fn keys(seed: u64, rows: usize, groups: usize) -> Vec<f64> {
    uniforms(seed, rows).iter().map(|u| (u * groups as f64).floor()).collect()
}

/// `coefficient` takes a row's keys and a column's position after the keys.
fn sum_of_squares(keys: usize, columns: usize, table: &[f64], coefficient: impl Fn(&[f64], usize) -> f64) -> f64 {
    let table = Table::new(columns, table);
    let square = |row: usize| {
        let key: Vec<_> = (0..keys).map(|column| table.column(column)[row]).collect();
        let terms = (keys..columns).map(|column| table.column(column)[row] * coefficient(&key, column - keys));
        terms.sum::<f64>().powi(2)
    };
    (0..table.rows).map(square).sum()
}

/// Returns the number of rows left.
fn check_collapse(keys: usize, grouped: usize, columns: &[Vec<f64>]) -> usize {
    let table = columns.concat();
    let collapsed = collapse(keys, grouped, columns.len(), &table);
    for trial in 0..3 {
        let coefficient = |key: &[f64], column: usize| {
            let own = if column < grouped { key.iter().fold(0.0, |hash, key| 3.7 * hash + key) } else { 0.0 };
            (own + 1.3 * column as f64 + f64::from(trial)).cos()
        };
        let [expected, found] =
            [&table, &collapsed].map(|table| sum_of_squares(keys, columns.len(), table, coefficient));
        assert!((found - expected).abs() <= 1e-12 * expected, "{found} is not {expected}");
    }
    let result = Table::new(columns.len(), &collapsed);
    let is_sorted = (1..result.rows).all(|row| result.compare(keys, row - 1, row).is_le());
    assert!(is_sorted || result.column(0)[..8].is_sorted_by(|a, b| a < b));
    assert!(result.rows <= columns[0].len());
    result.rows
}

#[test]
fn collapse_leaves_a_row_for_each_coefficient() {
    let n = 1_500;
    let values: Vec<_> = (0..5).map(|seed| normals(seed, n)).collect();
    assert_eq!(check_collapse(0, 0, &values), 5);
    let one_key = [vec![keys(9, n, 4)], values.clone()].concat();
    assert_eq!(check_collapse(1, 2, &one_key), 4 * 2 + 3);
    assert_eq!(check_collapse(1, 5, &one_key), 4 * 5);
    let many_groups = [vec![keys(9, n, 40)], values.clone()].concat();
    assert_eq!(check_collapse(1, 2, &many_groups), 40 * 2 + 3);
    let two_keys = [vec![keys(9, n, 4), keys(10, n, 3)], values].concat();
    assert_eq!(check_collapse(2, 1, &two_keys), 12 + 4);
}

#[test]
fn collapse_handles_short_empty_and_degenerate_tables() {
    for rows in 0..9 {
        let values: Vec<_> = (0..6).map(|seed| normals(seed, rows)).collect();
        assert_eq!(check_collapse(0, 0, &values), rows.min(6));
        check_collapse(1, 2, &[vec![keys(9, rows, 50)], values].concat());
    }
    let (x, zeros) = (normals(1, 600), vec![0.0; 600]);
    let doubled = x.iter().map(|x| 2.0 * x).collect();
    assert!(check_collapse(0, 0, &[x.clone(), doubled, zeros.clone(), normals(2, 600)]) <= 3);
    assert_eq!(check_collapse(1, 1, &[keys(9, 600, 5), zeros.clone(), x]), 1);
    assert_eq!(check_collapse(0, 0, &[zeros]), 0);
}

#[test]
fn collapse_keeps_small_residuals_beside_a_huge_offset() {
    let n = 2_000;
    let (spread, noise) = (normals(1, n), normals(2, n));
    let x: Vec<_> = spread.iter().map(|x| 1e8 + x).collect();
    let y: Vec<_> = spread.iter().zip(&noise).map(|(x, noise)| 2.0 * x + noise).collect();
    let collapsed = collapse(0, 0, 3, &[vec![1.0; n], x, y].concat());
    let found = sum_of_squares(0, 3, &collapsed, |_, column| [2e8, -2.0, 1.0][column]);
    let expected: f64 = noise.iter().map(|noise| noise * noise).sum();
    // Normal equations would be wrong in the first digit.
    assert!((found / expected - 1.0).abs() < 1e-7, "{found} is not {expected}");
}

#[test]
fn collapse_survives_extreme_scales_and_leaves_what_it_cannot_factorise() {
    for scale in [1e-200, 1e200] {
        let collapsed = collapse(0, 0, 1, &[3.0 * scale, 4.0 * scale]);
        assert!((collapsed[0].abs() / scale - 5.0).abs() < 1e-14);
    }
    for table in [[1.0, f64::INFINITY], [f64::MAX, f64::MAX]] {
        assert_eq!(collapse(0, 0, 1, &table), table);
    }
    assert_eq!(collapse(0, 0, 513, &[1.0; 1026]), [1.0; 1026]);
}

#[test]
fn merge_counts_equal_rows() {
    let table = [[1.0, 0.0, 1.0, 0.0, 1.0, 1.0], [5.0, 7.0, 5.0, 7.0, 6.0, 5.0]].concat();
    assert_eq!(merge(1, 2, &table), [[0.0, 1.0, 1.0], [7.0, 5.0, 6.0], [2.0, 3.0, 1.0]].concat());
    assert!(merge(0, 2, &[]).is_empty());
    let gaps = merge(0, 1, &[f64::NAN; 3]);
    assert!(gaps[0].is_nan() && gaps[1..] == [3.0]);
}

#[test]
fn merge_only_sorts_when_few_rows_repeat() {
    let table = [[2.0, 0.0, 2.0, 0.0], [5.0, 8.0, 5.0, 7.0]].concat();
    assert_eq!(merge(1, 2, &table), [[0.0, 0.0, 2.0, 2.0], [8.0, 7.0, 5.0, 5.0], [1.0; 4]].concat());
}

#[test]
fn rows_are_grouped_by_the_coarsest_keys_while_runs_stay_long() {
    let columns = [50, 3, 2].map(|kinds| Vec::from_iter((0..150).map(|row| f64::from(row % kinds))));
    let mut expected = Vec::from_iter(0..150);
    expected.sort_by_key(|row| (row % 2, row % 3));
    assert_eq!(super::groups::grouped(3, super::Table::new(3, &columns.concat())), expected);
}

#[test]
fn many_small_groups_give_a_row_each_in_turn() {
    let key = Vec::from_iter((0..20).map(|row| f64::from(row / 2)).chain([3.0]));
    let expected = Vec::from_iter((0..20).step_by(2).chain((1..20).step_by(2)).chain([20]));
    assert_eq!(super::groups::grouped(1, super::Table::new(1, &key)), expected);
    let two_groups = [1.0, 0.0, 1.0, 0.0];
    assert_eq!(super::groups::grouped(1, super::Table::new(1, &two_groups)), [1, 3, 0, 2]);
}

#[test]
fn rows_sort_stably_whatever_their_keys() {
    for scale in [1.0, 0.5, -1.0, 1e6] {
        let keys = [2.0, 0.0, 3.0, 2.0, 0.0].map(|key: f64| 1.0_f64.max(scale) * key + scale.min(1.0));
        assert_eq!(super::Table::new(1, &keys).sorted_rows(1), [1, 4, 0, 3, 2]);
    }
}
