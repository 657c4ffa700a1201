//! The types of an item's names, which are kept only for an editor to show.

use proc_macro2::Ident;
use rustc_hash::FxHashMap;

use super::{Evaluator, Host};
use crate::model::{Element, Role, Value};

#[derive(Default)]
pub struct Notes {
    locals: FxHashMap<String, String>,
    pub variables: Vec<VariableNote>,
}

pub struct VariableNote {
    pub name: String,
    pub role: Role,
    /// `None` after a mistake in its definition.
    pub ty: Option<String>,
}

impl Notes {
    /// `name` is the identifier that binds it.
    pub fn local(&self, name: &Ident) -> Option<&str> {
        self.locals.get(&place_of(name)).map(String::as_str)
    }

    pub fn variable(&self, name: &str) -> Option<&VariableNote> {
        self.variables.iter().find(|variable| variable.name == name)
    }
}

/// Spans cannot be compared, but their texts can.
fn place_of(name: &Ident) -> String {
    format!("{name} {:?}", name.span())
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// Leaves out the locals of what the item calls, whose axes would have the caller's names.
    pub(super) fn note_local(&mut self, name: &Ident, value: &Value<'a>) {
        if self.tables.notes.is_some() && self.scope.calls.len() == usize::from(self.host.is_trial()) {
            let ty = self.describe_parts(value);
            self.tables.notes.get_or_insert_default().locals.entry(place_of(name)).or_insert(ty);
        }
    }

    /// `elements` has one for each of the host's variables.
    pub fn note_variables(&mut self, elements: impl FnOnce(&H) -> Vec<Element>) {
        let Some(mut notes) = self.tables.notes.take() else { return };
        for (variable, element) in self.host.variables().zip(elements(&self.host)) {
            let ty = variable.buffer.map(|buffer| self.type_text(element, self.graph.arguments(buffer)));
            notes.variables.push(VariableNote { name: variable.name.to_owned(), role: variable.role, ty });
        }
        self.tables.notes = Some(notes);
    }
}
