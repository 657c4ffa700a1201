//! A model with submodels is the model with their statements written out.

use ppl::prelude::*;

use crate::support::{assert_close, assert_density, assert_same_density, evaluate};

library! {
    pub mod parts {
        pub fn saturate(x: f64, half: f64) -> f64 { x / (x + half) }

        pub submodel Pooled<const J: usize>(scale: f64) -> [f64; J] {
            tau ~ HalfNormal(scale);
            z: [f64; J] ~ Normal(0.0, 1.0);
            tau * z
        }

        pub submodel Walk<const T: usize>(start: f64) -> [f64; T] {
            step ~ HalfNormal(1.0);
            level[0] ~ Normal(start, 1.0);
            for t in 1..T {
                level[t] ~ Normal(level[t - 1], step);
            }
            level
        }
    }
}

model! {
    use crate::submodels::parts;

    model Sales<const N: usize, const S: usize, const W: usize>(
        shop: [Idx<S>; N], week: [Idx<W>; N], spend: [f64; N], #[observed] sold: [f64; N],
    ) {
        a: [f64; S] ~ parts::Pooled(1.0);
        b: [f64; W] ~ parts::Pooled(0.5);
        half ~ LogNormal(0.0, 1.0);
        a_tau = 2.0 * a.tau;
        sold ~ Normal(a[shop] + b[week] + parts::saturate(spend, half), 0.3);
    }

    model SalesWrittenOut<const N: usize, const S: usize, const W: usize>(
        shop: [Idx<S>; N], week: [Idx<W>; N], spend: [f64; N], #[observed] sold: [f64; N],
    ) {
        a_tau ~ HalfNormal(1.0);
        a_z: [f64; S] ~ Normal(0.0, 1.0);
        b_tau ~ HalfNormal(0.5);
        b_z: [f64; W] ~ Normal(0.0, 1.0);
        half ~ LogNormal(0.0, 1.0);
        sold ~ Normal(a_tau * a_z[shop] + b_tau * b_z[week] + spend / (spend + half), 0.3);
    }

    submodel Drifting<const T: usize>(start: f64, prior: Distribution) -> [f64; T] {
        shift ~ prior;
        trend: [f64; T] ~ parts::Walk(start);
        target += -trend.step * trend.level[0].powi(2);
        trend + shift
    }

    model Panel<const J: usize, const T: usize>(start: [f64; J], #[observed] y: [[f64; T]; J]) {
        own[0]: [f64; T] ~ Drifting(0.0, Normal(0.0, 2.0));
        for j in 1..J {
            own[j] ~ Drifting(own.shift[j - 1], Normal(0.0, 2.0));
        }
        mapped: [[f64; T]; J] ~ parts::Walk(start);
        y ~ Normal(own + mapped, mean(own.trend.step));
    }

    model PanelWrittenOut<const J: usize, const T: usize>(start: [f64; J], #[observed] y: [[f64; T]; J]) {
        shift: [f64; J] ~ Normal(0.0, 2.0);
        step: [f64; J] ~ HalfNormal(1.0);
        level: [[f64; T]; J];
        for j in 0..J {
            level[j][0] ~ Normal(if j == 0 { 0.0 } else { shift[j - 1] }, 1.0);
            for t in 1..T {
                level[j][t] ~ Normal(level[j][t - 1], step[j]);
            }
            target += -step[j] * level[j][0].powi(2);
        }
        other_step: [f64; J] ~ HalfNormal(1.0);
        for j in 0..J {
            other[j][0] ~ Normal(start[j], 1.0);
            for t in 1..T {
                other[j][t] ~ Normal(other[j][t - 1], other_step[j]);
            }
        }
        y ~ Normal(array(0..J, |j| level[j] + shift[j]) + other, mean(step));
    }

    submodel Effect<const N: usize, const J: usize>(group: [Idx<J>; N], basis: i64) -> [f64; N] {
        each: [f64; J] ~ Normal(0.0, 1.0);
        for k in 0..basis {
            weight[k] ~ Normal(0.0, 1.0);
        }
        each[group] * sum(weight)
    }

    model Inferred<const N: usize, const G: usize>(group: [Idx<G>; N]) {
        effect ~ Effect(group, 5);
    }
}

const SHOP: [usize; 6] = [0, 1, 2, 0, 1, 2];
const WEEK: [usize; 6] = [0, 0, 0, 1, 1, 1];
const SPEND: [f64; 6] = [1.0, 2.0, 0.5, 3.0, 0.1, 1.5];
const SOLD: [f64; 6] = [0.9, 0.2, 1.4, 1.1, -0.3, 1.8];

fn sales() -> ppl::Result<Sales<6, 3, 2>> {
    Sales::new(SHOP, WEEK, SPEND, SOLD)
}

#[test]
fn two_uses_have_variables_of_their_own() -> ppl::Result<()> {
    assert_same_density(&sales()?, &SalesWrittenOut::<6, 3, 2>::new(SHOP, WEEK, SPEND, SOLD)?);
    Ok(())
}

