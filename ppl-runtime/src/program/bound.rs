//! A model's data, checked and frozen.

use std::sync::{Arc, RwLock};

use ppl_abi::{Role, WORK_PLAN_ENTRY, WorkPlan};

use super::cache::CacheEntry;
use super::conditions::Conditions;
use super::info::{Axis, Coordinates, ModelInfo};
use super::preparation::Preparation;
use super::sharding::Sharding;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sorting::Arrange;
use crate::base::warnings::DataWarnings;

/// Only binding makes one, and other crates can only read it.
#[derive(Debug)]
pub struct Bound {
    pub(crate) info: &'static ModelInfo,
    /// The extent of each dimension.
    pub(crate) dims: Vec<usize>,
    pub(crate) labels: Vec<Option<Vec<String>>>,
    pub(crate) given_as: GivenAs,
    /// Row-major values of each header argument (empty if absent), then each Rust constant.
    pub(crate) data: Vec<Vec<f64>>,
    /// Positions in `ModelInfo::data` of the observed data that was not given.
    pub(crate) absent: Vec<usize>,
    /// A clause that names the absent data, and any entry that may have been meant for it.
    pub(crate) absent_note: String,
    /// Variables for which `validate` reported `CheckKind::NeedsObserved`.
    pub(crate) needs_observed: Vec<usize>,
    /// Where each variable's unconstrained coordinates begin, then their total.
    pub(crate) offsets: Vec<usize>,
    /// What `Kernels::prepare` returned; empty unless there is a density.
    pub(crate) cache: Vec<CacheEntry>,
    pub(crate) warnings: DataWarnings,
    /// Why the sums over discrete unknowns cannot be done. With any of these, there is no `cache`.
    pub(crate) obstacles: Vec<String>,
    /// For each variable, the values at which the density holds it, if it is `#[gibbs]`.
    pub(crate) held: RwLock<Vec<Vec<f64>>>,
    /// The latents that a request has fixed, which then have no coordinates.
    pub(crate) conditions: Option<Arc<Conditions>>,
    /// Where the rows are, if they are divided among processes. There are then none here.
    pub(crate) sharding: Option<Arc<Sharding>>,
}

/// How the user wrote what `Bound::data` holds as numbers and as positions from 0.
#[derive(Clone, Debug)]
pub struct GivenAs {
    /// For each header argument, whether it counted from 1.
    pub one_based: Vec<bool>,
    /// For each header argument, whether it held labels.
    pub text: Vec<bool>,
    /// For each dimension, whether `Data::labels` gave its labels and their order.
    pub listed: Vec<bool>,
    pub(crate) preparation: Preparation,
}

