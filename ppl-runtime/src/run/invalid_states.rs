//! Looks for states that the prior allows and at which a distribution is invalid.
//!
//! A sum counts such a state as impossible. That is seldom meant, and nothing else would show it: the usual causes are
//! an index that is off by one, and a scale or rate that a state of 0 switches off.

use ppl_abi::Treatment;

use super::initial::initvals::{Init, Initvals};
use super::initial::jitter::Jitter;
use super::initial::plan::Plan;
use super::initial::starter::draw_start;
use crate::program::erased::ErasedModel;

/// How many draws of all the states are tried. Their seed is fixed, so that every run of a model warns alike.
const DRAWS: usize = 24;

pub(super) fn warning(model: &ErasedModel) -> Option<String> {
    let (bound, initvals) = (&*model.bound, Initvals::new());
    bound.info.treated(Treatment::Summed).next()?;
    let plan = Plan::new(bound, &initvals, Init::Moment, &Jitter::all(0.0)).ok()?.with_random_states(bound);
    let (start, cause) = (0..DRAWS).find_map(|draw| {
        let (start, _) = draw_start(model, &plan, 0, "states", draw).ok()?;
        let cause = model.joint_terms(&start.position, &start.values).invalid_argument?;
        Some((start, cause))
    })?;
    // If the sum has no value either, the fault is not that of the states.
    let own = model.holding_its_own();
    own.bound.hold(&bound.gibbs_values(&start.values));
    own.terms(&start.position).values.iter().all(|value| value.is_finite()).then(|| {
        format!(
            "some values of a summed latent make the model invalid, and are counted as impossible: {cause}. If they \
             are meant to be possible, give them a term of their own with `if`"
        )
    })
}
