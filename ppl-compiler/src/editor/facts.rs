//! Runs the stages that find mistakes, and keeps what they learn of each name.

use std::mem::take;

use proc_macro2::Ident;
use rustc_hash::FxHashMap;

use crate::diagnostics::Diagnostics;
use crate::evaluate::{Definitions, Notes, Unit};
use crate::pipeline::{check_block_of_models, check_module, front_end, try_definition};
use crate::syntax::imports::Parsed;
use crate::syntax::library::Library;
use crate::syntax::{Statement, Visit, text};

/// What is known of one item.
#[derive(Default)]
pub struct Facts {
    pub notes: Notes,
    /// Each statement that defines or observes a variable, after the variable's name.
    pub statements: Vec<(String, String)>,
}

/// A model and a function may have the same name.
#[derive(Default)]
pub struct AllFacts {
    pub models: FxHashMap<String, Facts>,
    pub definitions: FxHashMap<String, Facts>,
}

/// Reports the same mistakes as a build does.
pub fn learn(library: &Library, parsed: &[Parsed], is_module: bool, diagnostics: &mut Diagnostics) -> AllFacts {
    let (definitions, items) = (Definitions::new(library, parsed, diagnostics), &parsed[0].items);
    if is_module {
        check_module(&parsed[0], diagnostics)
    } else {
        check_block_of_models(items, diagnostics)
    }
    let mut all = AllFacts::default();
    for item in &items.definitions {
        // A build checks the items of `model!` only where they are called.
        let unreported = &mut Diagnostics::default();
        let mut facts = noting(if is_module { diagnostics } else { unreported }, |unit| {
            try_definition(unit, &definitions, item);
        });
        item.walk(|visit| facts.add_statement(&visit));
        all.definitions.insert(text(&item.name), facts);
    }
    for model in items.models.iter().filter(|_| !is_module) {
        let mut facts = noting(diagnostics, |unit| drop(front_end(unit, &definitions, model, |_, _, _| {})));
        model.body.walk(|visit| facts.add_statement(&visit));
        all.models.insert(text(&model.name), facts);
    }
    all
}

fn noting(diagnostics: &mut Diagnostics, work: impl FnOnce(&mut Unit)) -> Facts {
    let mut unit = Unit::new(take(diagnostics));
    unit.tables.notes = Some(Notes::default());
    work(&mut unit);
    *diagnostics = unit.diagnostics;
    Facts { notes: unit.tables.notes.unwrap_or_default(), statements: Vec::new() }
}

impl Facts {
    fn add_statement(&mut self, visit: &Visit) {
        let (target, sign, value) = match visit {
            Visit::Statement(Statement::Sample(target, value), _) => (target, '~', value),
            Visit::Statement(Statement::Assign(target, None, value), _) => (target, '=', value),
            _ => return,
        };
        // The parser's own names for the parts of `(a, b) = ..` would mean nothing to the user.
        if !value.name().is_some_and(|name| text(name).starts_with("__part_")) {
            self.statements.push((text(&target.name), format!("{target} {sign} {value};")));
        }
    }

    pub fn statements_of(&self, name: &Ident) -> impl Iterator<Item = &str> {
        let name = text(name);
        self.statements.iter().filter(move |(own, _)| *own == name).map(|(_, statement)| statement.as_str())
    }
}
