//! With its discrete states as latents, each hand-summed posterior has the same density and gradient.

#![cfg(feature = "states")]

use ppl_benchmarks::Posteriordb;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::states::WITH_STATES;
use ppl_benchmarks::timing::some_point;

#[test]
#[ignore = "needs POSTERIORDB"]
fn the_compiler_sums_as_the_hand_does() -> ppl::Result<()> {
    let checkout = Posteriordb::from_env()?;
    for (name, bind) in WITH_STATES {
        let posterior = Posterior::named(name)?;
        let data = checkout.data(posterior)?;
        let mut densities = [(posterior.bind)(&data)?, bind(&data)?].map(|model| model.log_density());
        for scale in [1.0, -5.0] {
            let point = Vec::from_iter(some_point(densities[0].dim()).iter().map(|x| scale * x));
            let mut results = [point.clone(), point.clone()];
            for (density, result) in densities.iter_mut().zip(&mut results) {
                let logp = density.try_logp_grad(&point, result)?;
                result.push(logp);
            }
            for (by_hand, summed) in results[0].iter().zip(&results[1]) {
                assert!((by_hand - summed).abs() <= 1e-9 * (1.0 + by_hand.abs()), "{name}: {summed}, not {by_hand}");
            }
        }
    }
    Ok(())
}
