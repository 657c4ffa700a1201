//! Binding good and bad data to real models.

use crate::expect::{BACKENDS, assert_fails, assert_mean, assert_near, column};
use ppl::prelude::*;

model! {
    model Offsets<const N: usize>(centre: [f64; N], #[observed] y: [f64; N]) {
        y ~ Normal(centre, 1.0);
    }

    model Counts<const N: usize, const J: usize>(group: [Idx<J>; N], #[observed] y: [i64; N]) {
        rate: [f64; J] ~ Normal(0.0, 1.0);
        y ~ PoissonLog(rate[group]);
    }

    model Gaps<const N: usize>(#[observed] y: [Option<f64>; N]) {
        mu ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }

    model Unseen(#[observed] y: f64) {
        k ~ Poisson(3.0);
        y ~ Normal(k, 1.0);
    }

    model Sorted() {
        #[ordered]
        c: [f64; 3] ~ Normal(0.0, 1.0);
    }
}

const LN_NORMAL_PEAK: f64 = -0.918_938_533_204_672_8;
/// The mean of the largest of three standard normals, `3 / (2 sqrt(pi))`.
const LARGEST_OF_THREE: f64 = 0.846_284_375_321_634_5;

fn counts(group: Vec<i64>, y: Vec<f64>) -> Data {
    Data::new().with("group", group).with("y", y)
}

fn bind(data: &Data) -> ppl::Result<Counts<DYN, 2>> {
    Counts::from_data(data)
}

#[test]
fn a_column_never_broadcasts_against_a_vector() -> ppl::Result<()> {
    let data = Data::new().with("centre", [1.0, 2.0, 3.0]);
    assert_fails(Offsets::<DYN>::from_data(&data.clone().with("y", [[1.0], [2.0], [3.0]])), &["`y`", "[3, 1]"]);
    let model = Offsets::<DYN>::from_data(&data.with("y", [1.0, 2.0, 3.0]))?;
    assert_near(&[model.density().logp(&[])], &[3.0 * LN_NORMAL_PEAK], 1e-12);
    Ok(())
}

#[test]
fn indices_neither_wrap_nor_clamp() -> ppl::Result<()> {
    assert_fails(bind(&counts(vec![0, 2], vec![1.0; 2])), &["group[1]", "2", "0..2"]);
    assert_fails(bind(&counts(vec![0, -1], vec![1.0; 2])), &["group[1]", "-1", "0..2"]);
    let from_one = counts(vec![1, 2], vec![0.0, 1.0]);
    assert_fails(bind(&from_one), &["group[1]", "one_based"]);
    let mut gradient = [0.0; 2];
    bind(&from_one.one_based("group"))?.density().logp_grad(&[0.0; 2], &mut gradient);
    assert_near(&gradient, &[-1.0, 0.0], 1e-12);
    Ok(())
}

#[test]
fn counts_are_whole_and_in_their_support() -> ppl::Result<()> {
    assert_fails(bind(&counts(vec![0], vec![2.7])), &["y[0]", "2.7"]);
    assert_fails(bind(&counts(vec![0, 0], vec![1.0, -3.0])), &["y[1]", "-3"]);
    assert_fails(Offsets::new([0.0, f64::NAN], [0.0; 2]), &["centre[1]", "NaN"]);
    let logp = bind(&counts(vec![0], vec![2.0]))?.density().logp(&[0.0; 2]);
    assert_near(&[logp - 2.0 * LN_NORMAL_PEAK], &[-1.0 - std::f64::consts::LN_2], 1e-12);
    Ok(())
}

#[test]
fn a_file_must_have_its_declared_size() -> ppl::Result<()> {
    let read = |centre: &str| Data::reader().parse(format!(r#"{{"N": 3, {centre} "y": [1, 2, 3]}}"#));
    assert_fails(Offsets::<DYN>::from_data(&read(r#""centre": [1, 2],"#)?), &["`centre`", "2", "3"]);
    assert_fails(Offsets::<DYN>::from_data(&read(r#""centre": [],"#)?), &["`centre`", "0", "3"]);
    assert_fails(Offsets::<DYN>::from_data(&read("")?), &["`centre`"]);
    Ok(())
}

#[test]
fn labels_are_checked_at_once_and_reach_the_summary() -> ppl::Result<()> {
    let data = Data::new().with("centre", [0.0; 3]).with("y", [0.0; 3]).labels("N", ["A", "B"]);
    assert_fails(Offsets::<DYN>::from_data(&data), &["labels", "2", "3"]);
    let data = Data::reader().parse("\u{feff}Visits\r\n\r\nGroup; Y \r\nOslo;40,0\r\nBergen;0\r\n")?;
    let summary =
        Counts::<DYN, DYN>::from_data(&data)?.sample().chains(1).draws(200).seed(1).quiet(true).run()?.summary();
    assert!(summary.get("rate[Oslo]")?.mean > 3.0 && summary.get("rate[Bergen]")?.mean < 0.0);
    Ok(())
}

#[test]
fn gaps_mean_the_same_by_every_route() -> ppl::Result<()> {
    let models = [
        Gaps::<DYN>::new(vec![Some(1.0), None, Some(3.0)])?,
        Gaps::new(vec![1.0, f64::NAN, 3.0])?,
        Gaps::from_data(&Data::new().with("y", [9.0; 3]).with("y", [Some(1.0), None, Some(3.0)]))?,
        Gaps::from_data(&Data::reader().parse("y\n1\nNA\n3\n")?)?,
        Gaps::from_data(&Data::reader().parse(r#"{"y": [1, null, 3]}"#)?)?,
    ];
    for model in models {
        assert_near(&[model.density().logp(&[0.0])], &[3.0 * LN_NORMAL_PEAK - 5.0], 1e-12);
    }
    Ok(())
}

#[test]
fn a_discrete_latent_is_refused_by_name() -> ppl::Result<()> {
    assert_fails(Unseen::new(1.0)?.sample().run(), &["`k` is a discrete latent", "sum it out"]);
    Ok(())
}

#[test]
fn an_ordering_holds_at_the_start_in_the_prior_and_under_mcmc() -> ppl::Result<()> {
    let (model, means) = (Sorted::new()?, [-LARGEST_OF_THREE, 0.0, LARGEST_OF_THREE]);
    assert!(model.initial_point().run()?.c.is_sorted_by(|a, b| a < b));
    let summary = model.sample().seed(1).quiet(true).run()?.summary();
    for &backend in BACKENDS {
        let prior = model.prior_predictive().seed(1).backend(backend).run()?;
        assert!(prior.prior("c")?.to_f64().chunks(3).all(<[f64]>::is_sorted));
        for (at, mean) in means.into_iter().enumerate() {
            assert_mean(&column(prior.prior("c")?, at), mean);
            let row = summary.get(&format!("c[{at}]"))?;
            assert_near(&[row.mean], &[mean], 4.5 * row.mcse_mean);
        }
    }
    Ok(())
}
