//! A named array with named, and perhaps labelled, axes.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::attribute::Attribute;
use super::chain::Chain;
use super::coding::Coding;
use super::layout::{Freedom, Layout};
use super::values::{Values, flag_from, integer_from};
use crate::base::error::{Result, refusal};
use crate::base::wording::unknown;

/// Where the values of an array lie until they are first used.
pub(crate) trait Source: Send + Sync + std::panic::RefUnwindSafe {
    fn read(&self, layout: &Layout) -> Result<Values>;

    /// Some draws of one chain, if they can be read alone.
    fn read_rows(&self, _: &Layout, _chain: usize, _draws: Range<usize>) -> Option<Result<Values>> {
        None
    }

    /// Fills `out` as `[element][draw]` without reading the rest of a `[chain, draw, ..]` array.
    fn read_block(&self, layout: &Layout, block: &Block, out: &mut [f64]) -> Result<()> {
        block.gather(layout, &self.read(layout)?, out);
        Ok(())
    }

    /// What tells these values on disk from any that later take their place.
    fn identity(&self) -> Option<&str> {
        None
    }
}

/// Some elements of a `[chain, draw, ..]` array at some draws.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub elements: Range<usize>,
    /// The position of each chain, and the range of its draws to step through.
    pub chains: Vec<(usize, Range<usize>)>,
    pub stride: usize,
}

impl Block {
    pub fn row_count(&self) -> usize {
        self.chains.iter().map(|(_, draws)| draws.len().div_ceil(self.stride)).sum()
    }

    fn gather(&self, layout: &Layout, values: &Values, out: &mut [f64]) {
        let (draws, size) = (layout.shape[1], layout.shape[2..].iter().product::<usize>());
        let rows = self.row_count();
        let mut row = 0;
        for (chain, range) in &self.chains {
            for draw in range.clone().step_by(self.stride) {
                let start = (chain * draws + draw) * size + self.elements.start;
                for column in 0..self.elements.len() {
                    out[column * rows + row] = values.real(start + column);
                }
                row += 1;
            }
        }
    }
}

/// One variable of a trace. The axes of a sampled one begin with `chain` and `draw`.
///
/// `+`, `-`, `*` and `/` work between arrays, whose axes align by name and label, and with numbers. Each gives a
/// `Result<Array>`.
///
/// Cloning shares the values. In comparisons NaN equals NaN.
#[derive(Clone)]
pub struct Array {
    pub(crate) layout: Layout,
    values: OnceLock<Arc<Values>>,
    source: Option<Arc<dyn Source>>,
    /// Set when a group hands it out, and passed on to what is computed from it.
    pub(crate) origin: OnceLock<Arc<Origin>>,
}

/// What an array that has left its group must still know of the chains, such as where their padding begins.
pub(crate) struct Origin {
    pub chains: Vec<Chain>,
    pub superchains: Option<Attribute>,
    /// The name of that group.
    pub group: String,
    /// Which draws diverged. Only a trace knows that, so it is set later.
    pub diverging: OnceLock<Array>,
}

impl Array {
    /// Makes a sampled array from row-major values over `shape`, which is `[chains, draws, ..]`.
    pub fn from_draws(name: &str, shape: &[usize], values: impl Into<Values>) -> Result<Self> {
        if shape.len() < 2 {
            return Err(refusal(format!(
                "the shape of `{name}` must begin with its chains and draws, but is {shape:?}"
            )));
        }
        Self::checked(name, &["chain", "draw"], shape, values.into())
    }

    /// Makes an array without chains or draws from row-major values over `shape`.
    pub fn from_data(name: &str, shape: &[usize], values: impl Into<Values>) -> Result<Self> {
        Self::checked(name, &[], shape, values.into())
    }

    fn checked(name: &str, leading: &[&str], shape: &[usize], values: Values) -> Result<Self> {
        let size = checked_size(shape);
        if size != Some(values.len()) {
            let found = values.len();
            return Err(refusal(format!("`{name}` has {found} values, which do not fill the shape {shape:?}")));
        }
        let mut layout = Layout::scalar(name, values.data_type());
        for (axis, &extent) in shape.iter().enumerate() {
            layout = match leading.get(axis) {
                Some(dim) => layout.axis(dim, extent, None),
                None => layout.axis(&format!("{name}_dim_{}", axis - leading.len()), extent, None),
            };
        }
        layout.freedom = if leading.is_empty() { Freedom::Derived } else { Freedom::Free };
        Ok(Self::from_parts(layout, values))
    }

    /// Names the axes that follow `chain` and `draw`.
    pub fn with_dims(mut self, dims: &[&str]) -> Result<Self> {
        let leading = self.leading();
        let (name, rank) = (&self.layout.name, self.layout.dims.len() - leading);
        if dims.len() != rank {
            let found = dims.len();
            return Err(refusal(format!("`{name}` has {rank} axes to name, but {found} names")));
        }
        let mut seen = HashSet::from(["chain", "draw"]);
        if let Some(dim) = dims.iter().find(|dim| !seen.insert(dim)) {
            return Err(refusal(format!("`{name}` cannot have a further axis named `{dim}`: call it `{dim}_2`")));
        }
        self.layout.dims.splice(leading.., dims.iter().map(|&dim| dim.to_owned()));
        Ok(self)
    }

