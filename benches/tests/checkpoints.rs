//! Each further posterior has Stan's log density at its checkpoints, and a gradient that is its slope.

// A build of some groups leaves the helpers of the others unused.
#![cfg_attr(not(feature = "all"), allow(dead_code))]

use std::path::Path;

use ppl::prelude::*;
use ppl_benchmarks::posteriors::Posterior;
use ppl_benchmarks::{AnyModel, Posteriordb};
use serde_json::{Map, Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Parameters = Map<String, Value>;

/// A constraint on a parameter. Checkpoints leave out the Jacobians, which ppl's density includes.
#[derive(Clone, Copy)]
enum Support {
    Positive,
    Above(f64),
    Between(f64, f64),
    /// A vector, or each row of a matrix.
    Simplex,
    Ordered,
    PositiveOrdered,
    /// The factor of a correlation matrix.
    Correlation,
}
use Support::*;

impl Support {
    /// Up to a constant.
    fn log_jacobian(self, x: &[f64]) -> f64 {
        let gaps = || x.windows(2).map(|pair| (pair[1] - pair[0]).ln()).sum::<f64>();
        match self {
            Positive | Simplex => x.iter().map(|x| x.ln()).sum(),
            Above(lower) => x.iter().map(|x| (x - lower).ln()).sum(),
            Between(lower, upper) => x.iter().map(|x| ((x - lower) * (upper - x)).ln()).sum(),
            Ordered => gaps(),
            PositiveOrdered => x[0].ln() + gaps(),
            Correlation => {
                // What is left of a row's unit length scales each element, and the last remainder counts twice.
                let of_row = |(i, row): (usize, &[f64])| {
                    let left = |j: usize| row[j..].iter().map(|x| x * x).sum::<f64>().ln();
                    left(i) + 0.5 * (0..i).map(left).sum::<f64>()
                };
                x.chunks(x.len().isqrt()).enumerate().map(of_row).sum()
            }
        }
    }
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => vec![value.as_f64().expect("a number")],
    }
}

/// Gives Stan's parameters the names and shapes that they have in the port.
fn translated(posterior: &str, stan: &Parameters) -> Parameters {
    let name = |name: &str| match name {
        "zs_1_1" => "z".to_owned(),
        "zs_sigma_1_1" => "z_sigma".to_owned(),
        _ => name.replace("_1_1", "").replace("length_GP", "length").to_lowercase(),
    };
    let mut ours: Parameters = stan.iter().map(|(key, value)| (name(key), value.clone())).collect();
    let (whole, as_columns) = match posterior {
        "hmm_drive" => ("theta", false),
        "hier_2pl" => ("xi", true),
        "occupancy" => ("uv", true),
        _ => return ours,
    };
    let [first, second] = [1, 2].map(|part| numbers(&ours.remove(&format!("{whole}{part}")).expect("a part")));
    let matrix = match as_columns {
        true => first.iter().zip(&second).map(|pair| json!(pair)).collect(),
        false => json!([first, second]),
    };
    ours.insert(whole.to_owned(), matrix);
    ours
}

fn as_start(parameters: &Parameters) -> Initvals {
    parameters.iter().fold(Initvals::new(), |start, (name, value)| match value {
        Value::Array(rows) if rows[0].is_array() => start.set(name, rows.iter().map(numbers).collect::<Vec<_>>()),
        Value::Array(_) => start.set(name, numbers(value)),
        _ => start.set(name, numbers(value)[0]),
    })
}

/// Compares the gradient with central differences, along directions that move every coordinate.
fn assert_gradient(density: &mut Density, position: &[f64], gradient: &[f64], place: &str) -> Result<()> {
    const STEP: f64 = 1e-6;
    for frequency in [1.0, 2.3] {
        // Steep coordinates move less, so that they neither drown the others nor bend within a step.
        let weight = |(at, slope): (usize, &f64)| (frequency * (at + 1) as f64).sin() / slope.abs().max(1.0);
        let direction: Vec<_> = gradient.iter().enumerate().map(weight).collect();
        let mut logp_at = |step: f64| {
            density.try_logp(&position.iter().zip(&direction).map(|(x, d)| x + step * d).collect::<Vec<_>>())
        };
        let (ahead, behind) = (logp_at(STEP)?, logp_at(-STEP)?);
        let expected = (ahead - behind) / (2.0 * STEP);
        let found: f64 = gradient.iter().zip(&direction).map(|(slope, d)| slope * d).sum();
        let rounding = 1e-14 * ahead.abs() / STEP;
        assert!((found - expected).abs() <= 1e-5 + rounding, "{place}: the slope is {found}, not {expected}");
    }
    Ok(())
}

