//! What one draw of a variable looks like, and how a model's variables become arrays.

use std::sync::Arc;

use super::Group;
use super::array::{Array, Source};
use super::coding::Coding;
use super::values::{DataType, Values};
use crate::Result;
use crate::model::bound::Bound;
use crate::model::info::{Axis, Coordinates, Element, Role};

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

fn coding_of(bound: &Bound, element: Element, one_based: bool) -> Coding {
    let categories = |dim: usize| Some((bound.info.dims[dim].to_owned(), bound.labels[dim].as_deref()?.into()));
    Coding { one_based, categories: if let Element::Index(dim) = element { categories(dim) } else { None } }
}

/// Bound data is copied into a trace only when someone asks for it.
struct BoundData {
    bound: Arc<Bound>,
    position: usize,
}

impl Source for BoundData {
    fn read(&self, layout: &Layout) -> Result<Values> {
        let mut values = self.bound.data[self.position].clone();
        if layout.coding.one_based {
            values.iter_mut().for_each(|value| *value += 1.0);
        }
        Ok(Values::from_reals(layout.data_type, values))
    }
}

fn data_group(bound: &Arc<Bound>, name: &str, observed: bool) -> Group {
    let mut group = Group::new(name);
    for (position, info) in bound.info.data.iter().enumerate() {
        if info.observed != observed || bound.absent.contains(&position) {
            continue;
        }
        let one_based = observed && bound.given_as.one_based[position];
        let data_type = match info.element {
            Element::Real => DataType::Real,
            Element::Bool if !info.optional && !one_based => DataType::Bool,
            _ => DataType::Integer,
        };
        let mut layout = Layout::of_axes(bound, info.name, info.axes, data_type);
        if observed {
            layout.coding = coding_of(bound, info.element, one_based);
        }
        let bound = Arc::clone(bound);
        group.push(Array::lazy(layout, Arc::new(BoundData { bound, position })));
    }
    group
}

impl Group {
    pub(crate) fn observed_data(bound: &Arc<Bound>) -> Self {
        data_group(bound, "observed_data", true)
    }

    /// `name` is `constant_data` or `predictions_constant_data`.
    pub(crate) fn constant_data(bound: &Arc<Bound>, name: &str) -> Self {
        data_group(bound, name, false)
    }
}
