//! The names and axes of what cross-validation leaves out.

use super::tally::LeftOut;
use crate::base::sorting::Arrange;
use crate::base::wording::quoted_list;
use crate::results::trace::array::Array;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;

/// The elements of some variables, one after another.
pub(crate) struct Rows<'a> {
    /// Only their names, axes and labels count.
    arrays: Vec<Array>,
    pub(super) figures: &'a [LeftOut],
}

impl<'a> Rows<'a> {
    pub fn new(layouts: Vec<Layout>, figures: &'a [LeftOut]) -> Self {
        let blank = |layout: Layout| {
            let zeros = vec![0.0; layout.size()];
            layout.filled(zeros)
        };
        Self { arrays: layouts.into_iter().map(blank).collect(), figures }
    }

    fn elements(&self) -> impl Iterator<Item = (&Array, usize)> {
        self.arrays.iter().flat_map(|array| (0..array.draw_size()).map(move |element| (array, element)))
    }

    pub fn name(&self, row: usize) -> String {
        self.elements().nth(row).map(|(array, element)| row_name(array, element)).unwrap_or_default()
    }

    /// One variable's own axes, or else a single axis that is labelled with the elements of all.
    pub(super) fn layout(&self, name: &str) -> Layout {
        if let [array] = &self.arrays[..] {
            return Layout { name: name.to_owned(), ..array.layout.clone() };
        }
        let labels = Vec::from_iter(self.elements().map(|(array, element)| row_name(array, element)));
        Layout::scalar(name, DataType::Real).axis("observation", labels.len(), Some(labels.into()))
    }

    /// Names those whose estimates cannot be relied on, the worst first. `noun` is what they are.
    pub(super) fn heavy_tails(&self, limit: f64, noun: &str, remedy: &str) -> Option<String> {
        let shapes = self.figures.iter().map(|row| if row.pareto_k.is_nan() { f64::INFINITY } else { row.pareto_k });
        let mut heavy = Vec::from_iter(shapes.zip(self.elements()).filter(|&(shape, _)| shape > limit));
        heavy.arrange_by(|a, b| b.0.total_cmp(&a.0));
        let names = quoted_list(heavy.iter().map(|(_, (array, element))| row_name(array, *element)));
        (!heavy.is_empty()).then(|| {
            format!(
                "Pareto k is above {limit:.2} or unknown for {} of {} {noun}, so elpd may be too high: {names}. Each \
                 moves the posterior a lot: check it, and {remedy}",
                heavy.len(),
                self.figures.len()
            )
        })
    }
}

/// Where data has gaps, what was seen lies along one axis, whose labels are already whole names such as `y[3]`.
pub(super) fn row_name(array: &Array, element: usize) -> String {
    let is_whole = |label: &&String| label.strip_prefix(array.name()).is_some_and(|rest| rest.starts_with('['));
    let label = if let [Some(labels)] = &array.layout.labels[array.leading()..] { labels.get(element) } else { None };
    label.filter(is_whole).map_or_else(|| array.element_name(element), String::clone)
}