#[test]
fn submodels_nest_loop_and_map_over_arrays() -> ppl::Result<()> {
    let (start, y) = ([0.5, -1.0, 2.0], [[0.1, 0.4, -0.2, 0.9], [1.0, 0.3, 0.2, -0.5], [0.0, 2.0, 1.1, 0.7]]);
    let model = Panel::new(start, y)?;
    assert_same_density(&model, &PanelWrittenOut::new(start, y)?);
    let prior = model.prior_predictive().ignore_potentials().draws(3).seed(1).run()?;
    assert_eq!(prior.prior("own.trend.level")?.dims(), ["chain", "draw", "J", "T"]);
    assert_eq!(prior.prior("mapped.step")?.dims(), ["chain", "draw", "J"]);
    let point = model.initial_point().seed(1).jitter(true).run()?;
    assert_close(point.own[2][3], point.own_trend_level[2][3] + point.own_shift[2], 1e-14);
    Ok(())
}

#[test]
fn dimensions_come_from_indices_and_sizes_from_integers() -> ppl::Result<()> {
    let (value, gradient) = evaluate(&Inferred::<6, 3>::new(SHOP)?);
    assert_eq!(gradient.len(), 3 + 5);
    let squares: f64 = gradient.iter().map(|slope| slope * slope).sum();
    assert_close(value, -0.5 * squares - 4.0 * std::f64::consts::TAU.ln(), 1e-12);
    Ok(())
}

#[test]
fn dotted_names_work_wherever_a_name_does() -> ppl::Result<()> {
    let model = sales()?;
    let starts = Initvals::new().set("a.tau", 0.25).set("a.z", [1.0, 2.0, 3.0]);
    let point = model.initial_point().initvals(&starts).run()?;
    assert_eq!((point.a_tau_, point.a_tau, &point.a[..]), (0.25, 0.5, &[0.25, 0.5, 0.75][..]));

    let fit = model.sample().chains(2).tune(200).draws(100).seed(1).run()?;
    let (tau, z, a) = (fit.posterior("a.tau")?.to_f64(), fit.posterior("a.z")?.to_f64(), fit.posterior("a")?.to_f64());
    (0..a.len()).for_each(|at| assert_close(a[at], tau[at / 3] * z[at], 1e-12));
    assert_close(fit.summary().get("a.z[1]")?.mean, z.iter().skip(1).step_by(3).sum::<f64>() / 200.0, 1e-12);

    let folder = tempfile::tempdir().expect("there is a temporary folder");
    fit.save(folder.path().join("fit.zarr"))?;
    assert!(folder.path().join("fit.zarr/posterior/a.z").is_dir(), "ArviZ shows the name of the folder");
    assert_eq!(Trace::load(folder.path().join("fit.zarr"))?.posterior("a.z")?.to_f64(), z);

    let ahead = model.predictions(&fit).redraw(["a.z"]).variables(["a.z", "a"]).seed(2).run()?;
    let (new_z, new_a) = (ahead.predictions("a.z")?.to_f64(), ahead.predictions("a")?.to_f64());
    assert_ne!(new_z, z);
    (0..a.len()).for_each(|at| assert_close(new_a[at], tau[at / 3] * new_z[at], 1e-12));
    assert!(ahead.predictions("sold").is_err());
    Ok(())
}

model! {
    submodel Centred<const N: usize>(x: [f64; N]) -> [f64; N] {
        #[pinned]
        let centre = mean(x);
        slope ~ Normal(0.0, 1.0);
        slope * (x - centre)
    }

    model TwoSlopes<const N: usize>(x: [f64; N], w: [f64; N], #[observed] y: [f64; N]) {
        a ~ Centred(x);
        b ~ Centred(w);
        y ~ Normal(a + b, 1.0);
    }
}

#[test]
fn each_use_keeps_its_own_pins_in_prediction() -> ppl::Result<()> {
    let model = TwoSlopes::<DYN>::new(vec![1.0, 2.0, 6.0], vec![0.0, -3.0, 0.0], vec![0.1, 0.5, 0.9])?;
    let fit = model.sample().chains(1).tune(100).draws(10).seed(1).run()?;
    let ahead = TwoSlopes::bind(&Data::new().with("x", [10.0]).with("w", [4.0]))?.predictions(&fit).seed(2).run()?;
    for (name, distance) in [("a", 10.0 - 3.0), ("b", 4.0 + 1.0)] {
        let (slopes, values) = (fit.posterior(&format!("{name}.slope"))?.to_f64(), ahead.predictions(name)?.to_f64());
        assert_eq!(values.len(), 10);
        slopes.into_iter().zip(values).for_each(|(slope, value)| assert_close(value, slope * distance, 1e-12));
    }
    Ok(())
}

model! {
    submodel Switch(p: f64) -> i64 {
        on ~ Bernoulli(p);
        3 * on
    }

    model Switched(#[observed] y: f64) {
        p ~ Uniform(0.0, 1.0);
        shift ~ Switch(p);
        y ~ Normal(shift, 1.0);
    }
}

#[test]
fn a_discrete_latent_of_a_submodel_is_summed_out() -> ppl::Result<()> {
    assert_density(&Switched::new(1.0)?, |at| {
        let p = 1.0 / (1.0 + (-at[0]).exp());
        let mixture = (1.0 - p) * (-0.5f64).exp() + p * (-2.0f64).exp();
        (p * (1.0 - p) * mixture).ln() - 0.5 * std::f64::consts::TAU.ln()
    });
    Ok(())
}
