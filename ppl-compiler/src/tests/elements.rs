//! Assignment by element keeps the rules of the IR, and its mistakes have one error each.

use super::assert_one_error;
use super::steps::compile;

fn model(body: &str) -> String {
    format!(
        "model M<const N: usize, const J: usize>(g: [Idx<J>; N], x: [f64; N]) {{
             z ~ Flat();
             let (mut a, mut m, mut totals) = ([z; N], [[0.0; J]; N], [0.0; J]);
             {body}
             target += sum(a * x) + sum(m) + sum(exp(totals[g]));
         }}"
    )
}

#[test]
fn every_step_keeps_the_rules() {
    for body in [
        "a[0] = 1.0; m[1] = totals; m[0][1] -= z;",
        "for n in 1..N { a[n] = z * a[n - 1]; if x[n] > z { m[n][g[n]] = a[n]; } }",
        "for n in 0..N { totals[g[n]] += z * x[n]; target += -z * z; }",
        "for n in 0..N { totals[g[n]] = z * x[n]; }",
        "for j in 0..J { for n in 0..N { totals[j] *= z * x[n]; m[n][j] = totals[j]; } }",
    ] {
        compile(&model(body), None);
    }
}

#[test]
fn each_mistake_has_one_error() {
    for (body, expected) in [
        ("a[0][0] = 1.0;", "`a` is `[f64; N]`, which has no axis for this index"),
        ("for n in 0..N { a[n] = x; }", "`a[n]` is `f64`, but this is `[f64; N]`"),
        ("let mut counts = [0; J]; for n in 0..N { counts[g[n]] += x[n]; }", "start it from reals"),
        ("totals[g] += x;", "one element or row is assigned at a time"),
        ("a[1..3] = 0.0;", "one element or row is assigned at a time"),
        ("for n in 0..N { totals[n] = 1.0; }", "`n` indexes `N`"),
        ("for n in 0..N { a[x[n]] = 1.0; }", "an index is an integer"),
        ("for n in 0..N { a[k] = 1.0; }", "unknown name `k`"),
        ("let b = x; b[0] = 1.0;", "declare it with `let mut`"),
    ] {
        assert_one_error(&model(body), expected);
    }
}
