//! `bind`, and the spellings of `from_data` beside it.

use ppl::prelude::*;

model! {
    model Groups<const N: usize, const J: usize>(group: [Idx<J>; N], #[observed] y: [f64; N]) {
        a: [f64; J] ~ Normal(0.0, 1.0);
        y ~ Normal(a[group], 1.0);
    }

    model Single(#[observed] y: f64) {
        mu ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }

    model M<const M: usize>(#[observed] y: [f64; M]) {
        mu: [f64; M] ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }
}

impl M {
    fn bind(count: usize) -> ppl::Result<Self> {
        Self::new(vec![0.0; count])
    }
}

#[test]
fn bind_takes_every_dimension_from_the_data() -> ppl::Result<()> {
    let data = Data::new().with("group", [0, 2, 1, 2]).with("y", [0.1, 0.2, 0.3, 0.4]).dim("J", 3);
    let model = Groups::bind(&data)?;
    assert_eq!(model.dim(), 3);
    assert_eq!(Groups::<DYN, 3>::from_data(&data)?.dim(), 3);
    let typed: Groups<4, 3> = Groups::from_data(&data)?;
    assert_eq!(typed.dim(), 3);
    assert_eq!(Single::bind(&Data::new().with("y", 1.0))?.dim(), 1);
    assert!(Groups::bind(&Data::new()).is_err());
    Ok(())
}

#[test]
fn a_model_may_share_its_name_with_a_dimension_and_have_its_own_bind() -> ppl::Result<()> {
    let prior = M::bind(5)?.prior_predictive().draws(2).seed(1).run()?;
    assert_eq!(prior.prior("mu")?.dims(), ["chain", "draw", "M"]);
    assert_eq!(M::new([1.0, 2.0])?.dim(), 2);
    Ok(())
}
