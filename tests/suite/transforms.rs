//! Each transform's Jacobian against finite differences, and its round trip.

use ppl::prelude::*;

model! {
    model Constrained() {
        scale ~ Exponential(1.0);
        share ~ Beta(2.0, 3.0);
        inside ~ Uniform(-scale, 2.0 + share);
        #[bounds(..scale)]
        below ~ Normal(0.0, 1.0);
        angle ~ VonMises(0.5, 2.0);
        weights ~ Dirichlet([1.0, 2.0, 3.0, 0.5]);
        #[ordered]
        cuts: [f64; 3] ~ Normal(0.0, 2.0);
        #[ordered]
        #[bounds(1.0..)]
        rising: [f64; 3] ~ Normal(0.0, 2.0);
        #[ordered]
        #[bounds(-1.0..2.0)]
        boxed: [f64; 3] ~ Normal(0.0, 2.0);
        effects: [f64; 4] ~ ZeroSumNormal(2.0);
        corr: [[f64; 4]; 4] ~ LkjCholesky(1.5);

        without_jacobian = Exponential(1.0).logp(scale)
            + Beta(2.0, 3.0).logp(share)
            + Uniform(-scale, 2.0 + share).logp(inside)
            + Normal(0.0, 1.0).logp(below)
            + VonMises(0.5, 2.0).logp(angle)
            + Dirichlet([1.0, 2.0, 3.0, 0.5]).logp(weights)
            + sum(0..3, |k| {
                Normal(0.0, 2.0).logp(cuts[k]) + Normal(0.0, 2.0).logp(rising[k]) + Normal(0.0, 2.0).logp(boxed[k])
            })
            + ZeroSumNormal(2.0).logp(effects)
            + LkjCholesky(1.5).logp(corr);
    }
}

type Point = <Constrained as Model>::Point;

const SCALARS: [&str; 5] = ["scale", "share", "inside", "below", "angle"];
const BLOCKS: [(&str, usize); 6] =
    [("weights", 3), ("cuts", 3), ("rising", 3), ("boxed", 3), ("effects", 3), ("corr", 6)];

fn constrain(model: &Constrained, position: &[f64]) -> Point {
    let mut starts = Initvals::new();
    for (name, &coordinate) in SCALARS.into_iter().zip(position) {
        starts = starts.set_unconstrained(name, coordinate);
    }
    let mut rest = &position[SCALARS.len()..];
    for (name, size) in BLOCKS {
        starts = starts.set_unconstrained(name, rest.split_off(..size).unwrap().to_vec());
    }
    model.initial_point().initvals(&starts).run().unwrap()
}

/// The values that the densities are with respect to.
fn free_values(point: &Point) -> Vec<f64> {
    let mut values = vec![point.scale, point.share, point.inside, point.below, point.angle];
    for block in [&point.weights, &point.cuts, &point.rising, &point.boxed, &point.effects] {
        values.extend(&block[..3]);
    }
    values.extend((1..4).flat_map(|row| &point.corr[row][..row]));
    values
}

fn positions(dim: usize) -> impl Iterator<Item = Vec<f64>> {
    let wave = move |size: f64| (0..dim).map(|i| size * (size + 2.4 * i as f64).sin()).collect();
    [0.0, 0.5, 1.3, 2.0].into_iter().map(wave)
}

#[test]
fn log_jacobians_match_finite_differences() {
    let model = Constrained::new().unwrap();
    let (dim, step) = (model.dim(), 1e-5);
    for position in positions(dim) {
        let slopes = (0..dim).flat_map(|i| {
            let [up, down] = [step, -step].map(|step| {
                let mut moved = position.clone();
                moved[i] += step;
                free_values(&constrain(&model, &moved))
            });
            (0..dim).map(move |j| (up[j] - down[j]) / (2.0 * step))
        });
        let jacobian = nalgebra::DMatrix::from_iterator(dim, dim, slopes);
        // The zero-sum plane has sqrt(K) times the area of its shadow on K - 1 axes.
        let want = jacobian.determinant().abs().ln() + 0.5 * 4f64.ln();
        let got = model.density().logp(&position) - constrain(&model, &position).without_jacobian;
        assert!((got - want).abs() < 1e-7, "{got}, not {want}");
    }
}

#[test]
fn points_meet_their_constraints_and_round_trip() {
    let model = Constrained::new().unwrap();
    for position in positions(model.dim()) {
        let point = constrain(&model, &position);
        let near = |got: f64, want: f64| assert!((got - want).abs() < 1e-10, "{got}, not {want}");
        near(point.weights.iter().sum(), 1.0);
        near(point.effects.iter().sum(), 0.0);
        for (i, row) in point.corr.iter().enumerate() {
            near(row[..=i].iter().map(|entry| entry * entry).sum(), 1.0);
            assert!(row[i] > 0.0 && row[i + 1..].iter().all(|&entry| entry == 0.0));
        }
        for ordered in [&point.cuts, &point.rising, &point.boxed] {
            assert!(ordered.is_sorted_by(|a, b| a < b));
        }
        assert!(point.rising[0] > 1.0 && point.boxed[0] > -1.0 && point.boxed[2] < 2.0);
        assert!(point.below < point.scale && point.inside > -point.scale);
        for (got, &want) in model.unconstrain(&point).unwrap().into_iter().zip(&position) {
            near(got, want);
        }
    }
}

#[test]
fn shapes_from_the_left_side_start_at_their_centres() {
    let start = Constrained::new().unwrap().initial_point().run().unwrap();
    assert!(start.effects.iter().all(|effect| effect.abs() < 1e-15));
    for (i, row) in start.corr.iter().enumerate() {
        assert!((0..4).all(|j| (row[j] - f64::from(i == j)).abs() < 1e-15));
    }
}
