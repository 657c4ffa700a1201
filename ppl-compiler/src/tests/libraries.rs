//! The mistakes in libraries and in uses of them, and the limits on submodels.

use proc_macro2::{Ident, Span, TokenStream};

use super::{LIBRARY, assert_one_error};
use crate::diagnostics::Diagnostics;
use crate::pipeline::{compile_models, compile_module};
use crate::syntax::imports::{Gathered, Unparsed, gather};
use crate::syntax::source::Sources;

const PARTS: &str = "
    fn helper(x: f64) -> f64 { SCALE * x }
    pub fn unused(x: f64) -> f64 { x + 7.0 }
    pub fn bend(x: f64) -> f64 { helper(x) }
    pub submodel Pooled<const J: usize>(scale: f64) -> [f64; J] {
        tau ~ HalfNormal(scale);
        z: [f64; J] ~ Normal(0.0, 1.0);
        bend(tau) * z
    }";

/// A block, with `parts` as the text of its only import.
fn with_parts(block: &str, parts: &str) -> Vec<Unparsed> {
    let reply: TokenStream = format!("(identity parts {{ {parts} }})").parse().unwrap();
    let Gathered::All(blocks) = gather(block.parse().unwrap(), reply.into_iter()) else { panic!("{block}") };
    blocks
}

fn model(body: &str) -> String {
    format!("use parts; model M<const N: usize>(_x: [f64; N], #[observed] y: f64) {{ {body} y ~ Normal(0.0, 1.0); }}")
}

fn errors_of_library(items: &str) -> Vec<String> {
    let (mut diagnostics, name) = (Diagnostics::default(), Ident::new("parts", Span::call_site()));
    let blocks = [Unparsed::alone(items.parse().unwrap())];
    LIBRARY.with(|library| compile_module(library, &name, &blocks, &mut diagnostics));
    diagnostics.messages()
}

#[track_caller]
fn assert_only(errors: &[String], expected: &str) {
    assert!(errors.len() == 1 && errors[0].contains(expected), "{expected}: {errors:#?}");
}

#[test]
fn mistakes_of_a_caller() {
    for (body, expected) in [
        ("a = parts::helper(1.0);", "`helper` is private to `parts`"),
        ("a = parts::bent(1.0);", "did you mean `bend`?"),
        ("a = part::bend(1.0);", "did you mean `parts`?"),
        ("a = libm::erf(1.0);", "`extern fn"),
        ("a = bend(1.0);", "did you mean `parts::bend`?"),
        ("a ~ parts::Pooled(1.0); b = a.tau;", "takes `J` from the variable: write `x: [f64; J] ~ parts::Pooled(..)`"),
        ("a: [f64; N] ~ parts::Poled(1.0); b = a.tau;", "did you mean `Pooled`?"),
        ("a: [f64; N] = parts::Pooled(1.0);", "stands alone on the right of `~`"),
        ("a: [i64; N] ~ parts::Pooled(1.0);", "`a` is `[i64; N]`, but `Pooled(..)` gives `[f64; N]`"),
        ("a: [f64; N] ~ parts::Pooled(_x);", "gives `[[f64; N]; N]`"),
        ("a: [f64; N] ~ parts::Pooled(1.0); b = a.taw;", "it has `tau`, `z`"),
        ("b = a.tau; a: [f64; N] ~ parts::Pooled(1.0);", "`a.tau` is not defined yet"),
        ("for i in 0..N { a[i]: [f64; 2] ~ parts::Pooled(1.0); b[i] = a[i].tau; }", "write `a.tau[i]`"),
        ("for i in 0..N { a: [f64; 2] ~ parts::Pooled(1.0); }", "`a` would be defined again"),
        ("#[ordered] a: [f64; N] ~ parts::Pooled(1.0);", "attributes go on the statements inside it"),
        ("y ~ parts::Pooled(1.0);", "cannot be observed"),
    ] {
        let (mut diagnostics, blocks) = (Diagnostics::default(), with_parts(&model(body), PARTS));
        LIBRARY.with(|library| compile_models(library, &blocks, &mut diagnostics));
        assert_only(&diagnostics.messages(), expected);
    }
}

