//! Chooses which loop of a nest runs in lanes, and shapes the others so that it can.

mod choose;
mod rows;
mod shift;

use super::Pass;

pub const PASS: Pass = Pass {
    on_loops: Some(|graph, statements, _| rows::localise(graph, statements)),
    on_statements: Some(|graph, statements, _| shift::shift(graph, statements)),
    on_rows: Some(choose::choose),
    ..Pass::named("nests")
};
