//! Plots as inline SVG. This is the only file that knows the plotting crate.

use plotters::prelude::{
    ChartBuilder, Circle, Color, IntoDrawingArea, IntoFont, PathElement, Polygon, RGBColor, SVGBackend, Text,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::html::shortened;
use crate::base::error::{Error, ErrorKind, Result};

/// The backend's coordinates are whole numbers, so it draws at this multiple of the size shown.
const ZOOM: u32 = 3;
const LONGEST_LABEL: usize = 26;

pub(super) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(super) struct Ink {
    rgb: [u8; 3],
    opacity: f64,
}

impl Ink {
    pub const MAIN: Self = Self::solid([0x25, 0x63, 0xa8]);
    pub const DARK: Self = Self::solid([0x1d, 0x24, 0x30]);
    pub const GREY: Self = Self::solid([0x5b, 0x65, 0x73]);
    pub const ALARM: Self = Self::solid([0xc6, 0x2f, 0x2f]);
    /// Apart for colour-blind readers too, and none is the colour of alarm.
    pub const CHAINS: [Self; 8] = [
        Self::solid([0x00, 0x72, 0xb2]),
        Self::solid([0xe6, 0x9f, 0x00]),
        Self::solid([0x00, 0x9e, 0x73]),
        Self::solid([0xcc, 0x79, 0xa7]),
        Self::solid([0x56, 0xb4, 0xe9]),
        Self::solid([0x7a, 0x5c, 0x2e]),
        Self::solid([0x5e, 0x3c, 0x99]),
        Self::solid([0x77, 0x77, 0x77]),
    ];

    const fn solid(rgb: [u8; 3]) -> Self {
        Self { rgb, opacity: 1.0 }
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    /// An entry of a legend; `label` is markup.
    pub fn key(self, label: &str) -> String {
        let ([red, green, blue], opacity) = (self.rgb, self.opacity);
        format!("<span class=\"key\"><i style=\"background:rgba({red},{green},{blue},{opacity})\"></i>{label}</span>")
    }

    fn colour(self) -> plotters::style::RGBAColor {
        RGBColor(self.rgb[0], self.rgb[1], self.rgb[2]).mix(self.opacity)
    }
}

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
}

/// What stands beside the vertical axis.
pub(super) enum Side {
    Nothing,
    Numbers,
    /// Labels at 0, -1, -2 and so on.
    Labels(Vec<String>),
}

/// Marks on linear axes that span them all. Points that are not finite are left out.
pub(super) struct Figure {
    size: (u32, u32),
    side: Side,
    marks: Vec<(Mark, Ink, Vec<Point>)>,
    /// Whether the horizontal axis has numbers.
    pub x_numbers: bool,
    /// Whether it has only whole ones.
    pub x_whole: bool,
}

impl Figure {
    pub fn new(width: u32, height: u32, side: Side) -> Self {
        Self { size: (width, height), side, marks: Vec::new(), x_numbers: true, x_whole: false }
    }

    fn mark(&mut self, mark: Mark, ink: Ink, points: &mut dyn Iterator<Item = Point>) {
        let finite = points.filter(|(x, y)| x.is_finite() && y.is_finite());
        self.marks.push((mark, ink, finite.collect()));
    }

    pub fn line(&mut self, ink: Ink, width: f64, points: impl IntoIterator<Item = Point>) {
        self.mark(Mark::Line { width }, ink, &mut points.into_iter());
    }

    pub fn area(&mut self, ink: Ink, outline: impl IntoIterator<Item = Point>) {
        self.mark(Mark::Area, ink, &mut outline.into_iter());
    }

    pub fn dots(&mut self, ink: Ink, radius: f64, points: impl IntoIterator<Item = Point>) {
        self.mark(Mark::Dots { radius }, ink, &mut points.into_iter());
    }

    /// It does not widen the axes, and leaves out what lies beyond them.
    pub fn rug(&mut self, ink: Ink, places: impl IntoIterator<Item = f64>) {
        self.mark(Mark::Rug, ink, &mut places.into_iter().map(|x| (x, 0.0)));
    }

    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        let drawn = self.draw(&mut svg);
        drawn.map_err(|error| Error::new(ErrorKind::Other, format!("a plot could not be drawn: {error}")))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let points = || self.marks.iter().filter(|mark| !matches!(mark.0, Mark::Rug)).flat_map(|mark| &mark.2);
        let (x, mut y) = (Axis::spanning(points().map(|p| p.0)), Axis::spanning(points().map(|p| p.1)));
        let (labels, side_characters) = match &self.side {
            Side::Nothing => (Vec::new(), 0),
            Side::Numbers => (Vec::new(), y.label(y.low.round()).len().max(y.label(y.high.round()).len()).max(4) + 1),
            Side::Labels(labels) => {
                y = Axis::plain(0.4 - labels.len() as f64, 0.6);
                let labels: Vec<_> = labels.iter().map(|label| shortened(label, LONGEST_LABEL)).collect();
                let widest = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
                (labels, widest + 1)
            }
        };
        let zoomed = |length: f64| (length * f64::from(ZOOM)).round() as u32;
        let root = SVGBackend::with_string(svg, (self.size.0 * ZOOM, self.size.1 * ZOOM)).into_drawing_area();
        let x_offset = x.offset().filter(|_| self.x_numbers);
        let y_offset = y.offset().filter(|_| matches!(self.side, Side::Numbers));
        let margin = |offset: &Option<String>| zoomed(if offset.is_some() { 19.0 } else { 4.0 });
        let mut chart = ChartBuilder::on(&root)
            .margin_top(margin(&y_offset))
            .margin_bottom(margin(&x_offset))
            .margin_left(zoomed(4.0))
            .margin_right(zoomed(14.0))
            .x_label_area_size(zoomed(18.0))
            .y_label_area_size(zoomed(8.0 + 7.2 * side_characters as f64))
            .build_cartesian_2d(x.low..x.high, y.low..y.high)?;
        let font = ("sans-serif", f64::from(14 * ZOOM)).into_font().color(&Ink::GREY.colour());
        let x_label = |&tick: &f64| {
            Some(x.label(tick)).filter(|text| !(self.x_whole && text.contains('.') && !text.contains('e')))
        };
        let x_characters = x.label(x.high.round()).len().max(3) + 5;
        let mut mesh = chart.configure_mesh();
        if !matches!(self.side, Side::Numbers) {
            mesh.disable_y_axis().disable_y_mesh();
        }
        mesh.x_labels(if self.x_numbers { (self.size.0 as usize / (6 * x_characters)).max(3) } else { 0 })
            .y_labels(5)
            .max_light_lines(0)
            .bold_line_style(Ink::GREY.faded(0.12).colour().stroke_width(ZOOM))
            .axis_style(Ink::GREY.faded(0.5).colour().stroke_width(ZOOM))
            .set_all_tick_mark_size(zoomed(3.0))
            .label_style(font.clone())
            .x_label_formatter(&|tick| x_label(tick).unwrap_or_default())
            .y_label_formatter(&|&tick| y.label(tick))
            .draw()?;

        let far_corner = ((self.size.0 * ZOOM - zoomed(14.0)) as i32, (self.size.1 * ZOOM - zoomed(9.0)) as i32);
        let near_corner = (zoomed(4.0) as i32, zoomed(9.0) as i32);
        for (offset, at, side) in [(x_offset, far_corner, HPos::Right), (y_offset, near_corner, HPos::Left)] {
            if let Some(offset) = offset {
                root.draw(&Text::new(offset, at, font.pos(Pos::new(side, VPos::Center))))?;
            }
        }
        let place = |point: &Point| chart.backend_coord(&(x.scaled(point.0), y.scaled(point.1)));
        for (row, label) in labels.into_iter().enumerate() {
            let (left, level) = chart.backend_coord(&(x.low, -(row as f64)));
            let style = font.pos(Pos::new(HPos::Right, VPos::Center));
            root.draw(&Text::new(label, (left - zoomed(4.0) as i32, level), style))?;
        }
        for (mark, ink, points) in self.marks.iter().filter(|mark| !mark.2.is_empty()) {
            let (colour, places) = (ink.colour(), points.iter().map(place));
            match *mark {
                Mark::Line { width } => {
                    root.draw(&PathElement::new(places.collect::<Vec<_>>(), colour.stroke_width(zoomed(width))))?;
                }
                Mark::Area => root.draw(&Polygon::new(places.collect::<Vec<_>>(), colour.filled()))?,
                Mark::Dots { radius } => {
                    places
                        .into_iter()
                        .try_for_each(|at| root.draw(&Circle::new(at, zoomed(radius), colour.filled())))?;
                }
                Mark::Rug => {
                    for along in points.iter().map(|p| x.scaled(p.0)).filter(|at| (x.low..=x.high).contains(at)) {
                        let (across, floor) = chart.backend_coord(&(along, y.low));
                        let stroke = vec![(across, floor), (across, floor - zoomed(7.0) as i32)];
                        root.draw(&PathElement::new(stroke, colour.stroke_width(ZOOM)))?;
                    }
                }
            }
        }
        Ok(root.present()?)
    }
}
