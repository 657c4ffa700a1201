//! Times the dense routines that models call, beside faer's on one thread.

use std::hint::black_box;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, Par};
use ppl_math::linalg;

use crate::Result;
use crate::measure::{figure, in_turns, table};
use crate::simulate::Simulator;

const SIZES: [usize; 7] = [10, 20, 50, 100, 200, 500, 1000];

/// The columns of a thin matrix.
const THIN: usize = 10;

/// The same numbers as each library likes them: ppl's by rows, and faer's by columns.
struct Matrix {
    ours: Vec<f64>,
    theirs: Mat<f64>,
}

impl Matrix {
    fn of(theirs: Mat<f64>) -> Self {
        Self { ours: theirs.row_iter().flat_map(|row| row.iter().copied()).collect(), theirs }
    }

    fn random(simulator: &mut Simulator, rows: usize, columns: usize) -> Self {
        Self::of(Mat::from_fn(rows, columns, |_, _| simulator.normal()))
    }

    fn zeros(rows: usize, columns: usize) -> Self {
        Self::of(Mat::zeros(rows, columns))
    }

    /// Fails unless both libraries wrote the same numbers, in the elements that `counts`.
    fn check(&self, counts: impl Fn(usize, usize) -> bool) -> Result<()> {
        let (columns, scale) = (self.theirs.ncols(), self.theirs.norm_max());
        let agrees = |(at, ours): (usize, &f64)| {
            let (row, column) = (at / columns, at % columns);
            !counts(row, column) || (ours - self.theirs[(row, column)]).abs() <= 1e-10 * scale
        };
        if self.ours.iter().enumerate().all(agrees) { Ok(()) } else { Err("ppl and faer disagree".into()) }
    }
}

pub fn run() -> Result<()> {
    table("size | product | thin product | Cholesky | solve, one column | solve, square");
    for size in SIZES {
        let simulator = &mut Simulator::new();
        let [square, thin, vector] = [size, THIN, 1].map(|columns| Matrix::random(simulator, size, columns));
        let covariance = &square.theirs * square.theirs.transpose() + Mat::<f64>::identity(size, size) * size as f64;
        let factor = Matrix::of(covariance.llt(faer::Side::Lower)?.L().to_owned());
        let cells = [
            product(&square, &square)?,
            product(&square, &thin)?,
            cholesky(&Matrix::of(covariance))?,
            solve(&factor, &vector)?,
            solve(&factor, &square)?,
        ];
        println!("| {size} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// ppl's time over faer's, and ppl's own.
fn compare(mut ours: impl FnMut(), mut theirs: impl FnMut()) -> String {
    let times = in_turns(&mut [&mut ours as &mut dyn FnMut(), &mut theirs]);
    format!("{:.2} ({} µs)", times[0] / times[1], figure(1e6 * times[0]))
}

fn product(left: &Matrix, right: &Matrix) -> Result<String> {
    let (size, columns) = right.theirs.shape();
    let mut out = Matrix::zeros(size, columns);
    let cell = compare(
        || linalg::matmul::<_, false>(0.0, size, size, columns, &left.ours, &right.ours, black_box(&mut out.ours)),
        || matmul(black_box(&mut out.theirs), Accum::Replace, &left.theirs, &right.theirs, 1.0, Par::Seq),
    );
    out.check(|_, _| true).map(|()| cell)
}

/// A model still needs its inputs for the gradient, so here and below faer works on a copy.
fn cholesky(matrix: &Matrix) -> Result<String> {
    let size = matrix.theirs.nrows();
    let mut out = Matrix::zeros(size, size);
    let mut memory = MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
    let cell = compare(
        || linalg::cholesky::<_, false>(0.0, size, &matrix.ours, black_box(&mut out.ours)),
        || {
            out.theirs.copy_from(&matrix.theirs);
            let (place, stack) = (out.theirs.as_mut(), MemStack::new(&mut memory));
            _ = black_box(cholesky_in_place(place, Default::default(), Par::Seq, stack, Default::default()));
        },
    );
    out.check(|row, column| column <= row).map(|()| cell)
}

fn solve(factor: &Matrix, right: &Matrix) -> Result<String> {
    let (size, columns) = right.theirs.shape();
    let mut out = Matrix::zeros(size, columns);
    let cell = compare(
        || linalg::solve_lower::<_, false>(0.0, size, columns, &factor.ours, &right.ours, black_box(&mut out.ours)),
        || {
            out.theirs.copy_from(&right.theirs);
            solve_lower_triangular_in_place(factor.theirs.as_ref(), black_box(out.theirs.as_mut()), Par::Seq);
        },
    );
    out.check(|_, _| true).map(|()| cell)
}
