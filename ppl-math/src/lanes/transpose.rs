//! Moving between one row per lane and one vector per column.

use super::Real;

const MAX_WIDTH: usize = 8;

/// Writes lane `l` of `values[i]` to `rows[l * stride + i]`, for each `l` below `lanes`.
pub fn write_rows<R: Real>(values: &[R], lanes: usize, rows: &mut [f64], stride: usize) {
    let Some(&zero) = values.first() else { return };
    zero.enable(
        #[inline(always)]
        || {
            let whole = if lanes == R::WIDTH { values.len() - values.len() % R::WIDTH } else { 0 };
            let mut block = [zero; MAX_WIDTH];
            let block = &mut block[..R::WIDTH];
            for (number, columns) in values[..whole].chunks_exact(R::WIDTH).enumerate() {
                block.copy_from_slice(columns);
                R::transpose(block);
                for (lane, row) in block.iter().enumerate() {
                    let part = &mut rows[lane * stride + number * R::WIDTH..][..R::WIDTH];
                    row.store(part, 0, zero.splat_mask(true));
                }
            }
            for (column, value) in values.iter().enumerate().skip(whole) {
                for lane in 0..lanes {
                    rows[lane * stride + column] = value.lane(lane);
                }
            }
        },
    );
}

/// The inverse of [`write_rows`]. Lanes from `lanes` on, which is positive, repeat the last row.
pub fn read_rows<R: Real>(values: &mut [R], lanes: usize, rows: &[f64], stride: usize) {
    let Some(&zero) = values.first() else { return };
    zero.enable(
        #[inline(always)]
        || {
            let row_start = |lane: usize| lane.min(lanes - 1) * stride;
            let whole = values.len() - values.len() % R::WIDTH;
            for (number, block) in values[..whole].chunks_exact_mut(R::WIDTH).enumerate() {
                for (lane, row) in block.iter_mut().enumerate() {
                    *row = zero.load(&rows[row_start(lane) + number * R::WIDTH..][..R::WIDTH], 0);
                }
                R::transpose(block);
            }
            for (column, value) in values.iter_mut().enumerate().skip(whole) {
                *value = zero.build(|lane| rows[row_start(lane) + column]);
            }
        },
    );
}
