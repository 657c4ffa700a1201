//! The mistakes in `require`, `#[broadcast]`, Rust functions of data, and distributions of processes.

use super::assert_one_error;

#[test]
fn each_mistake_is_named() {
    let items = "
        extern fn ranks<const N: usize>(x: [f64; N], size: usize) -> [i64; size] = in_rust;
        fn total<const N: usize, const D: usize>(#[broadcast(D)] x: [[f64; D]; N], #[broadcast(D)] w: [f64; D]) -> f64 {
            sum(matvec(x, w))
        }
        fn scale_of(prior: Distribution) -> f64 { prior.sigma }
        distribution Walk<const N: usize>() -> [f64; N] {
            process;
            fn logp(x) { -dot(x, x) }
            fn draw() { [0.0; N] }
            fn conditional(x) { x }
        }";
    for (body, expected) in [
        (r#"require a > 0.0, "negative";"#, "may use data, but not latents"),
        (r#"if a > 0.0 { require N > 2, "too few"; }"#, "may use data, but not latents"),
        ("require N > 2;", "the form is `require condition"),
        (r#"require N > 2, "{} of {}", N;"#, "the form is `require condition"),
        (r#"require N > 2, "{}", _x;"#, "single numbers"),
        ("b = total(_x, _x);", "mismatched axes: `w` of `total` must be `[f64; 1]`"),
        ("b = ranks(a * _x, N);", "`x` goes to Rust as data is bound, so it must be plain data"),
        ("b = sum(ranks(_x, _x[0] as usize));", "made of dimensions and literals"),
        ("b = scale_of(Normal(0.0, 1.0));", "`Normal` is not the kind of distribution that `prior` must be"),
        ("b: [f64; 3] ~ Walk();", "run along a dimension of the header"),
    ] {
        assert_one_error(&format!("{items} model M<const N: usize>(_x: [f64; N]) {{ a ~ Flat(); {body} }}"), expected);
    }
    for (item, expected) in [
        ("fn f<const N: usize>(#[broadcast(K)] x: [f64; N]) -> f64 { 0.0 }", "names one axis of the parameter"),
        ("distribution D() { process; fn logp(x) { x } }", "needs a `fn conditional(x)"),
    ] {
        assert_one_error(&format!("{item} model M() {{ a ~ Flat(); }}"), expected);
    }
}
