//! Rewrites the density as stated into one that is faster, and has the same value.

pub mod collapse;
pub mod fuse;
pub mod hoist;
pub mod lanes;
pub mod logs;
pub mod merge;
pub mod rescale;
pub mod shard;
pub mod split;

mod pass;
mod plan;
mod purify;
mod store;
mod sums;
mod table;
mod terms;

pub use pass::{Log, Pass};
pub use plan::plan;

use crate::ir::{Graph, Id, Objective, Watcher};

/// The first form alone, which suits statements that write anything.
pub fn simplify(graph: &mut Graph, statements: Id, passes: &[&Pass], log: &mut Log, watcher: &mut Watcher) -> Id {
    let mut statements = purify::purify(graph, statements);
    watcher.show("purify", graph, statements);
    for pass in passes {
        let Some(rewrite) = pass.on_statements else { continue };
        statements = rewrite(graph, statements, log.of(pass));
        watcher.show(&format!("{} on statements", pass.name), graph, statements);
    }
    statements
}

/// Takes statements that add to `Buffer::Total` through each form, and each of `passes` on it.
pub fn optimise(
    graph: &mut Graph,
    statements: Id,
    passes: &[&Pass],
    log: &mut Log,
    watcher: &mut Watcher,
) -> Objective {
    let statements = simplify(graph, statements, passes, log, watcher);
    let mut terms = terms::of_statements(graph, statements);
    for pass in passes {
        let Some(rewrite) = pass.on_terms else { continue };
        terms = rewrite(graph, terms, log.of(pass));
        watcher.show_made(&format!("{} on terms", pass.name), graph, |graph| terms::as_statements(graph, &terms));
    }

    let mut objective = sums::assemble(graph, terms);
    for pass in passes {
        let Some(rewrite) = pass.on_sums else { continue };
        objective.statement = rewrite(graph, objective.statement, log.of(pass));
        watcher.show_made(&format!("{} on sums", pass.name), graph, |graph| objective.declared(graph));
    }
    objective.statement = store::store(graph, objective.statement, passes, log);
    watcher.show_made("store", graph, |graph| objective.declared(graph));
    objective
}
