//! Replacing the rows of a least-squares problem by those of its QR factor.

use super::Table;
use super::groups::dealt;
use crate::linalg::dot;

/// Past this, factorising costs more than a run is likely to win back.
const MAX_COLUMNS: usize = 512;

/// Returns a table with few rows and the same sum over rows of `(values . coefficients)^2`.
///
/// The first `keys` columns are group keys, the next `grouped` multiply coefficients that depend
/// on the keys, and the rest multiply shared coefficients. The result is ordered to suit vector lanes. A table
/// that is too wide, or has an entry that is not finite, comes back unchanged.
pub fn collapse(keys: usize, grouped: usize, columns: usize, table: &[f64]) -> Vec<f64> {
    let is_finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
    if table.is_empty() || columns > MAX_COLUMNS || !is_finite(table) {
        return table.to_vec();
    }
    let collapsed = factorise(keys, grouped, columns, Table::new(columns, table));
    if is_finite(&collapsed) { collapsed } else { table.to_vec() }
}

fn factorise(keys: usize, grouped: usize, columns: usize, table: Table) -> Vec<f64> {
    let shared = columns - keys - grouped;
    let (mut group, mut pool) = (Block::new(grouped + shared), Block::new(shared));
    let mut result = vec![Vec::new(); columns];
    let mut emit = |key_row: usize, block: &mut Block| {
        let first = columns - block.columns.len();
        for (column, values) in result.iter_mut().enumerate() {
            match column.checked_sub(first) {
                Some(own) => values.append(&mut block.columns[own]),
                None if column < keys => values.resize(values.len() + block.rows, table.column(column)[key_row]),
                None => values.resize(values.len() + block.rows, 0.0),
            }
        }
        block.rows = 0;
    };
    let order = table.sorted_rows(keys);
    for members in order.chunk_by(|&a, &b| table.compare(keys, a, b).is_eq()) {
        for rows in members.chunks(group.step()) {
            group.append(rows.len(), |column, values| {
                let source = table.column(keys + column);
                values.extend(rows.iter().map(|&row| source[row]));
            });
            // The rows past the rank are zero in every grouped column, so they belong to no group.
            let rank = group.triangularise(grouped);
            pool.append(group.rows - rank, |column, values| values.extend(&group.columns[grouped + column][rank..]));
            group.truncate(rank);
            if pool.rows >= pool.step() {
                pool.reduce();
            }
        }
        emit(members[0], &mut group);
    }
    pool.reduce();
    emit(order[table.rows - 1], &mut pool);
    let order = Vec::from_iter(0..result[0].len());
    let order = (keys > 0).then(|| dealt(&order, &result[0])).flatten().unwrap_or(order);
    result.iter().flat_map(|column| order.iter().map(|&row| column[row])).collect()
}

/// Some rows, stored column by column.
struct Block {
    columns: Vec<Vec<f64>>,
    rows: usize,
}

impl Block {
    fn new(columns: usize) -> Self {
        Self { columns: vec![Vec::new(); columns], rows: 0 }
    }

    /// How many rows to take at a time: enough to outweigh those carried over.
    fn step(&self) -> usize {
        (4 * self.columns.len()).max(256)
    }

    fn append(&mut self, rows: usize, extend: impl Fn(usize, &mut Vec<f64>)) {
        for (column, values) in self.columns.iter_mut().enumerate() {
            extend(column, values);
        }
        self.rows += rows;
    }

    fn truncate(&mut self, rows: usize) {
        self.columns.iter_mut().for_each(|values| values.truncate(rows));
        self.rows = rows;
    }

    fn reduce(&mut self) {
        let rank = self.triangularise(self.columns.len());
        self.truncate(rank);
    }

    /// Householder reflections that zero the first `count` columns in all but the rows at the top,
    /// whose number is returned.
    fn triangularise(&mut self, count: usize) -> usize {
        let mut rank = 0;
        for column in 0..count {
            let (done, later) = self.columns.split_at_mut(column + 1);
            let lead = &mut done[column][rank..];
            // With the largest entry on top, rows of very different weights keep their accuracy,
            // and dividing by it keeps the squares in range.
            let largest = (0..lead.len()).max_by(|&a, &b| lead[a].abs().total_cmp(&lead[b].abs()));
            let Some(largest) = largest.filter(|&row| lead[row] != 0.0) else {
                continue;
            };
            lead.swap(0, largest);
            let scale = lead[0];
            lead.iter_mut().for_each(|value| *value /= scale);
            let norm = dot(lead, lead).sqrt();
            lead[0] += norm;
            for other in later {
                let other = &mut other[rank..];
                other.swap(0, largest);
                let factor = dot(lead, other) / (norm * lead[0]);
                other.iter_mut().zip(&*lead).for_each(|(value, normal)| *value -= factor * normal);
            }
            lead.fill(0.0);
            lead[0] = -norm * scale;
            rank += 1;
        }
        rank
    }
}
