//! The forms of tuples, and the mistakes in them.

use super::{assert_one_error, errors};

fn model(body: &str) -> String {
    format!(
        "fn split(x: f64) -> (f64, f64) {{ (floor(x), fract(x)) }}
         fn moments<const K: usize>(x: [f64; K]) -> (f64, [f64; K]) {{ (mean(x), x - mean(x)) }}
         model M<const N: usize>(_x: [f64; N]) {{ z ~ Flat(); {body} }}"
    )
}

#[test]
fn every_form_compiles() {
    for body in [
        "let (a, mut b) = split(z); b += a; target += b;",
        "let (_, centred): (f64, [f64; N]) = moments(z * _x); target += sum(centred);",
        "let nested = (z, (1, _x)); target += nested.0 * nested.1.0 + sum(nested.1.1);",
        "let (a, b) = if z > 0.0 { split(z) } else { let c = 2.0 * z; (c, 1) }; target += a * b;",
        "let (a, b) = if _x > z { split(_x) } else { (z, _x) }; target += dot(a, b);",
        "let (mut a, mut b) = (z, 1.0); for _ in 0..N { (a, b) = (b, a + b); } target += a;",
        "(whole, _) = split(z); target += whole;",
        "#[pinned] let (centre, _) = moments(_x); target += centre * z;",
    ] {
        assert_eq!(errors(&model(body)), [""; 0], "{body}");
    }
}

#[test]
fn each_mistake_has_one_error() {
    for (body, expected) in [
        ("let (a, b, c) = split(z); target += a + b + c;", "a tuple of 3, but the value is `(f64, f64)`"),
        ("let (a, b) = z; target += a + b;", "but the value is `f64`"),
        ("let (a, b) = split(z +); target += a + b;", "expected an expression"),
        ("target += split(z).2;", "the last part of `split(z)` is `.1`"),
        ("target += _x.0;", "`_x[0]`"),
        ("target += split(z);", "found a tuple"),
        ("let mut pair = split(z); target += pair.0;", "`let (mut a, mut b) = ..;`"),
        ("let pair = if z > 0.0 { split(z) } else { z };", "`(f64, f64)` and the other `f64`"),
        ("let pair: (f64, i64) = split(z);", "`.1` of `pair` is declared as `i64`"),
        ("w: (f64, f64) ~ Flat();", "only a `let` or a function's result"),
        (&format!("let t = z; {}", "let t = (t, t);".repeat(40)), "at most 256 parts"),
    ] {
        assert_one_error(&model(body), expected);
    }
}
