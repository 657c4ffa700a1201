//! The values at which a density holds the `#[gibbs]` variables.
//!
//! They are part of the bound model, so that every kernel and evaluator sees the same ones. Whatever changes them
//! therefore works on a copy of its own.

use std::sync::{Arc, PoisonError, RwLockReadGuard, RwLockWriteGuard};

use ppl_abi::Treatment;

use super::bound::Bound;
use super::erased::ErasedModel;
use crate::base::error::{Result, refuse};

impl Bound {
    #[inline]
    pub fn held(&self) -> RwLockReadGuard<'_, Vec<Vec<f64>>> {
        self.held.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// With an entry for each variable.
    pub(crate) fn held_mut(&self) -> RwLockWriteGuard<'_, Vec<Vec<f64>>> {
        let mut held = self.held.write().unwrap_or_else(PoisonError::into_inner);
        held.resize(self.info.variables.len(), Vec::new());
        held
    }

    /// Those that a sampler must update.
    pub(crate) fn gibbs_variables(&self) -> impl Iterator<Item = usize> {
        self.info.treated(Treatment::Gibbs).filter(|&variable| self.conditioned(variable).is_none())
    }

    /// The values of those variables one after another, from an entry for each variable.
    pub(crate) fn gibbs_values(&self, values: &[Vec<f64>]) -> Vec<f64> {
        self.gibbs_variables().flat_map(|variable| &values[variable]).copied().collect()
    }

    /// Takes what `gibbs_values` gives.
    pub(crate) fn hold(&self, mut values: &[f64]) {
        for variable in self.gibbs_variables() {
            let Some((own, rest)) = values.split_at_checked(self.size(variable)) else { return };
            own.clone_into(&mut self.held_mut()[variable]);
            values = rest;
        }
    }

    /// `what` is something that has only a gradient to move with.
    pub(crate) fn refuse_gibbs(&self, what: &str) -> Result<()> {
        let Some(variable) = self.gibbs_variables().next() else { return Ok(()) };
        let name = self.info.variables[variable].name;
        refuse(format!(
            "{what} cannot update the `#[gibbs]` variable `{name}`: only the \"nuts\" sampler does, on the processor"
        ))
    }
}

impl ErasedModel {
    /// The same model, whose held values can change without any other's doing so.
    pub fn holding_its_own(&self) -> Self {
        match self.bound.gibbs_variables().next() {
            Some(_) => self.with_bound(Arc::new(self.bound.copy_with_cache())),
            None => self.clone(),
        }
    }
}
