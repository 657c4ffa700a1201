//! The program of `docs/tutorial.md`. It saves its pictures in the folder that it is given, or else in `target/tutorial`.

use std::path::{Path, PathBuf};

use ppl::plot;
use ppl::prelude::*;

model! {
    /// One demand curve for all the shops.
    model Pooled<const N: usize>(price: [f64; N], #[observed] sold: [i64; N]) {
        base ~ Normal(3.5, 1.0);
        elasticity ~ Normal(0.0, 2.0);
        sold ~ Poisson(exp(base + elasticity * ln(price / 3.5)));
    }
}

model! {
    /// Each shop has its own level, rain keeps people at home, and days differ by more than chance.
    model Shops<const N: usize, const S: usize>(
        shop: [Idx<S>; N], price: [f64; N], rain: [bool; N], #[observed] sold: [i64; N],
    ) {
        base ~ Normal(3.5, 1.0);
        spread ~ HalfNormal(1.0);
        level: [f64; S] ~ Normal(base, spread);
        elasticity ~ Normal(0.0, 2.0);
        wet ~ Normal(0.0, 0.5);
        steadiness ~ LogNormal(3.0, 1.5);
        expected = exp(level[shop] + elasticity * ln(price / 3.5) + wet * rain);
        sold ~ NegativeBinomial(expected, steadiness);
    }
}

/// What the loop found.
pub struct Findings {
    pub fit: Trace,
    pub ranking: ppl::Comparison,
    /// In profit for a shop and a day, from one price for all.
    pub gain: Array,
}

pub fn analyse(out: &Path) -> ppl::Result<Findings> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/bakery.csv");
    let data = Data::read(file)?.drop_missing(["Sold"]);
    let pooled = Pooled::bind(&data)?;

    let prior = pooled.prior_predictive().seed(1).run()?;
    let (price, sold) = (prior.constant_data("price")?, prior.observed_data("sold")?);
    let check = plot::band(price, prior.prior_predictive("sold")?).points(price, sold);
    check.title("What the priors allow").save(out.join("prior.svg"))?;

    let mut first = pooled.sample().seed(1).run()?;
    println!("{}\n{}", first.summary(), first.verdict());

    first.extend(pooled.posterior_predictive(&first).seed(2).run()?)?;
    plot::predictive_check(&first, "sold").save(out.join("pooled.svg"))?;

    let shops = Shops::bind(&data)?;
    let mut fit = shops.sample().seed(1).run()?;
    println!("{}", fit.group("posterior")?.summary_of(&["elasticity", "wet", "spread"])?);
    fit.extend(shops.posterior_predictive(&fit).seed(2).run()?)?;
    plot::predictive_check(&fit, "sold").save(out.join("shops.svg"))?;
    let busy = fit.posterior("level")?.map(f64::exp);
    plot::forest(busy).sorted().x_label("loaves on a dry day at 3.50").save(out.join("levels.svg"))?;

    let (before, after) = (pooled.loo(&first).run()?, shops.loo(&fit).run()?);
    let ranking = compare([("pooled", &before), ("shops", &after)])?;
    println!("{ranking}");
    let priors = ["base", "spread", "elasticity", "wet", "steadiness"];
    println!("{}", shops.sensitivity(&fit).priors(priors).variables(["elasticity"]).run()?);

    let profit = |world: Trace| {
        let margin = (world.predictions_constant_data("price")? - 2.0)?;
        (world.predictions("expected")? * margin)?.mean_over("N")
    };
    let ahead = || shops.predictions(&fit).variables(["expected"]);
    let today = profit(ahead().run()?)?;
    let gain_at = |price: f64| profit(ahead().intervene("price", price).run()?)? - &today;
    let prices = [3.0, 3.5, 4.0, 4.5, 5.0];
    let gains = prices.map(|price| Ok(gain_at(price)?.with_name(&format!("at {price:.2}"))));
    plot::forest(gains).reference(0.0).x_label("change in a shop's daily profit").save(out.join("gains.svg"))?;
    let gain = gain_at(4.0)?;
    let (low, high) = gain.hdi(0.89)?;
    let chance = gain.probability(|gain| gain > 0.0);
    println!("At 4.00: {low:.2} to {high:.2} a day, and a gain with probability {chance:.2}");

    Ok(Findings { fit, ranking, gain })
}

fn main() -> ppl::Result<()> {
    let out = std::env::args_os().nth(1).map_or_else(|| PathBuf::from("target/tutorial"), PathBuf::from);
    std::fs::create_dir_all(&out)?;
    analyse(&out).map(drop)
}
