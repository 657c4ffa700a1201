//! From a prior check to a fit, a posterior check and a forecast, on simulated monthly sales.

use ppl::prelude::*;
use ppl::trace::Array;

model! {
    /// A level that drifts and wanders, seen through noise.
    pub model Sales<const T: usize>(#[observed] sales: [f64; T]) {
        first ~ Normal(100.0, 20.0);
        drift ~ Normal(0.0, 1.0);
        wander ~ LogNormal(0.0, 0.5);
        noise ~ LogNormal(1.0, 0.5);
        shock: [f64; T] ~ Normal(0.0, 1.0);
        level = first + cumsum(drift + wander * shock);
        sales ~ Normal(level, noise);
    }
}

const MONTHS: usize = 60;
const AHEAD: usize = 12;

fn main() -> ppl::Result<()> {
    // Before any data: does the model expect sales that could happen?
    let unseen = Sales::<DYN>::from_data(&Data::new().dim("T", MONTHS + AHEAD))?;
    unseen.prior_predictive().assert_within("sales", -50.0..250.0, 0.95)?;

    // One prior draw stands in for the world. Its last year is held back.
    let world = unseen.prior_predictive().draws(1).seed(1).run()?;
    let sales = world.prior_predictive("sales")?.to_f64();
    let (past, future) = sales.split_at(MONTHS);

    let model = Sales::<DYN>::new(past)?;
    let mut fit = model.sample().seed(2).run()?;
    let summary = fit.summary();
    for name in ["drift", "wander", "noise"] {
        let (row, truth) = (summary.get(name)?, world.prior(name)?.to_f64()[0]);
        println!("{name:>6}: {:5.2} +- {:.2}, truly {truth:5.2}", row.mean, row.sd);
    }

    // After the fit: are replicated series as jumpy as the real one?
    fit.extend(model.posterior_predictive(&fit).seed(3).run()?)?;
    let replicas = fit.posterior_predictive("sales")?.to_f64();
    let jumpier = replicas.chunks(MONTHS).filter(|replica| jumpiness(replica) > jumpiness(past));
    let share = jumpier.count() as f64 / (replicas.len() / MONTHS) as f64;
    println!("\n{:.0}% of replicas are jumpier than the data", 100.0 * share);

    // The same model over more months keeps the fitted shocks and draws the new ones.
    let ahead = unseen.predictions(&fit).forecast("T").seed(4).run()?;
    println!("\nmonth   90% interval   actual");
    for (month, actual) in (MONTHS..).zip(future) {
        let (low, high) = interval(ahead.predictions("sales")?, month);
        println!("{month:5} {low:6.1} to {high:5.1} {actual:7.1}");
    }
    Ok(())
}

/// The summed squares of the changes from month to month.
fn jumpiness(series: &[f64]) -> f64 {
    series.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum()
}

/// The central 90% of the draws for one month.
fn interval(draws: &Array, month: usize) -> (f64, f64) {
    let months = draws.shape()[2];
    let mut values: Vec<f64> = draws.to_f64().into_iter().skip(month).step_by(months).collect();
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 20;
    (values[tail], values[values.len() - 1 - tail])
}
