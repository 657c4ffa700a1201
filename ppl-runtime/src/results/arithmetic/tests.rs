use serde_json::{Value, from_value};

use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;

/// What `tests/arviz/make_arithmetic.py` wrote under this name.
fn xarrays(name: &str) -> Array {
    let case = &serde_json::from_str::<Value>(include_str!("../../../tests/fixtures/xarray.json")).unwrap()[name];
    let (dims, shape): (Vec<String>, Vec<usize>) =
        from_value([case["dims"].clone(), case["shape"].clone()].into()).unwrap();
    let labels: Option<Vec<String>> = from_value(case["labels"].clone()).unwrap();
    let layout = dims.iter().zip(shape).fold(Layout::scalar(name, DataType::Real), |layout, (dim, extent)| {
        layout.axis(dim, extent, labels.clone().filter(|_| dim == "J").map(Into::into))
    });
    layout.filled(from_value(case["values"].clone()).unwrap())
}

#[test]
fn results_are_xarrays() -> Result<()> {
    let [a, b, w] = ["a", "b", "w"].map(xarrays);
    let (low, high) = b.hdi(0.6)?;
    for (name, found) in [
        ("a - b", (&a - &b)?),
        ("b / a", b.zip_with(&a, |b, a| b / a)?),
        ("w * b", (w * &b)?),
        ("centred", (&a + -a.mean())?),
        ("contrast", (b.select("J", "x")? - (2.0 * b.at("K", 1)?.at("J", 0)?)?)?.map(f64::exp)),
        ("mean_over", b.mean_over("K")?),
        ("sum_over", b.sum_over("J")?),
        ("min_over", b.min_over("draw")?),
        ("max_over", b.max_over("chain")?),
        ("sd", b.sd()),
        ("median", b.median()),
        ("quantile", b.quantile(0.9)?),
        ("probability", b.probability(|x| x > 2.0)),
        ("hdi_low", low),
        ("hdi_high", high),
    ] {
        let expected = xarrays(name);
        assert_eq!(
            (found.dims(), found.shape(), found.labels("J")),
            (expected.dims(), expected.shape(), expected.labels("J")),
            "{name}"
        );
        for (found, expected) in found.to_f64().into_iter().zip(expected.to_f64()) {
            assert!((found - expected).abs() <= 1e-14 * expected.abs().max(1.0), "{name}: {found} is not {expected}");
        }
    }
    Ok(())
}

#[test]
fn a_mismatch_names_both_arrays() -> Result<()> {
    let (a, data) = (xarrays("a"), |name, count| Array::from_data(name, &[count], vec![1.0; count]));
    let refusal = |result: Result<Array>| result.unwrap_err().to_string();
    assert_eq!(
        refusal(&a * data("size", 2)?.with_dims(&["J"])?),
        "`a[chain: 2, draw: 9, J: 3]` and `size[J: 2]` do not align: they differ in the length of `J`"
    );
    let other = data("size", 3)?.with_dims(&["J"])?.with_labels("J", ["x", "z", "q"])?;
    assert!(refusal(&a * other).ends_with("`size[J: 3]` do not align: only the first has the label `y` along `J`"));
    assert!(refusal(data("p", 2)? + data("q", 2)?).contains("`p_dim_0` and `q_dim_0` have no names"));
    assert!(refusal(a.select("J", "X")).ends_with("has no label `X`; did you mean `x`?"));
    assert!(refusal(a.at("J", 3)).contains("no position 3") && refusal(a.mean_over("K")).contains("no axis `K`"));
    assert!(refusal(a.quantile(89.0)).contains("not 89") && a.mean().scalar().is_err());
    Ok(())
}

#[test]
fn padding_is_left_out_but_a_missing_draw_is_not() -> Result<()> {
    let chains = vec![Chain::new(4, 3, ChainStatus::Complete), Chain::new(7, 1, ChainStatus::Incomplete)];
    let flag = Array::from_draws("flag", &[2, 3], vec![true, false, true, true, false, false])?;
    let x = Array::from_draws("x", &[2, 3], vec![1.0, f64::NAN, 3.0, 4.0, f64::NAN, f64::NAN])?;
    let fit = Trace::from_groups(vec![Group::new("posterior").with_arrays([flag, x]).with_chains(chains)]);
    let (flag, x) = (fit.posterior("flag")?, fit.posterior("x")?);
    assert_eq!(flag.mean().scalar()?, 0.75);
    assert_eq!(flag.sum_over("chain")?.to_f64(), [2.0, 0.0, 1.0]);
    assert_eq!(x.select("chain", "7")?.to_f64(), [4.0]);
    assert!([x.mean(), x.median(), x.probability(|x| x > 0.0)].iter().all(|own| own.to_f64()[0].is_nan()));

    let filled = (x.map(|x| if x.is_nan() { 0.0 } else { x }) + flag)?.with_name("filled");
    assert_eq!((filled.mean().scalar()?, filled.summary().get("filled")?.mean), (2.75, 2.75));
    assert!((&filled + Array::from_draws("whole", &[2, 3], vec![0.0; 6])?).is_err());
    assert_eq!(fit.clone().with("posterior", filled)?.summary().get("filled")?.mean, 2.75);
    Ok(())
}

#[test]
fn statistics_are_those_of_the_summary_for_angles_and_huge_values() -> Result<()> {
    let draws = |centre: f64, scale: f64| Vec::from_iter((0..40).map(|at| centre + scale * f64::from(at * at).sin()));
    let angles = Vec::from_iter(draws(3.1, 0.4).into_iter().map(|x| x.sin().atan2(x.cos())));
    for array in
        [Array::from_draws("x", &[2, 20], angles)?.circular(), Array::from_draws("x", &[2, 20], draws(1e308, 1e307))?]
    {
        let row = array.summary().get("x")?.clone();
        for (found, expected) in
            [(array.mean(), row.mean), (array.sd(), row.sd), (array.quantile(0.945)?, row.eti89_ub)]
        {
            assert!((found.scalar()? / expected - 1.0).abs() < 1e-13, "{found} is not {expected}");
        }
    }
    Ok(())
}

#[test]
fn arrays_print_their_values() -> Result<()> {
    let x = Array::from_draws("x", &[1, 2, 2], vec![1.0, 2.0, 2.0, 4.0])?
        .with_dims(&["J"])?
        .with_labels("J", ["a", "bb"])?;
    assert_eq!(format!("{:.2}", x.mean()), "mean(x)[a]   1.50\nmean(x)[bb]  3.00");
    let gap = ((x.select("J", "bb")? - x.at("J", 0)?)? * 2.0)?;
    assert_eq!((gap.name(), format!("{:.1}", gap.mean())), ("(x[bb] - x[a]) * 2", "3.0".to_owned()));
    assert_eq!(gap.to_string(), gap.summary().to_string());
    assert!(x.mean().summary().to_string().contains("has no draws"));
    Ok(())
}
