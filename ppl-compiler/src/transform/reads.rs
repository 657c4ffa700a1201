//! What each statement of a model reads.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Id, Kind, Symbol};
use crate::model::{Model, Term};

/// The buffers that each buffer's and each term's definition reads directly.
#[derive(Default)]
pub(super) struct Reads {
    pub of_buffer: FxHashMap<Symbol, Vec<Symbol>>,
    pub of_term: FxHashMap<usize, Vec<Symbol>>,
}

impl Reads {
    pub fn of(graph: &Graph, model: &Model) -> Self {
        let mut reads = Reads::default();
        reads.collect(graph, &model.terms, model.body, &[]);
        reads
    }

    fn collect(&mut self, graph: &Graph, terms: &[Term], statement: Id, control: &[Symbol]) {
        let arguments = graph.arguments(statement);
        let with = |nodes: &[Id]| -> Vec<Symbol> {
            let read = nodes.iter().flat_map(|&node| graph.free(node)).chain(control);
            read.copied().filter(|&symbol| graph.is_buffer(symbol)).collect()
        };
        match *graph.kind(statement) {
            Kind::Sequence => arguments.iter().for_each(|&inner| self.collect(graph, terms, inner, control)),
            Kind::Scope => self.collect(graph, terms, graph.body(statement), control),
            Kind::For(_) | Kind::When => {
                self.collect(graph, terms, graph.body(statement), &with(&arguments[..arguments.len() - 1]));
            }
            Kind::Write(_) => {
                if let Some(buffer) = graph.symbol(arguments[0]) {
                    self.of_buffer.entry(buffer).or_default().extend(with(&arguments[1..]));
                }
            }
            Kind::Site(term) => {
                self.of_term.insert(term, with(&terms[term].expressions()));
            }
            _ => {}
        }
    }

    /// The buffers among `stops` that `direct` leads to through other buffers.
    pub fn reach(&self, direct: &[Symbol], stops: &FxHashMap<Symbol, usize>) -> BTreeSet<Symbol> {
        let (mut pending, mut seen) = (direct.to_vec(), BTreeSet::new());
        while let Some(symbol) = pending.pop() {
            if seen.insert(symbol) && !stops.contains_key(&symbol) {
                pending.extend(self.of_buffer.get(&symbol).into_iter().flatten());
            }
        }
        seen.retain(|symbol| stops.contains_key(symbol));
        seen
    }
}
