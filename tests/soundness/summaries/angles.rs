//! Angles whose mass lies across ±π.

use std::f64::consts::{PI, TAU};

use ppl::{ProblemKind, Result, SummaryRow};

use super::*;

model! {
    distribution Cardioid(mu: f64) -> f64 {
        support circular;
        fn logp(x) { ln_1p(0.5 * cos(x - mu)) }
        fn draw() { VonMises(mu, 0.5).draw() }
    }

    model Heading<const N: usize>(mu: f64, kappa: f64, #[observed] seen: [f64; N]) {
        angle ~ VonMises(mu, kappa);
        seen ~ VonMises(angle, 5.0);
    }

    model Kinds() {
        own ~ Cardioid(3.0);
        mixed ~ Mixture([0.5, 0.5], |k| VonMises(3.0 + 0.2 * k, 20.0));
        #[bounds(0.0..)]
        bounded ~ VonMises(1.0, 1.0);
        pieces[0] ~ VonMises(3.0, 20.0);
        pieces[1] ~ Normal(0.0, 10.0);
        height = sin(own);
    }
}

fn heading(mu: f64, kappa: f64, seen: &[f64]) -> Heading {
    Heading::new(mu, kappa, seen).unwrap()
}

fn wrapped(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

/// The mean of a function under `VonMises(0, kappa)`. The midpoint rule is exact to rounding on a circle.
fn expectation(kappa: f64, function: impl Fn(f64) -> f64) -> f64 {
    let grid = || (0..2000).map(|at| (f64::from(at) + 0.5) / 2000.0 * TAU - PI);
    let weight = |x: f64| (kappa * (x.cos() - 1.0)).exp();
    grid().map(|x| weight(x) * function(x)).sum::<f64>() / grid().map(weight).sum::<f64>()
}

#[track_caller]
fn assert_von_mises(row: &SummaryRow, mu: f64, kappa: f64) {
    assert!(row.circular && row.eti89_lb < row.mean && row.mean < row.eti89_ub, "{row:?}");
    assert!(row.ess_bulk > 500.0, "{row:?}");
    assert_within(wrapped(row.mean - mu), 0.0, 4.0 * row.mcse_mean);
    assert_within(row.sd, (-2.0 * expectation(kappa, f64::cos).ln()).sqrt(), 4.0 * row.mcse_sd);
    let inside =
        |x: f64| f64::from(u8::from((row.eti89_lb..row.eti89_ub).contains(&(row.mean + wrapped(mu + x - row.mean)))));
    assert_within(expectation(kappa, inside), 0.89, 0.04);
}

#[test]
fn turning_the_draws_turns_only_the_mean_and_the_interval() {
    let turned = |by: f64| row(draws(4, normals(1, 2000).iter().map(|z| wrapped(by + 0.5 * z)).collect()).circular());
    let (level, linear) = (turned(0.0), row(draws(4, normals(1, 2000).iter().map(|z| 0.5 * z).collect())));
    assert_eq!((level.ess_bulk, level.ess_tail), (linear.ess_bulk, linear.ess_tail));
    for by in [3.1, -3.1, 2.0] {
        let row = turned(by);
        let figures = |row: &SummaryRow| {
            [
                row.eti89_lb - row.mean,
                row.eti89_ub - row.mean,
                row.sd,
                row.ess_bulk,
                row.ess_tail,
                row.mcse_mean,
                row.mcse_sd,
            ]
        };
        assert_within(wrapped(row.mean - by), level.mean, 1e-12);
        assert_within(row.r_hat, level.r_hat, 1e-4);
        figures(&row)
            .into_iter()
            .zip(figures(&level))
            .for_each(|(found, expected)| assert_within(found, expected, 1e-9));
    }
}

#[test]
fn two_directions_have_a_known_spread_however_close() {
    let pair = |centre: f64, gap: f64| row(draws(1, [centre - gap, centre + gap].repeat(50)).circular());
    assert_within(pair(3.0, 1.0).sd, (-2.0 * 1_f64.cos().ln()).sqrt(), 1e-14);
    assert_within(pair(3.0, 1e-9).sd, 1e-9, 1e-15);
    assert_within(pair(0.0, 1e-170).sd, 1e-170, 1e-184);
    assert!(pair(0.0, PI / 2.0).sd > 8.0);
}

#[test]
fn the_errors_are_the_spread_of_repeated_estimates() {
    let repeat = |seed| row(draws(2, normals(seed, 400).iter().map(|z| wrapped(3.1 + 1.2 * z)).collect()).circular());
    let rows: Vec<SummaryRow> = (0..400).map(repeat).collect();
    let typical = |of: fn(&SummaryRow) -> f64| (rows.iter().map(|row| of(row).powi(2)).sum::<f64>() / 400.0).sqrt();
    // The circular sd of a wrapped normal is its scale. Each ratio has a standard error of 0.035.
    assert_within(typical(|row| row.mcse_mean) / typical(|row| wrapped(row.mean - 3.1)), 1.0, 0.15);
    assert_within(typical(|row| row.mcse_sd) / typical(|row| row.sd - 1.2), 1.0, 0.15);
}

#[test]
fn the_verdict_is_not_fooled_by_the_wrap() {
    let chains = |centres: [f64; 2], write: fn(usize, f64) -> f64| {
        let angles = normals(2, 2000).into_iter().enumerate().map(|(at, z)| write(at, centres[at / 1000] + 0.2 * z));
        posterior(draws(2, angles.collect()).circular()).verdict()
    };
    assert!(chains([3.1, 3.1], |at, angle| if at < 1000 { angle } else { angle - TAU }).is_ok());
    for centres in [[3.0, 3.3], [0.0, PI], [-PI / 2.0, PI / 2.0]] {
        assert!(chains(centres, |_, angle| wrapped(angle)).problem(ProblemKind::RHat).is_some(), "{centres:?}");
    }
}

#[test]
fn samplers_cross_the_wrap() -> Result<()> {
    for (kappa, seen) in [(20.0, &[][..]), (0.0, &[-3.1]), (3.0, &[-3.0, 2.9, -2.8])] {
        // The posterior is a von Mises whose vector is the sum of the prior's and the data's.
        let along = |part: fn(f64) -> f64| kappa * part(3.1) + 5.0 * seen.iter().map(|&y| part(y)).sum::<f64>();
        let (mu, concentration) = (along(f64::sin).atan2(along(f64::cos)), along(f64::sin).hypot(along(f64::cos)));
        let model = heading(3.1, kappa, seen);
        let (nuts, smc) =
            (model.sample().seed(1).quiet(true).run()?, model.smc().particles(1000).seed(1).quiet(true).run()?);
        for fit in [&nuts, &smc] {
            assert_von_mises(fit.summary().get("angle")?, mu, concentration);
            assert!(fit.verdict().problems().iter().all(|problem| problem.kind == ProblemKind::TreeDepth));
            assert!(fit.posterior("angle")?.to_f64().iter().all(|angle| angle.abs() <= PI));
        }
        let ln_constant = |kappa: f64| (TAU * expectation(0.0, |x| (kappa * x.cos()).exp())).ln();
        let evidence = ln_constant(concentration) - ln_constant(kappa) - seen.len() as f64 * ln_constant(5.0);
        assert_within(smc.group("sample_stats")?.summary().get("log_marginal_likelihood")?.mean, evidence, 0.1);
    }
    Ok(())
}

#[test]
fn smc_samples_a_widely_spread_angle() -> Result<()> {
    let run = |kappa| heading(3.1, kappa, &[]).smc().particles(1000).seed(1).quiet(true).run();
    assert_von_mises(run(0.5)?.summary().get("angle")?, 3.1, 0.5);
    // The squared length of a sum of n uniform directions is n times an exponential variable.
    assert!(4000.0 * (-run(0.0)?.summary().get("angle")?.sd.powi(2)).exp() < 10.0);
    Ok(())
}

#[test]
fn nuts_samples_a_widely_spread_angle_in_short_trajectories() -> Result<()> {
    for kappa in [0.0, 0.05, 0.5, 1.5] {
        let fit = heading(3.1, kappa, &[]).sample().seed(1).quiet(true).run()?;
        let steps = fit.sample_stats("n_steps")?.to_f64();
        // With no force at all, a whole turn takes 3.5 steps over the speed, which is half normal.
        let short = steps.iter().filter(|&&steps| steps < 16.0).count();
        assert!(2 * short > steps.len(), "{short} at a kappa of {kappa}");
        let angles = fit.posterior("angle")?.to_f64();
        for harmonic in [1.0, 2.0, 3.0] {
            let cosines = angles.iter().map(|angle| (harmonic * (angle - 3.1)).cos()).collect();
            let found = row(draws(4, cosines));
            assert_within(found.mean, expectation(kappa, |x| (harmonic * x).cos()), 4.0 * found.mcse_mean);
        }
    }
    Ok(())
}

#[test]
fn deep_trees_are_not_called_harmless_beside_an_angle() -> Result<()> {
    let advice = |array| -> Result<String> {
        let flags = Array::from_draws("reached_max_treedepth", &[1, 8], vec![true; 8])?;
        Ok(posterior(array)
            .with("sample_stats", flags)?
            .verdict()
            .problem(ProblemKind::TreeDepth)
            .unwrap()
            .advice
            .clone())
    };
    assert!(advice(draws(1, normals(1, 8)).circular())?.contains("angle"));
    assert!(!advice(draws(1, normals(1, 8)))?.contains("angle"));
    Ok(())
}

#[test]
fn an_angle_stays_one_when_streamed_merged_extended_and_saved() -> Result<()> {
    let (model, folder) = (heading(3.1, 15.0, &[3.1]), tempfile::tempdir()?);
    let run = |chain| model.sample().chain_numbers([chain]).seed(1).quiet(true);
    let mut fit = Trace::merge([run(0).store(folder.path().join("part.zarr")).run()?, run(1).run()?])?;
    fit.extend(model.prior_predictive().draws(2000).seed(1).run()?)?;
    fit.extend(model.posterior_predictive(&fit).seed(1).run()?)?;
    fit.save(folder.path().join("fit.zarr"))?;
    let fit = Trace::open(folder.path().join("fit.zarr"))?;
    assert_von_mises(fit.summary().get("angle")?, 3.1, 20.0);
    assert_von_mises(fit.group("prior")?.summary().get("angle")?, 3.1, 15.0);
    assert!(fit.summary().to_string().ends_with("Circular statistics, in radians: angle"));

    let table = fit.group("posterior_predictive")?.summary();
    let (row, running) = (table.get("seen[0]")?, model.posterior_predictive(&fit).seed(1).summarise()?);
    assert_within(wrapped(row.mean - 3.1), 0.0, 4.0 * row.mcse_mean);
    // Independent errors multiply their mean cosines.
    let length = expectation(20.0, f64::cos) * expectation(5.0, f64::cos);
    assert_within(row.sd, (-2.0 * length.ln()).sqrt(), 4.0 * row.mcse_sd);
    assert_within(running.mean("seen")?.to_f64()[0], row.mean, 1e-12);
    assert_within(running.sd("seen")?.to_f64()[0], row.sd, 1e-12);
    Ok(())
}

#[test]
fn only_variables_on_the_whole_circle_are_angles() -> Result<()> {
    let summary = Kinds::new()?.prior_predictive().draws(10).seed(1).run()?.summary();
    let angles: Vec<&str> = summary.rows().iter().filter(|row| row.circular).map(|row| row.name.as_str()).collect();
    assert_eq!(angles, ["own", "mixed"]);
    Ok(())
}

#[test]
fn the_report_centres_its_plots_and_intervals_on_an_angle() -> Result<()> {
    let angles: Vec<f64> = normals(3, 1000).iter().map(|z| wrapped(3.1 + 0.1 * z)).collect();
    let seen = Array::from_draws("seen", &[1, 250, 4], angles.clone())?.circular();
    let fit = posterior(draws(1, angles).circular())
        .with("posterior_predictive", seen)?
        .with("observed_data", Array::from_data("seen", &[4], vec![3.1, -3.1, 3.1 + TAU, 0.0])?)?;
    let page = report(&fit);
    let density = page.split("<svg").nth(1).unwrap();
    let ticks: Vec<f64> = density.lines().filter_map(|line| line.parse().ok()).collect();
    assert!(ticks.len() > 1 && ticks.iter().all(|tick| (2.6..3.6).contains(tick)), "{ticks:?}");
    assert!(page.contains("3 of 4 observations lie in their 89% intervals"));
    Ok(())
}
