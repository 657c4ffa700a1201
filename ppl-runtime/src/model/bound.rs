//! A model's data, checked and frozen.

use super::info::{Axis, Coordinates, ModelInfo, Role};
use crate::{Error, ErrorKind, Result};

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
    /// A clause that names the absent data, and any entry that may have been meant for it.
    pub absent_note: String,
    /// Variables for which `validate` reported `CheckKind::NeedsObserved`.
    pub needs_observed: Vec<usize>,
    /// Where each variable's unconstrained coordinates begin, then their total.
    pub offsets: Vec<usize>,
    /// What `Kernels::prepare` returned; empty while any observed data is absent.
    pub cache: Vec<Vec<f64>>,
    pub(crate) warnings: crate::data::Warnings,
}

impl Bound {
    pub fn dim(&self) -> usize {
        self.offsets.last().copied().unwrap_or(0)
    }

    pub fn extent(&self, axis: &Axis) -> usize {
        let terms = axis.dims.iter().map(|&(dim, times)| self.dims[dim] as i64 * times);
        usize::try_from(axis.constant + terms.sum::<i64>()).unwrap_or(0)
    }

    pub fn shape(&self, axes: &[Axis]) -> Vec<usize> {
        axes.iter().map(|axis| self.extent(axis)).collect()
    }

    /// The number of elements of a variable.
    pub fn size(&self, variable: usize) -> usize {
        self.shape(self.info.variables[variable].axes).iter().product()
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
            (Coordinates::Gaps, Role::Observed(data)) => self.data[data].iter().filter(|value| value.is_nan()).count(),
            _ => 0,
        }
    }

    /// Fails, naming it, if any observed data is absent. `purpose` is such as "sampling".
    pub fn require_observed(&self, purpose: &str) -> Result<()> {
        if self.absent.is_empty() {
            return Ok(());
        }
        let message = format!("{purpose} needs observed data, but {}", self.absent_note);
        Err(Error::new(ErrorKind::Data, message))
    }

    /// The name of a row-major element, with labels where there are any: `alpha[Aitkin]`, `x[2, 0]`.
    pub fn element_name(&self, name: &str, axes: &[Axis], mut flat: usize) -> String {
        if axes.is_empty() {
            return name.to_owned();
        }
        let mut indices = vec![String::new(); axes.len()];
        for (index, axis) in indices.iter_mut().zip(axes).rev() {
            let extent = self.extent(axis).max(1);
            let at = flat % extent;
            flat /= extent;
            let label = axis.dim().and_then(|dim| self.labels[dim].as_ref()?.get(at));
            *index = label.cloned().unwrap_or_else(|| at.to_string());
        }
        format!("{name}[{}]", indices.join(", "))
    }

    /// A distinct name for each axis: its dimension's (`K`, then `K_2`), or else `x_dim_0`.
    pub fn dim_names(&self, name: &str, axes: &[Axis]) -> Vec<String> {
        let axis_name = |(at, axis): (usize, &Axis)| {
            let Some(dim) = axis.dim() else {
                return format!("{name}_dim_{at}");
            };
            let base = self.info.dims[dim];
            let earlier = axes[..at].iter().filter(|other| other.dim() == Some(dim));
            // The model may have a dimension of its own called `K_2`.
            let repeats = (2..).map(|count| format!("{base}_{count}"));
            let free = repeats.filter(|repeat| !self.info.dims.contains(&repeat.as_str()));
            let mut names = std::iter::once(base.to_owned()).chain(free);
            names.nth(earlier.count()).unwrap_or_default()
        };
        axes.iter().enumerate().map(axis_name).collect()
    }
}
