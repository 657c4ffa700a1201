//! Draws the summed variables, with rows in lanes where the fit's backend has them.

#[cfg(feature = "simd")]
use ppl_math::lanes::simd::{NarrowRows, narrow, narrow_rows};

use super::choice::Backend;
use crate::program::erased::ErasedModel;
use crate::program::kernels::{Frame, Scratch};

pub(crate) struct StateDrawer {
    /// A CPU backend.
    backend: Backend,
    scalar: Scratch<f64>,
    #[cfg(feature = "simd")]
    in_lanes: Scratch<NarrowRows>,
}

impl StateDrawer {
    /// For a fit that asked for `backend`. States are always drawn on the host.
    pub fn new(backend: Backend) -> Self {
        Self {
            backend: backend.on_host(),
            scalar: Scratch::default(),
            #[cfg(feature = "simd")]
            in_lanes: Scratch::default(),
        }
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    pub fn draw(&mut self, model: &ErasedModel, frame: Frame<'_, f64>) {
        #[cfg(feature = "simd")]
        if let Some(zero) = narrow().filter(|_| self.backend == Backend::Simd) {
            return (model.record().draw_states_in_lanes)(narrow_rows(zero), &model.bound, frame, &mut self.in_lanes);
        }
        (model.record().draw_states)(0.0, &model.bound, frame, &mut self.scalar);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_scalar_fit_gives_up_the_default_lanes() {
        for backend in Backend::all() {
            let expected = if backend == Backend::Scalar { backend } else { Backend::default().in_fits() };
            assert_eq!(StateDrawer::new(backend).backend(), expected, "on {backend}");
        }
    }
}
