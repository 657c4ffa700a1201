//! Does in one loop what the model states in several. This name also lets the scheduler join loops.

mod arrays;
mod rows;
mod terms;

use super::Pass;

pub const PASS: Pass = Pass {
    on_statements: Some(|graph, statements, log| {
        let statements = rows::inline(graph, statements);
        arrays::inline(graph, statements, log)
    }),
    on_terms: Some(terms::take_apart),
    ..Pass::named("fuse")
};
