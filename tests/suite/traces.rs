//! What real fits put in their traces, and what the verdict makes of it before and after saving.

use ppl::ProblemKind;
use ppl::prelude::*;
use ppl::trace::Values;

model! {
    /// With `trapped`, no other value of `b` than its start is possible.
    model Structured<const K: usize>(trapped: bool, #[observed] y: [Option<f64>; K]) {
        corr: [[f64; K]; K] ~ LkjCholesky(4.0);
        #[initval(0.0)]
        b ~ Normal(0.0, 1.0);
        constant = 2.0;
        target += if trapped && b != 0.0 { -1e12 } else { 0.0 };
        y ~ Normal(b, 1.0);
    }
}

/// The fit, and its copy from a store.
fn fit_and_copy(trapped: bool, tune: usize, draws: usize) -> ppl::Result<[Trace; 2]> {
    let data = Data::new().with("trapped", trapped).with("y", vec![Some(1.0), None]).labels("K", ["east", "west"]);
    let model = Structured::<2>::from_data(&data)?;
    let fit = model.sample().chains(2).tune(tune).draws(draws).seed(1).quiet(true).run()?;
    let folder = tempfile::tempdir()?;
    fit.save(folder.path().join("fit.zarr"))?;
    let copy = Trace::load(folder.path().join("fit.zarr"))?;
    assert_eq!(copy, fit);
    Ok([fit, copy])
}

#[test]
fn structural_constants_raise_no_alarm() -> ppl::Result<()> {
    for fit in fit_and_copy(false, 300, 1000)? {
        fit.verdict().into_result()?;
        let summary = fit.summary();
        for name in ["corr[east, east]", "corr[east, west]", "constant", "y[east]"] {
            assert!(summary.get(name)?.sd == 0.0 && !summary.get(name)?.stuck, "{name}");
        }
        assert!(summary.get("corr[west, east]")?.r_hat < 1.01);
        assert_eq!(fit.posterior("corr")?.dims(), ["chain", "draw", "K", "K_2"]);
        assert_eq!(fit.constant_data("trapped")?.values(), &Values::Bool(vec![false]));
        assert_eq!(fit.observed_data("y")?.values(), &Values::Real(vec![1.0, f64::NAN]));
    }
    Ok(())
}

#[test]
fn a_parameter_that_cannot_move_is_called_stuck() -> ppl::Result<()> {
    for fit in fit_and_copy(true, 20, 50)? {
        let verdict = fit.verdict();
        let stuck = verdict.problem(ProblemKind::Stuck).expect("b never moves");
        assert_eq!(stuck.elements, ["corr[west, east]", "b"]);
        assert!(fit.summary().get("b")?.ess_bulk.is_nan());
    }
    Ok(())
}
