//! The handle to a model with its data, which any number of threads may use at once.

use std::sync::Arc;

use ppl_runtime::__foreign::{Constrainer, Points, is_sharded};
use ppl_runtime::__private::{Bound, Role};
use ppl_runtime::{Backend, Data, Density, Gradient, Result};

use crate::fields::refusal;
use crate::slots::Slots;
use crate::table::{Exploring, Fitting, Predicting, Table};
use crate::threads;

/// A model with its data.
pub struct Model {
    table: &'static Table,
    pub(crate) bound: Arc<Bound>,
    /// These two are of `logp_grad` alone.
    pub(crate) backend: Backend,
    pub(crate) gradient: Gradient,
    is_sharded: bool,
    densities: Slots<Density>,
    constrainers: Slots<Constrainer>,
}

fn exported<T>(part: &Option<T>) -> Result<&T> {
    part.as_ref().ok_or_else(|| refusal("this library was built without that request"))
}

/// A copy shares the data.
impl Clone for Model {
    fn clone(&self) -> Self {
        Self { bound: Arc::clone(&self.bound), densities: Slots::new(), constrainers: Slots::new(), ..*self }
    }
}

impl Model {
    pub(crate) fn bind(table: &'static Table, data: &Data) -> Result<Self> {
        let bound = (table.bind)(data)?;
        let (backend, gradient) = Default::default();
        let is_sharded = is_sharded(&bound);
        Ok(Self { table, bound, backend, gradient, is_sharded, densities: Slots::new(), constrainers: Slots::new() })
    }

    pub(crate) fn fitting(&self) -> Result<&'static Fitting> {
        exported(&self.table.fitting)
    }

    pub(crate) fn predicting(&self) -> Result<&'static Predicting> {
        exported(&self.table.predicting)
    }

    pub(crate) fn exploring(&self) -> Result<&'static Exploring> {
        exported(&self.table.exploring)
    }

    pub(crate) fn dim(&self) -> usize {
        self.bound.dim()
    }

    /// Start points, and the coordinates of a point.
    pub(crate) fn points(&self) -> Result<Points> {
        Ok((self.fitting()?.points)(&self.bound))
    }

    /// As `Density::try_logp_grad`. It allocates only on a thread's first call.
    #[inline]
    pub(crate) fn logp_grad(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let open = || Ok((self.fitting()?.density)(&self.bound).backend(self.backend).gradient(self.gradient));
        self.densities.with(open, |density| match self.is_sharded {
            true => threads::shared(|| density.try_logp_grad(position, gradient)),
            false => density.try_logp_grad(position, gradient),
        })
    }

    /// The same for other tools. Where there is no density the gradient is NaN, so that an optimiser cannot follow
    /// what means nothing.
    #[inline]
    pub(crate) fn logp_grad_or_nan(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let logp = self.logp_grad(position, gradient)?;
        if !logp.is_finite() {
            gradient.fill(f64::NAN);
        }
        Ok(logp)
    }

    /// The variables that `constrain` gives, as positions in `ModelInfo::variables`: latents, deterministics, and
    /// observed data that has gaps.
    pub(crate) fn recorded(&self) -> impl Iterator<Item = usize> {
        let variables = self.bound.info().variables;
        (0..variables.len()).filter(|&variable| match variables[variable].role {
            Role::Observed(data) => self.bound.data()[data].iter().any(|value| value.is_nan()),
            _ => true,
        })
    }

    /// As `Constrainer::constrain`.
    pub(crate) fn constrain(
        &self,
        position: &[f64],
        seed: u64,
        draw: usize,
        keep: &mut dyn FnMut(usize, &mut dyn Iterator<Item = f64>),
    ) -> Result<()> {
        self.constrainers.with(|| self.points()?.constrainer(), |own| own.constrain(position, seed, draw, keep))
    }
}
