//! Each posterior, sampled with the default sampler, matches its reference.

use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::{Agreement, Estimates, Posteriordb};

fn matches_reference(name: &str) -> ppl::Result<()> {
    let (database, posterior) = (Posteriordb::from_env()?, Posterior::named(name)?);
    let model = (posterior.bind)(&database.data(posterior)?)?;
    // With the default 1000 draws, chance alone puts some of IRT's 144 deviations over 10%.
    let fit = model.sampling().draws(5000).seed(1).run()?;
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
            matches_reference(stringify!($name))
        }
    )*};
}

check!(eight_schools diamonds radon wells irt ark garch mixture hmm gp);
