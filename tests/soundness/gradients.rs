//! Gradients are finite and right wherever the density is finite and differentiable.

use ppl::prelude::*;

use crate::support::{assert_close, backends};

model! {
    model Doses<const N: usize>(form: i64, x: [f64; N], #[observed] y: [f64; N]) {
        k ~ LogNormal(0.0, 1.0);
        h ~ LogNormal(0.0, 1.0);
        if form == 0 {
            y ~ Normal((k * x).powf(h), 1.0);
        } else if form == 1 {
            y ~ Normal((x / k).powf(h) / (1.0 + (x / k).powf(h)), 1.0);
        } else if form == 2 {
            y ~ Normal(1.0 / (1.0 + (k / x).powf(h)), 1.0);
        } else if form == 3 {
            y ~ Normal(inv_logit(h * (ln(x) - ln(k))), 1.0);
        } else {
            y ~ Normal(1.0 - exp(-softplus(h * ln(x / k))), 1.0);
        }
    }

    model Underflow(#[observed] y: f64) {
        l ~ LogNormal(0.0, 1.0);
        y ~ Normal(sqrt(exp(-1000.0 * l)) + 1.0 / (1.0 + exp(1000.0 * l)), 1.0);
    }

    model Exposures<const N: usize>(form: i64, exposure: [f64; N], #[observed] y: [i64; N]) {
        a ~ Normal(0.0, 1.0);
        if form == 0 {
            y ~ PoissonLog(ln(exposure) + a);
        } else if form == 1 {
            y ~ NegativeBinomial(exposure * exp(a), 2.0);
        } else if form == 2 {
            y ~ NegativeBinomial(exposure * exp(a), 2000.0);
        } else if form == 3 {
            y ~ PoissonLog(a * ln(exposure));
        } else {
            y ~ BinomialLogit(5, a * ln(exposure));
        }
    }

    model Capped<const N: usize>(cap: f64, capped: [bool; N], #[observed] y: [f64; N]) {
        a ~ Normal(0.0, 1.0);
        y ~ Normal(if capped { a * cap } else { a }, 1.0);
    }

    model Logged<const N: usize>(log_dose: [f64; N], #[observed] dead: [bool; N]) {
        a ~ Flat();
        b ~ Flat();
        dead ~ BernoulliLogit(a + b * log_dose);
    }

    model Matern<const N: usize>(t: [f64; N], #[observed] y: [f64; N]) {
        length ~ Flat();
        let distance = array(0..N, |i| sqrt(((t - t[i]) / length).powi(2)));
        y ~ MvNormal([0.0; N], exp(-distance));
    }

    model Entry<const N: usize>(entry: [f64; N], time: [f64; N]) {
        mu ~ Flat();
        sigma ~ HalfFlat();
        target += sum(LogNormal(mu, sigma).logp(time) - LogNormal(mu, sigma).logccdf(entry));
    }

    extern fn dented(x: f64) -> f64 = without_a_slope_below_minus_one;

    model Dented(#[observed] y: f64) {
        a ~ Normal(0.0, 1.0);
        y ~ Normal(dented(a), 1.0);
    }

    model Reference<const N: usize, const G: usize>(group: [i64; N], #[observed] y: [f64; N]) {
        effect: [f64; G] ~ Flat();
        y ~ Normal(if group > 0 { effect[group - 1] } else if y.len() > 9 { 1.0 } else { 0.0 }, 1.0);
    }
}

fn without_a_slope_below_minus_one(x: f64) -> (f64, [f64; 1]) {
    (x, [if x < -1.0 { f64::NAN } else { 1.0 }])
}

/// Holds each backend and each kind of gradient to a log density and its slopes.
#[track_caller]
pub fn assert_density(model: &impl Model, at: &[f64], logp: f64, slopes: &[f64]) {
    let routes = backends().into_iter().map(|backend| (backend, Gradient::Reverse));
    for (backend, kind) in routes.chain([(Backend::Scalar, Gradient::Forward)]) {
        let mut gradient = vec![f64::NAN; at.len()];
        let found = model.density().backend(backend).gradient(kind).logp_grad(at, &mut gradient);
        assert_close(found, logp, 1e-6, &format!("the {kind} density on {backend}"));
        for (at, (&found, &expected)) in gradient.iter().zip(slopes).enumerate() {
            assert_close(found, expected, 1e-6, &format!("{kind} slope {at} on {backend}"));
        }
    }
}

/// The same for a density written out in Rust, whose slopes are its central differences.
#[track_caller]
pub fn assert_follows(model: &impl Model, at: &[f64], logp: impl Fn(&[f64]) -> f64) {
    let slope = |coordinate: usize| {
        let moved = |step: f64| {
            let mut moved = at.to_vec();
            moved[coordinate] += step;
            logp(&moved)
        };
        (moved(1e-4) - moved(-1e-4)) / 2e-4
    };
    assert_density(model, at, logp(at), &(0..at.len()).map(slope).collect::<Vec<_>>());
}

