//! Parses the items of a block: models, submodels, functions, distributions and imports.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser as _};
use syn::{Result, Token, braced, bracketed, parenthesized, token};

use super::expression::{Parser, at_last_token};
use super::foreign::function_names;
use super::imports::{is_import, parse_import};
use super::{Attribute, Body, Broadcast, Definition, Distribution, Items, Method, Model, Parameter, Trait, Type};
use crate::diagnostics::{Diagnostics, suggestion};

pub const METHODS: [&str; 8] = ["logp", "draw", "moment", "logcdf", "logccdf", "admits", "marginal", "conditional"];
/// The location of a latent's unconstrained coordinates, and their scale or the factor of their covariance.
/// Then whether a value has a probability of its own, and the log of a density's integral where that is not 1.
const LIBRARY_METHODS: [&str; 5] = ["location", "scale", "factor", "is_atom", "ln_total"];
pub const MAX_BRACKETS: usize = 100;

/// Parses what it can. Only the library may declare primitives and samplers.
pub fn parse(tokens: TokenStream, library: bool, diagnostics: &mut Diagnostics) -> Items {
    let mut items = Items::default();
    if !library && let Some(span) = too_deep(tokens.clone(), 0) {
        diagnostics.error(span, format!("brackets nest at most {MAX_BRACKETS} deep"));
        return items;
    }
    let mut parser = Parser { diagnostics, depth: 0, functions: function_names(tokens.clone()) };
    for item in split_items(tokens) {
        parser.depth = 0;
        let parsed = (|input: ParseStream| parser.item(input, library, &mut items)).parse2(item.clone());
        if let Err(error) = parsed {
            parser.diagnostics.push(at_last_token(error, &item));
        }
    }
    items
}

fn too_deep(tokens: TokenStream, depth: usize) -> Option<proc_macro2::Span> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Group(group) if depth == MAX_BRACKETS => Some(group.span_open()),
        TokenTree::Group(group) => too_deep(group.stream(), depth + 1),
        _ => None,
    })
}

/// Every item ends with a braced body or a `;`, and a `use` always with the latter.
pub fn split_items(tokens: TokenStream) -> Vec<TokenStream> {
    let (mut items, mut current) = (Vec::new(), Vec::new());
    for token in tokens {
        let last = match &token {
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace && !is_import(current.iter().cloned()),
            TokenTree::Punct(punct) => punct.as_char() == ';',
            _ => false,
        };
        current.push(token);
        if last {
            items.push(current.drain(..).collect());
        }
    }
    items.extend((!current.is_empty()).then(|| current.into_iter().collect()));
    items
}

