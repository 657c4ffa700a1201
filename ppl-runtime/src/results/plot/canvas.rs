//! Shapes on a page, in pixels from its top left corner, and their SVG.

use plotters::prelude::{Color, DrawingBackend, FontStyle, FontTransform, IntoFont, RGBColor, SVGBackend};
use plotters::style::RGBAColor;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::ink::Ink;
use super::text::Font;
use crate::base::error::{Error, ErrorKind, Result};

/// The backend's coordinates are whole numbers, so it draws at this multiple of the size shown.
const ZOOM: f64 = 3.0;
/// The backend divides the size of a font by this.
const FONT_SCALE: f64 = 1.24;

pub(crate) type Point = (f64, f64);

/// Which part of a text lies at its point.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that runs upwards.
    Upright,
}

enum Shape {
    Line(Ink, f64, Vec<Point>),
    Area(Ink, Vec<Point>),
    Dot(Ink, f64, Point),
    Text(Font, Anchor, Point, String),
}

#[derive(Default)]
pub(super) struct Canvas {
    shapes: Vec<Shape>,
}

impl Canvas {
    pub fn line(&mut self, ink: Ink, width: f64, points: Vec<Point>) {
        self.shapes.push(Shape::Line(ink, width, points));
    }

    pub fn area(&mut self, ink: Ink, outline: Vec<Point>) {
        self.shapes.push(Shape::Area(ink, outline));
    }

    pub fn dot(&mut self, ink: Ink, radius: f64, centre: Point) {
        self.shapes.push(Shape::Dot(ink, radius, centre));
    }

    /// The text must have been fitted or wrapped, which also takes out what XML forbids.
    pub fn text(&mut self, font: Font, anchor: Anchor, at: Point, text: String) {
        if !text.is_empty() {
            self.shapes.push(Shape::Text(font, anchor, at, text));
        }
    }

    pub fn svg(&self, width: f64, height: f64) -> Result<String> {
        let (width, height, mut svg) = (width.round(), height.round(), String::new());
        let drawn = self.draw(SVGBackend::with_string(&mut svg, (0, 0)), (width, height));
        drawn.map_err(|error| Error::new(ErrorKind::Other, format!("a plot could not be drawn: {error}")))?;
        // The backend's own first line would show the picture at its zoomed size.
        let (across, down, body) = (width * ZOOM, height * ZOOM, svg.split_once('\n').unwrap_or_default().1);
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {across} {down}\" stroke-linejoin=\"round\">\n{body}"
        ))
    }

    fn draw(&self, mut backend: SVGBackend, size: Point) -> Result<(), Box<dyn std::error::Error>> {
        let zoomed = |length: f64| (length * ZOOM).round();
        let place = |&(x, y): &Point| (zoomed(x) as i32, zoomed(y) as i32);
        // Dark text must not vanish on a viewer's dark background.
        backend.draw_rect((0, 0), place(&size), &colour(Ink::PAPER), true)?;
        for shape in &self.shapes {
            match shape {
                Shape::Line(ink, width, points) => {
                    backend.draw_path(points.iter().map(place), &colour(*ink).stroke_width(zoomed(*width) as u32))?;
                }
                Shape::Area(ink, outline) => backend.fill_polygon(outline.iter().map(place), &colour(*ink))?,
                Shape::Dot(ink, radius, at) => {
                    backend.draw_circle(place(at), zoomed(*radius) as u32, &colour(*ink), true)?;
                }
                Shape::Text(font, anchor, at, text) => {
                    let (side, turn) = match anchor {
                        Anchor::Start => (HPos::Left, FontTransform::None),
                        Anchor::Middle => (HPos::Center, FontTransform::None),
                        Anchor::End => (HPos::Right, FontTransform::None),
                        Anchor::Upright => (HPos::Center, FontTransform::Rotate270),
                    };
                    let weight = if font.is_bold { FontStyle::Bold } else { FontStyle::Normal };
                    let face = ("sans-serif", font.size * ZOOM * FONT_SCALE).into_font().style(weight).transform(turn);
                    let style = face.color(&colour(font.ink)).pos(Pos::new(side, VPos::Center));
                    backend.draw_text(text, &style, place(at))?;
                }
            }
        }
        Ok(backend.present()?)
    }
}

fn colour(Ink { rgb: [red, green, blue], opacity }: Ink) -> RGBAColor {
    RGBColor(red, green, blue).mix(opacity)
}
