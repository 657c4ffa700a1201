//! What one side of a figure shows, and which ticks there is room for.

use std::sync::Arc;

use super::axis::Axis;
use super::text::Font;
use crate::results::trace::array::Array;
use crate::results::trace::values::DataType;

/// The least distance between two lines of text.
pub(super) const LINE: f64 = 14.0;
/// The most room for the label of a state.
const WIDEST_STATE: f64 = 150.0;

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Ticks {
    None,
    #[default]
    Numbers,
    Whole,
    /// The labels of the whole numbers from the first on.
    States(f64, Arc<[String]>),
    /// Labels that are already fitted, at 0, -1, -2 and so on.
    Rows(Vec<String>),
}

impl Ticks {
    /// What suits the values of an array.
    pub fn of(array: &Array) -> Self {
        let coding = &array.layout.coding;
        match &coding.categories {
            Some((_, labels)) if !labels.is_empty() => Self::States(coding.first(), Arc::clone(labels)),
            _ if array.layout.data_type == DataType::Real => Self::Numbers,
            _ => Self::Whole,
        }
    }

    /// The value of the first state and the labels of all, if there are no more than `most`.
    pub fn few_states(&self, most: usize) -> Option<(f64, &[String])> {
        match self {
            Self::States(first, labels) if labels.len() <= most => Some((*first, labels)),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Scale {
    pub ticks: Ticks,
    pub title: String,
    /// The values at its ends. Without them it spans all marks.
    pub span: Option<[f64; 2]>,
    /// Whether its ticks go without text, because a neighbour has it.
    pub is_silent: bool,
}

impl Scale {
    pub(super) fn axis(&self, values: impl Iterator<Item = f64>) -> Axis {
        match (&self.ticks, self.span) {
            (Ticks::Rows(labels), _) => Axis::plain(0.4 - labels.len() as f64, 0.6),
            (Ticks::States(..), Some([low, high])) => Axis::plain(low - 0.5, high + 0.5),
            (Ticks::States(first, labels), None) => Axis::plain(first - 0.5, first + labels.len() as f64 - 0.5),
            (_, Some(span)) => Axis::spanning(span.into_iter().filter(|value| value.is_finite())),
            (_, None) => Axis::spanning(values.filter(|value| value.is_finite())),
        }
    }

    pub(super) fn has_text(&self) -> bool {
        !self.is_silent && self.ticks != Ticks::None
    }

    pub(super) fn offset(&self, axis: &Axis) -> Option<String> {
        axis.offset().filter(|_| self.has_text())
    }

    pub(super) fn font(&self) -> Font {
        if matches!(self.ticks, Ticks::Rows(_) | Ticks::States(..)) { Font::LABEL } else { Font::SMALL }
    }

    /// How far along each tick lies, and its text. No two texts touch on a side of this length.
    pub(super) fn ticks(&self, axis: &Axis, length: f64, is_horizontal: bool) -> Vec<(f64, String)> {
        match &self.ticks {
            Ticks::None => Vec::new(),
            Ticks::Numbers | Ticks::Whole => self.numbers(axis, length, is_horizontal),
            Ticks::States(first, labels) => states(axis, *first, labels, length, is_horizontal),
            Ticks::Rows(labels) => {
                labels.iter().zip(0..).map(|(label, row)| (axis.share(-f64::from(row)), label.clone())).collect()
            }
        }
    }

    fn numbers(&self, axis: &Axis, length: f64, is_horizontal: bool) -> Vec<(f64, String)> {
        let is_fraction = |text: &str| text.contains('.') && !text.contains('e') || text.contains("e-");
        let (mut crowded, mut step) = (Vec::new(), 1);
        for most in (2..=10).rev() {
            let mut ticks = axis.ticks(most);
            ticks.retain(|(_, text)| self.ticks != Ticks::Whole || !is_fraction(text));
            let widest = ticks.iter().map(|(_, text)| Font::SMALL.width(text)).fold(0.0, f64::max);
            let gap = if is_horizontal { (widest + 16.0).max(0.1 * length) } else { 22.0_f64.max(0.12 * length) };
            match &ticks[..] {
                [first, second, ..] if (second.0 - first.0) * length < gap => {
                    step = ((gap / (second.0 - first.0) / length).ceil() as usize).min(ticks.len() - 1);
                    crowded = ticks;
                }
                // One number alone gives no scale, so some of a closer set stand in.
                [] | [_] if !crowded.is_empty() => break,
                _ => return ticks,
            }
        }
        let through_zero = crowded.iter().position(|(_, text)| text == "0").map(|zero| zero % step);
        let first = through_zero.filter(|first| first + step < crowded.len()).unwrap_or(0);
        crowded.into_iter().skip(first).step_by(step).collect()
    }
}

/// All states if their labels stay readable, and otherwise every so many.
fn states(axis: &Axis, first: f64, labels: &[String], length: f64, is_horizontal: bool) -> Vec<(f64, String)> {
    const NARROWEST: f64 = 48.0;
    const GAP: f64 = 8.0;
    let slot = (axis.share(first + 1.0) - axis.share(first)) * length;
    let placed = labels.iter().zip(0..).map(|(label, at)| (axis.share(first + f64::from(at)), label));
    let placed = Vec::from_iter(placed.filter(|(share, _)| (0.0..=1.0).contains(share)));
    let widest = placed.iter().map(|(_, label)| Font::LABEL.width(label)).fold(0.0, f64::max).min(WIDEST_STATE);
    let (step, room) = match is_horizontal {
        true if slot >= NARROWEST => (1.0, slot - GAP),
        true => (((widest + GAP) / slot).ceil(), widest),
        false => ((LINE / slot).ceil(), WIDEST_STATE),
    };
    let kept = placed.into_iter().step_by((step as usize).max(1));
    kept.map(|(share, label)| (share, Font::LABEL.fitted(label, room))).collect()
}
