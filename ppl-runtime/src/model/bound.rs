//! A model's data, checked and frozen.

use super::info::{Axis, Coordinates, ModelInfo, Role};

#[derive(Debug)]
pub struct Bound {
    pub info: &'static ModelInfo,
    /// The extent of each dimension.
    pub dims: Vec<usize>,
    pub labels: Vec<Option<Vec<String>>>,
    /// Row-major values of each header argument (empty if absent), then each Rust constant.
    pub data: Vec<Vec<f64>>,
    /// Positions in `ModelInfo::data` of the observed data that was not given.
    pub absent: Vec<usize>,
    /// Variables for which `validate` reported `CheckKind::NeedsObserved`.
    pub needs_observed: Vec<usize>,
    /// Where each variable's unconstrained coordinates begin, then their total.
    pub offsets: Vec<usize>,
    /// What `Kernels::prepare` returned; empty while any observed data is absent.
    pub cache: Vec<Vec<f64>>,
}

impl Bound {
    pub fn dim(&self) -> usize {
        self.offsets.last().copied().unwrap_or(0)
    }

    pub fn extent(&self, axis: &Axis) -> usize {
        let terms = axis
            .dims
            .iter()
            .map(|&(dim, times)| self.dims[dim] as i64 * times);
        usize::try_from(axis.constant + terms.sum::<i64>()).unwrap_or(0)
    }

    pub fn shape(&self, axes: &[Axis]) -> Vec<usize> {
        axes.iter().map(|axis| self.extent(axis)).collect()
    }

    /// The number of elements of a variable.
    pub fn size(&self, variable: usize) -> usize {
        self.shape(self.info.variables[variable].axes)
            .iter()
            .product()
    }

    /// The number of unconstrained coordinates of a variable.
    pub fn coordinates(&self, variable: usize) -> usize {
        let variable = &self.info.variables[variable];
        let count = |axes: &[Axis]| self.shape(axes).iter().product::<usize>();
        match (variable.coordinates, variable.role) {
            (Coordinates::Block(axes), _) => count(axes),
            (Coordinates::Triangles(axes, side), _) => {
                let side = self.extent(&side);
                count(axes) * side * side.saturating_sub(1) / 2
            }
            (Coordinates::Gaps, Role::Observed(data)) => self.data[data]
                .iter()
                .filter(|value| value.is_nan())
                .count(),
            _ => 0,
        }
    }
}
