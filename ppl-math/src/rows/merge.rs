//! Merging equal rows into one row with a count.

use super::Table;
use super::groups::grouped;
use crate::random::mix;

/// Groups the rows by the first `keys` columns, merges equal ones, and appends a column that counts
/// them. If merging would not at least halve the rows, they are only grouped, with counts of 1.
/// Where the only key is 0 or 1, the rows with 0 come first.
pub fn merge(keys: usize, columns: usize, table: &[f64]) -> Vec<f64> {
    let table = Table::new(columns, table);
    let (rows, counts): (Vec<_>, Vec<_>) = match distinct_rows(columns, table) {
        Some(mut distinct) => {
            distinct.sort_unstable_by_key(|&(row, _)| row);
            let values = (0..keys).flat_map(|key| distinct.iter().map(move |&(row, _)| table.column(key)[row]));
            let order = grouped(keys, Table { values: &Vec::from_iter(values), rows: distinct.len() });
            order.into_iter().map(|place| distinct[place]).unzip()
        }
        None => (grouped(keys, table), Vec::new()),
    };
    let mut merged = Vec::with_capacity((columns + 1) * rows.len());
    for column in 0..columns {
        let values = table.column(column);
        merged.extend(rows.iter().map(|&row| values[row]));
    }
    merged.extend(counts);
    merged.resize((columns + 1) * rows.len(), 1.0);
    merged
}

/// The first row of each kind with its count, unless there are over half as many kinds as rows.
fn distinct_rows(columns: usize, table: Table) -> Option<Vec<(usize, f64)>> {
    // Hashing reads the table in the order it is stored, which sorting whole rows would not.
    let mut hashed: Vec<_> = (0..table.rows).map(|row| (0, row)).collect();
    for column in 0..columns {
        for ((hash, _), value) in hashed.iter_mut().zip(table.column(column)) {
            *hash = mix(*hash ^ value.to_bits());
        }
    }
    hashed.sort_unstable();
    if 2 * hashed.chunk_by(|a, b| a.0 == b.0).count() > table.rows {
        return None;
    }
    let runs = hashed.chunk_by(|a, b| a.0 == b.0 && table.compare(columns, a.1, b.1).is_eq());
    Some(runs.map(|run| (run[0].1, run.len() as f64)).collect())
}
