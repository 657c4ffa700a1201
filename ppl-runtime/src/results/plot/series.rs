//! The arrays of a plot, and the overlays that match them element by element.

use std::collections::HashMap;

use super::divergences::Divergences;
use super::draws::{Draws, Element};
use super::ink::Ink;
use super::inputs::Given;
use super::omissions::Omissions;
use super::options::Options;
use super::scale::Ticks;
use super::sheet::{Sheet, Swatch};
use super::text::Font;
use crate::base::error::{Result, refusal};
use crate::base::wording::hint;
use crate::results::trace::array::Array;

/// What is drawn in one colour.
pub(super) struct Series {
    pub label: String,
    pub ink: Ink,
    pub arrays: Vec<Draws>,
    /// The position of the array and the element in it, in the order of the plot's first series.
    elements: Vec<(usize, usize)>,
}

impl Series {
    /// The plot's own arrays, which may have at most `most` elements, and then its overlays.
    pub fn all(given: &Given, options: &Options, most: usize) -> Result<Vec<Self>> {
        let mut first = Self::new(given, Ink::MAIN)?;
        let count: usize = first.arrays.iter().map(|draws| draws.array.draw_size()).sum();
        if count > most {
            return Err(refusal(format!(
                "it shows at most {most} elements, but was given {count}: pick some with `select` or `at`, or \
                 draw a long array with `band`"
            )));
        }
        first.elements = first.every_element().collect();
        options.label.iter().for_each(|label| first.label.clone_from(label));
        if options.overlays.len() >= Ink::SERIES.len() {
            let (most, count) = (Ink::SERIES.len() - 1, options.overlays.len());
            return Err(refusal(format!("it shows at most {most} overlays, but was given {count}")));
        }
        let mut all = vec![first];
        for ((label, given), &ink) in options.overlays.iter().zip(&Ink::SERIES[1..]) {
            let mut overlay = Self { label: label.clone(), ..Self::new(given, ink)? };
            overlay.elements = overlay.matching(&all[0])?;
            all.push(overlay);
        }
        Ok(all)
    }

    fn new(given: &Given, ink: Ink) -> Result<Self> {
        let arrays =
            given.iter().map(|array| Draws::of(array.as_ref().map_err(refusal)?)).collect::<Result<Vec<_>>>()?;
        let first = &arrays.first().ok_or_else(|| refusal("the list of arrays is empty"))?.array;
        let label = first.origin.get().map_or(first.name().to_owned(), |origin| origin.group.replace('_', " "));
        Ok(Self { label, ink, arrays, elements: Vec::new() })
    }

    fn every_element(&self) -> impl Iterator<Item = (usize, usize)> {
        let arrays = self.arrays.iter().enumerate();
        arrays.flat_map(|(array, draws)| (0..draws.array.draw_size()).map(move |element| (array, element)))
    }

    /// Its element for each of the first series'. One array matches another by labels, whatever their names.
    fn matching(&self, first: &Self) -> Result<Vec<(usize, usize)>> {
        let (own, theirs) = (&self.arrays[0].array, &first.arrays[0].array);
        let is_one_to_one =
            self.arrays.len() == 1 && first.arrays.len() == 1 && own.dims().len() == theirs.dims().len();
        let key = |series: &Self, (array, element): (usize, usize)| match is_one_to_one {
            true => series.arrays[array].index(element).unwrap_or_default(),
            false => series.arrays[array].array.element_name(element),
        };
        let is_alike = is_one_to_one && self.pairs_by_position(own, theirs)?;
        let known: HashMap<String, _> =
            self.every_element().filter(|_| !is_alike).map(|at| (key(self, at), at)).collect();
        let find = |&wanted: &(usize, usize)| {
            let (label, array) = (&self.label, &first.arrays[wanted.0].array);
            let found = if is_alike { Some(wanted) } else { known.get(&key(first, wanted)).copied() };
            let Some(found) = found else {
                let keys = Vec::from_iter(self.every_element().map(|at| key(self, at)));
                let (name, hint) =
                    (array.element_name(wanted.1), hint(&key(first, wanted), keys.iter().map(String::as_str)));
                return Err(refusal(format!("the overlay `{label}` has nothing to match `{name}`; {hint}")));
            };
            match (&self.arrays[found.0].array.layout.coding, &array.layout.coding) {
                (own, theirs) if own.categories.is_some() && theirs.categories.is_some() && own != theirs => Err(
                    refusal(format!("the overlay `{label}` numbers the states of `{}` in another way", array.name())),
                ),
                _ => Ok(found),
            }
        };
        first.elements.iter().map(find).collect()
    }

