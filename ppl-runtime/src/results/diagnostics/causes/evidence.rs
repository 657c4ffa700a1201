//! The draws in which causes are sought: those of a few dozen elements and of `lp`, chain by chain.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::estimates::{Estimator, Halves, Mixing, must_move};
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::scan::{Selection, sampled_arrays, statistic};
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::values::DataType;

const MOST_SUSPECTS: usize = 32;
/// Chains are thinned to about this many draws in all.
const MOST_DRAWS: usize = 4096;
/// A shorter chain cannot show whether it has settled.
pub(super) const FEWEST_DRAWS: usize = 40;

/// One number of a variable.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub array: &'a Array,
    pub index: usize,
}

impl Element<'_> {
    pub(super) fn name(&self) -> String {
        self.array.element_name(self.index)
    }

    /// Whether it is a real that the sampler moves, not one that follows from others.
    pub(super) fn is_parameter(&self) -> bool {
        must_move(self.array, self.index) && self.array.layout.data_type == DataType::Real
    }
}

pub(super) struct Evidence<'a> {
    /// Their draws are all finite.
    pub suspects: Vec<Element<'a>>,
    pub chains: Vec<ChainDraws>,
    /// Parameters whose draws are mostly infinite.
    pub overflowed: Vec<Element<'a>>,
}

pub(super) struct ChainDraws {
    pub number: usize,
    /// One for each suspect.
    pub series: Vec<Series>,
    pub lp: Option<Series>,
}

/// One quantity along one chain.
pub(super) struct Series {
    pub draws: Vec<f64>,
    /// The 5% quantile.
    pub low: f64,
    pub median: f64,
    /// The 95% quantile.
    pub high: f64,
    /// Of this chain by itself.
    pub mixing: Mixing,
}

impl Series {
    fn new(draws: &[f64], halves: &Halves, estimator: &mut Estimator) -> Self {
        let mut sorted = draws.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let [low, median, high] = [0.05, 0.5, 0.95].map(|probability| quantile(&sorted, probability));
        Self { draws: draws.to_vec(), low, median, high, mixing: estimator.mixing(halves, draws) }
    }

    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    /// Whether the chain has crossed its own range many times.
    pub fn has_settled(&self) -> bool {
        self.mixing.r_hat < 1.1 && self.mixing.ess_bulk >= 20.0
    }
}

impl<'a> Evidence<'a> {
    pub fn gather(posterior: &'a Group, stats: Option<&Group>, worst: &[Element<'a>]) -> Result<Self> {
        let selection = Selection::thinned(posterior, (MOST_DRAWS / posterior.chains().len().max(1)).max(200));
        let is_finite = |draws: &Vec<f64>| draws.iter().all(|draw| draw.is_finite());
        let (mut suspects, mut columns, mut overflowed) = (Vec::new(), Vec::new(), Vec::new());
        for element in choose(posterior, worst) {
            let column = selection.column(element.array, element.index)?;
            if is_finite(&column) {
                suspects.push(element);
                columns.push(column);
            } else if element.is_parameter() && 2 * column.iter().filter(|x| x.is_infinite()).count() > column.len() {
                overflowed.push(element);
            }
        }
        let lp = stats.filter(|stats| are_aligned(posterior, stats)).and_then(|stats| statistic(stats, "lp"));
        let lp = lp.map(|lp| selection.column(lp, 0)).transpose()?.filter(is_finite);
        let (mut chains, mut end, mut estimator) = (Vec::new(), 0, Estimator::default());
        for (chain, length) in posterior.chains().iter().zip(selection.lengths()) {
            end += length;
            if length >= FEWEST_DRAWS {
                let halves = Halves::new(&[length]);
                let mut part = |column: &Vec<f64>| Series::new(&column[end - length..end], &halves, &mut estimator);
                let series = columns.iter().map(&mut part).collect();
                chains.push(ChainDraws { number: chain.number, series, lp: lp.as_ref().map(part) });
            }
        }
        Ok(Self { suspects, chains, overflowed })
    }

    /// One suspect along each chain.
    pub fn series(&self, suspect: usize) -> impl Iterator<Item = &Series> {
        self.chains.iter().map(move |chain| &chain.series[suspect])
    }
}

/// Whether the statistics are those of these draws.
pub(super) fn are_aligned(posterior: &Group, stats: &Group) -> bool {
    let [ours, theirs] = [posterior, stats].map(|group| group.chains().iter().map(|chain| (chain.number, chain.draws)));
    ours.eq(theirs)
}

/// The variables take turns, so that a long one cannot crowd out an intercept. Deep trees alone single out
/// no element, so any room that is left goes to the first elements of each variable.
fn choose<'a>(posterior: &'a Group, worst: &[Element<'a>]) -> Vec<Element<'a>> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let mut turns = Vec::new();
    for &element in worst {
        let turn = seen.entry(element.array.name()).or_default();
        turns.push(((false, *turn, !element.is_parameter()), element));
        *turn += 1;
    }
    for array in sampled_arrays(posterior) {
        let first = (0..array.draw_size().min(MOST_SUSPECTS)).map(|index| Element { array, index });
        turns.extend(first.filter(Element::is_parameter).map(|element| ((true, element.index, false), element)));
    }
    turns.arrange_by_key(|(turn, _)| *turn);
    let mut chosen: Vec<Element> = Vec::new();
    for (_, element) in turns.into_iter().filter(|(_, element)| !element.array.layout.circular) {
        if chosen.len() == MOST_SUSPECTS {
            break;
        }
        if !chosen.iter().any(|other| std::ptr::eq(other.array, element.array) && other.index == element.index) {
            chosen.push(element);
        }
    }
    let place = |element: &Element| posterior.arrays.iter().position(|array| std::ptr::eq(array, element.array));
    chosen.sort_by_cached_key(|element| (place(element), element.index));
    chosen
}
