//! A whole picture: a title and a legend, figures in a grid, and notes below.

use super::canvas::{Anchor, Canvas, Point};
use super::figure::{Edges, Figure};
use super::ink::Ink;
use super::text::Font;
use crate::base::error::Result;

const BORDER: f64 = 6.0;
const SWATCH: f64 = 22.0;
const WIDEST_KEY: f64 = 280.0;

/// How an entry of the legend looks.
#[derive(Clone, Copy)]
pub(crate) enum Swatch {
    Line { width: f64 },
    Dot,
}

impl Swatch {
    pub const LINE: Self = Self::Line { width: 2.0 };
    pub const AREA: Self = Self::Line { width: 10.0 };
}

pub(crate) struct Sheet {
    pub title: String,
    pub notes: Vec<String>,
    /// Each grows if the labels need more.
    pub width: Option<f64>,
    pub height: Option<f64>,
    keys: Vec<(Swatch, Ink, String)>,
    columns: usize,
    /// Row by row.
    cells: Vec<Option<Figure>>,
}

/// A row or a column of the grid: the length of its frames, and the margins before and after them.
#[derive(Clone, Copy, Default)]
struct Track {
    before: f64,
    length: f64,
    least: f64,
    after: f64,
}

impl Sheet {
    pub fn new(columns: usize, cells: impl IntoIterator<Item = impl Into<Option<Figure>>>) -> Self {
        let cells = Vec::from_iter(cells.into_iter().map(Into::into));
        let columns = columns.min(cells.len()).max(1);
        Self { title: String::new(), notes: Vec::new(), width: None, height: None, keys: Vec::new(), columns, cells }
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Adds an entry to the legend.
    pub fn key(&mut self, swatch: Swatch, ink: Ink, label: &str) {
        self.keys.push((swatch, ink, label.to_owned()));
    }

    pub fn svg(&self) -> Result<String> {
        // The text at the side depends on the height, so the rows come first.
        let mut rows = vec![Track::default(); self.cells.len().div_ceil(self.columns)];
        for (row, _, figure) in self.figures() {
            let Edges { top, bottom, .. } = figure.margins(figure.size.1);
            rows[row].hold(Track { before: top, length: figure.size.1, least: figure.least_size().1, after: bottom });
        }
        if let Some((width, height)) = self.width.zip(self.height) {
            let mut spare = Canvas::default();
            let head = self.draw_head(&mut spare, width);
            stretch(&mut rows, height - self.draw_notes(&mut spare, width, head));
        }
        let mut columns = vec![Track::default(); self.columns];
        for (row, column, figure) in self.figures() {
            let Edges { left, right, .. } = figure.margins(rows[row].length);
            let least = figure.least_size().0;
            columns[column].hold(Track { before: left, length: figure.size.0, least, after: right });
        }
        if let Some(width) = self.width {
            stretch(&mut columns, width - 2.0 * BORDER);
        }

        let (mut canvas, across) = (Canvas::default(), starts(&columns, BORDER));
        let width = across[columns.len()] + BORDER;
        let down = starts(&rows, self.draw_head(&mut canvas, width));
        for (row, column, figure) in self.figures() {
            let cell = Edges { left: across[column], right: across[column + 1], top: down[row], bottom: down[row + 1] };
            let (left, top) = (cell.left + columns[column].before, cell.top + rows[row].before);
            let frame = Edges { left, top, right: left + columns[column].length, bottom: top + rows[row].length };
            figure.draw(&mut canvas, frame, cell);
        }
        let height = self.draw_notes(&mut canvas, width, down[rows.len()]);
        canvas.svg(width, height)
    }

    fn figures(&self) -> impl Iterator<Item = (usize, usize, &Figure)> {
        let cells = self.cells.iter().enumerate();
        cells.filter_map(|(at, cell)| Some((at / self.columns, at % self.columns, cell.as_ref()?)))
    }

    /// Gives the level at which the title and the legend end.
    fn draw_head(&self, canvas: &mut Canvas, width: f64) -> f64 {
        let (left, right) = (BORDER + 4.0, width - BORDER - 4.0);
        let mut level = 2.0;
        for line in Font::TITLE.wrapped(&self.title, right - left) {
            canvas.text(Font::TITLE, Anchor::Start, (left, level + 14.0), line);
            level += 22.0;
        }
        let mut next: Option<Point> = None;
        for (swatch, ink, label) in &self.keys {
            let label = Font::LABEL.fitted(label, WIDEST_KEY.min(right - left - SWATCH));
            let length = SWATCH + Font::LABEL.width(&label);
            let (x, y) = next.filter(|(x, _)| x + length <= right).unwrap_or_else(|| {
                level += 19.0;
                (left, level - 6.0)
            });
            match *swatch {
                Swatch::Line { width } => canvas.line(*ink, width, vec![(x, y), (x + 16.0, y)]),
                Swatch::Dot => canvas.dot(*ink, 3.2, (x + 11.0, y)),
            }
            canvas.text(Font::LABEL, Anchor::Start, (x + SWATCH, y), label);
            next = Some((x + length + 14.0, y));
        }
        if level > 2.0 { level + 6.0 } else { level }
    }

    /// Gives the level at which the picture ends.
    fn draw_notes(&self, canvas: &mut Canvas, width: f64, mut level: f64) -> f64 {
        for line in self.notes.iter().flat_map(|note| Font::SMALL.wrapped(note, width - 2.0 * BORDER - 8.0)) {
            canvas.text(Font::SMALL, Anchor::Start, (BORDER + 4.0, level + 9.0), line);
            level += 16.0;
        }
        level + if self.notes.is_empty() { 2.0 } else { BORDER }
    }
}

impl Track {
    fn hold(&mut self, other: Self) {
        (self.before, self.after) = (self.before.max(other.before), self.after.max(other.after));
        (self.length, self.least) = (self.length.max(other.length), self.least.max(other.least));
    }
}

/// Scales all frames alike so that the tracks fill the room, or as nearly as leaves each readable.
fn stretch(tracks: &mut [Track], room: f64) {
    let margins: f64 = tracks.iter().map(|track| track.before + track.after).sum();
    let wanted = (room - margins) / tracks.iter().map(|track| track.length).sum::<f64>();
    let factor = tracks.iter().map(|track| track.least / track.length).fold(wanted, f64::max);
    tracks.iter_mut().for_each(|track| track.length *= factor);
}

/// Where each track begins, and where the last ends.
fn starts(tracks: &[Track], first: f64) -> Vec<f64> {
    let ends = tracks.iter().scan(first, |end, track| {
        *end += track.before + track.length + track.after;
        Some(*end)
    });
    [first].into_iter().chain(ends).collect()
}
