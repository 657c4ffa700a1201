//! One frame: marks on two linear axes.

use super::axis::Axis;
pub(crate) use super::canvas::Point;
use super::canvas::{Anchor, Canvas};
use super::ink::Ink;
use super::scale::{LINE, Scale, Ticks};
use super::text::Font;

/// The room for a line of text beside the frame.
const TEXT: f64 = 17.0;
/// From the frame to the end of a tick's text.
const TICK: f64 = 7.0;

enum Mark {
    Line {
        width: f64,
    },
    Area,
    Dots {
        radius: f64,
    },
    /// Short strokes on the horizontal axis.
    Rug,
    /// A line across the frame, at the coordinate that is not NaN.
    Rule {
        width: f64,
    },
    /// Only widens the axes.
    Room,
}

/// The edges of a box, or the room beyond each edge of one.
#[derive(Clone, Copy, Default)]
pub(super) struct Edges {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

/// The axes span all finite marks, unless they are told otherwise. What lies beyond them is drawn at the edge.
pub(crate) struct Figure {
    pub title: String,
    /// How far the title may reach into an empty cell on its right.
    pub title_overhang: f64,
    pub x: Scale,
    pub y: Scale,
    /// The width and height of the frame, if the sheet has no size of its own.
    pub size: Point,
    marks: Vec<(Mark, Ink, Vec<Point>)>,
}

impl Figure {
    pub fn new(width: f64, height: f64) -> Self {
        Self {
            title: String::new(),
            title_overhang: 0.0,
            x: Scale::default(),
            y: Scale::default(),
            size: (width, height),
            marks: Vec::new(),
        }
    }

    /// A NaN breaks it.
    pub fn line(&mut self, ink: Ink, width: f64, points: impl IntoIterator<Item = Point>) {
        for run in Vec::from_iter(points).split(|(x, y)| x.is_nan() || y.is_nan()) {
            match run {
                [] => {}
                [only] => self.dots(ink, width.max(1.5), [*only]),
                _ => self.marks.push((Mark::Line { width }, ink, run.to_vec())),
            }
        }
    }

    pub fn area(&mut self, ink: Ink, outline: impl IntoIterator<Item = Point>) {
        self.marks.push((Mark::Area, ink, outline.into_iter().filter(|(x, y)| !x.is_nan() && !y.is_nan()).collect()));
    }

    /// A rectangle between two opposite corners.
    pub fn bar(&mut self, ink: Ink, (left, floor): Point, (right, top): Point) {
        self.area(ink, [(left, floor), (left, top), (right, top), (right, floor)]);
    }

    pub fn dots(&mut self, ink: Ink, radius: f64, points: impl IntoIterator<Item = Point>) {
        let finite = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        self.marks.push((Mark::Dots { radius }, ink, finite.collect()));
    }

    /// It does not widen the axes.
    pub fn rug(&mut self, ink: Ink, places: impl IntoIterator<Item = f64>) {
        self.marks.push((
            Mark::Rug,
            ink,
            places.into_iter().filter(|x| x.is_finite()).map(|x| (x, f64::NAN)).collect(),
        ));
    }

    pub fn vertical(&mut self, ink: Ink, width: f64, x: f64) {
        self.rule(ink, width, (x, f64::NAN));
    }

    pub fn horizontal(&mut self, ink: Ink, width: f64, y: f64) {
        self.rule(ink, width, (f64::NAN, y));
    }

    fn rule(&mut self, ink: Ink, width: f64, at: Point) {
        for (scale, value) in [(&mut self.x, at.0), (&mut self.y, at.1)] {
            scale.span = scale.span.map(|[low, high]| [low.min(value), high.max(value)]);
        }
        if at.0.is_finite() || at.1.is_finite() {
            self.marks.push((Mark::Rule { width }, ink, vec![at]));
        }
    }

    /// Widens the axes to a point, of which one coordinate may be NaN.
    pub fn reach(&mut self, point: Point) {
        self.marks.push((Mark::Room, Ink::PAPER, vec![point]));
    }

    fn axes(&self) -> (Axis, Axis) {
        let points = || self.marks.iter().filter(|mark| !matches!(mark.0, Mark::Rug)).flat_map(|mark| &mark.2);
        (self.x.axis(points().map(|point| point.0)), self.y.axis(points().map(|point| point.1)))
    }

    /// The smallest frame that can still be read.
    pub(super) fn least_size(&self) -> Point {
        let height = if let Ticks::Rows(labels) = &self.y.ticks { LINE * (labels.len() as f64 + 0.2) } else { 60.0 };
        (self.size.0.min(100.0), self.size.1.min(height))
    }

