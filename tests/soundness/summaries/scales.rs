//! Draws of extreme size, and draws that lie close together far from zero.

use ppl::{ProblemKind, Result, SummaryRow};

use super::*;

/// The last makes subnormal numbers, which have some 13 digits.
const SCALES: [f64; 8] = [1e-300, 1e-170, 1e-90, 1e90, 1e170, 1e300, 3e307, 1e-310];

fn estimates(row: &SummaryRow) -> [f64; 6] {
    [row.mean, row.sd, row.eti89_lb, row.eti89_ub, row.mcse_mean, row.mcse_sd]
}

/// The folded R-hat has a tie at the median, which rounding breaks either way.
#[track_caller]
fn assert_same_mixing(found: &SummaryRow, expected: &SummaryRow) {
    assert_within(found.ess_bulk, expected.ess_bulk, 1e-6);
    assert_within(found.ess_tail, expected.ess_tail, 1e-6);
    assert_within(found.r_hat, expected.r_hat, 1e-4);
}

#[test]
fn the_sd_of_four_values_is_known_at_every_scale() {
    for scale in SCALES {
        let row = row(draws(1, [-1.0, 1.0, -2.0, 2.0].map(|x| x * scale).repeat(25)));
        assert_within(row.sd / scale, (250.0_f64 / 99.0).sqrt(), 1e-12);
        assert_within(row.mean / scale, 0.0, 1e-12);
    }
}

#[test]
fn estimates_scale_with_the_draws_and_diagnostics_stay() {
    // Skewed, and far enough from zero that two of them overflow at the greatest scale.
    let values: Vec<f64> = normals(1, 2000).iter().map(|z| 5.9 - (0.8 * z).exp().min(11.0)).collect();
    let expected = row(draws(4, values.clone()));
    for scale in SCALES {
        let found = row(draws(4, values.iter().map(|x| x * scale).collect()));
        for (found, expected) in estimates(&found).into_iter().zip(estimates(&expected)) {
            assert_within(found / scale, expected, 1e-11);
        }
        assert_same_mixing(&found, &expected);
    }
}

#[test]
fn an_offset_moves_only_the_mean_and_the_interval() {
    for (offset, spread) in [(1e9_f64, 1e-3), (-1e15, 1.0), (1e170, 1e158), (1e-170, 1e-182)] {
        let far: Vec<f64> = normals(2, 20_000).iter().map(|z| offset + spread * z).collect();
        // This subtraction is exact.
        let expected = row(draws(4, far.iter().map(|x| x - offset).collect()));
        let (found, last_digit) = (row(draws(4, far)), offset.abs().next_up() - offset.abs());
        assert_within(found.mean - offset, expected.mean, last_digit);
        assert_within(found.eti89_lb - offset, expected.eti89_lb, last_digit);
        for at in [1, 4, 5] {
            assert_within(estimates(&found)[at] / estimates(&expected)[at], 1.0, 1e-9);
        }
        assert_same_mixing(&found, &expected);
    }
}

#[test]
fn infinite_draws_outweigh_the_greatest_finite_ones() {
    let row = row(draws(1, [f64::MIN, f64::MIN, f64::INFINITY].repeat(8)));
    assert!(row.mean == f64::INFINITY && row.sd.is_nan());
}

#[test]
fn the_verdict_is_the_same_at_every_scale() -> Result<()> {
    let sound = normals(3, 4000);
    // Only the folded R-hat sees a chain that is too narrow.
    let narrow: Vec<f64> = sound.iter().enumerate().map(|(at, z)| if at < 1000 { 0.3 * z } else { *z }).collect();
    let slow: Vec<f64> = (0..4000).map(|at| (f64::from(at) / 50.0).sin()).collect();
    let maps = SCALES.map(|scale| (0.0, scale)).into_iter().chain([(1e9, 1e-3), (1.6e308, 1e306)]);
    for (offset, scale) in maps {
        let moved = |values: &[f64]| values.iter().map(|z| offset + scale * z).collect::<Vec<_>>();
        assert!(posterior(draws(4, moved(&sound))).verdict().is_ok(), "{scale:e}");
        let energy = Array::from_draws("energy", &[4, 1000], moved(&slow))?;
        let verdict = posterior(draws(4, moved(&narrow))).with("sample_stats", energy)?.verdict();
        assert!(
            [ProblemKind::RHat, ProblemKind::Energy].iter().all(|&kind| verdict.problem(kind).is_some()),
            "{scale:e}"
        );
    }
    Ok(())
}

/// How much of its plot's width the first density takes, and how much of its height the first trace.
fn extents(page: &str) -> [f64; 2] {
    let plots: Vec<&str> = page.split("<svg").collect();
    [(1, 0, 960.0), (2, 1, 390.0)].map(|(plot, axis, size)| {
        let lines = plots[plot].split("points=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
        let points = lines.max_by_key(|points| points.len()).unwrap().split_whitespace();
        let mut places: Vec<i32> = points.map(|point| point.split(',').nth(axis).unwrap().parse().unwrap()).collect();
        places.sort_unstable();
        places.dedup();
        assert!(places.len() > 30, "only {} places", places.len());
        f64::from(places[places.len() - 1] - places[0]) / size
    })
}

#[test]
fn plots_fill_their_frames_at_every_scale() {
    for (offset, scale, label) in [
        (0.0, 1e-170, "2e-170"),
        (0.0, 1e170, "2e170"),
        (0.0, 5e307, "1e308"),
        (0.0, 1e-320, "2e-320"),
        (1e9, 1e-3, "+1e9"),
        (-1e200, 1e188, "-1e200"),
    ] {
        let page = report(&posterior(draws(1, normals(4, 400).iter().map(|z| offset + scale * z).collect())));
        assert!(extents(&page).iter().all(|share| (0.6..1.0).contains(share)), "{scale:e}: {:?}", extents(&page));
        assert!(page.lines().any(|line| line == label), "{label} is not on an axis");
    }
}

model! {
    model Scaled(offset: f64, scale: f64) {
        z ~ Uniform(-1.0, 1.0);
        x = offset + scale * z;
    }
}

#[test]
fn forward_summaries_match_the_table_at_every_scale() -> Result<()> {
    let backends = crate::support::backends();
    for (offset, scale) in SCALES.map(|scale| (0.0, scale)).into_iter().chain([(1e9, 1e-3), (1.6e308, 1e307)]) {
        for &backend in &backends {
            let request = Scaled::new(offset, scale)?.prior_predictive().draws(3000).seed(1).backend(backend);
            let (running, table) = (request.clone().summarise()?, request.run()?.summary());
            let (mean, sd, row) = (running.mean("x")?.to_f64()[0], running.sd("x")?.to_f64()[0], table.get("x")?);
            assert_within(mean, row.mean, 1e-12 * scale + f64::EPSILON * offset);
            assert_within(sd / row.sd, 1.0, 1e-12);
            assert_within(sd / scale, 3_f64.sqrt().recip(), 0.02);
        }
    }
    Ok(())
}
