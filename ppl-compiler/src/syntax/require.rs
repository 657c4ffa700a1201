//! Parses `require`, the statement by which a model or a library refuses data.

use proc_macro2::{Ident, TokenTree};
use syn::parse::ParseStream;
use syn::{Result, Token};

use super::Require;
use super::expression::Parser;

const FORM: &str = "the form is `require condition, \"what is wrong, with {} for each number\", numbers..;`";

/// `require` is no keyword, so a block may also end with a value of that name. Only the statement has a `;`.
pub(super) fn is_require(input: ParseStream) -> bool {
    let ahead = input.fork();
    ahead.parse::<Ident>().is_ok_and(|word| word == "require")
        && std::iter::from_fn(|| ahead.parse::<TokenTree>().ok())
            .any(|token| matches!(token, TokenTree::Punct(end) if end.as_char() == ';'))
}

impl Parser<'_> {
    pub fn require(&mut self, input: ParseStream) -> Result<Require> {
        let keyword: Ident = input.parse()?;
        let condition = self.expression(input)?;
        let text = input.parse::<Token![,]>().and_then(|_| input.parse::<syn::LitStr>());
        let text = text.map_err(|_| syn::Error::new(keyword.span(), FORM))?;
        let mut numbers = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.peek(Token![;]) {
            numbers.push(self.expression(input)?);
        }
        input.parse::<Token![;]>()?;
        let message = text.value();
        if message.matches("{}").count() != numbers.len() || message.matches('{').count() != numbers.len() {
            return Err(syn::Error::new(text.span(), FORM));
        }
        Ok(Require { condition, message, numbers })
    }
}
