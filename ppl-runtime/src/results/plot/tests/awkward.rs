//! Labels, values and sizes that a plot must survive.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Picture, checked, draws, labelled};
use crate::base::error::ErrorKind;
use crate::results::plot::ink::Ink;
use crate::results::plot::{Plot, band, density, forest, pairs, predictive_check, trace};
use crate::results::trace::array::Array;

fn every_kind(array: &Array, x: &[f64]) -> [Plot; 6] {
    [
        forest(array).overlay(array.name(), -array),
        density(array).overlay(array.name(), -array),
        trace(array),
        pairs(array),
        band(x, array).points(x, x),
        predictive_check(&checked(array.clone(), x.to_vec()), array.name()),
    ]
}

#[test]
fn labels_stay_text() {
    let labels = ["</svg><script>", "\"'&amp;]]>", "a\0\u{1b}\u{ffff}\u{202e}b", "札幌 Ж"];
    let array = labelled(draws("<a>", &[2, 20, 4], |_, z| z), labels);
    for plot in every_kind(&array, &[0.5, 1.5, 2.5, 3.5]) {
        let picture = Picture::of(&plot.title(labels.concat()));
        assert!(picture.says("</svg><script>\"'&amp;]]>a    b札幌 Ж") && picture.says("<a>"));
    }
    assert!(Picture::of(&forest(&array)).says("</svg><script> \"'&amp;]]> a    b 札幌 Ж"));
}

#[test]
fn long_labels_are_shortened_but_stay_apart() {
    let array = labelled(draws("a", &[1, 9, 3], |_, z| z), (0..3).map(|at| format!("{0}{at}{0}", "長".repeat(5000))));
    for plot in [forest(&array), density(&array), trace(&array), pairs(&array)] {
        let picture = Picture::of(&plot);
        assert!(picture.size.0 < 1200.0 && ["#0", "#1", "#2"].iter().all(|end| picture.says(end)));
    }
}

#[test]
fn odd_draws_give_a_picture_or_say_that_there_are_none() {
    let specials = [
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        0.0,
        f64::MAX,
        f64::MIN,
        5e-324,
        1.0,
        1.0 + 3e-16,
        1e17,
        -1e-200,
        99.0,
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for _ in 0..100 {
        let shape = [[1, 2, 9][rng.random_range(0..3)], rng.random_range(1..5), rng.random_range(2..4)];
        let choices = [(); 3].map(|()| specials[rng.random_range(0..specials.len())]);
        let values = Vec::from_iter((0..shape.iter().product()).map(|_: usize| choices[rng.random_range(0..3)]));
        let array = Array::from_draws("x", &shape, values.clone()).unwrap();
        for (kind, plot) in every_kind(&array, &choices[..shape[2]]).iter().enumerate() {
            match plot.to_svg() {
                Ok(_) => assert!(Picture::of(plot).says("x")),
                Err(error) => {
                    assert!(error.kind() == ErrorKind::Request && error.to_string().contains("no finite"), "{error}");
                    // The later kinds need every element, or use only the rows whose x or observation is there.
                    assert!(kind >= 3 || !values.iter().any(|value| value.is_finite()), "{error}: {values:?}");
                }
            }
        }
    }
}

#[test]
fn what_is_left_out_is_counted() {
    let array = Array::from_draws("x", &[1, 3, 2], vec![0.5, f64::NAN, 1.5, f64::NAN, f64::INFINITY, 2.5]).unwrap();
    for plot in every_kind(&array, &[1.5, 2.5]) {
        let picture = Picture::of(&plot);
        assert!(picture.says("NaN, and left out") && picture.says("Infinite"));
    }
    assert!(Picture::of(&trace(&array)).says("2 of 6 values, first in x[1]"));
    assert!(Picture::of(&density(draws("t", &[1, 500], |_, z| z.recip()))).says("Far tails are cut off"));
}

#[test]
fn five_hundred_elements_all_have_their_labels() {
    let array = labelled(draws("a", &[1, 5, 500], |_, z| z), (0..500).map(|at| format!("({at})")));
    for plot in [forest(&array), density(&array), trace(&array)] {
        let picture = Picture::of(&plot);
        assert_eq!(
            picture
                .shapes
                .iter()
                .filter(|shape| shape.text.starts_with(['(', 'a']) && shape.text.contains('('))
                .count(),
            500
        );
        assert!(picture.bytes < 2_500_000, "{}", picture.bytes);
    }
}

#[test]
fn thinning_keeps_a_spike_an_outlier_and_a_stray_chain() {
    let mut values = draws("", &[1, 20_480], |_, z| z).to_f64();
    values[12_345] = 12.0;
    let highest = |picture: &Picture, tag, ink| {
        let top = picture.all(tag, ink)[1..].concat().into_iter().filter(|point| point.0 > 360.0).map(|point| point.1);
        top.fold(f64::INFINITY, f64::min)
    };
    let picture = Picture::of(&trace(Array::from_draws("a", &[1, 20_480], values.clone()).unwrap()));
    assert!(highest(&picture, "polyline", Ink::MAIN) < picture.place_of("10").1 && picture.bytes < 30_000);

    let picture = Picture::of(&band(0..20_480, draws("y", &[1, 2, 20_480], |_, z| z)).points(0..20_480, &values));
    assert!(highest(&picture, "circle", Ink::GREY) < picture.place_of("10").1 && picture.bytes < 400_000);

    values[14_000..14_020].fill(11.0);
    let picture = Picture::of(&trace(Array::from_draws("a", &[1024, 20], values).unwrap()));
    let stray = *picture.all("polyline", Ink::DARK).last().unwrap();
    assert!(stray.len() == 20 && stray.iter().all(|point| point.1 == stray[0].1));
    assert!(picture.says("all 1024 chains") && picture.bytes < 30_000);
}
