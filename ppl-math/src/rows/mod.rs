//! Shrinking tables of data when it is bound. A table is one slice, stored column by column.

mod collapse;
mod groups;
mod merge;
#[cfg(test)]
mod tests;

pub use collapse::collapse;
pub use merge::merge;

#[derive(Clone, Copy)]
struct Table<'a> {
    values: &'a [f64],
    rows: usize,
}

impl<'a> Table<'a> {
    fn new(columns: usize, values: &'a [f64]) -> Self {
        Self { values, rows: values.len().checked_div(columns).unwrap_or(0) }
    }

    fn column(self, column: usize) -> &'a [f64] {
        &self.values[column * self.rows..][..self.rows]
    }

    /// Compares two rows by their first `columns` entries.
    fn compare(self, columns: usize, first: usize, second: usize) -> std::cmp::Ordering {
        let mut orders =
            (0..columns).map(|column| self.column(column)).map(|values| values[first].total_cmp(&values[second]));
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    }

    /// The row numbers in order of their keys, with ties in their first order.
    fn sorted_rows(self, keys: usize) -> Vec<usize> {
        if let Some(order) = (keys == 1).then(|| order_by_counting(self.column(0))).flatten() {
            return order;
        }
        let mut order: Vec<_> = (0..self.rows).collect();
        order.sort_by(|&first, &second| self.compare(keys, first, second));
        order
    }
}

/// A stable order in linear time, if the keys are indices below their own number.
fn order_by_counting(keys: &[f64]) -> Option<Vec<usize>> {
    let is_index = |key: &f64| (*key as usize) < keys.len() && (*key as usize as f64).to_bits() == key.to_bits();
    let largest = keys.iter().try_fold(0, |largest, key| is_index(key).then(|| largest.max(*key as usize)))?;
    let mut next = vec![0; largest + 2];
    keys.iter().for_each(|&key| next[key as usize + 1] += 1);
    (1..next.len()).for_each(|key| next[key] += next[key - 1]);
    let mut order = vec![0; keys.len()];
    for (row, &key) in keys.iter().enumerate() {
        order[next[key as usize]] = row;
        next[key as usize] += 1;
    }
    Some(order)
}
