//! A library of two submodels, from which a model of weekly sales is put together.

mod recovery;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

library! {
    /// Parts that any model can use, in this crate or another.
    pub mod parts {
        /// An effect for each of `J` groups, which share a scale that the data decide.
        pub submodel Pooled<const J: usize>(scale: f64) -> [f64; J] {
            tau ~ HalfNormal(scale);
            z: [f64; J] ~ Normal(0.0, 1.0);
            tau * z
        }

        /// The effect of advertising, which levels off at `most` and is halfway there at `half`.
        pub submodel Saturating<const N: usize>(spend: [f64; N]) -> [f64; N] {
            most ~ HalfNormal(3.0);
            half ~ LogNormal(0.0, 1.0);
            most * fraction(spend, half)
        }

        fn fraction(x: f64, half: f64) -> f64 {
            x / (x + half)
        }
    }
}

model! {
    use crate::parts;

    /// Each use of a submodel has variables of its own, such as `by_shop.tau` and `by_week.tau`.
    pub model Sales<const N: usize, const S: usize, const W: usize>(
        shop: [Idx<S>; N], week: [Idx<W>; N], spend: [f64; N], #[observed] sold: [f64; N],
    ) {
        base ~ Normal(0.0, 5.0);
        by_shop: [f64; S] ~ parts::Pooled(1.0);
        by_week: [f64; W] ~ parts::Pooled(0.5);
        ads ~ parts::Saturating(spend);
        sigma ~ HalfNormal(1.0);
        sold ~ Normal(base + by_shop[shop] + by_week[week] + ads, sigma);
    }
}

fn main() -> ppl::Result<()> {
    let (shops, weeks) = (40, 30);
    let (shop_scale, week_scale, most, half, sigma) = (0.5, 0.2, 2.0, 0.8, 0.5);
    let mut rng = SmallRng::seed_from_u64(1);
    let mut normal = |scale: f64| scale * rng.sample::<f64, _>(StandardNormal);
    let by_shop: Vec<f64> = (0..shops).map(|_| normal(shop_scale)).collect();
    let by_week: Vec<f64> = (0..weeks).map(|_| normal(week_scale)).collect();
    let (mut shop, mut week, mut spend, mut sold) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in 0..shops * weeks {
        let (s, w, money) = (row / weeks, row % weeks, normal(1.5).exp());
        shop.push(s);
        week.push(w);
        spend.push(money);
        sold.push(3.0 + by_shop[s] + by_week[w] + most * money / (money + half) + normal(sigma));
    }

    let data = Data::new().with("shop", shop).with("week", week).with("spend", spend).with("sold", sold);
    let fit = Sales::bind(&data.dim("S", shops).dim("W", weeks))?.sample().seed(1).run()?;
    let truths = [
        ("by_shop.tau", shop_scale),
        ("by_week.tau", week_scale),
        ("ads.most", most),
        ("ads.half", half),
        ("sigma", sigma),
    ];
    recovery::check(&fit, &truths, 0.12)
}
