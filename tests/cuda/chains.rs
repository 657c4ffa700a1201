//! Chains that move together, whose whole transitions run on the card.

use ppl::__private::with_teams_of;
use ppl::prelude::*;

use crate::models::{regression, series};
use crate::{assert_all_close, cuda};

/// Rounding grows from one draw to the next, so the run is short. Its warm-up passes on all that the card reports.
#[track_caller]
fn assert_same_chains(model: &impl Model) -> Trace {
    let request = model.sample().sampler("chees".parse().unwrap()).chains(9).tune(4).draws(2).seed(1).quiet(true);
    let [expected, found] =
        [Backend::Scalar, cuda()].map(|on| request.clone().save_warmup(true).backend(on).run().unwrap());
    for name in ["warmup_posterior", "warmup_sample_stats", "posterior", "sample_stats"] {
        for variable in expected.group(name).unwrap().variables() {
            let [found, expected] = [&found, &expected].map(|trace| trace.get(name, variable).unwrap().to_f64());
            assert_all_close(&found, &expected, variable);
        }
    }
    found
}

#[test]
fn transitions_match_the_processors() {
    assert_same_chains(&series(12));
    assert_same_chains(&regression(75, 3, 40));
    with_teams_of(2, 4, || assert_same_chains(&regression(75, 3, 40)));
}

model! {
    model Walled() {
        x ~ Normal(0.0, 1.0);
        target += if abs(x) < 0.8 { 0.0 } else { ln(0.0) };
    }
}

#[test]
fn divergences_match_the_processors() -> ppl::Result<()> {
    let diverging = assert_same_chains(&Walled::new()?).get("warmup_sample_stats", "diverging")?.to_f64();
    assert!(diverging.contains(&1.0) && diverging.contains(&0.0));
    Ok(())
}
