//! What every rank but the first does: it computes the density of its rows wherever it is told to.

use serde_json::Value;

use super::order::{BEFORE_GRADIENT, Order, terms_to_json};
use super::world::World;
use crate::backends::open::Evaluators;
use crate::base::error::{contain, refuse};
use crate::program::erased::ErasedModel;

/// Returns when rank 0 releases it. Whatever goes wrong here is reported there.
pub(crate) fn serve(world: World, model: &ErasedModel) {
    let (evaluators, dim) = (Evaluators::new(model), model.bound.dim());
    let (mut message, mut answer) = (vec![0.0; 1 + dim], vec![0.0; BEFORE_GRADIENT + dim]);
    let (mut opened, mut outcome) = (None, Ok(()));
    loop {
        world.broadcast(&mut message);
        let position = &message[1..];
        match Order::of_code(message[0]) {
            Some(Order::Release) => return,
            Some(Order::Terms) => drop(world.exchange(contain(|| Ok(terms_to_json(model.terms(position)))))),
            Some(Order::Explain) => drop(world.exchange(std::mem::replace(&mut outcome, Ok(())).map(|()| Value::Null))),
            order => {
                outcome = contain(|| {
                    let Some(Order::Gradient(backend, gradient)) = order else {
                        return refuse("it was built without the backend that rank 0 uses");
                    };
                    // A panic may leave an evaluator in any state, so it is put back only after success.
                    let mut evaluator = match opened.take() {
                        Some((evaluator, last)) if last == order => evaluator,
                        _ => evaluators.open(backend, gradient)?,
                    };
                    answer[1] = evaluator.logp_grad(position, &mut answer[BEFORE_GRADIENT..]);
                    opened = Some((evaluator, order));
                    Ok(())
                });
                answer[0] = f64::from(outcome.is_err());
                world.sum(&answer, &mut []);
            }
        }
    }
}
