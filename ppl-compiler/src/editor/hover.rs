//! What an editor says of a name.

use super::facts::Facts;
use super::names::{Binding, Item, ItemKind, Kind};
use crate::model::Role;
use crate::syntax::text;

const MAX_STATEMENTS_SHOWN: usize = 4;

/// The type that the checker found, or else the one that is written.
pub fn type_of<'a>(binding: &'a Binding, facts: &'a Facts) -> Option<&'a str> {
    let found = match binding.kind {
        Kind::Variable => facts.notes.variable(&text(&binding.name)).and_then(|note| note.ty.as_deref()),
        _ => facts.notes.local(&binding.name),
    };
    // An index into an axis with no name, as in `0..=i`, has no type that the user could write.
    let is_name = |axis: &str| syn::parse_str::<syn::Ident>(axis.trim_end_matches('>')).is_ok();
    let found = found.map(|ty| if ty.strip_prefix("Idx<").is_none_or(is_name) { ty } else { "i64" });
    found.or(binding.written_type.as_deref())
}

pub fn of_binding(binding: &Binding, facts: &Facts) -> String {
    let kind = match binding.kind {
        Kind::Dimension => "Dimension",
        Kind::Data => "Data",
        Kind::Observed => "Observed data",
        Kind::Parameter => "Parameter",
        Kind::Outcome => "Value of the distribution",
        Kind::Local => "Local",
        Kind::LoopVariable => "Loop variable",
        Kind::ClosureParameter => "Parameter of a closure",
        Kind::Variable => match facts.notes.variable(&text(&binding.name)).map(|note| note.role) {
            Some(Role::Latent) => "Latent",
            Some(_) if binding.callee.is_some() => "Value of a submodel",
            Some(_) => "Deterministic",
            None => "Variable",
        },
    };
    let heading = match type_of(binding, facts) {
        Some(ty) if binding.kind != Kind::Dimension => format!("{kind}: `{ty}`"),
        _ => kind.to_owned(),
    };
    let is_defined = matches!(binding.kind, Kind::Variable | Kind::Observed);
    let statements = facts.statements_of(&binding.name).filter(|_| is_defined).take(MAX_STATEMENTS_SHOWN);
    paragraphs([heading, binding.docs.clone(), code(&Vec::from_iter(statements).join("\n"))])
}

/// The signature that rust-analyzer shows above this calls every item `fn`, and has no axes.
pub fn of_item(item: &Item) -> String {
    let (keyword, kind) = match item.kind {
        ItemKind::Model | ItemKind::Type => return item.docs.clone(),
        ItemKind::Submodel => ("submodel", "Submodel"),
        ItemKind::Function => ("fn", ""),
        ItemKind::Distribution => ("distribution", "Distribution"),
    };
    let parameter = |own: &Binding| format!("{}: {}", own.name, own.written_type.as_deref().unwrap_or("_"));
    let parameters = Vec::from_iter(item.bindings_of(Kind::Parameter).map(parameter)).join(", ");
    let result = item.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
    let signature = format!("{keyword} {}({parameters}){result}", item.name);
    paragraphs([if signature.contains('[') { code(&signature) } else { kind.to_owned() }, item.docs.clone()])
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("```rust\n{text}\n```") }
}

fn paragraphs<const N: usize>(parts: [String; N]) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}
