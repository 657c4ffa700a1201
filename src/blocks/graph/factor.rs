//! The sparse factor of a map's precision matrix. Areas are known here by the step that eliminates them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::map::Map;

/// An order of elimination, and where the factor then has entries.
pub(super) struct Pattern {
    /// The area of each step, and the step of each area.
    pub order: Vec<usize>,
    pub step: Vec<usize>,
    /// Each step's later neighbours in increasing order, one column after another.
    pub rows: Vec<usize>,
    starts: Vec<usize>,
}

impl Pattern {
    /// Eliminating an area makes neighbours of all its neighbours, so the one with the fewest goes next.
    pub fn of(map: &Map) -> Self {
        let (areas, mut neighbours) = (map.neighbours.len(), map.neighbours.clone());
        let mut queue = BinaryHeap::from_iter((0..areas).map(|area| Reverse((neighbours[area].len(), area))));
        let (mut order, mut step) = (Vec::new(), vec![usize::MAX; areas]);
        while let Some(Reverse((degree, area))) = queue.pop() {
            if step[area] != usize::MAX || degree != neighbours[area].len() {
                continue;
            }
            step[area] = order.len();
            order.push(area);
            let own = std::mem::take(&mut neighbours[area]);
            for &other in &own {
                neighbours[other] = union_without(&neighbours[other], &own, [area, other]);
                queue.push(Reverse((neighbours[other].len(), other)));
            }
            neighbours[area] = own;
        }
        let (mut rows, mut starts) = (Vec::new(), vec![0]);
        for (column, &area) in order.iter().enumerate() {
            rows.extend(neighbours[area].iter().map(|&other| step[other]));
            rows[starts[column]..].sort_unstable();
            starts.push(rows.len());
        }
        Self { order, step, rows, starts }
    }

    pub fn column(&self, step: usize) -> Range<usize> {
        self.starts[step]..self.starts[step + 1]
    }
}

/// Of two increasing lists.
fn union_without(a: &[usize], b: &[usize], unwanted: [usize; 2]) -> Vec<usize> {
    let (mut union, mut i, mut j) = (Vec::with_capacity(a.len() + b.len()), 0, 0);
    while i < a.len() || j < b.len() {
        let next = if j == b.len() || i < a.len() && a[i] < b[j] { a[i] } else { b[j] };
        i += usize::from(i < a.len() && a[i] == next);
        j += usize::from(j < b.len() && b[j] == next);
        if next != unwanted[0] && next != unwanted[1] {
            union.push(next);
        }
    }
    union
}

/// Each area's distribution given those that are eliminated after it.
pub(super) struct Factor {
    /// Its precision.
    pub pivots: Vec<f64>,
    /// The weights of those areas in its mean, one for each of `Pattern::rows`.
    pub weights: Vec<f64>,
}

impl Factor {
    /// Of the degrees less `1 - slack` times the adjacency matrix.
    ///
    /// A pivot is its row's sum plus the sizes of its other entries. Keeping those sums in place of the diagonal needs
    /// no subtraction, so a nearly singular matrix loses no digits (Grassmann, Taksar and Heyman, 1985).
    pub fn new(map: &Map, pattern: &Pattern, slack: f64) -> Self {
        let (count, rows) = (pattern.order.len(), &pattern.rows);
        let (mut pivots, mut weights) = (vec![0.0; count], vec![0.0; rows.len()]);
        let mut sums = Vec::from_iter(pattern.order.iter().map(|&area| slack * map.neighbours[area].len() as f64));
        // For each step, the earlier columns whose next entry is in its row, with that entry.
        let (mut waiting, mut sizes) = (vec![Vec::<(usize, usize)>::new(); count], vec![0.0; count]);
        for step in 0..count {
            let later = map.neighbours[pattern.order[step]].iter().map(|&area| pattern.step[area]);
            later.filter(|&other| other > step).for_each(|other| sizes[other] = 1.0 - slack);
            for (earlier, entry) in std::mem::take(&mut waiting[step]) {
                let (rest, size) = (entry + 1..pattern.column(earlier).end, weights[entry] * pivots[earlier]);
                for (&row, weight) in rows[rest.clone()].iter().zip(&weights[rest.clone()]) {
                    sizes[row] += size * weight;
                }
                sums[step] += weights[entry] * sums[earlier];
                if !rest.is_empty() {
                    waiting[rows[rest.start]].push((earlier, rest.start));
                }
            }
            let column = pattern.column(step);
            pivots[step] = sums[step] + rows[column.clone()].iter().map(|&row| sizes[row]).sum::<f64>();
            for entry in column.clone() {
                weights[entry] = std::mem::take(&mut sizes[rows[entry]]) / pivots[step];
            }
            if !column.is_empty() {
                waiting[rows[column.start]].push((step, column.start));
            }
        }
        Self { pivots, weights }
    }

    /// An area with a pivot of 0 is held at 0.
    fn conditional_variance(&self, step: usize) -> f64 {
        if self.pivots[step] > 0.0 { self.pivots[step].recip() } else { 0.0 }
    }

    /// They need only the covariances at which the factor has entries (Takahashi, Fagan and Chen, 1973).
    pub fn variances(&self, pattern: &Pattern) -> Vec<f64> {
        let (count, rows) = (self.pivots.len(), &pattern.rows);
        let (mut variances, mut covariances) = (vec![0.0; count], vec![0.0; rows.len()]);
        let mut entry_in_row = vec![usize::MAX; count];
        for step in (0..count).rev() {
            let column = pattern.column(step);
            column.clone().for_each(|entry| entry_in_row[rows[entry]] = entry);
            for entry in column.clone() {
                covariances[entry] += self.weights[entry] * variances[rows[entry]];
                for between in pattern.column(rows[entry]) {
                    let other = entry_in_row[rows[between]];
                    if column.contains(&other) {
                        covariances[entry] += self.weights[other] * covariances[between];
                        covariances[other] += self.weights[entry] * covariances[between];
                    }
                }
            }
            let inherited: f64 = column.map(|entry| self.weights[entry] * covariances[entry]).sum();
            variances[step] = self.conditional_variance(step) + inherited;
        }
        variances
    }

    /// The covariance of each area with the sum of all.
    pub fn covariances_with_total(&self, pattern: &Pattern) -> Vec<f64> {
        let (count, rows) = (self.pivots.len(), &pattern.rows);
        let mut solution = vec![1.0; count];
        for step in 0..count {
            pattern.column(step).for_each(|entry| solution[rows[entry]] += self.weights[entry] * solution[step]);
        }
        for step in (0..count).rev() {
            let inherited: f64 = pattern.column(step).map(|entry| self.weights[entry] * solution[rows[entry]]).sum();
            solution[step] = self.conditional_variance(step) * solution[step] + inherited;
        }
        solution
    }
}
