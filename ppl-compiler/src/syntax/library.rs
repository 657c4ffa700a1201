//! The distributions and functions that every model can use, written in the model language.

use super::Definition;
use crate::diagnostics::Diagnostics;

const SOURCES: [&str; 11] = [
    include_str!("../../library/builtins.ppl"),
    include_str!("../../library/arrays.ppl"),
    include_str!("../../library/transforms.ppl"),
    include_str!("../../library/special.ppl"),
    include_str!("../../library/real_line.ppl"),
    include_str!("../../library/positive.ppl"),
    include_str!("../../library/bounded.ppl"),
    include_str!("../../library/counts.ppl"),
    include_str!("../../library/categories.ppl"),
    include_str!("../../library/multivariate.ppl"),
    include_str!("../../library/wrappers.ppl"),
];

/// Tokens do not outlive a macro call, so each call parses the library anew.
pub fn parse(diagnostics: &mut Diagnostics) -> Vec<Definition> {
    let mut definitions = Vec::new();
    for source in SOURCES {
        match source.parse() {
            Ok(tokens) => definitions.extend(super::parse(tokens, true, diagnostics).definitions),
            Err(error) => diagnostics.push(syn::Error::from(error)),
        }
    }
    definitions
}