    /// The room for text around a frame of this height. That above and below does not depend on it.
    pub(super) fn margins(&self, height: f64) -> Edges {
        let (x, y) = self.axes();
        let line = |is_there: bool| if is_there { TEXT } else { 0.0 };
        let ticks = if self.y.has_text() { self.y.ticks(&y, height, false) } else { Vec::new() };
        let widest = ticks.iter().map(|(_, text)| self.y.font().width(text) + TICK).fold(0.0, f64::max);
        Edges {
            left: 4.0 + widest.max(if self.y.is_silent { 0.0 } else { 8.0 }) + line(!self.y.title.is_empty()) * 1.2,
            right: 12.0,
            top: 7.0 + line(!self.title.is_empty()) + line(self.y.offset(&y).is_some()),
            bottom: 6.0 + line(self.x.has_text()) + line(!self.x.title.is_empty() || self.x.offset(&x).is_some()),
        }
    }

    /// No text leaves the cell, which is the frame with its margins.
    pub(super) fn draw(&self, canvas: &mut Canvas, frame: Edges, cell: Edges) {
        let (x, y) = self.axes();
        let across = |share: f64| frame.left + share.clamp(0.0, 1.0) * (frame.right - frame.left);
        let down = |share: f64| frame.bottom - share.clamp(0.0, 1.0) * (frame.bottom - frame.top);
        self.draw_ticks(canvas, (&x, &y), frame, cell);
        self.draw_titles(canvas, (&x, &y), frame, cell);
        for (mark, ink, points) in self.marks.iter().filter(|mark| !mark.2.is_empty()) {
            let mut places = points.iter().map(|point| (across(x.share(point.0)), down(y.share(point.1))));
            match *mark {
                Mark::Line { width } => canvas.line(*ink, width, places.collect()),
                Mark::Area => canvas.area(*ink, places.collect()),
                Mark::Dots { radius } => places.for_each(|at| canvas.dot(*ink, radius, at)),
                Mark::Rug => places
                    .for_each(|(at, _)| canvas.line(*ink, 1.0, vec![(at, frame.bottom), (at, frame.bottom - 7.0)])),
                Mark::Rule { width } => match places.next() {
                    Some((at, level)) if level.is_nan() => {
                        canvas.line(*ink, width, vec![(at, frame.top), (at, frame.bottom)])
                    }
                    Some((_, level)) => canvas.line(*ink, width, vec![(frame.left, level), (frame.right, level)]),
                    None => {}
                },
                Mark::Room => {}
            }
        }
    }

    fn draw_ticks(&self, canvas: &mut Canvas, (x, y): (&Axis, &Axis), frame: Edges, cell: Edges) {
        let Edges { left, right, top, bottom } = frame;
        let (grid, edge) = (Ink::GREY.faded(0.13), Ink::GREY.faded(0.55));
        let mut taken = cell.left;
        for (share, text) in self.x.ticks(x, right - left, true) {
            let (at, half) = (left + share * (right - left), 0.5 * self.x.font().width(&text));
            canvas.line(grid, 1.0, vec![(at, top), (at, bottom + 3.0)]);
            // A text at either end moves in, as long as it stays over its tick.
            let middle = at.max(cell.left + half + 1.0).min(cell.right - half - 1.0);
            if self.x.has_text() && middle - half > taken {
                canvas.text(self.x.font(), Anchor::Middle, (middle, bottom + 12.0), text);
                taken = middle + half + 3.0;
            }
        }
        for (share, text) in self.y.ticks(y, bottom - top, false).into_iter().filter(|tick| !tick.1.is_empty()) {
            let level = bottom - share * (bottom - top);
            canvas.line(grid, 1.0, vec![(left - 3.0, level), (right, level)]);
            if self.y.has_text() {
                canvas.text(self.y.font(), Anchor::End, (left - TICK, level), text);
            }
        }
        let has_side = !matches!(self.y.ticks, Ticks::None | Ticks::Rows(_));
        canvas.line(
            edge,
            1.0,
            has_side.then_some((left, top)).into_iter().chain([(left, bottom), (right, bottom)]).collect(),
        );
    }

    fn draw_titles(&self, canvas: &mut Canvas, (x, y): (&Axis, &Axis), frame: Edges, cell: Edges) {
        let Edges { left, right, top, bottom } = frame;
        let (mut above, mut room) = (top - 12.0, right - left + 12.0);
        let below = bottom + 12.0 + if self.x.has_text() { TEXT } else { 0.0 };
        if let Some(offset) = self.y.offset(y) {
            canvas.text(Font::SMALL, Anchor::Start, (cell.left + 4.0, above), offset);
            above -= TEXT;
        }
        let title = Font::HEADING.fitted(&self.title, cell.right - left + self.title_overhang.min(right - left));
        canvas.text(Font::HEADING, Anchor::Start, (left, above), title);
        let mut middle = left.midpoint(right);
        if let Some(offset) = self.x.offset(x) {
            let width = Font::SMALL.width(&offset) + 14.0;
            (middle, room) = (middle - 0.5 * width, room - width);
            canvas.text(Font::SMALL, Anchor::End, (right, below), offset);
        }
        canvas.text(Font::LABEL, Anchor::Middle, (middle, below), Font::LABEL.fitted(&self.x.title, room - 4.0));
        let side = Font::LABEL.fitted(&self.y.title, bottom - top + 10.0);
        canvas.text(Font::LABEL, Anchor::Upright, (cell.left + 11.0, top.midpoint(bottom)), side);
    }
}
