use ppl::prelude::*;

use crate::support::*;

model! {
    use ppl::blocks::spatial;

    model Areas<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E], #[observed] y: [f64; J]) {
        icar ~ spatial::Icar(from, to, 0.7);
        bym2 ~ spatial::Bym2(from, to, 1.5, 0.6);
        y ~ Normal(icar + bym2, 1.0);
    }

    model Proper<const J: usize, const E: usize>(from: [Idx<J>; E], to: [Idx<J>; E]) {
        alpha ~ Uniform(0.0, 1.0);
        car ~ spatial::Car(from, to, 0.7, alpha);
    }
}

/// A ring with a chord and a tail, a pair, and the islands 2 and 9.
const EDGES: [(usize, usize); 8] = [(0, 3), (3, 5), (7, 5), (7, 8), (8, 0), (5, 0), (6, 8), (4, 1)];
const COMPONENTS: [&[usize]; 4] = [&[0, 3, 5, 6, 7, 8], &[1, 4], &[2], &[9]];

fn map(edges: &[(usize, usize)], areas: usize) -> Data {
    let (from, to): (Vec<usize>, Vec<usize>) = edges.iter().copied().unzip();
    Data::new().with("from", from).with("to", to).dim("J", areas)
}

/// An island has a precision of 1.
fn precision(edges: &[(usize, usize)], areas: usize, alpha: f64) -> Matrix {
    let adjacency = Matrix::from_fn(areas, areas, |i, j| f64::from(edges.contains(&(i, j)) || edges.contains(&(j, i))));
    Matrix::from_diagonal(&adjacency.column_sum().map(|degree| degree.max(1.0))) - alpha * adjacency
}

fn intrinsic() -> Matrix {
    precision(&EDGES, 10, 1.0).pseudo_inverse(1e-9).unwrap()
}

fn bym2() -> Matrix {
    let mut scaled = intrinsic();
    for members in COMPONENTS {
        let scale = (members.iter().map(|&j| scaled[(j, j)].ln()).sum::<f64>() / members.len() as f64).exp();
        members.iter().for_each(|&j| scaled.row_mut(j).unscale_mut(scale));
    }
    2.25 * (0.6 * scaled + 0.4 * Matrix::identity(10, 10))
}

#[test]
fn intrinsic_effects_have_the_pseudo_inverse_as_covariance() {
    let model = Areas::bind(&map(&EDGES, 10).with("y", position(10))).unwrap();
    model.check().run().unwrap();
    let prior = without_warnings(model.prior_predictive().draws(DRAWS).seed(1).run());
    assert_all_drawn_from(&draws(prior.prior("icar")), &Gaussian::centred(0.49 * intrinsic()));

    // The density of `raw`, and the map from it, give the covariance to rounding.
    let shared =
        |i, j| COMPONENTS.iter().find(|members| members.len() > 1 && members.contains(&i) && members.contains(&j));
    let raw =
        intrinsic() + Matrix::from_fn(10, 10, |i, j| shared(i, j).map_or(0.0, |members| 1.0 / members.len() as f64));
    let [to_icar, to_bym2] = [("icar", &["icar.raw"][..]), ("bym2", &["bym2.raw", "bym2.z"])].map(|(name, inputs)| {
        let inputs = Vec::from_iter(inputs.iter().map(|input| draws(prior.prior(input))));
        linear_map(
            &Vec::from_iter((0..DRAWS).map(|at| inputs.iter().flat_map(|own| own[at].clone()).collect())),
            &draws(prior.prior(name)),
        )
    });
    let mut inputs = Matrix::identity(20, 20);
    inputs.view_mut((0, 0), (10, 10)).copy_from(&raw);
    assert_close((&to_bym2 * &inputs * to_bym2.transpose()).as_slice(), bym2().as_slice(), 1e-10);
    let at = position(30);
    let mean =
        &to_icar * Matrix::from_column_slice(10, 1, &at[..10]) + to_bym2 * Matrix::from_column_slice(20, 1, &at[10..]);
    let expected = Gaussian::centred(raw).logp(&at[..10])
        + Gaussian::centred(inputs).logp(&at[10..])
        + Gaussian::new(mean.iter().copied(), Matrix::identity(10, 10)).logp(&position(10));
    assert_close(&[model.density().logp(&at)], &[expected], 1e-10);
}

