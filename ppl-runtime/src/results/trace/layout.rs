//! What one draw of a variable looks like.

use std::sync::Arc;

use ppl_abi::{Element, Role};

use super::coding::Coding;
use super::values::DataType;
use crate::program::bound::Bound;
use crate::program::info::{Axis, Coordinates};

/// With a variable's name after it, the statistic that says whether a draw came near its `#[sum_to]`.
pub(crate) const NEAR_CAP: &str = "near_cap_";

/// After a solver's name, the statistic that says whether it failed on the way to a draw.
pub(crate) const FAILED: &str = "_failed";

/// Which elements a sampler must move. It tells a stuck parameter from a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    /// Every element.
    Free,
    /// Those below the diagonal of the last two axes.
    LowerTriangle,
    /// At least one: data whose gaps are sampled.
    Gaps,
    /// None need move.
    Derived,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub name: String,
    pub dims: Vec<String>,
    pub shape: Vec<usize>,
    /// One entry for each axis.
    pub labels: Vec<Option<Arc<[String]>>>,
    pub data_type: DataType,
    pub freedom: Freedom,
    pub coding: Coding,
    /// Whether the values are angles in radians.
    pub circular: bool,
}

impl Layout {
    /// A single number, such as a sampler statistic.
    pub fn scalar(name: &str, data_type: DataType) -> Self {
        Self {
            name: name.to_owned(),
            dims: Vec::new(),
            shape: Vec::new(),
            labels: Vec::new(),
            data_type,
            freedom: Freedom::Derived,
            coding: Coding::default(),
            circular: false,
        }
    }

    /// Appends an axis.
    pub fn axis(mut self, dim: &str, extent: usize, labels: Option<Arc<[String]>>) -> Self {
        self.dims.push(dim.to_owned());
        self.shape.push(extent);
        self.labels.push(labels);
        self
    }

    /// Values over some of a model's axes, with their names and labels.
    pub fn of_axes(bound: &Bound, name: &str, axes: &[Axis], data_type: DataType) -> Self {
        let mut layout = Self::scalar(name, data_type);
        for (dim, axis) in bound.dim_names(name, axes).into_iter().zip(axes) {
            let labels = axis.dim().and_then(|dim| bound.labels[dim].as_deref());
            layout = layout.axis(&dim, bound.extent(axis), labels.map(Arc::from));
        }
        layout
    }

    /// One of `ModelInfo::variables`. Flags become integers, which can mark a missing draw.
    pub fn of_variable(bound: &Bound, variable: usize) -> Self {
        let info = &bound.info.variables[variable];
        let data_type = match info.element {
            Element::Real => DataType::Real,
            _ => DataType::Integer,
        };
        let freedom = match (info.role, info.coordinates) {
            _ if bound.coordinates(variable) == 0 => Freedom::Derived,
            (Role::Observed(_), _) => Freedom::Gaps,
            (_, Coordinates::Triangles(..)) => Freedom::LowerTriangle,
            _ => Freedom::Free,
        };
        let coding = coding_of(bound, info.element, bound.first_code(variable) != 0.0);
        let circular = bound.info.is_circular(variable);
        Self { freedom, coding, circular, ..Self::of_axes(bound, info.name, info.axes, data_type) }
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Puts unlabelled axes in front.
    pub fn led_by(mut self, axes: &[(&str, usize)]) -> Self {
        self.dims.splice(..0, axes.iter().map(|axis| axis.0.to_owned()));
        self.shape.splice(..0, axes.iter().map(|axis| axis.1));
        self.labels.splice(..0, axes.iter().map(|_| None));
        self
    }
}

pub(super) fn coding_of(bound: &Bound, element: Element, one_based: bool) -> Coding {
    let categories = |dim: usize| Some((bound.info.dims[dim].to_owned(), bound.labels[dim].as_deref()?.into()));
    Coding { one_based, categories: if let Element::Index(dim) = element { categories(dim) } else { None } }
}

impl Layout {
    /// Whether two layouts describe the same array. Older traces have no categories, and call an
    /// axis such as `K - 1` after its variable.
    pub fn matches(&self, other: &Self) -> bool {
        let is_unnamed = |dim: &str| dim.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with("_dim_"));
        let categories = self.coding.categories.as_ref().zip(other.coding.categories.as_ref());
        (&self.name, &self.shape, &self.labels) == (&other.name, &other.shape, &other.labels)
            && (self.data_type, self.freedom) == (other.data_type, other.freedom)
            && self.coding.one_based == other.coding.one_based
            && categories.is_none_or(|(own, other)| own == other)
            && self
                .dims
                .iter()
                .zip(&other.dims)
                .all(|(own, other)| own == other || is_unnamed(own) || is_unnamed(other))
    }
}
