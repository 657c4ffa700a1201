//! Copies of a bound model with other data.

use std::sync::{Arc, RwLock};

use ppl_abi::Role;

use super::bound::Bound;

impl Bound {
    /// A copy with no cache, so only the density cannot run on it.
    pub(crate) fn copy(&self) -> Self {
        self.with_other_data(self.data.clone())
    }

    /// The same, without ever copying the data.
    pub(crate) fn with_other_data(&self, data: Vec<Vec<f64>>) -> Self {
        Self {
            info: self.info,
            dims: self.dims.clone(),
            labels: self.labels.clone(),
            given_as: self.given_as.clone(),
            data,
            absent: self.absent.clone(),
            absent_note: self.absent_note.clone(),
            needs_observed: self.needs_observed.clone(),
            warnings: self.warnings.clone(),
            offsets: self.offsets.clone(),
            cache: Vec::new(),
            obstacles: self.obstacles.clone(),
            held: RwLock::new(self.held().clone()),
            conditions: self.conditions.clone(),
            sharding: self.sharding.clone(),
        }
    }

    pub(crate) fn copy_with_cache(&self) -> Self {
        Self { cache: self.cache.iter().map(|entry| entry.to_vec().into()).collect(), ..self.copy() }
    }

    /// A model to change, which is first copied if it is shared.
    pub(crate) fn edit(bound: &mut Arc<Self>) -> &mut Self {
        if Arc::get_mut(bound).is_none() {
            *bound = Arc::new(bound.copy());
        }
        Arc::get_mut(bound).expect("nothing shares a fresh copy")
    }

    /// A copy in which these observed variables hold these row-major values. They are not validated.
    pub(crate) fn with_observed(&self, observed: Vec<(usize, Vec<f64>)>) -> Self {
        let mut bound = self.copy();
        for (variable, values) in observed {
            if let Role::Observed(data) = self.info.variables[variable].role {
                bound.data[data] = values;
                bound.absent.retain(|&absent| absent != data);
                bound.needs_observed.retain(|&needed| needed != variable);
            }
        }
        bound.count_coordinates();
        bound
    }

    /// Brings `offsets` up to date with the extents and the gaps.
    pub(crate) fn count_coordinates(&mut self) {
        self.offsets = vec![0];
        for variable in 0..self.info.variables.len() {
            let end = self.dim() + self.coordinates(variable);
            self.offsets.push(end);
        }
    }

    /// The bound values of an observed variable, unless they are absent.
    pub(crate) fn observations(&self, variable: usize) -> Option<&[f64]> {
        match self.info.variables[variable].role {
            Role::Observed(data) if !self.absent.contains(&data) => Some(&self.data[data]),
            _ => None,
        }
    }
}
