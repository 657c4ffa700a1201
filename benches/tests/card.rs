//! Every posterior on a real card, at its real size. The emulator would take hours.

#![cfg(feature = "cuda")]

use ppl::prelude::*;
use ppl_benchmarks::Posteriordb;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::timing::some_point;
use rayon::prelude::*;

fn disagreement(posterior: &Posterior) -> ppl::Result<Option<String>> {
    let model = (posterior.bind)(&Posteriordb::from_env()?.data(posterior)?)?;
    let evaluate = |backend| {
        let mut density = model.log_density().backend(backend);
        let mut gradient = vec![0.0; density.dim()];
        density.try_logp_grad(&some_point(gradient.len()), &mut gradient).map(|logp| (logp, gradient))
    };
    let (expected, found) = (evaluate(Backend::Scalar)?, evaluate(Backend::Cuda)?);
    let steepest = expected.1.iter().fold(1.0_f64, |steepest, slope| steepest.max(slope.abs()));
    let agrees = (found.0 - expected.0).abs() <= 1e-9 * expected.0.abs().max(1.0)
        && found.1.iter().zip(&expected.1).all(|(found, expected)| (found - expected).abs() <= 1e-8 * steepest);
    let repeats = evaluate(Backend::Cuda)? == found;
    Ok((!agrees || !repeats).then(|| format!("{}: agrees is {agrees}, and repeats is {repeats}", posterior.name)))
}

#[test]
#[ignore = "needs a card and POSTERIORDB"]
fn every_gradient_matches_the_processors() -> ppl::Result<()> {
    let all = Vec::from_iter(Posterior::all());
    let faults = all.par_iter().map(|posterior| disagreement(posterior)).collect::<ppl::Result<Vec<_>>>()?;
    assert_eq!(Vec::from_iter(faults.into_iter().flatten()), [""; 0]);
    Ok(())
}
