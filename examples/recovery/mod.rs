//! Shared by the examples that simulate their data: did the fit find the parameters?

use ppl::{Error, ErrorKind, Result, Trace};

/// Prints each estimate beside its true value. Fails unless the chains agree, and each posterior
/// is narrower than `widest` and within four of its standard deviations of the truth.
pub fn check(fit: &Trace, truths: &[(&str, f64)], widest: f64) -> Result<()> {
    let summary = fit.summary();
    println!("{:14} {:>7} {:>7} {:>7}", "", "true", "mean", "sd");
    for &(name, truth) in truths {
        let row = summary.get(name)?;
        println!("{name:14} {truth:7.3} {:7.3} {:7.3}", row.mean, row.sd);
        let found = (row.mean - truth).abs() < 4.0 * row.sd && row.sd < widest && row.r_hat < 1.05;
        if !found {
            let message = format!("{name} = {truth} was not recovered: {row:?}");
            return Err(Error::new(ErrorKind::Check, message));
        }
    }
    Ok(())
}
