//! Covariance and correlation matrices as latents.

use ppl::prelude::*;

use super::assert_means;
use crate::support::{agrees_everywhere, assert_close, wave};

const SCALE: [[f64; 3]; 3] = [[4e4, 200.0, -0.2], [200.0, 2.0, -5e-4], [-0.2, -5e-4, 1.5e-6]];
const UNITS: [f64; 3] = [100.0, 1.0, 1e-3];

model! {
    model Spread<const N: usize, const K: usize>(scale: [[f64; K]; K], #[observed] y: [[f64; K]; N]) {
        cov ~ InverseWishart(6.0, scale);
        y ~ MvNormal([0.0; K], cov);
        several: [[[f64; K]; K]; 2] ~ Wishart(4.5, scale);
        corr: [[f64; K]; K] ~ LkjCorr(1.5);
        squares = corr * corr;
    }
}

fn spread() -> ppl::Result<(Spread<DYN, 3>, Vec<Vec<f64>>)> {
    let y = Vec::from_iter((0..8).map(|n| Vec::from_iter(wave(3, n).iter().zip(UNITS).map(|(y, unit)| y * unit))));
    Ok((Spread::<DYN, 3>::new(SCALE, &y)?, y))
}

/// A wrong Jacobian would move these means.
#[test]
fn a_fit_has_the_exact_moments_and_survives_a_store() -> ppl::Result<()> {
    let ((model, y), folder) = (spread()?, tempfile::tempdir().unwrap());
    let path = folder.path().join("fit.zarr");
    model.sample().chains(2).tune(400).draws(1000).seed(1).store(&path).run()?;
    let fit = Trace::load(&path)?;
    for (i, j) in [(0, 0), (1, 0), (0, 2), (2, 1), (2, 2)] {
        let scatter: f64 = y.iter().map(|row| row[i] * row[j]).sum();
        let posterior = (SCALE[i][j] + scatter) / (6.0 + 8.0 - 3.0 - 1.0);
        assert_means(&fit, &[(&format!("cov[{i}, {j}]"), posterior)]);
        assert_means(&fit, &[(&format!("several[1, {i}, {j}]"), 4.5 * SCALE[i][j])]);
    }
    assert_means(&fit, &[("squares[1, 0]", 0.2), ("squares[2, 0]", 0.2), ("squares[1, 2]", 0.2)]);
    fit.verdict().into_result()?;
    let predicted = model.posterior_predictive(&fit).seed(2).run()?;
    assert!(predicted.get("posterior_predictive", "y")?.to_f64().iter().all(|y| y.is_finite()));
    Ok(())
}

#[test]
fn starts_are_the_moments_or_what_is_given() -> ppl::Result<()> {
    let (model, _) = spread()?;
    assert_eq!(model.dim(), 6 + 2 * 6 + 3);
    let point = model.initial_point().run()?;
    assert_close(point.cov[0][1], SCALE[0][1] / 6.0, 1e-14, "the inverse Wishart's start");
    assert_close(point.several[1][1][1], 4.5 * SCALE[1][1], 1e-14, "the Wishart's start");
    assert_eq!(point.corr[1], [0.0, 1.0, 0.0]);
    let error = model.initial_point().initvals(&Initvals::new().set("corr", SCALE)).run().err().unwrap();
    assert!(error.to_string().contains("with a diagonal of ones"), "{error}");
    // Differences are taken near the origin, so they need a model whose units are near 1.
    agrees_everywhere(&Spread::<DYN, 3>::new(
        [[2.0, 0.5, 0.0], [0.5, 1.0, -0.3], [0.0, -0.3, 1.0]],
        vec![wave(3, 1)],
    )?)?;
    model.check().allow_unused(["several", "corr"]).run()
}