pub fn standard_normal(z: f64) -> f64 {
    -0.5 * z * z - 0.5 * std::f64::consts::TAU.ln()
}

#[test]
fn a_dose_of_zero() -> ppl::Result<()> {
    let doses = |form| Doses::new(form, [0.0, 2.0], [0.1, 0.7]);
    assert_density(&doses(0)?, &[0.0, -0.5], -4.144084, &[-0.759665, -0.026559]);
    for hill in 1..=4 {
        assert_density(&doses(hill)?, &[0.0, -0.5], -3.810402, &[-0.013993, 0.509699]);
        doses(hill)?.check().skip_draws().run()?;
    }
    Ok(())
}

#[test]
fn underflow_and_overflow_on_the_way() -> ppl::Result<()> {
    assert_density(&Underflow::new(1.0)?, &[0.5], -2.462877, &[-0.5]);
    Ok(())
}

#[test]
fn no_events_at_no_exposure_add_nothing() -> ppl::Result<()> {
    let both = |form| Exposures::<DYN>::new(form, vec![0.0, 2.0], vec![0, 3]);
    assert_density(&both(0)?, &[0.5], -2.553699, &[-0.797443]);
    assert_density(&both(1)?, &[0.5], -3.028029, &[-0.612297]);
    for form in 2..=4 {
        let exposed = Exposures::<DYN>::new(form, vec![2.0], vec![3])?;
        assert_follows(&both(form)?, &[0.5], |at| exposed.density().logp(at));
    }
    for form in 0..=4 {
        let impossible = Exposures::<DYN>::new(form, vec![0.0], vec![1])?;
        assert_eq!(impossible.density().logp(&[0.5]), f64::NEG_INFINITY);
        let draws = impossible.prior_predictive().draws(20).seed(1).run()?;
        let counts = draws.get("prior_predictive", "y")?.to_f64();
        assert!(form > 2 || counts == [0.0; 20], "{counts:?}");
    }
    Ok(())
}

#[test]
fn a_branch_that_no_row_takes() -> ppl::Result<()> {
    assert_density(&Capped::new(f64::INFINITY, [false; 3], [1.0, 2.0, 3.0])?, &[0.5], -8.175754, &[4.0]);
    let taken = Capped::new(2.0, [false, true, false], [1.0, 2.0, 3.0])?;
    assert_follows(&taken, &[0.5], |a| {
        [a[0], 1.0 - a[0], 2.0 - 2.0 * a[0], 3.0 - a[0]].map(standard_normal).iter().sum()
    });
    Ok(())
}

#[test]
fn infinite_data() -> ppl::Result<()> {
    let model = Logged::new([f64::NEG_INFINITY, 2.0], [false, true])?;
    assert_follows(&model, &[0.3, 0.7], |at| -(-at[0] - 2.0 * at[1]).exp().ln_1p());
    Ok(())
}

#[test]
fn a_distance_of_zero() -> ppl::Result<()> {
    assert_follows(&Matern::new([0.0, 1.0], [0.4, -0.2])?, &[1.5], |at| {
        let correlation = (-1.0 / at[0]).exp();
        let spread = (1.0 - correlation * correlation).sqrt();
        standard_normal(0.4) + standard_normal((-0.2 - 0.4 * correlation) / spread) - spread.ln()
    });
    Ok(())
}

#[test]
fn entry_at_time_zero() -> ppl::Result<()> {
    assert_follows(&Entry::new([0.0], [2.0])?, &[0.2, 0.3], |at| {
        standard_normal((2.0_f64.ln() - at[0]) / at[1].exp()) - 2.0_f64.ln()
    });
    Ok(())
}

#[test]
fn check_names_the_statement_that_loses_the_gradient() -> ppl::Result<()> {
    let message = Dented::new(1.0)?.check().run().unwrap_err().to_string();
    assert!(message.contains("gradient in `a` is NaN, in `y ~ Normal(dented(a), 1.0)`"), "{message}");
    Ok(())
}

#[test]
fn an_array_of_conditions_guards_each_index() -> ppl::Result<()> {
    let model = Reference::<3, 2>::new([0, 1, 2], [1.0, 2.0, 3.0])?;
    assert_follows(&model, &[0.5, 1.0], |at| [1.0, 2.0 - at[0], 3.0 - at[1]].map(standard_normal).iter().sum());
    let message = Reference::<3, 2>::new([0, 1, 3], [1.0, 2.0, 3.0]).unwrap_err().to_string();
    assert!(message.contains("outside the allowed range"), "{message}");
    Ok(())
}
