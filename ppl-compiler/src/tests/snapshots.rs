//! The IR after each step, for a model that the step changes, as kept in `snapshots/`.
//!
//! After a change that is meant, run the tests with `UPDATE_EXPECT=1` and read the difference.

use std::path::Path;

use super::steps::{Steps, compile};
use crate::passes::PASSES;
use crate::transform::TRANSFORMS;

/// The model that the manual follows through the compiler.
const LINE: &str = "model Line<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
    slope ~ Normal(0.0, 1.0);
    mu = slope * x;
    y ~ Normal(mu, 2.0);
}";

const GAPS: &str = "model Lagged<const N: usize>(#[observed] y: [Option<f64>; N]) {
    for t in 1..N { y[t] ~ Normal(y[t - 1], 1.0); }
}";

const SCALED: &str = "model Scaled<const N: usize, const K: usize>(x: [f64; N]) {
    scale ~ HalfFlat();
    w: [f64; K] ~ Flat();
    target += sum(0..N, |n| ln(scale) + sin(x[n] / scale + sum(0..K, |k| x[n] * cos(w[k]))));
}";

const RATIOS: &str = "model Ratios<const N: usize>(x: [f64; N]) {
    scale ~ Flat();
    target += sum(exp(x / scale));
}";

const LOGS: &str = "model Logs<const N: usize>(x: [f64; N]) {
    a ~ Flat();
    target += sum(ln_1p(x * a));
}";

const FORWARD: &str = "model Forward<const N: usize, const K: usize>(y: [f64; N]) {
    mu: [f64; K] ~ Flat();
    let mut state = mu;
    for t in 0..N { state = array(0..K, |k| log_sum_exp(state) + y[t] * mu[k]); }
    target += state[0];
}";

const SMOOTH: &str = "model Smooth<const N: usize>(y: [f64; N]) {
    a ~ Flat();
    let mut level = 0.0;
    for t in 0..N { level = 0.5 * level + sin(a * y[t]); }
    target += level;
}";

const POWER: &str = "model Power<const N: usize>(x: [f64; N]) {
    k ~ Flat();
    target += sum(x.powf(k));
}";

const EARLIER: &str = "model Earlier<const N: usize>() {
    z: [f64; N] ~ Flat();
    for t in 0..N { target += sin(sum(0..t, |s| z[s])); }
}";

const GROUPS: &str = "model Groups<const N: usize, const J: usize>(group: [Idx<J>; N], x: [f64; N]) {
    a: [f64; J] ~ Flat();
    for n in 0..N { target += sin(x[n] * exp(a[group[n]])); }
}";

const TABLE: &str = "model Table<const I: usize, const J: usize>(x: [[f64; J]; I]) {
    a: [[f64; J]; I] ~ Flat();
    for i in 0..I { for j in 0..J { target += sin(a[i][j] * x[i][j]); } }
}";

const PANEL: &str = "model Panel<const I: usize, const T: usize>(first: [i64; I], x: [[f64; T]; I]) {
    a: [f64; I] ~ Flat();
    for i in 0..I {
        level[i][0] = a[i];
        for t in 1..T { level[i][t] = a[i] * level[i][t - 1]; }
        target += sum(first[i]..first[i] + 7, |t| level[i][t] * x[i][t]);
    }
}";

const VECTORS: &str = "model Vectors<const N: usize, const D: usize>(y: [[f64; D]; N]) {
    l: [[f64; D]; D] ~ Flat();
    for n in 0..N {
        let z = solve_lower(l, y[n] - 1.0);
        target -= dot(z, z);
    }
}";

const CHOICE: &str = "model Choice<const K: usize>(#[observed] y: Idx<K>) {
    a: [f64; K] ~ Flat();
    y ~ Categorical(softmax(a));
}";

const TAILS: &str = "model Tails<const N: usize>(x: [f64; N], count: [f64; N]) {
    a ~ Flat();
    for n in 0..N { target += lgamma(a + count[n]) + if x[n] > 9.0 { erf(a * x[n]) } else { exp(a * x[n]) }; }
}";

const DOSES: &str = "model Doses<const N: usize>(dose: [f64; N], #[observed] y: [f64; N]) {
    rate ~ Flat();
    let mut level = 0.0;
    for n in 0..N {
        level = ode(level + dose[n], 0.0, 1.0, |t, x| -rate * x);
        y[n] ~ Normal(level, 1.0);
    }
}";