fn matches_checkpoints(name: &str, dim: usize, supports: &[(&str, Support)]) -> Result<()> {
    let posterior = Posterior::named(name)?;
    let model = (posterior.bind)(&Posteriordb::from_env()?.data(posterior)?)?;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("checkpoints/{}.json", posterior.id));
    let file: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let points = file["points"].as_array().ok_or("no points")?;
    assert!(points.len() >= 2, "only differences between points can be compared");

    // Those checkpoints carry the error of a loose solver.
    let is_solved = posterior.source.contains("ode(");

    for backend in [Backend::Scalar, Backend::Simd] {
        let (mut density, mut first) = (model.log_density().backend(backend), None);
        assert_eq!(density.dim(), dim);
        for (at, point) in points.iter().enumerate() {
            let place = format!("{name} at point {at} on {backend:?}");
            let parameters = translated(name, point["parameters"].as_object().ok_or("no parameters")?);
            let (position, mut gradient) = (model.position(&as_start(&parameters))?, vec![0.0; dim]);
            let each = supports.iter().flat_map(|&(names, support)| names.split(' ').map(move |name| (name, support)));
            let jacobian: f64 = each.map(|(name, support)| support.log_jacobian(&numbers(&parameters[name]))).sum();
            let ours = density.try_logp_grad(&position, &mut gradient)? - jacobian;
            let stans = point["log_density"].as_f64().ok_or("no log density")?;

            // Stan drops constants.
            let (our_first, stans_first) = *first.get_or_insert((ours, stans));
            let (found, expected) = (ours - our_first, stans - stans_first);
            let allowed = if is_solved { 1e-3 } else { 1e-6 * expected.abs() };
            assert!((found - expected).abs() <= allowed, "{place}: the change is {found}, not {expected}");
            assert_gradient(&mut density, &position, &gradient, &place)?;
        }
    }
    assert_ready_for_commands(posterior, model.as_ref())
}

/// The commands need a default start, and every variable that the posterior says it reports.
fn assert_ready_for_commands(posterior: &Posterior, model: &dyn AnyModel) -> Result<()> {
    let one_step = model.sampling().sampler(Nuts::new().max_depth(1).into()).chains(1).tune(0).draws(1);
    assert!(!posterior.reported(&one_step.seed(1).quiet(true).run()?)?.is_empty());
    Ok(())
}

macro_rules! check {
    ($feature:literal: $($name:ident, $dim:literal, $supports:expr;)*) => {$(
        #[test]
        #[cfg(feature = $feature)]
        #[ignore = "needs POSTERIORDB"]
        fn $name() -> Result<()> {
            matches_checkpoints(stringify!($name), $dim, &$supports)
        }
    )*};
}

const UNIT: Support = Between(0.0, 1.0);

check! { "regressions":
    nes, 10, [("sigma", Positive)];
    earnings, 5, [("sigma", Positive)];
    horseshoe, 3075, [("tau lambda caux", Positive)];
    splines, 82, [("sds sds_sigma", Positive)];
    dogs, 3, [];
    dogs_powers, 2, [("a b", UNIT)];
    network, 7951, [("sigma2_alpha sigma2_beta", Positive)];
}

check! { "hierarchies":
    eight_schools_centred, 10, [("tau", Positive)];
    radon_slopes, 175, [("sigma_y sigma_alpha sigma_beta", Positive)];
    glmm, 45, [
        ("alpha", Between(-20.0, 20.0)), ("beta1 beta2 beta3", Between(-10.0, 10.0)), ("sigma", Between(0.0, 5.0)),
    ];
    seeds, 26, [("sigma", Positive)];
    rats, 65, [("sigma_y sigma_alpha sigma_beta", Positive)];
    election, 90, [("sigma_a sigma_b sigma_c sigma_d sigma_e", Between(0.0, 100.0))];
    loss_curves, 15, [("omega theta lr sd_lr loss_sd", Positive)];
}

check! { "latents":
    lsat, 1006, [("beta", Positive)];
    hier_2pl, 669, [("tau", Positive), ("l_omega", Correlation)];
    partial_credit, 530, [("alpha", Positive)];
    capture, 388, [("omega mean_p", UNIT), ("sigma", Between(0.0, 5.0))];
    occupancy, 106, [("omega", UNIT), ("sigma_uv", Positive), ("rho_uv", Between(-1.0, 1.0))];
    mixture_k, 14, [("theta", Simplex), ("sigma", Between(0.0, 10.0))];
    topics, 502, [("theta phi", Simplex)];
}

check! { "series":
    prophet, 62, [("sigma_obs", Positive)];
    hmm_drive, 6, [("theta", Simplex), ("phi lambda", Ordered)];
    // The level's bounds are three standard deviations either side of the mean of the data.
    drivers, 389, [("sigma", PositiveOrdered), ("mu", Between(6.8921299449210, 7.9200852613613))];
    bym2, 3845, [("sigma", Positive), ("rho", UNIT)];
    votes, 933, [
        ("tot_var length_region_long length_state_long length_region_short length_state_short", Positive),
        ("prop_var", Simplex),
    ];
    covid, 51, [("mu alpha_hier kappa y phi tau ifr_noise", Positive)];
    kronecker_gp, 438, [("var1 bw1", Positive), ("l", Correlation), ("sigma1", Above(1e-5))];
}

check! { "odes":
    lotka_volterra, 8, [("theta z_init sigma", Positive)];
    sir, 4, [("beta gamma xi delta", Positive)];
}
