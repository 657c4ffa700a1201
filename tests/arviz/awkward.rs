//! Writes stores with what ArviZ and netCDF find awkward, for `check_stores.py`: counts with gaps,
//! flags and empty lists among the attributes, and names that some systems cannot give to folders.

use std::path::PathBuf;

use ppl::prelude::*;

model! {
    model Visits<const N: usize, const K: usize>(clinic: [Idx<K>; N], open: [bool; N], #[observed] visits: [Option<i64>; N]) {
        sigma ~ HalfNormal(1.0);
        Sigma = sigma * sigma;
        aux ~ Normal(1.0, 1.0);
        k: [f64; K] ~ Normal(0.0, 1.0);
        n = sum(k);
        target += -0.01 * n * n;
        visits ~ PoissonLog(aux + sigma * k[clinic] + 0.1 * open);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("usage: arviz-awkward FOLDER")?);
    let data = Data::new()
        .with("clinic", ["Århus", "Ely", "Ely", "Århus", "Ely", "Århus"])
        .with("open", [true, false, true, true, false, false])
        .with("visits", [Some(3), None, Some(2), Some(5), None, Some(3)]);
    let model = <Visits>::from_data(&data)?;
    let request = model.sample().seed(u64::MAX).draws(200).log_likelihood(true).log_prior(true).quiet(true);
    let mut fit = request.store(folder.join("visits-run.zarr")).run()?;
    fit.extend(model.prior_predictive().ignore_potentials().draws(50).seed(2).run()?)?;
    fit.extend(model.posterior_predictive(&fit).seed(3).run()?)?;
    Ok(fit.save(folder.join("visits.zarr"))?)
}
