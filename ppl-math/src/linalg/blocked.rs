//! Large `f64` operations, arranged so that nearly all their work is matrix products.
//!
//! nalgebra's factorisations are not blocked, so these call the product kernel that it uses. faer's
//! are, but it would add more than a tenth to every user's first build.
//!
//! `None` is a failure.

use super::loops::{divide, is_pivot, is_symmetric_at, subtract_multiple, symmetrised};

/// Recursion ends at this size.
const LEAF: usize = 8;
/// The number of columns that LU eliminates between products.
const PANEL: usize = 16;

/// A matrix within a slice, by the steps between its rows and between its columns.
#[derive(Clone, Copy)]
struct View<'a> {
    values: &'a [f64],
    down: usize,
    across: usize,
}

impl<'a> View<'a> {
    fn new(values: &'a [f64], down: usize) -> Self {
        Self { values, down, across: 1 }
    }

    fn transposed(self) -> Self {
        Self { down: self.across, across: self.down, ..self }
    }

    fn from(self, row: usize, column: usize) -> Self {
        Self { values: &self.values[row * self.down + column * self.across..], ..self }
    }

    fn at(self, row: usize, column: usize) -> f64 {
        self.values[row * self.down + column * self.across]
    }

    fn to_vec(self, rows: usize, columns: usize) -> Vec<f64> {
        let mut copy = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            copy.extend((0..columns).map(|column| self.at(row, column)));
        }
        copy
    }
}

/// `c += sign * a * b`, where `a` is `n` by `k`, `b` is `k` by `m`, and rows of `c` are `down` apart.
#[allow(unsafe_code, reason = "the product kernel takes pointers")]
fn add_product(sign: f64, [n, k, m]: [usize; 3], a: View, b: View, c: &mut [f64], down: usize) {
    if n == 0 || k == 0 || m == 0 {
        return;
    }
    let holds = |view: View, rows: usize, columns: usize| {
        let last = (rows - 1).saturating_mul(view.down).saturating_add((columns - 1).saturating_mul(view.across));
        last < view.values.len()
    };
    assert!(holds(a, n, k) && holds(b, k, m) && holds(View::new(c, down), n, m) && down >= m);
    // SAFETY: each matrix's last element lies in its slice, and the rows of `c`, which is borrowed
    // exclusively, do not overlap.
    unsafe {
        matrixmultiply::dgemm(
            n,
            k,
            m,
            sign,
            a.values.as_ptr(),
            a.down as isize,
            a.across as isize,
            b.values.as_ptr(),
            b.down as isize,
            b.across as isize,
            1.0,
            c.as_mut_ptr(),
            down as isize,
            1,
        );
    }
}

/// Overwrites the `n` by `m` matrix `x` with the solution of `lower * result = x`.
fn substitute_forward(n: usize, m: usize, lower: View, x: &mut [f64], down: usize) {
    if n <= LEAF {
        for i in 0..n {
            let (solved, rest) = x.split_at_mut(i * down);
            for j in 0..i {
                subtract_multiple(&mut rest[..m], lower.at(i, j), &solved[j * down..][..m]);
            }
            divide(&mut rest[..m], lower.at(i, i));
        }
        return;
    }
    let half = split(n);
    let (top, bottom) = x.split_at_mut(half * down);
    substitute_forward(half, m, lower, top, down);
    add_product(-1.0, [n - half, half, m], lower.from(half, 0), View::new(top, down), bottom, down);
    substitute_forward(n - half, m, lower.from(half, half), bottom, down);
}

/// Overwrites the `n` by `m` matrix `x` with the solution of `upper * result = x`.
fn substitute_back(n: usize, m: usize, upper: View, x: &mut [f64]) {
    if n <= LEAF {
        for i in (0..n).rev() {
            let (row, solved) = x[i * m..].split_at_mut(m);
            for j in i + 1..n {
                subtract_multiple(row, upper.at(i, j), &solved[(j - i - 1) * m..][..m]);
            }
            divide(row, upper.at(i, i));
        }
        return;
    }
    let half = split(n);
    let (top, bottom) = x.split_at_mut(half * m);
    substitute_back(n - half, m, upper.from(half, half), bottom);
    add_product(-1.0, [half, n - half, m], upper.from(0, half), View::new(bottom, m), top, m);
    substitute_back(half, m, upper, top);
}

/// About half of `n`, in whole leaves, which are whole tiles of the product kernel.
fn split(n: usize) -> usize {
    (n / 2).next_multiple_of(LEAF)
}

/// Overwrites the upper triangle of `a` with the transpose of its Cholesky factor.
fn factor_upper(n: usize, a: &mut [f64], down: usize) -> Option<()> {
    if n <= LEAF {
        for i in 0..n {
            let (done, row) = a.split_at_mut(i * down);
            for j in 0..i {
                subtract_multiple(&mut row[i..n], done[j * down + i], &done[j * down..][i..n]);
            }
            let root = is_pivot(row[i]).then(|| row[i].sqrt())?;
            divide(&mut row[i..n], root);
            row[i] = root;
        }
        return Some(());
    }
    let (half, rest) = (split(n), n - split(n));
    factor_upper(half, a, down)?;
    let corner = View::new(a, down).to_vec(half, half);
    let (top, bottom) = a[half..].split_at_mut(half * down);
    substitute_forward(half, rest, View::new(&corner, half).transposed(), top, down);
    let side = View::new(top, down);
    add_product(-1.0, [rest, half, rest], side.transposed(), side, bottom, down);
    factor_upper(rest, bottom, down)
}

