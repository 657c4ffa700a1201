//! Marks lie where the ticks say that their values are.

use super::{Picture, assert_near, checked, draws, labelled};
use crate::results::comparison::ranking::compare;
use crate::results::plot::canvas::Point;
use crate::results::plot::ink::Ink;
use crate::results::plot::window::Window;
use crate::results::plot::{band, comparison, density, forest, pairs, predictive_check, trace};
use crate::results::trace::array::Array;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

fn area_under(curve: &[Point], floor: f64) -> f64 {
    curve.windows(2).map(|pair| (pair[1].0 - pair[0].0) * (floor - pair[0].1.midpoint(pair[1].1))).sum()
}

#[test]
fn a_forest_has_the_quantiles_of_each_label_on_its_row() {
    let own = labelled(draws("a", &[2, 300, 3], |at, z| 10.0 * at as f64 + z.exp()), ["x", "y", "z"]);
    let other = labelled(draws("b", &[1, 50, 4], |at, z| 5.0 * at as f64 + 0.01 * z), ["z", "w", "x", "y"]);
    let picture = Picture::of(&forest(&own).overlay("other", other).probability(0.8).sorted());
    assert!(picture.place_of("z").1 < picture.place_of("x").1 && picture.says("80% interval"));
    for (label, overlaid) in [("x", 10.0), ("y", 15.0), ("z", 0.0)] {
        let on_row = |tag, ink| {
            let shapes = picture.all(tag, ink).into_iter();
            let near = shapes.filter(|points| (points[0].1 - picture.place_of(label).1).abs() < 9.0);
            Vec::from_iter(near.flatten().map(|point| picture.read_across(point.0, [5.0, 20.0])))
        };
        let found = [on_row("polyline", Ink::MAIN), on_row("circle", Ink::MAIN)].concat();
        assert_eq!(found.len(), 5);
        for (found, share) in found.into_iter().zip([0.1, 0.9, 0.25, 0.75, 0.5]) {
            assert_near(found, own.select("J", label).unwrap().quantile(share).unwrap().scalar().unwrap(), 0.04);
        }
        assert_near(on_row("circle", Ink::SERIES[1])[0], overlaid, 0.04);
    }
}

#[test]
fn flags_show_their_means_and_states_their_shares() {
    let flags = Array::from_draws("on", &[1, 10], vec![0, 0, 0, 0, 0, 0, 0, 1, 1, 1]).unwrap();
    let picture = Picture::of(&forest(&flags));
    assert_near(picture.read_across(picture.all("circle", Ink::MAIN)[1][0].0, [0.2, 0.8]), 0.3, 0.005);
    assert!(picture.says("mean"));

    let mut states = Array::from_draws("z", &[1, 4], vec![1, 3, 3, 3]).unwrap();
    states.layout.coding.categories = Some(("K".to_owned(), ["dry", "damp", "wet"].map(str::to_owned).into()));
    states.layout.coding.one_based = true;
    let picture = Picture::of(&density(&states));
    for (bar, (label, share)) in
        picture.all("polygon", Ink::MAIN).iter().zip([("dry", 0.25), ("damp", 0.0), ("wet", 0.75)])
    {
        assert_near(bar[0].1.midpoint(bar[1].1), picture.place_of(label).1, 0.5);
        assert_near(picture.read_across(bar[2].0, [0.2, 0.6]), share, 0.005);
    }
    let picture = Picture::of(&forest(&states));
    let [_, dry, wet] = picture.all("polyline", Ink::MAIN)[..] else { panic!("two states were drawn") };
    assert_near((wet[1].0 - wet[0].0) / (dry[1].0 - dry[0].0), 3.0, 0.05);
    assert_near(wet[0].0.midpoint(wet[1].0), picture.place_of("wet").0, 0.5);
}

