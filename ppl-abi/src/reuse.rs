//! What the compiler tells prediction about running a model on data other than the fit's.

use super::info::Axis;

#[derive(Clone, Copy, Debug)]
pub struct Reuse<'a> {
    pub statistics: &'a [Statistic<'a>],
    /// Each variable with something that its definition does, through locals but not through variables.
    pub uses: &'a [(usize, Use)],
}

/// A `#[pinned] let`, or a value that is made from many rows of the data.
#[derive(Debug)]
pub struct Statistic<'a> {
    /// A pin's name, and the entry of `Bound::data` that stands in for it wherever that is not NaN.
    pub pin: Option<(&'a str, usize)>,
    /// Whether `Kernels::statistics` computes it. If not, only its data can be compared.
    pub has_value: bool,
    /// Empty for a scalar, and for an array whose size depends on more than dimensions.
    pub axes: &'a [Axis<'a>],
    /// What it reads, as positions in `ModelInfo::data` and in `ModelInfo::dims`.
    pub data: &'a [usize],
    pub dims: &'a [usize],
}

/// What a definition does outside its pins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// It reads this one of `Reuse::statistics`.
    Statistic(usize),
    /// It reads this one of `ModelInfo::data`, observed or not, other than through a statistic.
    Data(usize),
    /// It reads this observed variable after its `~`, where forward sampling has drawn it.
    Draws(usize),
    /// It may read the bound values of this observed variable.
    Observations(usize),
    /// It does more along this dimension than to take its own element.
    Axis(usize, Reach),
    /// It draws the elements of an event that are not given from their distribution given the others.
    Conditional,
    /// It is a process, with a point at each position of this dimension.
    Points(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It indexes with plain integers of the data, which cannot be renumbered as an `Idx` can.
    ByInteger,
    /// A position matters as a number, as in `region == 0` or a trend in `t`.
    Position,
    /// It reads other elements, but none added at the end changes it: a lag or a running total.
    Others,
    /// It changes when the dimension grows, through data or the extent itself.
    AllData,
    /// It changes when the dimension grows, through latents.
    AllLatents,
}
