//! What an editor is given agrees with what rustc is.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::diagnostics::Diagnostics;
use crate::editor::{self, outline};
use crate::syntax::imports::Unparsed;
use crate::tests::errors;

const BLOCK: &str = "
    fn twice<const K: usize>(v: [f64; K]) -> [f64; K] { let two = 2.0; two * v }
    submodel Inner() -> f64 { e ~ Normal(0.0, SCALE); e }
    submodel Outer() -> f64 { b ~ Inner(); b.e }
    pub model M<const N: usize>(x: [f64; N], #[observed] y: [Option<i64>; N]) {
        a ~ Outer();
        /// A rate.
        a_b ~ Exponential(a.b.e);
        for n in 0..N { k[n] ~ Bernoulli(0.5); }
        y ~ Poisson(twice(x) * a_b + k);
    }";

fn expansion(block: &str) -> (TokenStream, Vec<String>) {
    let (block, mut diagnostics): (TokenStream, _) = (block.parse().unwrap(), Diagnostics::default());
    let output = editor::expand(None, block.clone(), Some(&[Unparsed::alone(block)]), &mut diagnostics);
    (output, diagnostics.messages())
}

/// The fields of `MPoint`, with their types.
fn point(expansion: TokenStream) -> Vec<String> {
    let mut tokens = expansion.into_iter().skip_while(|token| token.to_string() != "MPoint");
    let Some(TokenTree::Group(body)) = tokens.nth(1) else { panic!("no point") };
    let is_doc = |token: &TokenTree| matches!(token, TokenTree::Group(doc) if doc.delimiter() == Delimiter::Bracket);
    let text = String::from_iter(body.stream().into_iter().filter(|token| !is_doc(token)).map(|own| own.to_string()));
    let mut fields =
        Vec::from_iter(text.replace("r#", "").replace("#pub", "").split_terminator(',').map(str::to_owned));
    fields.sort();
    fields
}

#[test]
fn the_point_has_the_fields_that_it_has_in_a_build() {
    let fields = point(expansion(BLOCK).0);
    assert_eq!(fields, point(crate::expand(BLOCK.parse().unwrap())));
    assert!(fields.contains(&"a_b_:f64".to_owned()), "{fields:?}");
}

#[test]
fn the_mistakes_are_those_of_a_build() {
    for (from, to) in [("* a_b", "* a_c"), ("0.5);", "0.5)  z"), ("two * v", "two * w"), ("model M", "fn M")] {
        let block = BLOCK.replace(from, to);
        assert!(!errors(&block).is_empty(), "{to}");
        assert_eq!(expansion(&block).1, errors(&block));
    }
    assert_eq!(expansion(BLOCK).1, [""; 0]);
}

#[test]
fn each_name_is_declared_and_mentioned() {
    let text = expansion(BLOCK).0.to_string().replace(&outline::allow_everything().to_string(), "");
    let text = &text[text.find("# [doc = \"The variables of").unwrap()..];
    let lines = text.replace("const _", "\nconst _").replace("# [doc", "\n# [doc").replace(" use ", "\nuse ");
    let lines = String::from_iter(lines.lines().map(|line| format!("{}\n", line.trim_end())));
    expect_test::expect_file!["../../../snapshots/editor.txt"].assert_eq(&lines);
}
