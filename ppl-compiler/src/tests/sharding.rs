//! Which models can have their rows divided among processes.

use super::steps::{compile, elaborated};
use crate::analyse::sharding::analyse;

fn model(body: &str) -> String {
    format!(
        "extern fn ranked<const L: usize>(x: [f64; L]) -> [f64; 2] = rank;
         model M<const N: usize, const K: usize>(
             x: [f64; N], m: [[f64; K]; N], g: [Idx<K>; N], #[observed] y: [f64; N],
         ) {{ a ~ Normal(0.0, 1.0); b: [f64; K] ~ Normal(0.0, 1.0); {body} }}"
    )
}

/// Why `N` cannot be divided.
fn obstacle(source: &str) -> Option<String> {
    let (mut graph, model) = elaborated(source, None);
    analyse(&mut graph, &model).swap_remove(0).err()
}

#[test]
fn rows_that_meet_only_in_the_total_can_be_divided() {
    for body in [
        "y ~ Normal(a * x + b[g] + matvec(m, b), 1.0);",
        "for n in 0..N { if x[n] > 0.0 { y[n] ~ Normal(mean(m[n]), 1.0); } else { y[n] ~ Cauchy(a, 1.0); } }",
        "for n in 0..N { let mut t = 0.0; for k in 0..K { t = t * a + m[n][k]; } y[n] ~ Normal(t, 1.0); }",
        "y ~ Normal(column(matmul(m, diag(b)), 0), 1.0);",
        "for n in 0..N { y[n] ~ Normal(root(-9.0..9.0, |r| r + a * x[n]), 1.0); }",
        "z: [bool; N] ~ Bernoulli(0.5); y ~ Normal(a * z, 1.0);",
        "s ~ Bernoulli(0.5); target += a * s; y ~ Normal(a, 1.0);",
        "y ~ Normal(a, 1.0); target += a * a - exp(a) * sum(x * y) / 2.0 + (N - 1) * a;",
        "y ~ Normal(a, 1.0); for k in 0..K { target += b[k] * sum(column(m, k)); }",
        "#[pinned] let c = mean(y) / sd(x) + max(x) * N; #[initval(c)] d ~ Normal(c, 1.0); y ~ Normal(d, 1.0);",
        "for k in 0..K { #[pinned] let c = sd(column(m, k)); target += c * b[k]; } y ~ Normal(a, 1.0);",
    ] {
        assert_eq!(obstacle(&model(body)), None, "{body}");
        compile(&model(body), None);
    }
}