#[test]
fn prediction_keeps_the_fits_map() {
    let names = ["a", "b", "c", "d", "e"];
    let data =
        |from: &[&str], to: &[&str], names: &[&str]| Data::new().with("from", from).with("to", to).labels("J", names);
    let fit = fit(&Areas::bind(&data(&["a", "b", "d"], &["b", "c", "e"], &names).with("y", position(5))).unwrap());
    let predict = |data: Data| Areas::bind(&data).unwrap().predictions(&fit).seed(1).run();
    let reordered = without_warnings(predict(data(&["e", "c", "a"], &["d", "b", "b"], &["e", "d", "c", "b", "a"])));
    let mut found = draws(reordered.predictions("bym2")).remove(3);
    found.reverse();
    assert_close(&found, &draws(fit.posterior("bym2"))[3], 1e-12);
    let sorted = Data::new().with("from", ["b", "a"]).with("to", ["c", "b"]);
    without_warnings(Areas::bind(&sorted).unwrap().prior_predictive().draws(1).run());
    without_warnings(Proper::bind(&sorted).unwrap().prior_predictive().draws(1).run());
    assert_refused(predict(data(&["a", "b"], &["b", "c"], &names)), "give the fit's edges");
}

#[test]
fn the_proper_density_holds_for_every_alpha() {
    let lattice = (0..144).flat_map(|at| [(at % 12 < 11).then_some((at, at + 1)), (at < 132).then_some((at, at + 12))]);
    let chain = Vec::from_iter((1..150).map(|at| (at - 1, at)));
    for (edges, areas) in [(&EDGES[..], 10), (&Vec::from_iter(lattice.flatten()), 144), (&chain, 150), (&[], 2)] {
        let (model, x) = (Proper::bind(&map(edges, areas)).unwrap(), position(areas));
        for logit in [-20.0, -1.0, 2.0, 6.0, 12.0_f64] {
            let alpha = 1.0 / (1.0 + (-logit).exp());
            let (precision, column) = (precision(edges, areas, alpha), Matrix::from_column_slice(areas, 1, &x));
            let squares = column.dot(&(&precision * &column)) + areas as f64 * std::f64::consts::TAU.ln();
            let expected =
                (alpha * (1.0 - alpha)).ln() + 0.5 * (precision.cholesky().unwrap().ln_determinant() - squares);
            assert_close(&[model.density().logp(&[&[logit], &x[..]].concat())], &[expected], 1e-10);
        }
    }
    let model = Proper::bind(&map(&EDGES, 10)).unwrap();
    model.check().run().unwrap();
    let prior = without_warnings(model.prior_predictive().draws(1000).seed(1).run());
    let alpha = draws(prior.prior("alpha"));
    assert_drawn_from(&draws(prior.prior("car")), |at| {
        Gaussian::centred(0.49 * precision(&EDGES, 10, alpha[at][0]).try_inverse().unwrap())
    });
}

/// A draw of `Car` would take a matrix with nearly 10^9 elements.
#[test]
fn what_is_not_drawn_costs_nothing() {
    let model = Proper::bind(&map(&[(0, 1)], 30_000)).unwrap();
    let fit = model
        .sample()
        .sampler(ppl::Nuts::new().max_depth(1).into())
        .chains(1)
        .tune(0)
        .draws(1)
        .seed(1)
        .quiet(true)
        .run()
        .unwrap();
    let again = model.predictions(&fit).variables(["car"]).run().unwrap();
    assert_eq!(draws(again.predictions("car")), draws(fit.posterior("car")));
}

#[test]
fn bad_edges_are_refused() {
    assert_refused(Areas::bind(&map(&[(0, 1), (2, 2)], 3)), "edge 1 joins area 2 to itself");
    assert_refused(Proper::bind(&map(&[(0, 1), (1, 2), (1, 0)], 3)), "edges 0 and 2 both join areas 1 and 0");
}
