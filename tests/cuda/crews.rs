//! Work that is large enough for many warps and blocks, at the sizes that the backend itself chooses.

use ppl::__private::{latest_assembler_log, with_teams_of};
use ppl::prelude::*;

use crate::density::assert_teams_match;
use crate::forward::assert_same_draws;
use crate::models::regression;
use crate::{cuda, wave};

/// What `ptxas` says of the kernel for the last density: its registers, and the bytes that it spills.
fn resources() -> Option<(usize, usize)> {
    let log = latest_assembler_log();
    let Some((_, own)) = log.split_once("Compiling entry function 'density'") else {
        assert!(std::env::var_os("PPL_REQUIRE_NVRTC").is_none(), "{log}");
        return None;
    };
    let number_before = |words| own.split_once(words).unwrap().0.rsplit(' ').next().unwrap().parse().unwrap();
    Some((number_before(" registers"), number_before(" bytes spill stores")))
}

/// Sixteen warps fit on a multiprocessor only with 128 registers each. A row of 25 numbers and as many sums
/// take 100, so a few dozen numbers may wait in memory.
#[test]
fn many_shards_match_within_their_registers() {
    assert_teams_match(&regression(40_001, 25, 5), 2);
    assert!(resources().is_none_or(|(registers, spilled)| registers <= 128 && spilled <= 512), "{:?}", resources());
}

#[test]
fn many_groups_match_and_spill_nothing() {
    assert_teams_match(&regression(33_001, 2, 20_000), 2);
    assert!(resources().is_none_or(|(_, spilled)| spilled == 0), "{:?}", resources());
}

#[test]
fn long_rows_match() {
    assert_teams_match(&regression(150, 1100, 3), 1);
}

#[test]
fn a_few_draws_of_many_rows_match() {
    let model = regression(3000, 2, 5);
    assert_same_draws(|backend| model.prior_predictive().draws(3).seed(1).backend(backend).run());
}

model! {
    model Weighted<const N: usize, const J: usize>(group: [Idx<J>; N], weight: [f64; N], x: [f64; N]) {
        b: [f64; J] ~ Flat();
        target += sum(0..N, |i| weight[i] * sqrt(abs(x[i]) + b[group[i]]));
    }
}

/// Each element keeps its own precision, whatever the sizes of the others.
#[test]
fn scattered_sums_of_any_size_match() -> ppl::Result<()> {
    let (rows, groups) = (1000, 41);
    let group = Vec::from_iter((0..rows).map(|row| row * 7 % groups));
    let size = |row: usize| 10_f64.powi(15 * group[row] as i32 - 310);
    let mut weight = Vec::from_iter(wave(rows, 1).iter().enumerate().map(|(row, own)| own * size(row)));
    // These slopes overflow: upwards in one group, downwards in another, and both ways in a third.
    let mut x = wave(rows, 2);
    for (row, sign) in [(3, 1.0), (4, -1.0), (5, 1.0), (5 + 20 * groups, -1.0)] {
        (x[row], weight[row]) = (1e-10, sign * 1e308);
    }
    let slope = |row: usize| 0.5 * weight[row] / x[row].abs().sqrt();
    let of_group = |own: usize| (0..rows).filter(|&row| group[row] == own).map(slope).collect::<Vec<_>>();
    let data = Data::new().with("group", group.clone()).with("weight", weight.clone()).with("x", x.clone());
    let (model, mut gradient) = (<Weighted>::from_data(&data.dim("J", groups))?, vec![0.0; groups]);
    with_teams_of(2, 4, || model.density().backend(cuda()).try_logp_grad(&vec![0.0; groups], &mut gradient))?;
    for (own, found) in gradient.into_iter().enumerate() {
        let (expected, size) = of_group(own).iter().fold((0.0_f64, 0.0), |(sum, size), x| (sum + x, size + x.abs()));
        let is_near = expected.is_finite() && (found - expected).abs() <= 1e-14 * size + 1e-320;
        assert!(
            is_near || found == expected || found.is_nan() && expected.is_nan(),
            "{own}: {found:e}, not {expected:e}"
        );
    }
    Ok(())
}
