//! Takes some of an array's rows, remembering where each came from.

use std::sync::Arc;

use super::column::{ABSENT, Column, Kept};
use super::entry::Entry;

/// Takes the same positions from several arrays.
pub(super) struct Picker<'a> {
    /// The positions to take, with [`ABSENT`] where a gap is to be left.
    order: &'a [usize],
    /// What each record of kept rows has become, so that the columns of a table go on sharing one.
    records: Vec<(Option<Arc<Kept>>, Arc<Kept>)>,
}

impl<'a> Picker<'a> {
    pub fn new(order: &'a [usize]) -> Self {
        Self { order, records: Vec::new() }
    }

    pub fn labels(&self, labels: &[String]) -> Vec<String> {
        self.order.iter().map(|&at| labels.get(at).cloned().unwrap_or_default()).collect()
    }

    /// The entry's `groups` and `keys` are left to the caller, since other entries share them.
    pub fn pick(&mut self, entry: &mut Entry, axis: usize) {
        for part in &mut entry.parts {
            *part = Arc::new(self.column(part, axis));
        }
        if let Some(Some(names)) = entry.axis_names.get_mut(axis) {
            *names = Arc::new(self.labels(names));
        }
    }

    fn column(&mut self, column: &Column, axis: usize) -> Column {
        let (order, mut shape) = (self.order, column.shape.clone());
        let extent = std::mem::replace(&mut shape[axis], order.len());
        let (outer, inner): (usize, usize) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
        let element = move |row: usize, at: usize, cell| match at {
            ABSENT => ABSENT,
            _ => (row * extent + at) * inner + cell,
        };
        let elements = (0..outer)
            .flat_map(move |row| order.iter().flat_map(move |&at| (0..inner).map(move |cell| element(row, at, cell))));
        let kept = match &column.kept {
            Some(kept) if axis > 0 || kept.rows.len() != extent => {
                let rows = elements.clone().map(|at| column.source_row(at).unwrap_or(ABSENT)).collect();
                Arc::new(Kept { of: kept.of, rows })
            }
            earlier => self.record(earlier, extent),
        };
        Column { shape, cells: column.cells.picked(elements), origin: column.origin.clone(), kept: Some(kept) }
    }

    fn record(&mut self, earlier: &Option<Arc<Kept>>, extent: usize) -> Arc<Kept> {
        let address = |kept: &Option<Arc<Kept>>| kept.as_ref().map(Arc::as_ptr);
        if let Some((_, kept)) = self.records.iter().find(|(before, _)| address(before) == address(earlier)) {
            return kept.clone();
        }
        let source = |&at: &usize| earlier.as_ref().map_or(at, |kept| kept.rows.get(at).copied().unwrap_or(ABSENT));
        let of = earlier.as_ref().map_or(extent, |kept| kept.of);
        let kept = Arc::new(Kept { of, rows: self.order.iter().map(source).collect() });
        self.records.push((earlier.clone(), kept.clone()));
        kept
    }
}