    /// Labels the positions along one axis.
    pub fn with_labels(mut self, dim: &str, labels: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let labels: Arc<[String]> = labels.into_iter().map(Into::into).collect();
        let (name, leading) = (&self.layout.name, self.leading());
        let dims = &self.layout.dims[leading..];
        let Some(axis) = dims.iter().position(|known| known == dim) else {
            let dims = dims.iter().map(String::as_str);
            return Err(unknown(&format!("`{name}` has no axis"), dim, dims));
        };
        let (extent, found) = (self.layout.shape[leading + axis], labels.len());
        if extent != found {
            return Err(refusal(format!("`{name}` has {extent} values along `{dim}`, but {found} labels")));
        }
        let mut seen = HashSet::new();
        if let Some(label) = labels.iter().find(|label| !seen.insert(*label)) {
            return Err(refusal(format!("the label `{label}` appears twice along `{dim}`")));
        }
        self.layout.labels[leading + axis] = Some(labels);
        Ok(self)
    }

    /// Gives it another name, as for a summary or before adding it to a trace.
    pub fn with_name(mut self, name: &str) -> Self {
        name.clone_into(&mut self.layout.name);
        self
    }

    /// Marks it as computed from other variables, so that a constant element is not called stuck.
    pub fn deterministic(mut self) -> Self {
        self.layout.freedom = Freedom::Derived;
        self
    }

    /// Marks its values as angles in radians, so that summaries and reports use circular statistics.
    pub fn circular(mut self) -> Self {
        self.layout.circular = true;
        self
    }

    /// Takes the values as they are, and their type.
    pub(crate) fn from_parts(mut layout: Layout, values: impl Into<Values>) -> Self {
        let values = values.into();
        debug_assert_eq!(layout.size(), values.len(), "the size of `{}`", layout.name);
        layout.data_type = values.data_type();
        Self { layout, values: Arc::new(values).into(), source: None, origin: OnceLock::new() }
    }

    pub(crate) fn lazy(layout: Layout, source: Arc<dyn Source>) -> Self {
        Self { layout, values: OnceLock::new(), source: Some(source), origin: OnceLock::new() }
    }

    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.layout.name
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The name of each axis.
    pub fn dims(&self) -> &[String] {
        &self.layout.dims
    }

    /// The labels of a dimension that is one of its axes or that its elements index, if it has any.
    pub fn labels(&self, dim: &str) -> Option<&[String]> {
        match self.layout.dims.iter().position(|known| known == dim) {
            Some(axis) => self.layout.labels[axis].as_deref(),
            None => self.layout.coding.categories.as_ref().filter(|own| own.0 == dim).map(|own| &*own.1),
        }
    }

    /// The label that each element stands for, row-major, if they index a dimension with labels.
    /// A missing element is `None`.
    pub fn to_labels(&self) -> Option<Vec<Option<&str>>> {
        let (values, (_, labels)) = (self.values(), self.layout.coding.categories.as_ref()?);
        let label = |index: usize| Some(labels.get(self.layout.coding.position(values.real(index))?)?.as_str());
        Some((0..values.len()).map(label).collect())
    }

    /// The elements, without a copy.
    pub fn values(&self) -> &Values {
        self.values.get().expect("`Group::get` reads an array before handing it out")
    }

    /// The elements without a copy, if they are reals.
    pub fn as_f64(&self) -> Option<&[f64]> {
        match self.values() {
            Values::Real(values) => Some(values),
            _ => None,
        }
    }

    /// The elements as reals, row-major over [`shape`](Self::shape). A missing one is NaN.
    pub fn to_f64(&self) -> Vec<f64> {
        match self.values() {
            Values::Real(values) => values.clone(),
            values => (0..values.len()).map(|index| values.real(index)).collect(),
        }
    }

    /// The elements as integers; an error if one is missing or not whole.
    pub fn to_i64(&self) -> Result<Vec<i64>> {
        let values = self.values();
        let integers: Vec<i64> = match values {
            Values::Integer(values) => values.clone(),
            _ => (0..values.len()).map(|index| integer_from(values.real(index))).collect(),
        };
        match integers.iter().position(|&value| value == Values::MISSING) {
            None => Ok(integers),
            Some(index) => {
                let (element, value) = (self.indexed_name(0, index), values.real(index));
                Err(refusal(format!("`{element}` is {value}, which is not an integer")))
            }
        }
    }

    /// Whether each element is present and not zero.
    pub fn to_bool(&self) -> Vec<bool> {
        let values = self.values();
        (0..values.len()).map(|index| flag_from(values.real(index))).collect()
    }

    /// How many of the axes are `chain` and `draw`.
    pub(crate) fn leading(&self) -> usize {
        leading_axes(&self.layout.dims)
    }

    pub(crate) fn is_sampled(&self) -> bool {
        self.leading() == 2
    }

