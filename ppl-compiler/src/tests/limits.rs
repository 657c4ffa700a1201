//! Text past each limit is refused, and text just inside it is not.

/// The errors of a block, found on a stack of the size that the Rust compiler gives a macro.
fn errors(source: &str) -> Vec<String> {
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, || super::errors(source)).unwrap().join().unwrap())
}

fn model(body: &str) -> String {
    format!("model Large<const N: usize>(_x: [f64; N]) {{ a ~ Flat(); {body} }}")
}

#[track_caller]
fn assert_refused(source: &str, expected: &str) {
    let errors = errors(source);
    assert!(errors.first().is_some_and(|first| first.contains(expected)), "{errors:?}");
}

#[test]
fn brackets() {
    let nested = |depth: usize| model(&format!("target += {}a{};", "exp(".repeat(depth), ")".repeat(depth)));
    assert_eq!(errors(&nested(99)), [""; 0]);
    assert_refused(&nested(100), "brackets nest at most 100 deep");
    assert_refused(&nested(3000), "brackets nest at most 100 deep");
}

#[test]
fn chains_without_brackets() {
    assert_eq!(errors(&model(&format!("target += a{};", " + a".repeat(250)))), [""; 0]);
    for (before, after) in [("", " + a"), ("- ", ""), ("", ".exp()"), ("", " as f64"), ("", "[0]"), ("|i| ", "")] {
        assert_refused(
            &model(&format!("target += {}a{};", before.repeat(5000), after.repeat(5000))),
            "more than 256 levels deep",
        );
    }
    assert_refused(&model(&format!("{} {{}}", "if a < 0.0 {} else ".repeat(5000))), "more than 256 levels deep");
}

#[test]
fn statements_and_axes() {
    assert_refused(&model(&"let b = a;".repeat(2000)), "at most 2000 statements");
    assert_refused(&model(&format!("let b = a; {}", "let b = exp(b);".repeat(1600))), "a chain of over 1500");
    assert_refused(&model(&format!("b: {}f64{} ~ Flat();", "[".repeat(9), "; N]".repeat(9))), "at most 8 axes");
}

/// A model that calls the last of `count` functions, in each of which `@` is the one before.
fn tower(count: usize, body: &str) -> String {
    let function =
        |level: usize| format!("fn f{}(x: f64) -> f64 {{ {} }}", level + 1, body.replace('@', &format!("f{level}")));
    let functions: String = (0..count).map(function).collect();
    format!("fn f0(x: f64) -> f64 {{ x }} {functions} {}", model(&format!("target += f{count}(a);")))
}

#[test]
fn inlined_functions() {
    assert_eq!(errors(&tower(30, "exp(@(x))")), [""; 0]);
    assert_refused(&tower(40, "@(x)"), "calls nest over 32 deep");
    assert_refused(&tower(1, "f1(x) + f1(x)"), "`f1` is recursive");
    assert_refused(&tower(30, "@(x) + @(x)"), "over 400000 operations");
    assert_refused(&tower(30, &format!("@(x){}", ".exp()".repeat(200))), "over 400 levels deep");
    assert_refused(&tower(30, &format!("@(x){}", ".hypot(x)".repeat(200))), "over 400 levels deep");
}
