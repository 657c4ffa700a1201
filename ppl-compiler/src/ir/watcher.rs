//! Lets tests look at the IR after each step of the compiler.

use super::{Graph, Id};

type Look<'a> = &'a mut (dyn FnMut(&str, &Graph, Id) + Send);

/// The default one looks at nothing, and costs nothing.
#[derive(Default)]
pub struct Watcher<'a> {
    pub look: Option<Look<'a>>,
}

impl Watcher<'_> {
    /// `statement` declares every local buffer that it uses.
    pub fn show(&mut self, step: &str, graph: &Graph, statement: Id) {
        if let Some(look) = &mut self.look {
            look(step, graph, statement);
        }
    }

    /// The same for a statement that is made only to be shown. It is made in a copy of the graph,
    /// because new nodes would change the order of those that follow.
    pub fn show_made(&mut self, step: &str, graph: &Graph, make: impl FnOnce(&mut Graph) -> Id) {
        if self.look.is_some() {
            let mut copy = graph.clone();
            let statement = make(&mut copy);
            self.show(step, &copy, statement);
        }
    }
}
