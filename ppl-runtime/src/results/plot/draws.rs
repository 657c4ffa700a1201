//! The draws of an array, element by element and without their padding.

use super::divergences::Divergences;
use super::scale::Ticks;
use super::window::are_whole;
use crate::base::error::{Result, refusal};
use crate::results::diagnostics::circle;
use crate::results::diagnostics::scan::Selection;
use crate::results::trace::array::{Array, Block};
use crate::results::trace::chain::Chain;
use crate::results::trace::group::Group;

/// An array over `[chain, draw, ..]`, whose values may be on disk.
pub(crate) struct Draws {
    pub array: Array,
    /// It holds only the chains.
    group: Group,
}

/// The draws of one element.
#[derive(Clone)]
pub(crate) struct Element {
    pub name: String,
    pub ticks: Ticks,
    /// Chain after chain.
    pub values: Vec<f64>,
    /// Its values at the places of [`Divergences`].
    pub divergent: Vec<f64>,
    /// How many draws each value stands for.
    pub stride: usize,
    /// An angle is shown within half a turn of this, so that the ends of a plot do not split its mass.
    pub direction: Option<f64>,
    lengths: Vec<usize>,
}

impl Draws {
    pub fn within(group: &Group, array: &Array) -> Self {
        Self { array: array.clone(), group: Group::new(group.name()).with_chains(group.chains().to_vec()) }
    }

    /// Those of an array that has left its trace. It is an error if there are none.
    pub fn of(array: &Array) -> Result<Self> {
        let mut sampled = array.clone();
        if array.dims().first().is_some_and(|dim| dim == "draw") {
            sampled.layout = sampled.layout.led_by(&[("chain", 1)]);
        }
        if !sampled.is_sampled() {
            return Err(refusal(format!(
                "`{array:?}` has no axis `draw`: plot the draws, not data or a statistic of them"
            )));
        }
        let draws = Self::within(&Group::new("").with_arrays([sampled.clone()]), &sampled);
        match (draws.count(), sampled.draw_size()) {
            (0, _) => Err(refusal(format!("`{array:?}` has no draws"))),
            (_, 0) => Err(refusal(format!("`{array:?}` has no elements"))),
            _ => Ok(draws),
        }
    }

    pub fn chains(&self) -> &[Chain] {
        self.group.chains()
    }

    pub fn count(&self) -> usize {
        self.chains().iter().map(|chain| chain.draws).sum()
    }

    /// The position of the chain and the draw, for each draw.
    pub fn places(&self) -> Vec<(usize, usize)> {
        let chains = self.chains().iter().enumerate();
        chains.flat_map(|(position, chain)| (0..chain.draws).map(move |draw| (position, draw))).collect()
    }

    /// `None` unless the array came from a fit that recorded them.
    pub fn divergences(&self) -> Result<Option<Divergences>> {
        let flags = self.array.origin.get().and_then(|origin| origin.diverging.get());
        flags.map(|flags| Divergences::find(flags, self.chains())).transpose()
    }

    /// The labels or positions of an element, such as `Aitkin` or `1, 0`. A scalar has none.
    pub fn index(&self, element: usize) -> Option<String> {
        index_of(&self.array, element)
    }

    pub fn element(&self, element: usize) -> Result<Element> {
        self.thinned(element, usize::MAX, None)
    }

    /// At most `most` draws of each chain.
    pub fn thinned(&self, element: usize, most: usize, divergences: Option<&Divergences>) -> Result<Element> {
        let selection = Selection::thinned(&self.group, most);
        let mut found = Element {
            name: self.array.element_name(element),
            ticks: Ticks::of(&self.array),
            values: selection.column(&self.array, element)?,
            divergent: Vec::new(),
            stride: selection.stride(),
            direction: None,
            lengths: selection.lengths(),
        };
        // Arithmetic makes reals of counts, but a constant that happens to be whole is no count.
        let varies = found.values.windows(2).any(|pair| (pair[0] - pair[1]).abs() > 0.0);
        if found.ticks == Ticks::Numbers && varies && are_whole(&found.values) {
            found.ticks = Ticks::Whole;
        }
        if let Some(divergences) = divergences.filter(|found| !found.places.is_empty()) {
            found.divergent = self.read(element..element + 1, &divergences.places)?;
        }
        if self.array.layout.circular {
            found.turn_to(circle::mean_direction(&found.values));
        }
        Ok(found)
    }

    /// Some elements at some places, as `[element][place]`.
    pub fn read(&self, elements: std::ops::Range<usize>, places: &[(usize, usize)]) -> Result<Vec<f64>> {
        let (chains, mut values) = (places.iter().map(|&(chain, draw)| (chain, draw..draw + 1)).collect(), Vec::new());
        self.array.read_block(&Block { elements, chains, stride: 1 }, &mut values)?;
        Ok(values)
    }
}

impl Element {
    pub fn chains(&self) -> impl Iterator<Item = &[f64]> {
        let mut rest = &self.values[..];
        self.lengths.iter().map(move |&length| rest.split_off(..length).unwrap_or_default())
    }

    /// Takes angles within half a turn of a direction.
    pub fn turn_to(&mut self, direction: f64) {
        self.values.iter_mut().chain(&mut self.divergent).for_each(|angle| *angle = circle::near(direction, *angle));
        self.direction = Some(direction);
    }
}

/// What stands between the brackets of an element's name.
pub(crate) fn index_of(array: &Array, element: usize) -> Option<String> {
    let name = array.element_name(element);
    Some(name.strip_prefix(array.name())?.strip_prefix('[')?.strip_suffix(']')?.to_owned())
}
