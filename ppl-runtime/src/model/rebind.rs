//! Copies of a bound model with other observations.

use super::bound::Bound;
use super::info::Role;

impl Bound {
    /// A copy in which these observed variables hold these row-major values. They are not
    /// validated, and there is no cache, so only the density cannot run on it.
    pub(crate) fn with_observed(&self, observed: Vec<(usize, Vec<f64>)>) -> Self {
        let mut bound = Self {
            info: self.info,
            dims: self.dims.clone(),
            labels: self.labels.clone(),
            given_as: self.given_as.clone(),
            data: self.data.clone(),
            absent: self.absent.clone(),
            absent_note: self.absent_note.clone(),
            needs_observed: self.needs_observed.clone(),
            offsets: vec![0],
            cache: Vec::new(),
            warnings: Default::default(),
        };
        for (variable, values) in observed {
            if let Role::Observed(data) = self.info.variables[variable].role {
                bound.data[data] = values;
                bound.absent.retain(|&absent| absent != data);
                bound.needs_observed.retain(|&needed| needed != variable);
            }
        }
        for variable in 0..self.info.variables.len() {
            let end = bound.dim() + bound.coordinates(variable);
            bound.offsets.push(end);
        }
        bound
    }

    /// The bound values of an observed variable, unless they are absent.
    pub(crate) fn observations(&self, variable: usize) -> Option<&[f64]> {
        match self.info.variables[variable].role {
            Role::Observed(data) if !self.absent.contains(&data) => Some(&self.data[data]),
            _ => None,
        }
    }
}
