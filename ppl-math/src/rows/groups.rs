//! Orders rows so that neighbours share their groups, or have groups that follow each other. Lanes then read
//! and write one element, or one vector, in place of several elements.

use super::Table;

/// Runs that are shorter than this, on average, seldom fill the lanes.
const SHORTEST_RUN: usize = 12;

/// Fewer groups than this cannot fill the lanes with one row of each.
const FEWEST_DEALT: usize = 8;

/// The elements of this many groups stay in the fastest cache.
const MOST_DEALT: usize = 512;

/// The row numbers in order of the key that has the fewest values, and then of further keys while that
/// leaves long runs. Ties keep their first order. Many short runs are [`dealt`] out instead.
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
    dealt(&order, first).unwrap_or(order)
}

/// The first row of each group, then the second of each, and so on, if the groups are many and small.
/// Neighbours would otherwise queue up to add to one element. `order` must keep each group together.
pub(super) fn dealt(order: &[usize], key: &[f64]) -> Option<Vec<usize>> {
    let runs = Vec::from_iter(order.chunk_by(|&a, &b| key[a] == key[b]));
    if runs.len() < FEWEST_DEALT || SHORTEST_RUN * runs.len() <= order.len() {
        return None;
    }
    let mut rows = Vec::with_capacity(order.len());
    for batch in runs.chunks(MOST_DEALT) {
        let mut ranked = Vec::from_iter(batch.iter().flat_map(|run| run.iter().enumerate()));
        ranked.sort_by_key(|&(rank, _)| rank);
        rows.extend(ranked.into_iter().map(|(_, &row)| row));
    }
    Some(rows)
}

/// How many different values a column has. Each that is too large to mark counts as new.
fn kinds(column: &[f64]) -> usize {
    let mut is_seen = vec![false; column.len()];
    let is_new = |&&value: &&f64| is_seen.get_mut(value as usize).is_none_or(|seen| !std::mem::replace(seen, true));
    column.iter().filter(is_new).count()
}
