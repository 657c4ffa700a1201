//! Matrix products, cut into blocks that stay in the processor's caches.

use super::space::{LINE, Space};
use super::tiles::{ROWS, Tiles, Update};
use super::view::View;

/// A block of the right factor, which stays in the second cache while rows of the left one pass it.
const DEPTH: usize = 256;
const BREADTH: usize = 192;

/// The elements of a right factor that the first cache holds, wherever they lie.
const NEAR: usize = 4096;

pub(super) const SUBTRACT: Update = Update { keeps: true, factor: -1.0 };

/// The elements of a result that are needed. Some others may change too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    Upper,
    Lower,
}

/// `a * b`, where `a` is `n` by `k` and `b` is `k` by `m`.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub sizes: [usize; 3],
    pub a: View<'a>,
    pub b: View<'a>,
}

impl Product<'_> {
    /// Updates `c`, whose rows are `down` apart.
    pub fn update(self, tiles: &dyn Tiles, update: Update, part: Part, c: &mut [f64], down: usize) {
        let Self { sizes: [n, k, m], a, b } = self;
        if n == 0 || k == 0 || m == 0 {
            return;
        }
        if 2 * m <= tiles.lanes() && a.across == 1 && k >= 4 * m {
            return self.by_columns(tiles, update, c, down);
        }
        if m == 1 && down == 1 && a.across > 1 {
            // As a row, the result fills the lanes.
            return Product { sizes: [1, k, n], a: b.transposed(), b: a.transposed() }.update(
                tiles,
                update,
                Part::Whole,
                c,
                n,
            );
        }
        let width = tiles.columns();
        let packs = b.across > 1 || n > 4 * ROWS && k * m > NEAR && m > width;
        let mut spaces = packs.then(|| [Space::new(), Space::new()]);
        for left in (0..m).step_by(BREADTH) {
            for front in (0..k).step_by(DEPTH) {
                let (breadth, depth) = (BREADTH.min(m - left), DEPTH.min(k - front));
                let (mut panels, mut panel_step, mut strip) = (b.from(front, left), 1, None);
                if let Some([for_panels, for_strip]) = &mut spaces {
                    let packed = for_panels.take(depth * breadth.next_multiple_of(width));
                    for column in (0..breadth).step_by(width) {
                        tiles.copy(
                            depth,
                            width.min(breadth - column),
                            panels.from(0, column),
                            &mut packed[column * depth..],
                            width,
                        );
                    }
                    (panels, panel_step) = (View::new(packed, width), depth);
                    strip = (a.across > 1 && breadth > 2 * width).then(|| for_strip.take(depth * LINE));
                }
                let update = Update { keeps: update.keeps || front > 0, ..update };
                for top in (0..n).step_by(ROWS) {
                    let (height, mut rows) = (ROWS.min(n - top), a.from(top, front));
                    let (first, end) = match part {
                        Part::Whole => (0, breadth),
                        Part::Upper => (top.saturating_sub(left) / width * width, breadth),
                        Part::Lower => (0, breadth.min((top + height).saturating_sub(left))),
                    };
                    if let Some(strip) = strip.as_mut().filter(|_| first < end) {
                        tiles.copy(depth, height, rows.transposed(), strip, LINE);
                        rows = View::new(strip, LINE).transposed();
                    }
                    for column in (first..end).step_by(width) {
                        let (sizes, panel) =
                            ([height, depth, width.min(end - column)], panels.from(0, column * panel_step));
                        tiles.product(sizes, rows, panel, update, &mut c[top * down + left + column..], down);
                    }
                }
            }
        }
    }

    /// So few columns would leave most lanes idle, so lanes run along the sums.
    fn by_columns(self, tiles: &dyn Tiles, update: Update, c: &mut [f64], down: usize) {
        let Self { sizes: [n, k, m], a, b } = self;
        if m == 1 && b.down == 1 {
            return tiles.dots(n, a, &b.values[..k], update, c, down);
        }
        let mut space = Space::new();
        let columns = space.take(m * k);
        tiles.copy(m, k, b.transposed(), columns, k);
        let height = (NEAR / 2 / k).max(1).next_multiple_of(4);
        for top in (0..n).step_by(height) {
            for (column, values) in columns.chunks(k).enumerate() {
                tiles.dots(height.min(n - top), a.from(top, 0), values, update, &mut c[top * down + column..], down);
            }
        }
    }
}

pub fn transpose(tiles: &dyn Tiles, n: usize, m: usize, a: &[f64], out: &mut [f64]) {
    tiles.copy(m, n, View::new(a, m).transposed(), out, n);
}

pub fn matmul(tiles: &dyn Tiles, sizes @ [_, k, m]: [usize; 3], a: &[f64], b: &[f64], out: &mut [f64]) -> Option<()> {
    if k == 0 {
        out.fill(0.0);
    }
    let product = Product { sizes, a: View::new(a, k), b: View::new(b, m) };
    product.update(tiles, Update { keeps: false, factor: 1.0 }, Part::Whole, out, m);
    Some(())
}
