//! What can be called, and which of it each block's text can see.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use rustc_hash::FxHashMap;

use super::{Checked, Evaluator, Host};
use crate::diagnostics::{Diagnostics, suggestion};
use crate::syntax::imports::{Parsed, Unparsed};
use crate::syntax::library::Library;
use crate::syntax::module::{self, constant_link, external_link};
use crate::syntax::{Body, Definition, Expr, ExprKind, NOT_RUST, text};

type Names<'a> = FxHashMap<String, &'a Definition>;

/// The functions, distributions and submodels that can be called, by name.
pub struct Definitions<'a> {
    pub(super) library: &'a Library,
    /// The block being compiled, and then the modules that it reaches.
    homes: Vec<Home<'a>>,
}

pub(super) struct Home<'a> {
    pub names: Names<'a>,
    source: &'a Unparsed,
    constants: Vec<String>,
}

impl<'a> Definitions<'a> {
    pub fn new(library: &'a Library, blocks: &'a [Parsed], diagnostics: &mut Diagnostics) -> Self {
        let mut by_name = |definitions: &'a [Definition]| {
            let mut names = Names::default();
            for definition in definitions {
                if names.insert(text(&definition.name), definition).is_some() {
                    diagnostics.error(&definition.name, format!("`{}` is defined twice", definition.name));
                }
            }
            names
        };
        let home = |Parsed { source, items }: &'a Parsed| {
            let constants = module::constants(&items.definitions).iter().map(ToString::to_string).collect();
            Home { names: by_name(&items.definitions), source, constants }
        };
        Definitions { library, homes: blocks.iter().map(home).collect() }
    }

    fn import(&self, home: usize, name: &Ident) -> Option<&Home<'a>> {
        let &(_, position) = self.homes[home].source.imports.iter().find(|(own, _)| *own == text(name))?;
        Some(&self.homes[position])
    }

    /// The submodel that an expression of this block calls, if that is what it does, and the arguments.
    pub fn submodel(&self, home: usize, expr: &'a Expr) -> Option<(&'a Definition, &'a [Expr])> {
        let (&definition, arguments) = match &expr.kind {
            ExprKind::Call(name, arguments) => (self.homes[home].names.get(&text(name))?, arguments),
            ExprKind::Imported(module, name, arguments) => {
                (self.import(home, module)?.names.get(&text(name)).filter(|own| own.public)?, arguments)
            }
            _ => return None,
        };
        matches!(definition.body, Body::Submodel(_)).then_some((definition, arguments))
    }

    /// The Rust function of an `extern fn`, as the block being compiled can name it.
    pub(super) fn external_path(&self, definition: &Definition, written: &syn::Path) -> TokenStream {
        let link = external_link(definition);
        let hidden = self.homes[definition.home].source.hidden.as_ref();
        hidden.map_or_else(|| quote!(#written), |hidden| quote!(#hidden::Links::#link))
    }

    /// How messages name a definition.
    pub(super) fn full_name(&self, definition: &Definition) -> String {
        match definition.home {
            0 => text(&definition.name),
            home => format!("{}::{}", self.homes[home].source.name, text(&definition.name)),
        }
    }
}

impl Home<'_> {
    /// A Rust constant of this block, as the block being compiled can name it.
    pub fn constant(&self, written: TokenStream) -> Option<TokenStream> {
        let Some(hidden) = &self.source.hidden else { return Some(written) };
        let link = constant_link(self.constants.iter().position(|known| *known == written.to_string())?);
        Some(quote!(#hidden::Links::#link()))
    }
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The position of the block whose text is being evaluated.
    pub fn home_position(&self) -> usize {
        self.scope.calls.last().map_or(0, |inner| inner.home)
    }

    pub(super) fn home(&self) -> &'a Home<'a> {
        &self.definitions.homes[self.home_position()]
    }

    /// With it comes whether it is built in.
    pub(super) fn definition(&self, name: &str) -> Option<(&'a Definition, bool)> {
        let own = self.home().names.get(name).filter(|_| !self.in_library()).map(|&own| (own, false));
        own.or_else(|| self.definitions.library.get(name).filter(|d| d.public || self.in_library()).map(|d| (d, true)))
    }

    pub(super) fn imported(&mut self, module: &Ident, name: &Ident) -> Checked<&'a Definition> {
        let Some(home) = self.definitions.import(self.home_position(), module) else {
            let hint = suggestion(&text(module), self.home().source.imports.iter().map(|(own, _)| own.as_str()));
            let hint = match text(module).as_str() {
                _ if !hint.is_empty() => hint,
                "gp" | "basis" | "series" | "spatial" | "priors" => {
                    format!("; write `use ppl::blocks::{module};` in the block")
                }
                _ => format!("; {NOT_RUST}"),
            };
            return self.fail(module, format!("no library `{module}` is imported here{hint}"));
        };
        match home.names.get(&text(name)) {
            Some(definition) if definition.public => Ok(definition),
            Some(_) => self.fail(name, format!("`{name}` is private to `{module}`; mark it `pub` there")),
            None => {
                let public = home.names.iter().filter(|(_, own)| own.public).map(|(name, _)| name.as_str());
                self.fail(name, format!("`{module}` has no `{name}`{}", suggestion(&text(name), public)))
            }
        }
    }

    /// The import that has a public item of this name.
    pub(super) fn module_with(&self, name: &str) -> Option<&'a str> {
        let has = |position: usize| self.definitions.homes[position].names.get(name).is_some_and(|own| own.public);
        self.home().source.imports.iter().find(|&&(_, position)| has(position)).map(|(module, _)| module.as_str())
    }
}
