//! Which latents the sampler may centre, and about what.

use super::steps::{compile, elaborated, print_expression};
use crate::analyse::centring::analyse;
use crate::elaborate::Spread;

/// The location and scale that are found for `z`, which `body` uses.
fn found_for_z(body: &str) -> Option<String> {
    let source = format!(
        "model M<const J: usize, const N: usize>(_g: [Idx<J>; N], _x: [f64; N], _m: [[f64; J]; N], #[observed] y: [f64; N]) {{
            z: [f64; J] ~ Normal(0.0, 1.0); other: [f64; J] ~ Normal(0.0, 1.0); each: [f64; J] ~ HalfFlat();
            mu ~ Normal(0.0, 1.0); tau ~ HalfFlat(); b ~ Flat(); let g = _g; let x = _x;
            {body}
        }}"
    );
    compile(&source, None);
    let (mut graph, model) = elaborated(&source, None);
    let standard = *analyse(&mut graph, &model).standards.get(&0)?;
    let Spread::Scale(scale) = standard.spread else { panic!("a scalar has a scale") };
    Some([standard.location, scale].map(|part| print_expression(&mut graph, &model, part)).join(", "))
}

#[test]
fn a_location_and_a_scale_that_are_written_out() {
    let cases = [
        ("theta = mu + tau * z; y ~ Normal(theta[g], 1.0);", Some("mu, tau")),
        ("y ~ Normal(mu + b * x + z[g] * tau, 1.0);", Some("mu, tau")),
        ("for n in 0..N { y[n] ~ Normal((mu + tau * z[g[n]]) * x[n] + b, 1.0); }", Some("mu, tau")),
        ("y ~ Normal(mu + tau * z[g] * x, 1.0);", Some("0.0, tau")),
        ("y ~ Normal(mu + tau * z[g] + b * other[g], 1.0);", Some("mu, tau")),
        ("y ~ Normal(mu - each[g] * z[g], 1.0);", Some("mu, -each[i0]")),
        ("y ~ Normal(mu + matvec(_m, z * each * tau), 1.0);", Some("0.0, each[i0] * tau")),
        ("y ~ Normal(mu + tau * matvec(_m, z), 1.0);", Some("0.0, tau")),
        ("y ~ Normal(exp(mu + tau * z[g]), 1.0);", Some("mu, tau")),
        (
            "w = array(0..J, |j| if j < 3 { mu + tau * z[j] } else { b * z[j] }); y ~ Normal(w[g], 1.0);",
            Some("if i0 < 3 then mu else 0.0, if i0 < 3 then tau else b"),
        ),
        (
            "y ~ Normal(sum(1..J, |j| exp(mu + each[j - 1] * z[j])), 1.0);",
            Some("mu, if 0 <= (i0 - 1) then each[i0 - 1] else 1.0"),
        ),
        ("y ~ Normal(mu + 2.0 * z[g], tau);", None),
        ("y ~ Normal(tau * exp(z[g]), 1.0);", None),
        ("s = exp(sum(z)); y ~ Normal(s * z[g], 1.0);", None),
    ];
    let wrong = cases.map(|(body, expected)| (body, found_for_z(body), expected)).into_iter();
    let wrong: Vec<_> = wrong.filter(|(_, found, expected)| found.as_deref() != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// `b0` is the map's copy of the walk. It is padded, so with a lag of 1, `b0[i0]` is the element before.
#[test]
fn a_step_is_located_where_its_walk_stood() {
    let each = |body: &str| format!("w: [f64; J]; {body} y ~ Normal(w[g], 1.0);");
    let whole = |value: &str| format!("w = {value}; y ~ Normal(w[g], 1.0);");
    let cases = [
        (whole("mu + cumsum(tau * z)"), "mu + b0[i0], tau"),
        (whole("mu + tau * cumsum(z)"), "mu + (tau * b0[i0]), tau"),
        (whole("cumsum(b + tau * z)"), "b + b0[i0], tau"),
        (whole("cumsum(tau * cumsum(z))"), "tau * b0[i0], tau"),
        (format!("s = cumsum(b * other); {}", whole("cumsum(s + tau * z)")), "s[i0] + b0[i0], tau"),
        (each("let mut l = mu; for j in 0..J { l = b * l + tau * z[j]; w[j] = l; }"), "b * b0[i0], tau"),
        (
            each("w[0] = 2.0 * z[0]; for j in 1..J { w[j] = mu + b * (w[j - 1] - mu) + tau * z[j]; }"),
            "if 0 == i0 then 0.0 else mu + (b * (b0[i0] - mu)), if 0 == i0 then 1.0 else tau",
        ),
        (each("w[0] = mu; for j in 1..J { w[j] = w[j - 1] + tau * z[j - 1]; }"), "b0[i0], tau"),
        (
            each("for j in 0..J { if j == 0 { w[j] = mu + b * z[j]; } else { w[j] = w[j - 1] + tau * z[j]; } }"),
            "if i0 == 0 then mu else b0[i0], if i0 == 0 then b else tau",
        ),
        (
            each("for j in 0..J { w[j] = if j < 2 { mu } else { 2.0 * w[j - 1] - w[j - 2] + tau * z[j] }; }"),
            "if i0 < 2 then 0.0 else (2.0 * b0[i0 + 1]) - b0[i0], if i0 < 2 then 1.0 else tau",
        ),
        (
            each("for j in 0..7 { w[j] = each[j]; } for j in 7..J { w[j] = w[j - 7] + tau * z[j]; }"),
            "if i0 < 7 then 0.0 else b0[i0], if i0 < 7 then 1.0 else tau",
        ),
        // The map finds `z` in order, so it cannot follow a walk that takes its steps in another.
        (each("w[0] = mu; for j in 1..J { w[j] = w[j - 1] + tau * z[J - j]; }"), "0.0, tau"),
    ];
    let wrong = cases.map(|(body, expected)| (found_for_z(&body), expected, body)).into_iter();
    let wrong: Vec<_> = wrong.filter(|(found, expected, _)| found.as_deref() != Some(*expected)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn two_latents_are_not_each_others_scale() {
    let source = "model M(#[observed] y: f64) { a ~ Normal(0.0, 1.0); b ~ Normal(0.0, 1.0); y ~ Normal(a * b, 1.0); }";
    let (mut graph, model) = elaborated(source, None);
    assert_eq!(analyse(&mut graph, &model).variables.len(), 1);
}

#[test]
fn each_kind_of_family_has_sound_kernels() {
    for latent in [
        "x: [f64; K] ~ StudentT(3.0, mu, tau);",
        "x: [f64; K] ~ Gamma(tau, exp(mu));",
        "x: [f64; K] ~ ZeroSumNormal(tau);",
        "#[bounds(0.0..)] x: [f64; K] ~ Normal(mu, tau);",
        "x: [f64; K] ~ Truncated(LogNormal(mu, tau), 1.0..3.0);",
        "x[0] ~ Flat(); for k in 1..K { x[k] ~ Normal(x[k - 1], tau); }",
        "l: [[f64; K]; K] ~ LkjCholesky(2.0); x: [[f64; K]; 9] ~ MvNormalCholesky([mu; K], tau * l);",
        "x ~ MvNormal([mu, mu], [[tau, 0.0], [0.0, tau]]); w ~ Normal(x, tau);",
    ] {
        let source = format!("model M<const K: usize>() {{ mu ~ Flat(); tau ~ HalfFlat(); {latent} }}");
        compile(&source, None);
        let (mut graph, model) = elaborated(&source, None);
        assert!(
            analyse(&mut graph, &model).variables.iter().any(|&(at, _)| model.variables[at].name == "x"),
            "{latent}"
        );
    }
}