#[test]
fn a_band_sorts_x_and_pools_the_rows_that_share_one() {
    let (x, centres) = ([30, 10, 20, 10], [300.0, 100.0, 700.0, 500.0]);
    let y = [Some(400.0), None, Some(250.0), Some(f64::INFINITY)];
    let plot = band(x, draws("y", &[2, 500, 4], |at, z| centres[at] + z)).points(x, y).probability(0.5);
    let picture = Picture::of(&plot);
    let read = |point: &Point| picture.read(*point, [15.0, 25.0], [200.0, 600.0]);
    let outline = picture.all("polygon", Ink::MAIN)[0];
    let expected = [(10.0, 100.0), (20.0, 699.3), (30.0, 299.3), (30.0, 300.7), (20.0, 700.7), (10.0, 500.0)];
    let dots = picture.all("circle", Ink::DARK)[1..].concat();
    assert_eq!((outline.len(), dots.len()), (6, 2));
    for (found, expected) in
        outline.iter().chain(&dots).map(read).zip(expected.into_iter().chain([(30.0, 400.0), (20.0, 250.0)]))
    {
        assert_near(found.0, expected.0, 0.03);
        assert_near(found.1, expected.1, 1.0);
    }
    assert!(picture.says("4 rows are pooled at 3") && picture.says("left out: 2 of 4 points"));
}

#[test]
fn overlaid_densities_have_the_same_area() {
    let (narrow, wide) = (draws("a", &[1, 2000], |_, z| 9.0 + z), draws("a", &[1, 2000], |_, z| 2.0 * z));
    let picture = Picture::of(&density(narrow).overlay("prior", wide));
    let floor = picture.all("polygon", Ink::MAIN)[0].last().unwrap().1;
    let [own, prior] = [Ink::MAIN, Ink::SERIES[1]].map(|ink| area_under(picture.all("polyline", ink)[1], floor));
    assert_near(own / prior, 1.0, 0.02);
}

#[test]
fn a_posterior_keeps_its_shape_within_a_far_wider_prior() {
    let (narrow, wide) = (draws("a", &[1, 500], |_, z| 3.0 + 1e-4 * z), draws("a", &[1, 500], |_, z| 1e3 * z));
    let picture = Picture::of(&density(narrow).overlay("prior", wide));
    let [own, prior] = [Ink::MAIN, Ink::SERIES[1]]
        .map(|ink| picture.all("polyline", ink)[1])
        .map(|curve| curve[curve.len() - 1].0 - curve[0].0);
    assert!(own > 80.0 && prior > 400.0 && picture.says("99.9% of the draws, for a (prior)"), "{own} {prior}");
}

#[test]
fn a_density_does_not_sag_at_its_bounds_or_smear_its_modes() {
    let uniform: Vec<f64> = (0..9600).map(|at| f64::from(at) / 9599.0).collect();
    let curve = Window::around(&uniform).curve(&uniform);
    assert!(curve.iter().all(|point| (point.1 * 96.0 - 1.0).abs() < 0.01));
    let counts = [0.0, 0.0, 0.0, 1.0];
    let steps = [(-0.5, 0.0), (-0.5, 0.75), (0.5, 0.75), (0.5, 0.25), (1.5, 0.25), (1.5, 0.0)];
    assert_eq!(Window::around(&counts).curve(&counts), steps);
    let modes = draws("a", &[1, 1000, 2], |at, z| 20.0 * at as f64 + z).to_f64();
    let curve = Window::around(&modes).curve(&modes);
    assert!(curve.iter().filter(|point| (5.0..15.0).contains(&point.0)).all(|point| point.1 < 1e-4));
}

