//! What a pass is, and how it tells the user what it did.

use super::plan::{Plan, Workload};
use super::store::Store;
use super::terms::Term;
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Kind};
use crate::model::Element;

pub type Rewrite<Form> = fn(&mut Graph, Form, &mut Log) -> Form;

/// A rewrite that the user can switch off. The density takes each of these forms in turn, and a pass
/// acts on those for which it has a function.
pub struct Pass {
    pub name: &'static str,
    /// The statements as the model has them, with its loops and buffers.
    pub on_loops: Option<Rewrite<Id>>,
    /// The statements that add to the density, with expressions in place of buffers.
    pub on_statements: Option<Rewrite<Id>>,
    /// The same as a list of terms, each with its own loops.
    pub on_terms: Option<Rewrite<Vec<Term>>>,
    /// The terms in one statement again, with a loop for all that share a range.
    pub on_sums: Option<Rewrite<Id>>,
    /// What to take out of those loops and keep in arrays.
    pub stores: Option<Store>,
    /// How the work is spread over threads or lanes.
    pub on_plan: Option<fn(&mut Graph, &Workload, &mut Plan)>,
    /// The density with its gradient.
    pub on_gradient: Option<Rewrite<Id>>,
    /// The same, for the kernel that has rows in its lanes.
    pub on_rows: Option<Rewrite<Id>>,
}

impl Pass {
    pub const fn named(name: &'static str) -> Self {
        Pass {
            name,
            on_loops: None,
            on_gradient: None,
            on_rows: None,
            on_statements: None,
            on_terms: None,
            on_sums: None,
            stores: None,
            on_plan: None,
        }
    }
}

/// The lines of `explain()`.
pub struct Log<'a> {
    model: &'a Model,
    pass: &'static str,
    pub lines: Vec<String>,
}

impl<'a> Log<'a> {
    pub fn new(model: &'a Model) -> Self {
        Log { model, pass: "", lines: Vec::new() }
    }

    /// For notes that the user is not to see.
    pub fn blank(&self) -> Self {
        Log::new(self.model)
    }

    /// Puts the notes that follow under the name of `pass`.
    pub fn of(&mut self, pass: &Pass) -> &mut Self {
        self.pass = pass.name;
        self
    }

    pub fn note(&mut self, what: impl AsRef<str>) {
        let line = format!("{}: {}", self.pass, what.as_ref());
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    /// Whether an array is data of whole numbers with no gaps, which are apt to repeat.
    pub fn holds_counts(&self, graph: &Graph, array: Id) -> bool {
        let Kind::Buffer(Buffer::Data(position), _) = *graph.kind(array) else { return false };
        self.model.data.get(position).is_some_and(|data| data.element != Element::Real && !data.optional)
    }

    /// The data and variables that an expression reads, to tell the user where it came from.
    pub fn subject(&self, graph: &Graph, id: Id) -> String {
        let reached = graph.reachable(id);
        let reads = |buffer: Buffer| {
            reached.iter().any(|&inner| matches!(*graph.kind(inner), Kind::Buffer(name, _) if name == buffer))
        };
        let data = self.model.data.iter().enumerate().filter(|&(position, _)| reads(Buffer::Data(position)));
        let mut names: Vec<&str> = data.map(|(_, data)| data.name.as_str()).collect();
        if names.is_empty() {
            let latents =
                self.model.variables.iter().enumerate().filter(|&(position, _)| reads(Buffer::Position(position)));
            names = latents.map(|(_, variable)| variable.name.as_str()).collect();
        }
        if names.is_empty() { "a loop".to_owned() } else { format!("`{}`", names.join("`, `")) }
    }
}
