//! Makes sums and arrays that differ only in the names of their variables into one node.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Id, Kind};

pub(super) fn share(graph: &mut Graph, root: Id) -> Id {
    Renamer::default().visit(graph, root).0
}

#[derive(Default)]
struct Renamer {
    /// A loop takes the first of these that no loop inside it has.
    names: Vec<Id>,
    /// Each node's new form, and how many of the names that uses.
    done: FxHashMap<Id, (Id, usize)>,
}

impl Renamer {
    fn visit(&mut self, graph: &mut Graph, id: Id) -> (Id, usize) {
        if let Some(&done) = self.done.get(&id) {
            return done;
        }
        let mut taken = 0;
        let mut result = graph.map(id, |graph, argument| {
            let (renamed, count) = self.visit(graph, argument);
            taken = taken.max(count);
            renamed
        });
        let (kind, mut arguments) = graph.parts(result);
        if matches!(kind, Kind::Reduce(_) | Kind::Build) && kind == *graph.kind(id) {
            let (count, last) = (kind.bindings(arguments.len()), arguments.len() - 1);
            while self.names.len() < taken + count {
                self.names.push(graph.variable());
            }
            let names = &self.names[taken..taken + count];
            let pairs = Vec::from_iter(arguments.iter().copied().zip(names.iter().copied()));
            arguments[last] = graph.substitute(arguments[last], &pairs);
            arguments[..count].copy_from_slice(names);
            (result, taken) = (graph.make(kind, arguments), taken + count);
        }
        self.done.insert(id, (result, taken));
        (result, taken)
    }
}
