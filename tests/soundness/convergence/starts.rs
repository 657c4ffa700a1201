use ppl::Result;
use ppl::prelude::*;

use crate::support::wave;

model! {
    model Wide<const N: usize>(x: [[f64; 10]; N], #[observed] y: [i64; N]) {
        s ~ HalfCauchy(25.0);
        z: [f64; 10] ~ Normal(0.0, 1.0);
        y ~ PoissonLog(matvec(x, s * z));
    }

    /// Modes at 2 and -1, where the prior puts a penalty on the second.
    model Fold(penalty: f64) {
        x ~ Normal(0.0, 2.0);
        r = if x > 0.0 { x / 2.0 } else { x };
        target -= 20000.0 * (r * r - 1.0) * (r * r - 1.0) + if x > 0.0 { 0.0 } else { penalty };
    }
}

#[test]
fn a_wide_prior_on_a_scale_strands_no_chain() -> Result<()> {
    let x: Vec<[f64; 10]> = (0..30).map(|row| wave(10, row).try_into().unwrap()).collect();
    let model = Wide::<DYN>::new(x, (0..30).map(|row| row % 3).collect::<Vec<i64>>())?;
    let fit = model.sample().chains(40).tune(60).draws(1).seed(1).quiet(true).run()?;
    // With all rates at 1 the log likelihood is -37, and the priors take about 20 more.
    let lp = fit.sample_stats("lp")?.to_f64();
    assert!(lp.iter().all(|&lp| lp > -90.0), "{lp:?}");
    Ok(())
}

fn chains_in_the_positive_mode(penalty: f64) -> Result<usize> {
    let fit = Fold::new(penalty)?.sample().chains(200).tune(30).draws(1).seed(1).quiet(true).run()?;
    Ok(fit.posterior("x")?.to_f64().iter().filter(|&&x| x > 0.0).count())
}

#[test]
fn comparable_modes_share_the_chains_as_independent_starts_would() -> Result<()> {
    // Half the starts lie on each side, so the count has a standard deviation of 7.
    for penalty in [0.0, 3.0, -3.0] {
        let count = chains_in_the_positive_mode(penalty)?;
        assert!((72..=128).contains(&count), "{count} under a penalty of {penalty}");
    }
    Ok(())
}

#[test]
fn a_negligible_mode_keeps_few_chains() -> Result<()> {
    // A chain stays only if its first three starts, at least, all lie on that side: 1 in 8, or 25.
    let count = 200 - chains_in_the_positive_mode(50.0)?;
    assert!(count <= 44, "{count}");
    Ok(())
}
