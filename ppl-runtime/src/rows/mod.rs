//! Shrinking tables of data when it is bound. A table is one slice, stored column by column.

mod collapse;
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
        let mut order: Vec<_> = (0..self.rows).collect();
        order.sort_by(|&first, &second| self.compare(keys, first, second));
        order
    }
}
