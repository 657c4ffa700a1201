//! Each mistake is an error that says what is wrong.

use super::{checked, draws, labelled};
use crate::results::plot::{band, density, forest, pairs, predictive_check, trace};
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;

#[test]
fn mistakes_are_named() {
    let noise = |name, shape: &[usize]| draws(name, shape, |_, z| z);
    let (a, one) = (labelled(noise("a", &[2, 5, 2]), ["east", "west"]), noise("one", &[1, 7]));
    let reversed = labelled(Array::from_data("x", &[2], vec![1.0, 2.0]).unwrap(), ["west", "east"]);
    let square = |dims| noise("m", &[1, 5, 2, 2]).with_dims(dims).unwrap();
    let fit = checked(a.clone(), vec![0.0, 1.0]);
    for (plot, message) in [
        (forest(a.mean()), "`mean(a)[J: 2]` has no axis `draw`"),
        (forest(noise("none", &[2, 0])), "has no draws"),
        (density(noise("none", &[2, 5, 0])), "has no elements"),
        (density(a.map(|_| f64::NAN)), "no finite draws"),
        (trace(Vec::<Array>::new()), "the list of arrays is empty"),
        (forest(fit.posterior("a")), "no group `posterior`"),
        (forest(noise("long", &[1, 1, 1001])), "at most 1000 elements, but was given 1001"),
        (density(noise("long", &[1, 1, 501])), "at most 500"),
        (trace(noise("long", &[1, 1, 501])), "at most 500"),
        (pairs(noise("long", &[1, 1, 13])), "at most 12"),
        (pairs([one.clone(), one.map(|_| f64::NAN)]), "`f(one)` has no finite draws"),
        (pairs(&one), "two elements or more"),
        (pairs([&a, &one]), "do not have the same draws"),
        (trace([&a, &one]), "have different chains"),
        (pairs([&a, &a]).x_label("x"), "with_name"),
        (band([1, 2, 3], &a), "x has 3 values, but `a[chain: 2, draw: 5, J: 2]` has 2"),
        (band([f64::NAN; 2], &a), "x has no finite values"),
        (band(&a, &a), "x must be data"),
        (band(&reversed, &a), "the labels of `J`"),
        (band(0..4, [&a, &a]), "takes one array"),
        (band(0..2, &a).points([1, 2], [1]), "in `points`, x has 2 values, but y has 1"),
        (band(0..2, &a).overlay("more", noise("b", &[1, 5, 3])), "does not match"),
        (forest(square(&["J", "K"])).overlay("turned", square(&["K", "J"])), "does not match"),
        (
            forest(&a).overlay("b", labelled(noise("b", &[1, 5, 2]), ["east", "West"])),
            "`a[west]`; did you mean `West`?",
        ),
        ((0..8).fold(forest(&a), |plot, _| plot.overlay("again", &a)), "at most 7 overlays"),
        (predictive_check(&fit, "b"), "no draws of `b`"),
        (predictive_check(&fit, "a").prior(), "fit.extend(model.prior_predictive().run()?)?"),
        (predictive_check(&Trace::new(), "a"), "has no `posterior_predictive`"),
        (density(&a).points([1], [1]), "cannot draw `density`: it has no option `points`"),
        (forest(&a).probability(89.0), "not 89"),
        (forest(&a).probability(f64::NAN), "not NaN"),
        (forest(&a).reference(f64::INFINITY), "not inf"),
        (forest(&a).size(0, 300), "not 0 by 300"),
    ] {
        let error = plot.to_svg().err().unwrap_or_else(|| panic!("nothing was said of: {message}")).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_failed_save_leaves_the_file_as_it_was() {
    let (folder, plot) = (tempfile::tempdir().unwrap(), forest(draws("a", &[1, 5], |_, z| z)));
    let path = folder.path().join("a.svg");
    plot.save(&path).unwrap();
    assert!(plot.clone().probability(2.0).save(&path).is_err());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), plot.to_svg().unwrap());
    assert!(plot.save(folder.path().join("a.PNG")).unwrap_err().to_string().contains("plots are SVG"));
    assert!(plot.save(folder.path().join("absent/a.svg")).unwrap_err().to_string().contains("absent"));
}
