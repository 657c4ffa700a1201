//! Each posterior matches its reference, with the default sampler and with many short chains.

use ppl::{Chees, Sampling};
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::{Agreement, Estimates, Posteriordb};

fn matches_reference(name: &str, choose: fn(Sampling) -> Sampling) -> ppl::Result<()> {
    let (database, posterior) = (Posteriordb::from_env()?, Posterior::named(name)?);
    let model = (posterior.bind)(&database.data(posterior)?)?;
    let fit = choose(model.sampling().seed(1)).run()?;
    let estimates = Estimates::of(&posterior.reported(&fit)?)?;
    let mut agreements = estimates.against(&database.reference(posterior)?.expect("it has a reference"))?;
    assert!(!agreements.is_empty());
    let agrees = |scalar: &Agreement| scalar.z <= 4.5 && scalar.sd_error <= 0.1;
    agreements.retain(|scalar| !agrees(scalar));
    assert!(agreements.is_empty(), "{name} departs from its reference: {agreements:#?}");
    Ok(())
}

macro_rules! check {
    ($($name:ident)*) => {$(
        #[test]
        #[ignore = "slow, and needs POSTERIORDB"]
        fn $name() -> ppl::Result<()> {
            // With the default 1000 draws, chance alone puts some of IRT's 144 deviations over 10%.
            matches_reference(stringify!($name), |request| request.draws(5000))
        }
    )*};
}

check!(eight_schools diamonds radon wells irt ark garch mixture hmm gp);

/// IRT is left out: without centring, its funnel gives divergences and a bad verdict.
#[test]
#[ignore = "slow, and needs POSTERIORDB"]
fn many_short_chains() -> ppl::Result<()> {
    let mut names = ["eight_schools", "diamonds", "radon", "wells", "ark", "garch", "mixture", "hmm", "gp"].into_iter();
    names.try_for_each(|name| {
        matches_reference(name, |request| request.sampler(Chees::new().into()).chains(128).tune(400).draws(200))
    })
}