#[test]
fn anything_else_is_refused_by_name() {
    const STATISTIC: &str = "uses a sum, mean or extreme over `N`";
    const OTHER_ROWS: &str = "goes from one row of `N` to another";
    const TOGETHER: &str = "takes the rows of `N` together";
    let mut faults = Vec::new();
    for (body, expected) in [
        ("y ~ Normal(a * (x - mean(x)), 1.0);", "`y ~ Normal(a * (x - mean(x)), 1.0)` uses a sum, mean"),
        ("c ~ Normal(max(y), 1.0); y ~ Normal(c, 1.0);", "`c ~ Normal(max(y), 1.0)` uses a sum"),
        ("#[initval(mean(y))] c ~ Normal(0.0, 1.0); y ~ Normal(c, 1.0);", STATISTIC),
        ("#[bounds(max(y)..)] c ~ Normal(0.0, 1.0); y ~ Normal(c, 1.0);", STATISTIC),
        ("total = sum(a * x); y ~ Normal(a, 1.0);", "`total` uses a sum"),
        ("#[pinned] c = mean(x); y ~ Normal(c, 1.0);", "`c` uses a sum"),
        ("#[pinned] let c = sum(a * x); y ~ Normal(c, 1.0);", STATISTIC),
        ("#[pinned] let c = x - mean(x); y ~ Normal(c, 1.0);", STATISTIC),
        ("#[generated] c ~ Normal(sum(x), 1.0); y ~ Normal(a, 1.0);", STATISTIC),
        ("if sum(x) > 0.0 { target += a; } y ~ Normal(a, 1.0);", STATISTIC),
        ("y ~ Normal(a, 1.0); target += sum(a * x).powi(2);", STATISTIC),
        ("y ~ Normal(a, 1.0); target += a * mean(x);", STATISTIC),
        ("y ~ Normal(a, 1.0); target += log_sum_exp(a * x);", STATISTIC),
        ("for n in 0..N { y[n] ~ Normal(a, 1.0); target += sum(a * x); }", STATISTIC),
        ("y ~ Normal(matvec(m, matvec(transpose(m), x)), 1.0);", STATISTIC),
        ("y ~ Normal(trace(matmul(transpose(m), m)), 1.0);", STATISTIC),
        ("y ~ Normal(root(-9.0..9.0, |r| r + a * sum(x)), 1.0);", STATISTIC),
        ("y ~ Normal(root(-9.0..9.0, |r| r + a * N), 1.0);", "uses `N` as a number"),
        ("c ~ Normal(0.0, 1.0 / sqrt(N)); y ~ Normal(c, 1.0);", "uses `N` as a number"),
        ("y ~ Normal(a, 1.0); target += ln(N) * a;", "uses `N` as a number"),
        ("for n in 0..N { y[n] ~ Normal(a * n, 1.0); }", "uses the position of a row"),
        ("y ~ Normal(a * (x - x[0]), 1.0);", OTHER_ROWS),
        ("for n in 1..N { y[n] ~ Normal(a * y[n - 1], 1.0); }", OTHER_ROWS),
        ("for n in 1..N { y[n] ~ Normal(a, 1.0); }", OTHER_ROWS),
        ("for n in 0..N { y[n] ~ Normal(x[N - 1 - n], 1.0); }", OTHER_ROWS),
        ("y ~ Normal(cumsum(a * x), 1.0);", OTHER_ROWS),
        ("let mut t = 0.0; for n in 0..N { t = a * t + x[n]; y[n] ~ Normal(t, 1.0); }", OTHER_ROWS),
        ("let mut t = [0.0; K]; for n in 0..N { t[g[n]] += x[n]; } y ~ Normal(t[g], 1.0);", OTHER_ROWS),
        ("for n in 0..N { y[n] ~ Normal(a, 1.0); for o in 0..N { target += a * x[o]; } }", TOGETHER),
        ("y ~ MvNormal(a * x, eye(N));", TOGETHER),
        ("y ~ Normal(sort(x), 1.0);", TOGETHER),
        ("y ~ Normal(column(ode([1.0], 0.0, x, |t, u| [a * u[0]]), 0), 1.0);", "`ode` takes the rows"),
        ("#[pinned] let c = sort(x)[2]; y ~ Normal(c, 1.0);", "the pinned `c` is not made of sums"),
        ("#[pinned] let c = x[0]; y ~ Normal(c, 1.0);", "the pinned `c` is not made of sums"),
        ("#[pinned] let c = sum(0..N, |n| n * x[n]); y ~ Normal(c, 1.0);", "the pinned `c` is not made of sums"),
        ("y ~ Normal(a * ranked(x)[0], 1.0);", "reads what an `extern fn` makes"),
        ("e: [f64; N] ~ Normal(0.0, 1.0); y ~ Normal(e, 1.0);", "`e` is a latent along `N`"),
        ("e: [f64; N - 1] ~ Normal(0.0, 1.0); y ~ Normal(a, 1.0);", "`e` is a latent along `N`"),
        ("s ~ Bernoulli(0.5); d = a * s; y ~ Normal(d, 1.0);", "reads `s`, which is summed out"),
        ("s: [bool; K] ~ Bernoulli(0.5); y ~ Normal(s[g], 1.0);", "reads `s`, which is summed out"),
        (
            "s ~ Bernoulli(0.5); if s == 1 { target += sum(a * x); } y ~ Normal(a, 1.0);",
            "reads `s`, which is summed out",
        ),
        ("s ~ Bernoulli(0.5); let t = a * s; z: [bool; N] ~ BernoulliLogit(t); y ~ Normal(z, 1.0);", "reads `s`"),
        ("s ~ DiscreteUniform(0, N); target += a * s; y ~ Normal(a, 1.0);", "uses `N` as a number"),
        ("#[gibbs] s ~ Poisson(2.0); y ~ Normal(s, 1.0);", "`s` is `#[gibbs]`"),
        ("#[sum_to(9)] s: [i64; N] ~ Poisson(2.0); y ~ Normal(s, 1.0);", "`s` has a `#[sum_to]` along `N`"),
    ] {
        let found = obstacle(&model(body));
        if !found.as_ref().is_some_and(|found| found.contains(expected)) {
            faults.push(format!("{body}: {found:?}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The density must read such a pin from the data, and that choice must not be left for each gradient to make.
#[test]
fn a_pin_over_the_rows_is_settled_when_data_is_bound() {
    let mut steps = Vec::new();
    let body = "#[pinned] let c = mean(0..N, |n| m[n]); for n in 0..N { y[n] ~ Normal(dot(m[n] - c, b), exp(a)); }";
    compile(&model(body), Some(&mut steps));
    let after = |name: &str| &steps.iter().rfind(|step| step.0 == name).unwrap().1;
    assert!(after("lower").contains("data(4)"), "{}", after("lower"));
    assert!(!after("emit").contains("bound.data()"), "{}", after("emit"));
}

#[test]
fn data_must_have_the_rows_as_one_whole_axis() {
    let with = |argument: &str| {
        obstacle(&format!("model M<const N: usize>({argument}, #[observed] y: [f64; N]) {{ y ~ Normal(0.0, 1.0); }}"))
    };
    assert_eq!(with("x: [[f64; N]; 2]"), None);
    assert!(with("x: [Idx<N>; 2]").unwrap().starts_with("`x` holds indices of `N`"));
    for argument in ["x: [[f64; N]; N]", "x: [f64; N + 1]"] {
        assert!(with(argument).unwrap().starts_with("`x` has a size that depends on `N`"));
    }
}