impl Bound {
    #[inline(always)]
    pub fn info(&self) -> &'static ModelInfo {
        self.info
    }

    #[inline(always)]
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    #[inline(always)]
    pub fn data(&self) -> &[Vec<f64>] {
        &self.data
    }

    /// As the kernels have them, with the coordinates of any conditioned latents.
    #[inline(always)]
    pub fn offsets(&self) -> &[usize] {
        self.conditions.as_ref().map_or(&self.offsets, |conditions| &conditions.offsets)
    }

    #[inline(always)]
    pub fn cache(&self) -> &[CacheEntry] {
        &self.cache
    }

    #[inline]
    pub fn dim(&self) -> usize {
        self.offsets.last().copied().unwrap_or(0)
    }

    pub(crate) fn work_plan(&self) -> WorkPlan {
        let plan = WorkPlan::read(self.cache.get(WORK_PLAN_ENTRY).map_or(&[], |entry| entry));
        WorkPlan { cycles: self.sharding.as_ref().map_or(plan.cycles, |sharding| sharding.cycles), ..plan }
    }

    /// The dimension whose rows are divided among processes.
    pub(crate) fn sharded_dim(&self) -> Option<usize> {
        self.sharding.as_ref().map(|sharding| sharding.dim)
    }

    /// Whether an array with these axes lies in other processes.
    pub(crate) fn is_sharded(&self, axes: &[Axis]) -> bool {
        self.sharded_dim().is_some_and(|dim| axes.iter().any(|axis| axis.dim() == Some(dim)))
    }

    #[cfg(feature = "mpi")]
    pub(crate) fn data_runs_along(&self, data: usize, dim: usize) -> bool {
        self.info.data[data].axes.iter().any(|axis| axis.dim() == Some(dim))
    }

    /// Sets `whole` to a position, with the coordinates of any conditioned latents put back.
    pub(crate) fn whole_position(&self, position: &[f64], whole: &mut Vec<f64>) {
        match &self.conditions {
            Some(conditions) => conditions.expand(position, whole, |_, coordinate| conditions.position[coordinate]),
            None => position.clone_into(whole),
        }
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
        if self.conditioned(variable).is_some() {
            return 0;
        }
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

    /// The row-major values of a latent, if the request has fixed them.
    pub(crate) fn conditioned(&self, variable: usize) -> Option<&[f64]> {
        self.conditions.as_ref()?.values[variable].as_deref()
    }

    /// What a trace adds to a variable's values: 1 for observed data that counted from 1.
    pub(crate) fn first_code(&self, variable: usize) -> f64 {
        f64::from(matches!(self.info.variables[variable].role, Role::Observed(data) if self.given_as.one_based[data]))
    }

    /// A variable's values as a trace holds them.
    pub(crate) fn coded<'a>(&self, variable: usize, values: &'a [f64]) -> impl Iterator<Item = f64> + use<'a> {
        let first = self.first_code(variable);
        values.iter().map(move |&value| if first == 0.0 { value } else { value + first })
    }

    /// Whether the density can run, as far as the data decides.
    pub(crate) fn has_density(&self) -> bool {
        self.absent.is_empty() && self.obstacles.is_empty()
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

    /// A distinct name for each axis: its dimension's (`K`, then `K_2`), one made from its
    /// dimensions (`K_minus_1`), or else `x_dim_0`.
    pub fn dim_names(&self, name: &str, axes: &[Axis]) -> Vec<String> {
        let axis_name = |(at, axis): (usize, &Axis)| {
            if axis.dims.is_empty() {
                return format!("{name}_dim_{at}");
            }
            let base = self.axis_name(axis);
            let earlier = axes[..at].iter().filter(|other| (other.dims, other.constant) == (axis.dims, axis.constant));
            // The model may have a dimension of its own called `K_2`.
            let repeats = (2..).map(|count| format!("{base}_{count}"));
            let free = repeats.filter(|repeat| !self.info.dims.contains(&repeat.as_str()));
            let mut names = std::iter::once(base.clone()).chain(free);
            names.nth(earlier.count()).unwrap_or_default()
        };
        axes.iter().enumerate().map(axis_name).collect()
    }

    /// An axis in words, which unlike its signs can name a folder or be a keyword in Python.
    fn axis_name(&self, axis: &Axis) -> String {
        let info = self.info;
        if let Some(dim) = axis.dim() {
            return info.dims[dim].to_owned();
        }
        let term = |&(dim, times): &(usize, i64)| match times.abs() {
            1 => (times < 0, info.dims[dim].to_owned()),
            count => (times < 0, format!("{}_times_{count}", info.dims[dim])),
        };
        let mut terms: Vec<_> = axis.dims.iter().map(term).collect();
        terms.extend((axis.constant != 0).then(|| (axis.constant < 0, axis.constant.abs().to_string())));
        terms.arrange_by_key(|(negative, _)| *negative);
        let mut name = terms[0].1.clone();
        for (negative, term) in &terms[1..] {
            name += &format!("_{}_{term}", if *negative { "minus" } else { "plus" });
        }
        let is_data = |name: &str| info.data.iter().any(|data| data.name == name);
        while info.dims.contains(&name.as_str()) || info.variable_named(&name).is_some() || is_data(&name) {
            name.push('_');
        }
        name
    }
}
