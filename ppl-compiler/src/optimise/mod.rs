//! Rewrites the density as stated into one that is faster, and has the same value.

pub mod collapse;
pub mod flatten;
pub mod fuse;
pub mod hoist;
pub mod lanes;
pub mod logs;
pub mod merge;
pub mod nests;
pub mod powers;
pub mod rescale;
pub mod running;
pub mod shard;
pub mod shares;
pub mod solutions;
pub mod solves;
pub mod split;

mod costs;
mod leaves;
mod pass;
mod plan;

mod share;
mod store;
mod sums;
mod table;
mod terms;

pub use costs::Costs;
pub use pass::{Log, Pass};
pub use plan::plan;
pub use store::store;

use pass::Rewrite;

use crate::ir::{Graph, Id, Objective, Watcher, purify};

/// The first forms alone, which suit statements that write anything.
pub fn simplify(graph: &mut Graph, statements: Id, passes: &[&Pass], log: &mut Log, watcher: &mut Watcher) -> Id {
    let statements = apply(graph, statements, passes, ("loops", |pass| pass.on_loops), log, watcher);
    let statements = purify(graph, statements);
    let statements = share::share(graph, statements);
    watcher.show("purify", graph, statements);
    let statements = apply(graph, statements, passes, ("statements", |pass| pass.on_statements), log, watcher);
    share::share(graph, statements)
}

/// The name of a form that is one statement, and each pass's rewrite of it.
pub type Form = (&'static str, fn(&Pass) -> Option<Rewrite<Id>>);

pub fn apply(
    graph: &mut Graph,
    mut statement: Id,
    passes: &[&Pass],
    form: Form,
    log: &mut Log,
    watcher: &mut Watcher,
) -> Id {
    for pass in passes {
        let Some(rewrite) = form.1(pass) else { continue };
        statement = rewrite(graph, statement, log.of(pass));
        watcher.show(&format!("{} on {}", pass.name, form.0), graph, statement);
    }
    statement
}

/// Takes statements that add to `Buffer::Total` through each form, and each of `passes` on it. With
/// `costs`, it also works those out.
pub fn optimise(
    graph: &mut Graph,
    statements: Id,
    passes: &[&Pass],
    log: &mut Log,
    watcher: &mut Watcher,
    costs: Option<&mut Costs>,
) -> Objective {
    let statements = simplify(graph, statements, passes, log, watcher);
    let mut terms = terms::of_statements(graph, statements);
    for pass in passes {
        let Some(rewrite) = pass.on_terms else { continue };
        terms = rewrite(graph, terms, log.of(pass));
        watcher.show_made(&format!("{} on terms", pass.name), graph, |graph| terms::as_statements(graph, &terms));
    }
    if let Some(costs) = costs {
        *costs = costs::costs(graph, &terms, passes, &mut log.blank());
    }
    let Objective { statement, sums } = sums::assemble(graph, terms);
    let declared = |graph: &mut Graph, statement: Id| Objective { statement, sums: sums.clone() }.declared(graph);
    Objective { statement: after_terms(graph, statement, passes, log, watcher, &declared), sums }
}

/// `declared` makes the statement whole for the watcher.
fn after_terms(
    graph: &mut Graph,
    mut statement: Id,
    passes: &[&Pass],
    log: &mut Log,
    watcher: &mut Watcher,
    declared: &dyn Fn(&mut Graph, Id) -> Id,
) -> Id {
    for pass in passes {
        let Some(rewrite) = pass.on_sums else { continue };
        statement = rewrite(graph, statement, log.of(pass));
        watcher.show_made(&format!("{} on sums", pass.name), graph, |graph| declared(graph, statement));
    }
    let stored = store(graph, statement, passes, log);
    watcher.show_made("store", graph, |graph| declared(graph, stored));
    stored
}
