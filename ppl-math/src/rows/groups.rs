//! Orders rows so that neighbours share their groups. Lanes then read and write one element in place of several.

use super::Table;

/// Runs that are shorter than this, on average, seldom fill the lanes.
const SHORTEST_RUN: usize = 12;

/// The row numbers in order of the key that has the fewest values, and then of further keys while that
/// leaves long runs. Ties keep their first order.
pub(super) fn grouped(keys: usize, table: Table) -> Vec<usize> {
    let mut columns = Vec::from_iter((0..keys).map(|key| table.column(key)));
    columns.sort_by_cached_key(|column| kinds(column));
    let Some(first) = columns.first() else { return (0..table.rows).collect() };
    let mut order = Table::new(1, first).sorted_rows(1);
    for used in 1..keys {
        let are_alike = |count: usize, a: usize, b: usize| columns[..count].iter().all(|column| column[a] == column[b]);
        let mut finer = order.clone();
        for run in finer.chunk_by_mut(|&a, &b| are_alike(used, a, b)) {
            run.sort_by(|&a, &b| columns[used][a].total_cmp(&columns[used][b]));
        }
        if SHORTEST_RUN * finer.chunk_by(|&a, &b| are_alike(used + 1, a, b)).count() > table.rows {
            break;
        }
        order = finer;
    }
    order
}

/// How many different values a column has. Each that is too large to mark counts as new.
fn kinds(column: &[f64]) -> usize {
    let mut is_seen = vec![false; column.len()];
    let is_new = |&&value: &&f64| is_seen.get_mut(value as usize).is_none_or(|seen| !std::mem::replace(seen, true));
    column.iter().filter(is_new).count()
}