    /// The number of elements in one draw.
    pub(crate) fn draw_size(&self) -> usize {
        self.layout.shape[self.leading()..].iter().product()
    }

    /// The name of an element of one draw, such as `alpha[Aitkin]`.
    pub(crate) fn element_name(&self, element: usize) -> String {
        self.indexed_name(self.leading(), element)
    }

    pub(crate) fn indexed_name(&self, first_axis: usize, mut flat: usize) -> String {
        let Layout { name, shape, labels, .. } = &self.layout;
        let mut parts = Vec::new();
        for axis in (first_axis..shape.len()).rev() {
            let index = flat % shape[axis];
            flat /= shape[axis];
            parts.push(labels[axis].as_ref().map_or_else(|| index.to_string(), |l| l[index].clone()));
        }
        parts.reverse();
        if parts.is_empty() { name.clone() } else { format!("{name}[{}]", parts.join(", ")) }
    }

    /// Reads the values, if that is still to do, and keeps them.
    pub(crate) fn loaded(&self) -> Result<&Self> {
        let values = self.fetch()?;
        self.values.get_or_init(|| values);
        Ok(self)
    }

    /// The values, which are not kept if they had to be read.
    pub(crate) fn fetch(&self) -> Result<Arc<Values>> {
        match self.unread() {
            Some(source) => source.read(&self.layout).map(Arc::new),
            None => Ok(Arc::clone(self.values.get().expect("an array has values or a source"))),
        }
    }

    /// Values that hold some draws of one chain, and where in them. An absent axis counts as 1.
    pub(crate) fn rows(&self, chain: usize, draws: Range<usize>) -> Result<(Arc<Values>, Range<usize>)> {
        let size = self.draw_size();
        if let Some(values) = self.unread().and_then(|source| source.read_rows(&self.layout, chain, draws.clone())) {
            return Ok((Arc::new(values?), 0..draws.len() * size));
        }
        let first = chain * if self.is_sampled() { self.shape()[1] } else { 1 };
        Ok((self.fetch()?, (first + draws.start) * size..(first + draws.end) * size))
    }

    /// The source, while the values are not in memory.
    pub(crate) fn unread(&self) -> Option<&dyn Source> {
        self.source.as_deref().filter(|_| self.values.get().is_none())
    }

    /// Fills `out` as `[element][row]`, keeping nothing else in memory.
    pub(crate) fn read_block(&self, block: &Block, out: &mut Vec<f64>) -> Result<()> {
        out.resize(block.elements.len() * block.row_count(), f64::NAN);
        match self.unread() {
            Some(source) => return source.read_block(&self.layout, block, out),
            None => block.gather(&self.layout, self.values(), out),
        }
        Ok(())
    }
}

pub(crate) fn leading_axes(dims: &[String]) -> usize {
    let dims = dims.iter().zip(["chain", "draw"]);
    dims.take_while(|(dim, expected)| dim == expected).count()
}

/// The number of elements, if the extents other than zero have a product at all.
pub(crate) fn checked_size(shape: &[usize]) -> Option<usize> {
    let bound = shape.iter().try_fold(1_usize, |size, &extent| size.checked_mul(extent.max(1)))?;
    Some(if shape.contains(&0) { 0 } else { bound })
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        self.layout == other.layout && matches!((self.fetch(), other.fetch()), (Ok(a), Ok(b)) if a == b)
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = self.dims().iter().zip(self.shape());
        let axes: Vec<_> = axes.map(|(dim, extent)| format!("{dim}: {extent}")).collect();
        write!(f, "{}[{}]", self.name(), axes.join(", "))
    }
}

impl Layout {
    /// An array over `[chain, draw, ..]`, without a copy. Pad a short chain with NaN.
    pub fn draws(self, chains: usize, draws: usize, reals: Vec<f64>) -> Array {
        self.led_by(&[("chain", chains), ("draw", draws)]).filled(reals)
    }

    /// An array over `[chain, ..]`, such as where each chain began.
    pub fn per_chain(self, chains: usize, reals: Vec<f64>) -> Array {
        self.led_by(&[("chain", chains)]).filled(reals)
    }

    /// An array of exactly this layout, converted to its type.
    pub fn filled(self, reals: Vec<f64>) -> Array {
        let values = Values::from_reals(self.data_type, reals);
        Array::from_parts(self, values)
    }
}

impl Array {
    /// Whether two arrays hold the same data. Older traces hold one-based data counted from 0.
    pub(crate) fn is_same_data(&self, other: &Self) -> bool {
        let shift = self.layout.coding.first() - other.layout.coding.first();
        let coding = Coding { one_based: self.layout.coding.one_based, ..other.layout.coding.clone() };
        if !self.layout.matches(&Layout { coding, ..other.layout.clone() }) {
            return false;
        }
        let (Ok(own), Ok(other)) = (self.fetch(), other.fetch()) else {
            return false;
        };
        let same =
            |at: usize| own.real(at) == other.real(at) + shift || own.real(at).is_nan() && other.real(at).is_nan();
        if shift == 0.0 { own == other } else { (0..own.len()).all(same) }
    }
}