#[test]
fn mistakes_that_need_no_caller() {
    for (items, expected) in [
        ("pub fn f(x: f64) -> f64 { y }", "unknown name `y`"),
        ("fn f<const N: usize, const K: usize>(a: [f64; N], b: [f64; K]) -> f64 { sum(a + b) }", "mismatched axes"),
        ("pub distribution D(m: f64) { fn logp(x) { x } fn draw() { m + std_norml() } }", "`std_normal`"),
        ("pub submodel S() -> f64 { a ~ Normal(0.0); a }", "takes 2 arguments"),
        ("pub submodel S() -> f64 { a ~ Normal(0.0, -1.0); a }", "sigma"),
        ("pub submodel S() -> f64 { a ~ Flat(); if a > 0.0 { b ~ Flat(); } a }", "a condition on data alone"),
        ("pub submodel S() { a ~ Flat(); a }", "declares it"),
        ("pub submodel S() -> f64 { a ~ S(); a }", "uses itself"),
        ("pub submodel S(a: f64) -> f64 { a ~ Flat(); a }", "`a` is a local"),
        ("pub fn f(x: f64) -> f64 { a ~ Flat(); x }", "here, use `let`"),
        ("pub(crate) fn f(x: f64) -> f64 { x }", "`pub` or private"),
        ("pub model M() { a ~ Flat(); }", "a `model` goes in `model!`"),
        ("use crate::parts::*;", "names a whole library"),
        ("use super::SCALE;", "import a Rust constant outside"),
    ] {
        assert_only(&errors_of_library(items), expected);
    }
}

#[test]
fn what_a_caller_can_make_right_is_no_mistake() {
    let items = "
        pub fn lagged<const N: usize, const P: usize>(x: [f64; N], w: [f64; P]) -> f64 { sum(0..P, |p| x[p] * w[p]) }
        fn jiggle(x: f64) -> f64 { x + Normal(0.0, 1.0).draw() }
        pub distribution D(m: f64, ends: Range) { support ends.start..ends.end; fn logp(x) { x } fn draw() { jiggle(m) } }
        pub submodel Sized(count: usize, prior: Distribution) -> f64 { a: [f64; count] ~ prior; sum(a) }
        pub submodel Summed(count: i64) -> f64 {
            a: [f64; count - 1] ~ Flat();
            for k in 0..count + 1 { b[k] ~ Flat(); }
            sum(a) + sum(b)
        }";
    assert_eq!(errors_of_library(items), [""; 0]);
    assert_eq!(errors_of_library(PARTS), [""; 0]);
}

#[test]
fn submodels_have_limits() {
    let tower = |count: usize, body: &str| {
        let level =
            |at: usize| format!("submodel S{}() -> f64 {{ {} a }}", at + 1, body.replace('@', &format!("S{at}()")));
        let levels: String = (0..count).map(level).collect();
        format!("submodel S0() -> f64 {{ a ~ Flat(); a }} {levels} model M() {{ a ~ S{count}(); }}")
    };
    assert_eq!(super::errors(&tower(15, "a ~ @;")), [""; 0]);
    assert_one_error(&tower(16, "a ~ @;"), "nest at most 16 deep");
    assert_one_error(&tower(15, "a ~ @; b ~ @; c ~ @;"), "at most 500 times");
    let imports: String = (0..49).map(|at| format!("use parts as p{at};")).collect();
    let replies: TokenStream = "(identity parts {})".repeat(49).parse().unwrap();
    assert!(matches!(gather(imports.parse().unwrap(), replies.into_iter()), Gathered::Refused(_)));
}

#[test]
fn the_source_holds_what_a_model_reaches() {
    let text = |body: &str, from: &str, to: &str| {
        Sources::of(&with_parts(&model(body), &PARTS.replace(from, to))).standard_text("M")
    };
    let uses = "a: [f64; N] ~ parts::Pooled(1.0);";
    assert_ne!(text(uses, "SCALE * x", "SCALE + x"), text(uses, "", ""));
    assert_ne!(text(uses, "HalfNormal", "HalfCauchy"), text(uses, "", ""));
    assert_eq!(text(uses, "7.0", "8.0"), text(uses, "", ""));
    let alone = Unparsed::alone(model("").replace("use parts;", "").parse().unwrap());
    assert_eq!(text("", "", ""), Sources::of(&[alone]).standard_text("M"));
}
