//! Fits eight schools, and writes a report, plots, a store for ArviZ and CSV files.
//!
//! `cargo run --release --example outputs -- FOLDER [DRAWS]`

use std::path::PathBuf;

use ppl::plot;
use ppl::prelude::*;

model! {
    /// Coaching effects in eight schools.
    pub model EightSchools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        z: [f64; J] ~ Normal(0.0, 1.0);
        theta = mu + tau * z;
        y ~ Normal(theta, sigma);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: outputs FOLDER [DRAWS]")?);
    let draws = arguments.next().map_or(Ok(1000), |draws| draws.parse())?;
    std::fs::create_dir_all(&folder)?;

    let data = Data::new()
        .with("y", vec![28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0])
        .with("sigma", vec![15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0])
        .labels("J", 'A'..='H');
    let model = EightSchools::<8>::from_data(&data)?;

    // The draws go to disk as they are made, so a run that is killed goes on from where it was.
    let mut fit = model
        .sample()
        .draws(draws)
        .seed(1)
        .log_likelihood(true)
        .log_prior(true)
        .resume(folder.join("run.zarr"))
        .run()?;
    fit.extend(model.prior_predictive().draws(500).seed(2).run()?)?;
    fit.extend(model.posterior_predictive(&fit).seed(3).run()?)?;

    let summary = fit.summary();
    println!("{summary}\n{}", fit.verdict());
    fit.report(folder.join("fit.html"))?;
    fit.save(folder.join("fit.zarr"))?;
    fit.save_csv(folder.join("draws.csv"))?;
    summary.save_csv(folder.join("summary.csv"))?;

    let (tau, theta) = (fit.posterior("tau")?, fit.posterior("theta")?);
    plot::forest(theta).reference(0.0).save(folder.join("forest.svg"))?;
    plot::density(tau).overlay("prior", fit.prior("tau")?).save(folder.join("density.svg"))?;
    plot::trace([fit.posterior("mu")?, tau]).save(folder.join("trace.svg"))?;
    plot::pairs([theta.select("J", "A")?, tau.map(f64::ln).with_name("ln tau")]).save(folder.join("pairs.svg"))?;
    plot::predictive_check(&fit, "y").save(folder.join("check.svg"))?;
    let (sigma, y) = (fit.constant_data("sigma")?, fit.observed_data("y")?);
    plot::band(sigma, fit.posterior_predictive("y")?).points(sigma, y).save(folder.join("band.svg"))?;
    Ok(())
}
