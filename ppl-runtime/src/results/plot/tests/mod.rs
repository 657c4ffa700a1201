//! Plots of hand-made draws, read back from their SVG.

mod awkward;
mod geometry;
mod mistakes;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, StandardNormal};

use super::Plot;
use super::canvas::Point;
use super::ink::Ink;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;

/// Each value is made from the position of its element and a standard normal.
fn draws(name: &str, shape: &[usize], value: impl Fn(usize, f64) -> f64) -> Array {
    let (mut rng, size) = (Xoshiro256PlusPlus::seed_from_u64(1), shape[2..].iter().product::<usize>());
    let values = (0..shape.iter().product()).map(|at: usize| value(at % size, StandardNormal.sample(&mut rng)));
    Array::from_draws(name, shape, Vec::from_iter(values)).unwrap()
}

fn labelled<S: Into<String>>(array: Array, labels: impl IntoIterator<Item = S>) -> Array {
    array.with_dims(&["J"]).unwrap().with_labels("J", labels).unwrap()
}

fn checked(replicated: Array, observed: Vec<f64>) -> Trace {
    let observed = Array::from_data(replicated.name(), &replicated.shape()[2..], observed).unwrap();
    Trace::new().with("posterior_predictive", replicated).unwrap().with("observed_data", observed).unwrap()
}

struct Shape {
    tag: String,
    colour: String,
    points: Vec<Point>,
    text: String,
}

struct Picture {
    size: Point,
    bytes: usize,
    shapes: Vec<Shape>,
}

impl Picture {
    /// It fails unless the SVG is well-formed, holds only plain shapes, and has them all on the page.
    #[track_caller]
    fn of(plot: &Plot) -> Self {
        let svg = plot.to_svg().unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let root = document.root_element();
        assert!(root.has_tag_name(("http://www.w3.org/2000/svg", "svg")));
        let number = |node: roxmltree::Node, name: &str| node.attribute(name).unwrap().parse::<f64>().unwrap();
        let size = (number(root, "width"), number(root, "height"));
        let zoom = root.attribute("viewBox").unwrap().split(' ').nth(2).unwrap().parse::<f64>().unwrap() / size.0;
        let shape = |node: roxmltree::Node| {
            let pair =
                |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap())).unwrap();
            let points: Vec<Point> = match node.tag_name().name() {
                "circle" => vec![(number(node, "cx"), number(node, "cy"))],
                "text" | "rect" => vec![(number(node, "x"), number(node, "y"))],
                "polyline" | "polygon" => node.attribute("points").unwrap().split_whitespace().map(pair).collect(),
                other => panic!("the picture has a `{other}`"),
            };
            let points = Vec::from_iter(points.into_iter().map(|(x, y)| (x / zoom, y / zoom)));
            assert!(points.iter().all(|(x, y)| (0.0..=size.0).contains(x) && (0.0..=size.1).contains(y)), "{node:?}");
            let colour =
                ["fill", "stroke"].iter().find_map(|name| node.attribute(*name).filter(|value| *value != "none"));
            let text = node.text().unwrap_or_default().trim().to_owned();
            Shape { tag: node.tag_name().name().to_owned(), colour: colour.unwrap().to_owned(), points, text }
        };
        let shapes = root.descendants().skip(1).filter(roxmltree::Node::is_element).map(shape).collect();
        Self { size, bytes: svg.len(), shapes }
    }

    /// The points of each shape of one kind and colour. Those of the legend come first.
    fn all(&self, tag: &str, Ink { rgb: [red, green, blue], .. }: Ink) -> Vec<&[Point]> {
        let colour = format!("#{red:02X}{green:02X}{blue:02X}");
        self.shapes
            .iter()
            .filter(|shape| shape.tag == tag && shape.colour == colour)
            .map(|shape| &shape.points[..])
            .collect()
    }

    fn says(&self, words: &str) -> bool {
        let texts = self.shapes.iter().filter(|shape| shape.tag == "text");
        Vec::from_iter(texts.map(|shape| shape.text.as_str())).join(" ").contains(words)
    }

    #[track_caller]
    fn place_of(&self, text: &str) -> Point {
        self.shapes.iter().find(|shape| shape.text == text).unwrap_or_else(|| panic!("no text is `{text}`")).points[0]
    }

    /// What a reader makes of a point, by two numbers on the horizontal axis and two on the vertical one.
    fn read(&self, (x, y): Point, across: [f64; 2], up: [f64; 2]) -> Point {
        (self.read_across(x, across), self.read_along(y, up, |place| place.1))
    }

    fn read_across(&self, x: f64, ticks: [f64; 2]) -> f64 {
        self.read_along(x, ticks, |place| place.0)
    }

    fn read_along(&self, at: f64, ticks: [f64; 2], side: fn(Point) -> f64) -> f64 {
        let [from, to] = ticks.map(|tick| side(self.place_of(&tick.to_string())));
        ticks[0] + (ticks[1] - ticks[0]) * (at - from) / (to - from)
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected} ± {tolerance}");
}
