//! `model.sensitivity(&fit)`.

use ppl::prelude::*;

use crate::*;

#[test]
fn conflict_and_weak_data_are_told_from_a_harmless_prior() -> ppl::Result<()> {
    let finding = |x: f64, scale: f64, y: f64| -> ppl::Result<_> {
        let model = Regression::<DYN, DYN>::new(vec![vec![x]; 20], scale, vec![y; 20])?;
        let sensitivity = model.sensitivity(&model.laplace().draws(4000).seed(1).run()?).run()?;
        Ok(sensitivity.get("b[0]")?.finding())
    };
    assert_eq!(finding(1.0, 10.0, 1.0)?, None);
    assert_eq!(finding(1.0, 0.2, 3.0)?, Some("the prior and the data may conflict"));
    assert_eq!(finding(0.01, 1.0, 0.0)?, Some("the prior matters, and the data says little"));
    Ok(())
}

#[test]
fn the_priors_and_the_rows_can_be_chosen() -> ppl::Result<()> {
    let model = schools();
    let fit = model.sample().seed(1).run()?;
    let (all, top) =
        (model.sensitivity(&fit).run()?, model.sensitivity(&fit).priors(["mu", "tau"]).variables(["tau"]).run()?);
    assert_eq!((all.rows().len(), top.rows().len()), (10, 1));
    // Eight effects that are told to agree more closely pull their scale down.
    assert!(all.get("tau")?.prior > 2.0 * top.get("tau")?.prior, "{all}\n{top}");
    assert_eq!(all.get("tau")?.likelihood, top.get("tau")?.likelihood);
    assert_refused(model.sensitivity(&fit).priors(["y"]).run(), "no sampled latent `y`");
    Ok(())
}
