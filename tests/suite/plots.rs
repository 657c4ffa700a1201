//! Pictures of real fits.

use ppl::plot;
use ppl::prelude::*;

model! {
    model Towns<const N: usize, const J: usize>(town: [Idx<J>; N], x: [f64; N], #[observed] y: [i64; N]) {
        alpha: [f64; J] ~ Normal(0.0, 1.0);
        slope ~ Normal(0.0, 1.0);
        y ~ Poisson(exp(alpha[town] + slope * x));
    }
}

#[test]
fn every_plot_takes_what_a_user_has_at_hand() -> ppl::Result<()> {
    let (x, y) = (vec![0.5, -1.0, 0.0, 1.0, 0.5, -0.5], [3_i64, 0, 1, 6, 2, 1]);
    let data = Data::new().with("town", ["Aitkin", "Anoka"].repeat(3)).with("x", x.clone()).with("y", y.to_vec());
    let model = Towns::bind(&data)?;
    let mut fit = model.sample().chains(2).tune(100).draws(100).seed(1).log_likelihood(true).quiet(true).run()?;
    fit.extend(model.prior_predictive().draws(100).seed(2).run()?)?;
    fit.extend(model.posterior_predictive(&fit).seed(3).run()?)?;
    let ahead = model.predictions(&fit).seed(4).run()?;

    // A trace that is still on disk must give the same pictures.
    let folder = tempfile::tempdir()?;
    fit.save(folder.path().join("fit.zarr"))?;
    let stored = Trace::open(folder.path().join("fit.zarr"))?;
    assert_eq!(plot::predictive_check(&stored, "y").to_svg()?, plot::predictive_check(&fit, "y").to_svg()?);

    let (alpha, slope, loo) = (stored.posterior("alpha")?, stored.posterior("slope")?, fit.loo()?);
    let gap = (&alpha.select("J", "Aitkin")? - &alpha.select("J", "Anoka")?)?;
    let (town, counts) = (fit.constant_data("town")?, fit.observed_data("y")?);
    for (plot, text) in [
        (plot::forest(alpha), "Aitkin"),
        (plot::forest(alpha + slope), "alpha + slope"),
        (plot::density(&gap), "alpha[Aitkin] - alpha[Anoka]"),
        (plot::density(alpha).overlay("prior", fit.prior("alpha")?), "posterior"),
        (plot::trace(gap), "chain 1"),
        (plot::pairs(alpha), "alpha[Anoka]"),
        (plot::pairs([alpha, slope]), "slope"),
        (plot::band(&x, ahead.predictions("y")?).points(&x, y), "observed"),
        (plot::band(&x[..], ahead.predictions("y")?).points(fit.constant_data("x")?, counts), "mean"),
        (plot::band(town, fit.posterior_predictive("y")?).points(town, counts), "town"),
        (plot::predictive_check(&fit, "y").prior(), "Prior predictive check of y"),
        (plot::comparison(compare([("one", &loo), ("the same", &loo)])?), "the same"),
    ] {
        plot.save(folder.path().join("plot.svg"))?;
        assert!(std::fs::read_to_string(folder.path().join("plot.svg"))?.lines().any(|line| line == text), "{text}");
    }

    stored.report(folder.path().join("fit.html"))?;
    let page = std::fs::read_to_string(folder.path().join("fit.html"))?;
    assert!(page.contains(&format!("<b>{:.1}</b>elpd", loo.elpd)) && page.contains("<figcaption>alpha[Anoka]<"));
    Ok(())
}
