//! Draws the summed variables, with rows in lanes where a fit would by default have them.

#[cfg(feature = "simd")]
use ppl_math::lanes::simd::{NarrowRows, narrow, narrow_rows};

#[cfg(feature = "simd")]
use super::choice::Backend;
use crate::program::erased::ErasedModel;
use crate::program::kernels::{Frame, Scratch};

#[derive(Default)]
pub(crate) struct StateDrawer {
    scalar: Scratch<f64>,
    #[cfg(feature = "simd")]
    in_lanes: Scratch<NarrowRows>,
}

impl StateDrawer {
    pub fn draw(&mut self, model: &ErasedModel, frame: Frame<'_, f64>) {
        #[cfg(feature = "simd")]
        if let Some(zero) = narrow().filter(|_| Backend::default().in_fits() == Backend::Simd) {
            return (model.record().draw_states_in_lanes)(narrow_rows(zero), &model.bound, frame, &mut self.in_lanes);
        }
        (model.record().draw_states)(0.0, &model.bound, frame, &mut self.scalar);
    }
}
