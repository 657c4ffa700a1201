//! Where `#[pinned] let` has a meaning, and where it is refused.

use super::errors;

fn errors_in(body: &str) -> Vec<String> {
    errors(&format!(
        "fn centred<const M: usize>(x: [f64; M]) -> [f64; M] {{ #[pinned] let centre = mean(x); x - centre }}
         model M<const N: usize, const K: usize>(_m: [[f64; K]; N], _x: [f64; N], #[observed] y: [f64; N]) {{
             b: [f64; N] ~ Normal(0.0, 1.0);
             {body}
             y ~ Normal(b + z, 1.0);
         }}"
    ))
}

#[test]
fn a_pin_compiles_wherever_it_stands() {
    for body in [
        "z = centred(centred(_x)) + centred(y);",
        "z = centred(b * centred(_x));",
        "#[pinned] let count = N; z = _x / count + sum(0..count, |n| n);",
        "#[pinned] let high = _x[0] > mean(_x); z = if high { _x } else { -_x };",
        "let logs = ln(_x); half = logs / 2.0; z = centred(half);",
        "for n in 0..N { #[pinned] let centre = mean(_x); z[n] = _x[n] - centre; }",
        "let mut z = 0.0; for k in 1..K { #[pinned] let top = max(0..N, |n| _m[n][k]); z += top; }",
        "let mut top = 0.0; for n in 0..N { top = max(top, _x[n]); } #[pinned] let z = top;",
        "let mut top = 0.0; for n in 0..N { w[n] = top; top += _x[n]; } #[pinned] let z = top;",
        "#[pinned] let knots = array(0..COUNT, |k| k * max(_x)); z = sum(knots);",
    ] {
        assert_eq!(errors_in(body), [""; 0], "{body}");
    }
}

#[test]
fn a_pin_with_no_meaning_is_refused() {
    for (body, cause) in [
        ("#[pinned] let mut z = mean(_x);", "cannot be pinned"),
        ("#[ordered] let z = mean(_x);", "only `#[pinned]`"),
        ("#[pinned] let z = Normal(0.0, 1.0);", "found a distribution"),
        ("let mut z = 0.0; for n in 0..N { #[pinned] let now = z * _x[n]; z = now; }", "changes in a loop"),
        ("let mut z = 0.0; for n in 0..N { for k in 0..n { #[pinned] let a = _x[k]; z += a; } }", "outer loop"),
    ] {
        let errors = errors_in(body);
        assert!(errors.first().is_some_and(|error| error.contains(cause)), "{body}: {errors:?}");
    }
}
