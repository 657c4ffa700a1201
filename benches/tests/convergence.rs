//! The judge of `converge` finds each fault in draws that were made to have it.

use ppl::Trace;
use ppl::trace::Array;
use ppl_benchmarks::Assessment;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Four chains of 1000 independent draws, each with this offset and width, of which some diverge.
fn assess(chains: [(f64, f64); 4], divergences: usize) -> ppl::Result<Assessment> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let draws = chains.iter().flat_map(|&chain| [chain; 1000]);
    let x: Vec<f64> = draws.map(|(offset, width)| offset + width * random.random::<f64>()).collect();
    let diverging: Vec<bool> = (0..4000).map(|draw| draw < divergences).collect();
    let fit = Trace::new()
        .with("posterior", Array::from_draws("x", &[4, 1000], x.clone())?)?
        .with("sample_stats", Array::from_draws("lp", &[4, 1000], x)?)?
        .with("sample_stats", Array::from_draws("diverging", &[4, 1000], diverging)?)?;
    Assessment::of(&fit)
}

fn stranded(assessment: &Assessment, floor: f64) -> Vec<usize> {
    assessment.stranded(floor).map(|span| span.chain).collect()
}

const SOUND: (f64, f64) = (0.0, 1.0);

#[test]
fn divergences_are_a_fault_from_one_in_two_hundred() -> ppl::Result<()> {
    assert!(assess([SOUND; 4], 19)?.faults.is_empty());
    assert_eq!(assess([SOUND; 4], 20)?.faults, ["0.5% of draws diverged"]);
    Ok(())
}

#[test]
fn a_chain_nearby_fails_r_hat_but_is_not_stranded() -> ppl::Result<()> {
    let fit = assess([SOUND, SOUND, (-2.0, 1.0), SOUND], 0)?;
    assert!(fit.faults[0].starts_with("R-hat of x"), "{:?}", fit.faults);
    assert_eq!(fit.stranded(fit.floor()).count(), 0);
    Ok(())
}

#[test]
fn chains_far_below_or_frozen_are_stranded() -> ppl::Result<()> {
    let fit = assess([SOUND, (-1e3, 1.0), SOUND, (1e3, 0.0)], 0)?;
    assert_eq!(stranded(&fit, fit.floor()), [1, 3]);
    Ok(())
}

#[test]
fn another_seed_shows_that_all_chains_are_stranded() -> ppl::Result<()> {
    let (sound, lost) = (assess([SOUND; 4], 0)?, assess([(-1e3, 1.0); 4], 0)?);
    assert_eq!(stranded(&lost, sound.floor()), [0, 1, 2, 3]);
    Ok(())
}
