//! What the user chose for a plot.

use super::figure::Figure;
use super::ink::Ink;
use super::inputs::Given;
use crate::results::trace::array::Array;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(super) title: Option<String>,
    pub(super) x_label: Option<String>,
    pub(super) y_label: Option<String>,
    pub(super) size: Option<(u32, u32)>,
    pub(super) probability: Option<f64>,
    pub(super) references: Vec<f64>,
    pub(super) label: Option<String>,
    pub(super) overlays: Vec<(String, Given)>,
    pub(super) points: Vec<[Array; 2]>,
    pub(super) is_sorted: bool,
    pub(super) is_prior: bool,
}

impl Options {
    /// That of a summary, unless another was chosen.
    pub(super) fn probability(&self) -> f64 {
        self.probability.unwrap_or(0.89)
    }

    /// The methods that set what only some kinds of plot have.
    pub(super) fn particular(&self) -> impl Iterator<Item = &'static str> {
        let uses = [
            ("probability", self.probability.is_some()),
            ("reference", !self.references.is_empty()),
            ("label", self.label.is_some()),
            ("overlay", !self.overlays.is_empty()),
            ("points", !self.points.is_empty()),
            ("sorted", self.is_sorted),
            ("prior", self.is_prior),
        ];
        uses.into_iter().filter_map(|(method, is_used)| is_used.then_some(method))
    }

    /// Gives a figure the chosen labels, and the reference lines by `Figure::vertical` or `Figure::horizontal`.
    pub(super) fn finish(&self, figure: &mut Figure, rule: fn(&mut Figure, Ink, f64, f64)) {
        for (scale, label) in [(&mut figure.x, &self.x_label), (&mut figure.y, &self.y_label)] {
            label.iter().for_each(|label| scale.title.clone_from(label));
        }
        self.add_references(figure, rule);
    }

    pub(super) fn add_references(&self, figure: &mut Figure, rule: fn(&mut Figure, Ink, f64, f64)) {
        self.references.iter().for_each(|&value| rule(figure, Ink::DARK.faded(0.7), 1.0, value));
    }
}
