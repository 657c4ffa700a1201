//! Latents that a request has fixed, and how its coordinates relate to those of the whole model.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

pub(crate) struct Conditions {
    /// For each variable, its row-major values if it is fixed.
    pub values: Vec<Option<Vec<f64>>>,
    /// Where each variable's coordinates begin in the whole model, then their total.
    pub(super) offsets: Vec<usize>,
    /// A position of the whole model, of which only the coordinates of the fixed variables count.
    pub(super) position: Vec<f64>,
    /// A term of each fixed variable, with the log Jacobian that an observation does not have.
    pub(super) jacobians: Vec<(usize, f64)>,
    /// The whole model's kernels. They take the `Bound` that holds this, so their type cannot be named here.
    pub(super) tables: Box<dyn Any + Send + Sync + UnwindSafe + RefUnwindSafe>,
}

impl Conditions {
    pub fn log_jacobian(&self) -> f64 {
        self.jacobians.iter().map(|&(_, own)| own).sum()
    }

    /// Sets `whole` to the entries of `free`, with `fixed(variable, coordinate)` in the places between them.
    pub(super) fn expand<T: Copy>(&self, mut free: &[T], whole: &mut Vec<T>, fixed: impl Fn(usize, usize) -> T) {
        whole.clear();
        for (variable, ends) in self.offsets.windows(2).enumerate() {
            match self.values[variable] {
                Some(_) => whole.extend((ends[0]..ends[1]).map(|coordinate| fixed(variable, coordinate))),
                None => whole.extend_from_slice(free.split_off(..ends[1] - ends[0]).unwrap_or_default()),
            }
        }
    }

    /// The inverse of `expand`.
    pub fn contract<T: Copy>(&self, whole: &[T], mut free: &mut [T]) {
        for (ends, _) in self.offsets.windows(2).zip(&self.values).filter(|(_, fixed)| fixed.is_none()) {
            if let Some(own) = free.split_off_mut(..ends[1] - ends[0]) {
                own.copy_from_slice(&whole[ends[0]..ends[1]]);
            }
        }
    }
}

impl fmt::Debug for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conditions").field("values", &self.values).finish_non_exhaustive()
    }
}
