//! What to write in place of the syntax of Python, Stan, and those parts of Rust that a model lacks.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::parse::ParseStream;
use syn::{Result, Token};

/// Refuses another language's operator, where one may follow an operand.
pub(super) fn refuse_operator(input: ParseStream) -> Result<()> {
    let word = input.cursor().ident().map(|(word, _)| word.to_string());
    let message = if input.peek(Token![^]) {
        "`^` is not a power; write `x.powi(2)` or `x.powf(y)`"
    } else if input.peek(Token![@]) {
        "there is no `@`; write `matvec(x, b)`, `matmul(a, b)` or `dot(a, b)`"
    } else if input.peek(Token![?]) {
        "there is no `?`; write `if condition { a } else { b }`"
    } else if input.peek(Token![|]) && !input.peek(Token![||]) {
        "there is no `|`; a density is `Normal(mu, sigma).logp(x)`, and \"or\" is `||`"
    } else if input.peek(Token![&]) && !input.peek(Token![&&]) || matches!(word.as_deref(), Some("and" | "or")) {
        "conditions are joined with `&&` and `||`, also element by element"
    } else {
        return Ok(());
    };
    Err(input.error(message))
}

/// Refuses what may stand where an index ends or begins.
pub(super) fn refuse_subscript(input: ParseStream) -> Result<()> {
    if input.peek(Token![,]) {
        Err(input.error("each index has its own brackets: write `x[i][j]`"))
    } else if input.peek(Token![:]) && !input.peek(Token![::]) {
        Err(input.error("a slice is `x[a..b]`, a row is `x[i]`, and a column is `transpose(x)[j]`"))
    } else {
        Ok(())
    }
}

/// For a method of Rust's iterators.
pub(super) fn iterator_advice(method: &Ident) -> Option<&'static str> {
    match method.to_string().as_str() {
        "rev" | "step_by" => Some("a loop counts up in ones; work out the index inside it, as in `let i = N - 1 - k;`"),
        "iter" | "into_iter" | "iter_mut" | "map" | "zip" | "enumerate" | "fold" | "for_each" => Some(
            "a model has no iterators: functions and operators map over arrays, as in `exp(x) * y`; for anything \
             else write `array(0..N, |i| ..)`, `sum(0..N, |i| ..)` or `for i in 0..N`",
        ),
        _ => None,
    }
}

/// The names of a block's own functions, which mean what it says and not what they do elsewhere.
pub(super) fn function_names(block: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(block);
    let name =
        |pair: &[TokenTree]| matches!(&pair[0], TokenTree::Ident(word) if word == "fn").then(|| pair[1].to_string());
    tokens.windows(2).filter_map(name).collect()
}