impl Parser<'_> {
    fn item(&mut self, input: ParseStream, library: bool, items: &mut Items) -> Result<()> {
        let (attributes, passed_on) = self.attributes(input)?;
        let visibility: syn::Visibility = input.parse()?;
        if input.peek(Token![use]) {
            if !matches!(visibility, syn::Visibility::Inherited) {
                return Err(syn::Error::new_spanned(visibility, "a `use` cannot be `pub`; each block has its own"));
            }
            items.imports.extend(parse_import(input)?);
            return Ok(());
        }
        let expected = "expected `model`, `submodel`, `fn`, `distribution`, `extern fn` or `use`";
        let keyword = input.call(Ident::parse_any).map_err(|_| input.error(expected))?;
        let kind = keyword.to_string();
        match kind.as_str() {
            "model" | "submodel" | "fn" | "distribution" => {}
            "primitive" | "random" if library => {}
            "extern" => drop(input.parse::<Token![fn]>()?),
            _ => return Err(syn::Error::new(keyword.span(), expected)),
        }
        let name: Ident = input.parse()?;
        let dims = dimensions(input)?;
        let parameters = self.parameters(input, library)?;
        if kind == "model" {
            let (data, body) = (parameters, self.block(input)?);
            items.models.push(Model { passed_on, attributes, visibility, name, dims, data, body });
            return Ok(());
        }
        let (aliases, attributes): (Vec<_>, Vec<_>) =
            attributes.into_iter().partition(|attribute| library && attribute.name == "also_called");
        let other_names = aliases.iter().flat_map(|alias| &alias.arguments).map(ToString::to_string).collect();
        let on_parameters = parameters.iter().flat_map(|parameter| &parameter.attributes);
        let is_inlined = kind != "extern";
        let on_parameters = on_parameters.filter(|attribute| !is_inlined || attribute.name != "broadcast");
        if let Some(attribute) = attributes.iter().chain(on_parameters).next() {
            return Err(syn::Error::new(attribute.name.span(), "this attribute does not belong here"));
        }
        let result = input.parse::<Option<Token![->]>>()?.map(|_| self.ty(input)).transpose()?;
        let body = match kind.as_str() {
            "fn" => Body::Function(self.block(input)?),
            "submodel" if result.as_ref().is_none_or(|ty| !ty.parts.is_empty()) => {
                let message = "a submodel gives one number or array, and declares it, as in `-> [f64; J]`";
                self.diagnostics.error(&name, message);
                Body::Submodel(self.block(input)?)
            }
            "submodel" => Body::Submodel(self.block(input)?),
            "distribution" => Body::Distribution(self.distribution(input, &name, library)?),
            "primitive" => Body::Primitive(self.partials(input)?),
            "random" => Body::Random,
            _ => {
                input.parse::<Token![=]>()?;
                Body::External(input.parse()?)
            }
        };
        if !matches!(body, Body::Function(_) | Body::Distribution(_) | Body::Submodel(_)) {
            input.parse::<Token![;]>()?;
        }
        let public = !matches!(visibility, syn::Visibility::Inherited);
        items.definitions.push(Definition { name, public, home: 0, other_names, dims, parameters, result, body });
        Ok(())
    }

    fn parameters(&mut self, input: ParseStream, library: bool) -> Result<Vec<Parameter>> {
        let content;
        parenthesized!(content in input);
        let mut parameters = Vec::new();
        while !content.is_empty() {
            let (attributes, _) = self.attributes(&content)?;
            let name: Ident = content.parse()?;
            let broadcast = self.broadcast(&attributes, &content.fork())?;
            let ty = match self.annotation(&content)? {
                Some(ty) => ty,
                None if library => Type::named(Ident::new("f64", name.span())),
                None => return Err(syn::Error::new(name.span(), format!("`{name}` needs a type"))),
            };
            parameters.push(Parameter { attributes, name, ty, broadcast });
            if !content.is_empty() {
                content.parse::<Token![,]>()?;
            }
        }
        Ok(parameters)
    }

    /// `ahead` is at the parameter's type.
    fn broadcast(&mut self, attributes: &[Attribute], ahead: ParseStream) -> Result<Option<Broadcast>> {
        let mut asked = attributes.iter().filter(|attribute| attribute.name == "broadcast");
        let Some(attribute) = asked.next() else { return Ok(None) };
        let form = "`#[broadcast(D)]` names one axis of the parameter, as in `#[broadcast(D)] x: [[f64; D]; N]`";
        let mistake = || syn::Error::new(attribute.name.span(), form);
        let (Some(mut short), [dim], None) = (self.annotation(ahead)?, &attribute.arguments[..], asked.next()) else {
            return Err(mistake());
        };
        let dim = dim.name().ok_or_else(mistake)?.clone();
        let axis = short.axes.iter().position(|axis| axis.name() == Some(&dim)).ok_or_else(mistake)?;
        short.axes.remove(axis);
        Ok(Some(Broadcast { dim, axis, short }))
    }

    fn partials(&mut self, input: ParseStream) -> Result<Option<Vec<super::Expr>>> {
        if input.parse::<Option<Token![=]>>()?.is_none() {
            return Ok(None);
        }
        let content;
        bracketed!(content in input);
        self.list(&content).map(Some)
    }

    fn distribution(&mut self, input: ParseStream, name: &Ident, library: bool) -> Result<Distribution> {
        let content;
        braced!(content in input);
        let mut distribution = Distribution::default();
        while !content.is_empty() {
            self.attributes(&content)?;
            if content.peek(Token![let]) {
                distribution.shared.push(self.binding(&content, &[])?);
                continue;
            }
            let keyword = content.call(Ident::parse_any)?;
            match keyword.to_string().as_str() {
                "fn" => {
                    distribution.methods.push(self.method(&content, library)?);
                    continue;
                }
                "require" => distribution.requirements.push(self.expression(&content)?),
                "support" => distribution.support = Some(self.expression(&content)?),
                "atoms" => distribution.traits.push(Trait::Atoms),
                "process" => distribution.traits.push(Trait::Process),
                "binary" if library => distribution.traits.push(Trait::Binary),
                "improper" if library => distribution.traits.push(Trait::Improper),
                "gaussian" if library => distribution.traits.push(Trait::Gaussian),
                "may_be_infinite" => loop {
                    distribution.may_be_infinite.push(content.parse()?);
                    if content.parse::<Option<Token![,]>>()?.is_none() {
                        break;
                    }
                },
                _ => {
                    let message = "expected `require`, `support`, `let` or `fn`";
                    return Err(syn::Error::new(keyword.span(), message));
                }
            }
            content.parse::<Token![;]>()?;
        }
        if !distribution.methods.iter().any(|method| method.name == "logp") {
            self.diagnostics.error(name, format!("`{name}` needs a `fn logp(x) {{ .. }}`"));
        }
        let has = |function: &str| distribution.methods.iter().any(|method| method.name == function);
        if distribution.traits.contains(&Trait::Process) && !has("conditional") {
            self.diagnostics
                .error(name, format!("`{name}` is a `process`, so it needs a `fn conditional(x) {{ .. }}`"));
        }
        if has("conditional") && !has("draw") {
            self.diagnostics
                .error(name, format!("`{name}` has a `conditional`, so it needs a `fn draw() {{ .. }}` too"));
        }
        Ok(distribution)
    }

    fn method(&mut self, input: ParseStream, library: bool) -> Result<Method> {
        let name: Ident = input.parse()?;
        let is_the_librarys = library && LIBRARY_METHODS.iter().any(|known| name == known);
        if !is_the_librarys && !METHODS.iter().any(|known| name == known) {
            let (all, hint) = (METHODS.join("`, `"), suggestion(&name.to_string(), METHODS));
            let message = format!("a distribution's functions are `{all}`{hint}");
            return Err(syn::Error::new(name.span(), message));
        }
        let content;
        parenthesized!(content in input);
        let parameter = if is_the_librarys && name != "is_atom" || name == "draw" || name == "moment" {
            None
        } else {
            Some(content.parse()?)
        };
        self.annotation(&content)?;
        if !input.peek(token::Brace) {
            input.parse::<Token![->]>()?;
            self.ty(input)?;
        }
        Ok(Method { name, parameter, body: self.block(input)? })
    }
}

fn dimensions(input: ParseStream) -> Result<Vec<Ident>> {
    let mut dims = Vec::new();
    if input.parse::<Option<Token![<]>>()?.is_none() {
        return Ok(dims);
    }
    while input.parse::<Option<Token![>]>>()?.is_none() {
        let form = input.error("a dimension is written `const N: usize`");
        input.parse::<Token![const]>().map_err(|_| form.clone())?;
        dims.push(input.parse()?);
        input.parse::<Token![:]>()?;
        if input.parse::<Ident>()? != "usize" {
            return Err(form);
        }
        if !input.peek(Token![>]) {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(dims)
}
