//! ChEES-HMC (Hoffman, Radul and Sountsov 2021): many chains, which all take the same number of leapfrog steps.
//!
//! No chain waits for another's longer trajectory, as under NUTS it would, and warm-up learns from all at once.

mod company;
pub(crate) mod options;
mod refits;
mod step_sizes;
mod tuning;

use company::Chains;
use options::Chees;

use crate::base::error::{Result, refuse};
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;
use crate::run::options::Options;
use crate::run::plan::{Description, Plan};
use crate::run::stats::{HAMILTONIAN_STATS, STATS};
use crate::run::{runner, together};

pub(super) const NAME: &str = "chees";

const USUAL_CHAINS: usize = 64;
/// Fewer cannot show warm-up the posterior's spread.
const FEWEST_CHAINS: usize = 8;

pub(super) fn sample(chees: Chees, model: ErasedModel, mut options: Options) -> Result<Trace> {
    model.bound.refuse_gibbs("\"chees\"")?;
    if options.chain_numbers.is_some() {
        return refuse(
            "the chains of \"chees\" learn from one another, so they cannot be run apart by `.chain_numbers(..)`",
        );
    }
    let listed = options.initvals.listed();
    let chains = *options.chains.get_or_insert(listed.unwrap_or(USUAL_CHAINS));
    if chains < FEWEST_CHAINS {
        return refuse(format!(
            "\"chees\" needs at least {FEWEST_CHAINS} chains, but has {chains}; for so few, use \"nuts\""
        ));
    }
    chees.validate()?;
    let superchains = chees.superchains_among(chains, listed.is_some())?;
    let stats = &STATS[..HAMILTONIAN_STATS];
    let description = Description { name: NAME, options: chees.describe(), stats, warning: None, superchains };
    // While it is open, a card keeps the data.
    let (plan, _evaluator) = Plan::new(model, options, description)?;
    runner::run(plan, |chains| {
        let plan = chains.plan;
        together::run(chains, |starts| Chains::open(chees, plan, starts))
    })
}