const FUNNEL: &str = "model Funnel<const J: usize>() {
    mu ~ Flat();
    tau ~ HalfFlat();
    theta: [f64; J] ~ Normal(mu, tau);
}";

const STATES: &str = "model States<const N: usize, const J: usize>(x: [[i64; J]; N]) {
    a ~ Flat();
    z: [i64; N] ~ BernoulliLogit(0.0);
    unread ~ Poisson(1.0);
    for n in 0..N { target += z[n] * sum(0..J, |j| sin(a * x[n][j])); }
}";

const INNER: &str = "model Inner<const N: usize, const J: usize>(x: [[f64; J]; N]) {
    a ~ Flat();
    for n in 0..N { target += sin(sum(0..J, |j| x[n][j] * ln(a) + cos(x[n][j]))); }
}";

/// Each snapshot's name, the step that it is taken after, and its model.
const SNAPSHOTS: [(&str, &str, &str); 47] = [
    ("check", "check", LINE),
    ("gaps", "gaps", GAPS),
    ("dependence", "dependence", LINE),
    ("treatments", "treatments", STATES),
    ("elaborate", "elaborate", LINE),
    ("marginalise", "lower", STATES),
    ("merge-within", "merge on sums", STATES),
    ("hoist-inner", "hoist on sums", INNER),
    ("lower", "lower", LINE),
    ("purify", "purify", LINE),
    ("powers", "powers on statements", POWER),
    ("shares", "shares on statements", CHOICE),
    ("merge-rare", "merge on terms", TAILS),
    ("running", "running on statements", EARLIER),
    ("nests-rows", "nests on loops", PANEL),
    ("nests-shift", "nests on statements", PANEL),
    ("nests-choose", "nests on rows", SCALED),
    ("flatten", "flatten on terms", TABLE),
    ("hoist-groups", "hoist on sums", GROUPS),
    ("kernel-costs", "costs kernel", SMOOTH),
    ("fuse-arrays", "fuse on statements", LINE),
    ("rescale", "rescale on statements", FORWARD),
    ("fuse-terms", "fuse on terms", LINE),
    ("hoist-terms", "hoist on terms", SCALED),
    ("collapse", "collapse on terms", LINE),
    ("collapse-vectors", "collapse on terms", VECTORS),
    ("solves", "solves on sums", VECTORS),
    ("solutions", "solutions on loops", DOSES),
    ("merge", "merge on terms", LOGS),
    ("logs", "logs on terms", LOGS),
    ("hoist-reciprocals", "hoist on sums", RATIOS),
    ("hoist-arrays", "store", SCALED),
    ("split", "store", SMOOTH),
    ("differentiate", "differentiate", LINE),
    ("precompute", "precompute", LINE),
    ("shard", "density kernel", LOGS),
    ("lanes", "prepare kernel", SMOOTH),
    ("centring-uncentre", "uncentre kernel", FUNNEL),
    ("centring-pull-back", "pull back kernel", FUNNEL),
    ("centring-describe", "describe kernel", FUNNEL),
    ("kernel-validate", "validate kernel", LINE),
    ("kernel-prior", "prior kernel", LINE),
    ("kernel-reference", "reference kernel", LINE),
    ("kernel-record", "record kernel", LINE),
    ("kernel-initial", "initial kernel", LINE),
    ("kernel-forward", "forward kernel", LINE),
    ("emit", "emit", LINE),
];

#[test]
fn each_step_gives_its_snapshot() {
    let mut compiled: Vec<(&str, Steps)> = Vec::new();
    for (name, step, model) in SNAPSHOTS {
        if compiled.iter().all(|(source, _)| *source != model) {
            let mut steps = Steps::new();
            compile(model, Some(&mut steps));
            compiled.push((model, steps));
        }
        let steps = &compiled.iter().find(|(source, _)| *source == model).unwrap().1;
        let at = steps.iter().position(|(own, _)| own == step).unwrap_or_else(|| panic!("no step is {step}"));
        assert!(at == 0 || steps[at].1 != steps[at - 1].1, "{step} changes nothing in {model}");
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("snapshots/{name}.txt"));
        expect_test::expect_file![path].assert_eq(&format!("{model}\n\nAfter {step}:\n\n{}", steps[at].1));
    }
}

#[test]
fn each_pass_has_a_snapshot() {
    for name in PASSES.map(|pass| pass.name).into_iter().chain(TRANSFORMS.map(|(name, _)| name)) {
        assert!(SNAPSHOTS.iter().any(|(own, ..)| own.split('-').next() == Some(name)), "{name} has none");
    }
}