    /// As in arithmetic, positions stand in for labels that either array lacks.
    fn pairs_by_position(&self, own: &Array, theirs: &Array) -> Result<bool> {
        let mut is_alike = true;
        for (axis, dim) in own.dims().iter().enumerate().skip(2) {
            let labels = Option::zip(own.layout.labels[axis].as_ref(), theirs.layout.labels[axis].as_ref());
            let is_moved = theirs.dims().contains(dim) && theirs.dims()[axis] != *dim;
            if is_moved || labels.is_none() && own.shape()[axis] != theirs.shape()[axis] {
                return Err(refusal(format!(
                    "the overlay `{}` is `{own:?}`, which does not match `{theirs:?}`",
                    self.label
                )));
            }
            is_alike &= labels.is_none_or(|(own, theirs)| own == theirs);
        }
        Ok(is_alike)
    }

    /// The room that the names of its elements need as headings.
    pub fn widest_name(&self) -> f64 {
        self.whole_names().iter().map(|name| Font::HEADING.width(name)).fold(0.0, f64::max)
    }

    /// The names of its elements, each of which fits and differs from the others.
    pub fn names(&self, font: Font, room: f64) -> Vec<String> {
        font.fitted_apart(&self.whole_names(), room)
    }

    pub fn whole_names(&self) -> Vec<String> {
        self.elements.iter().map(|&(array, element)| self.arrays[array].array.element_name(element)).collect()
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// The array that holds one of its elements, and the element's position there.
    pub fn place(&self, at: usize) -> (&Draws, usize) {
        (&self.arrays[self.elements[at].0], self.elements[at].1)
    }

    pub fn element(&self, at: usize, divergences: Option<&Divergences>, omissions: &mut Omissions) -> Result<Element> {
        let (draws, element) = self.place(at);
        let mut element = draws.thinned(element, usize::MAX, divergences)?;
        if self.ink != Ink::MAIN {
            element.name = format!("{} ({})", element.name, self.label);
        }
        omissions.of_chains(draws);
        omissions.count(&element.name, &element.values);
        Ok(element)
    }

    /// The ticks that suit all its arrays.
    pub fn ticks(&self) -> Ticks {
        let mut ticks = self.arrays.iter().map(|draws| Ticks::of(&draws.array));
        let first = ticks.next().unwrap_or_default();
        if ticks.all(|other| other == first) { first } else { Ticks::Numbers }
    }

    /// Those that hold for all its arrays. Arrays of several fits have none in common.
    pub fn divergences(&self) -> Result<Option<Divergences>> {
        let flags = |at: usize| self.arrays[at].array.origin.get().and_then(|origin| origin.diverging.get());
        if (1..self.arrays.len()).all(|at| flags(at) == flags(0)) { self.arrays[0].divergences() } else { Ok(None) }
    }
}

/// One element as each series has it. Only the first has its divergences marked.
pub(super) fn across(
    series: &[Series],
    at: usize,
    divergences: Option<&Divergences>,
    omissions: &mut Omissions,
) -> Result<Vec<(Ink, Element)>> {
    let element =
        |(order, one): (usize, &Series)| Ok((one.ink, one.element(at, divergences.filter(|_| order == 0), omissions)?));
    series.iter().enumerate().map(element).collect()
}

/// Names the colours, if there are several or the user named the only one.
pub(super) fn add_keys(sheet: &mut Sheet, series: &[Series], options: &Options) {
    if series.len() > 1 || options.label.is_some() {
        series.iter().for_each(|one| sheet.key(Swatch::Line { width: 4.0 }, one.ink, &one.label));
    }
}