/// The positions `(i, j)` with `j < i`.
fn below_diagonal(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n).flat_map(|i| (0..i).map(move |j| (i, j)))
}

fn check_diagonal(n: usize, a: &[f64]) -> Option<()> {
    (0..n).all(|i| is_pivot(a[i * n + i].abs())).then_some(())
}

pub(super) fn cholesky(n: usize, mut a: Vec<f64>) -> Option<Vec<f64>> {
    for (i, j) in below_diagonal(n) {
        is_symmetric_at(n, &a, i, j).then_some(())?;
        a[j * n + i] = symmetrised(n, &a, i, j);
    }
    factor_upper(n, &mut a, n)?;
    below_diagonal(n).for_each(|(i, j)| a[i * n + j] = std::mem::take(&mut a[j * n + i]));
    Some(a)
}

/// The adjoint is `L^-T S L^-1 / 2`, where `S` mirrors the lower triangle of `L^T l_bar`.
pub(super) fn cholesky_adjoint(n: usize, mut l: Vec<f64>, mut l_bar: Vec<f64>) -> Option<Vec<f64>> {
    check_diagonal(n, &l)?;
    below_diagonal(n).for_each(|(i, j)| (l[j * n + i], l_bar[j * n + i]) = (0.0, 0.0));
    let upper = View::new(&l, n).transposed();
    let mut x = vec![0.0; n * n];
    add_product(0.5, [n; 3], upper, View::new(&l_bar, n), &mut x, n);
    below_diagonal(n).for_each(|(i, j)| x[j * n + i] = x[i * n + j]);
    substitute_back(n, n, upper, &mut x);
    below_diagonal(n).for_each(|(i, j)| x.swap(i * n + j, j * n + i));
    substitute_back(n, n, upper, &mut x);
    below_diagonal(n).for_each(|(i, j)| x[j * n + i] = x[i * n + j]);
    Some(x)
}

pub(super) fn solve_lower(n: usize, m: usize, l: &[f64], mut x: Vec<f64>, transposed: bool) -> Option<Vec<f64>> {
    check_diagonal(n, l)?;
    if transposed {
        substitute_back(n, m, View::new(l, n).transposed(), &mut x);
    } else {
        substitute_forward(n, m, View::new(l, n), &mut x, m);
    }
    Some(x)
}

fn swap_rows(values: &mut [f64], width: usize, first: usize, second: usize) {
    if first != second {
        let (above, below) = values.split_at_mut(second * width);
        above[first * width..][..width].swap_with_slice(&mut below[..width]);
    }
}

/// Makes `a` upper triangular by row operations with partial pivoting, and applies them to `x`.
fn eliminate(n: usize, m: usize, a: &mut [f64], x: &mut [f64]) -> Option<()> {
    for start in (0..n).step_by(PANEL) {
        let end = n.min(start + PANEL);
        for k in start..end {
            let best = (k..n).max_by(|&i, &j| a[i * n + k].abs().total_cmp(&a[j * n + k].abs()))?;
            swap_rows(a, n, k, best);
            swap_rows(x, m, k, best);
            let (above, below) = a.split_at_mut((k + 1) * n);
            let pivot_row = &above[k * n..];
            is_pivot(pivot_row[k].abs()).then_some(())?;
            for row in below.chunks_exact_mut(n) {
                let factor = row[k] / pivot_row[k];
                row[k] = factor;
                subtract_multiple(&mut row[k + 1..end], factor, &pivot_row[k + 1..end]);
            }
        }
        let width = end - start;
        let mut factors = View::new(a, n).from(start, start).to_vec(n - start, width);
        (0..width).for_each(|k| factors[k * width + k] = 1.0);
        let apply = |rows: &mut [f64], columns: usize, down: usize| {
            substitute_forward(width, columns, View::new(&factors, width), rows, down);
            if end < n {
                let (top, bottom) = rows.split_at_mut(width * down);
                let lower = View::new(&factors[width * width..], width);
                add_product(-1.0, [n - end, width, columns], lower, View::new(top, down), bottom, down);
            }
        };
        apply(&mut a[start * n + end..], n - end, n);
        apply(&mut x[start * m..], m, m);
    }
    Some(())
}

pub(super) fn solve(n: usize, m: usize, mut a: Vec<f64>, mut x: Vec<f64>) -> Option<Vec<f64>> {
    eliminate(n, m, &mut a, &mut x)?;
    substitute_back(n, m, View::new(&a, n), &mut x);
    Some(x)
}

pub(super) fn log_det(n: usize, mut a: Vec<f64>) -> Option<Vec<f64>> {
    eliminate(n, 0, &mut a, &mut [])?;
    Some(vec![(0..n).map(|i| a[i * n + i].abs().ln()).sum()])
}

pub(super) fn matmul(n: usize, k: usize, m: usize, a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; n * m];
    add_product(1.0, [n, k, m], View::new(a, k), View::new(b, m), &mut product, m);
    product
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "holds")]
    fn a_last_element_that_wraps_round_is_not_in_the_slice() {
        let rows = usize::MAX / 2 + 2;
        add_product(1.0, [rows, 2, 2], View::new(&[0.0; 4], 2), View::new(&[0.0; 4], 2), &mut [0.0; 4], 2);
    }
}
