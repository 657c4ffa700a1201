//! The page's contents, size and safety.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::page::render;
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

fn noise(name: &str, shape: &[usize], seed: u64) -> Array {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let values: Vec<f64> = (0..shape.iter().product()).map(|_| rng.random()).collect();
    Array::from_draws(name, shape, values).unwrap()
}

fn labelled(array: Array, label: impl Fn(usize) -> String) -> Array {
    let (dim, extent) = (array.dims()[2].clone(), array.shape()[2]);
    array.with_labels(&dim, (0..extent).map(label)).unwrap()
}

/// A trace with every group that the page shows, in which every seventh draw diverged.
fn fit(posterior: Vec<Array>, replicated: Vec<Array>) -> Trace {
    let shape = posterior[0].shape()[..2].to_vec();
    let flags: Vec<bool> = (0..shape[0] * shape[1]).map(|draw| draw % 7 == 0).collect();
    let stats = vec![Array::from_draws("diverging", &shape, flags).unwrap(), noise("energy", &shape, 0)];
    let first_draw = |array: &Array| {
        let values: Vec<f64> =
            array.to_f64().into_iter().chain(std::iter::repeat(0.0)).take(array.draw_size()).collect();
        Array::from_data(array.name(), &array.shape()[2..], values).unwrap()
    };
    let groups = [
        ("posterior", posterior.clone()),
        ("prior", posterior),
        ("sample_stats", stats),
        ("log_likelihood", replicated.clone()),
        ("observed_data", replicated.iter().map(first_draw).collect()),
        ("posterior_predictive", replicated.clone()),
        ("prior_predictive", replicated.clone()),
        ("predictions", replicated),
    ];
    Trace::from_groups(groups.map(|(name, arrays)| Group::new(name).with_arrays(arrays)).into())
}

#[test]
fn users_text_is_only_ever_text() {
    let markup = "<script>\"&";
    let array = || labelled(noise(markup, &[2, 30, 2], 1), |at| format!("</svg>{markup}{at}"));
    let mut trace = fit(vec![array()], vec![array()]);
    trace.groups[0] = trace.groups[0]
        .clone()
        .with_attribute("model", markup)
        .with_attribute("sampler", markup)
        .with_warnings(&[markup].into_iter().collect());
    let page = render(&trace).unwrap();
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;&quot;&amp;1]"));
    assert_eq!(page.matches("<svg").count(), page.matches("</svg>").count());
    for section in ["summary", "chains", "intervals", "divergences", "prior-and-posterior", "predictive-checks", "loo"]
    {
        assert!(page.contains(&format!("<h2 id=\"{section}\">")), "{section}");
    }
    assert!(page.contains("9 diverged: 5 in chain 0, 4 in chain 1."));
}

#[test]
fn leave_one_out_names_the_rows_that_it_cannot_rely_on() {
    let mut values = noise("", &[2, 200, 5], 4).to_f64();
    // The weights of this row are Pareto with a shape of 2.
    values.iter_mut().skip(3).step_by(5).for_each(|value| *value = 2.0 * value.ln());
    let rows = labelled(Array::from_draws("y", &[2, 200, 5], values).unwrap(), |at| format!("town {at}"));
    let trace = fit(vec![noise("mu", &[2, 200], 5)], vec![rows]);
    let (loo, page) = (trace.loo().unwrap(), render(&trace).unwrap());
    let section = page.split("<h2 id=\"loo\">").nth(1).unwrap();
    assert!(
        section.contains(&format!("<b>{:.1}</b>elpd", loo.elpd))
            && section.contains(&format!("<b>{:.1}</b>p_loo", loo.p_loo))
    );
    assert!(
        section.contains("<b class=\"flag\">1</b>with Pareto k above 0.62")
            && loo.warnings().concat().contains("above 0.62")
    );
    assert_eq!(Vec::from_iter(section.lines().filter(|line| line.starts_with("y["))), ["y[town 3]"]);
}

#[test]
fn what_the_trace_lacks_is_one_line_away() {
    let trace = Trace::new().with("posterior", noise("mu", &[1, 10], 6)).unwrap();
    let page = render(&trace).unwrap();
    assert!(page.contains("fit.extend(model.prior_predictive().run()?)?") && page.contains(".log_likelihood(true)"));
    let trace =
        trace.with("prior", noise("mu", &[1, 50], 7)).unwrap().with("log_likelihood", noise("y", &[1, 10, 2], 8));
    let page = render(&trace.unwrap()).unwrap();
    assert!(page.contains("<figcaption>mu</figcaption>") && page.contains("needs at least 25 draws"));
}

#[test]
fn the_worst_element_is_shown_among_many() {
    let mut values = noise("", &[2, 20, 700], 2).to_f64();
    values.iter_mut().skip(650).step_by(700).for_each(|value| *value = 0.5);
    let page = render(&fit(vec![Array::from_draws("z", &[2, 20, 700], values).unwrap()], vec![])).unwrap();
    assert!(page.contains("<td>z[650]</td>") && page.contains("<h3>z[650]<small class=\"flag\">R-hat stuck"));
}

#[test]
#[ignore = "slow"]
fn the_page_stays_under_5_mb_with_every_budget_spent() {
    let arrays = |count: u64, elements| {
        let array = |at| noise(&format!("{at}{}", "\"".repeat(100)), &[8, 500, elements], at);
        (0..count).map(|at| labelled(array(at), |at| format!("{}{at}", "&".repeat(100)))).collect()
    };
    let page = render(&fit(arrays(20, 100), arrays(8, 150))).unwrap();
    assert!(page.contains("<b>2000</b>elements") && page.len() < 5_000_000, "{} bytes", page.len());
}

#[test]
fn odd_draws_still_make_a_page() {
    let specials =
        [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, f64::MAX, f64::MIN, 5e-324, 1.0, 1.0 + 3e-16, 1e17, -1e-200];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for _ in 0..60 {
        let shape = [rng.random_range(0..3), rng.random_range(0..7), rng.random_range(0..3)];
        let choices = [(); 2].map(|()| specials[rng.random_range(0..specials.len())]);
        let values: Vec<f64> = (0..shape.iter().product()).map(|_| choices[rng.random_range(0..2)]).collect();
        let array = Array::from_draws("x", &shape, values).unwrap();
        assert!(render(&fit(vec![array.clone()], vec![array])).unwrap().ends_with("</html>\n"));
    }
    assert!(render(&Trace::new()).unwrap().contains("0 chains of 0 draws"));
}
