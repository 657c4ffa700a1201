//! Does in one loop what the model states in several.

mod arrays;
mod terms;

use super::Pass;

pub const PASS: Pass =
    Pass { on_statements: Some(arrays::inline), on_terms: Some(terms::take_apart), ..Pass::named("fuse") };