#[test]
fn divergences_follow_an_array_through_arithmetic() {
    let along = Array::from_draws("a", &[2, 50], Vec::from_iter((0..100).map(|at| f64::from(at) + 0.5))).unwrap();
    let flags = Array::from_draws("diverging", &[2, 50], Vec::from_iter((0..100).map(|at| at == 70))).unwrap();
    let fit = Trace::new().with("posterior", along.clone()).unwrap().with("sample_stats", flags).unwrap();
    let a = fit.posterior("a").unwrap();
    let picture = Picture::of(&pairs([a.clone(), (a * 10.0).unwrap().map(|x| x + 1000.25)]));
    let [_, dot] = picture.all("circle", Ink::ALARM)[..] else { panic!("one draw diverged") };
    let (x, y) = picture.read(dot[0], [20.0, 80.0], [1200.0, 1800.0]);
    assert_near(x, 70.5, 0.2);
    assert_near(y, 1705.25, 2.0);
    assert!([trace(a), density(a)].iter().all(|plot| Picture::of(plot).says("1 divergence")));
    assert!(!Picture::of(&trace(along)).says("divergence"));
}

#[test]
fn the_padding_of_a_short_chain_is_no_draw() {
    let flags = Array::from_draws("on", &[2, 4], vec![true, true, true, false, true, false, false, false]).unwrap();
    let chains = vec![Chain::new(3, 4, ChainStatus::Complete), Chain::new(8, 1, ChainStatus::Incomplete)];
    let fit = Trace::from_groups(vec![Group::new("posterior").with_arrays([flags]).with_chains(chains)]);
    let picture = Picture::of(&forest(fit.posterior("on")));
    assert_near(picture.read_across(picture.all("circle", Ink::MAIN)[1][0].0, [0.4, 0.8]), 0.8, 0.005);
    assert!(picture.says("Unfinished chains: 1 of 2") && Picture::of(&trace(fit.posterior("on"))).says("chain 8"));
}

#[test]
fn a_check_counts_the_observations_outside_their_intervals() {
    let replicated = draws("y", &[1, 200, 5], |at, z| 10.0 * at as f64 + z);
    let fit = checked(replicated, vec![0.0, 15.0, f64::NAN, 30.0, 40.0]);
    let fit = fit.with("prior_predictive", draws("y", &[1, 200, 5], |_, z| 100.0 * z)).unwrap();
    let picture = Picture::of(&predictive_check(&fit, "y"));
    assert!(picture.says("3 of 4 observations lie in their 89% intervals"));
    assert_near(picture.all("circle", Ink::ALARM)[1][0].1, picture.place_of("1").1, 0.5);
    assert!(Picture::of(&predictive_check(&fit, "y").prior()).says("4 of 4"));
}

#[test]
fn a_comparison_has_each_fit_at_its_elpd_with_both_errors() {
    let loo = |slope: f64| {
        let rows = draws("y", &[1, 100, 10], |at, z| -slope * at as f64 + 0.01 * z);
        Trace::new().with("log_likelihood", rows).unwrap().loo().unwrap()
    };
    let ranked = compare([("worse", &loo(2.0)), ("better", &loo(1.0))]).unwrap();
    let (picture, worse) = (Picture::of(&comparison(&ranked)), &ranked.rows()[1]);
    for (ink, error) in [(Ink::SERIES[0], worse.loo.se), (Ink::SERIES[1], worse.difference_se)] {
        let line = *picture.all("polyline", ink).last().unwrap();
        assert_near(line[0].1, picture.place_of("worse").1, 8.0);
        assert_near(picture.read_across(line[0].0, [-100.0, -40.0]), worse.loo.elpd - error, 0.2);
        assert_near(picture.read_across(line[1].0, [-100.0, -40.0]), worse.loo.elpd + error, 0.2);
    }
}

#[test]
fn a_picture_has_its_size_unless_its_labels_need_more() {
    let plot = forest(draws("a", &[1, 9, 20], |_, z| z)).title("Effects").x_label("points").y_label("school");
    let picture = Picture::of(&plot.clone().size(700, 500));
    assert!(picture.size == (700.0, 500.0) && ["Effects", "points", "school"].iter().all(|text| picture.says(text)));
    let picture = Picture::of(&plot.size(1, 1));
    assert!(picture.place_of("19").1 - picture.place_of("18").1 > 13.0);
}
