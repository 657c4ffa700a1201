//! Evaluates the expression language symbolically, which checks it and builds its IR.
//!
//! `check` runs it on the model's text, and `elaborate` on the formulas of distributions. Functions are
//! inlined as they are met, so types and axes are always those of the actual use.

mod arguments;
mod arrange;
mod blocks;
mod broadcast;
mod call;
mod components;
mod control;
mod definitions;
mod derived;
mod distribution;
mod elements;
mod elementwise_if;
mod errors;
mod expression;
mod footprint;
mod foreign;
mod host;
mod indexing;
mod intrinsic;
mod linear_algebra;
mod loops;
mod notes;
mod pin;
mod require;
mod scope;
mod solver;
mod statement;
mod submodel;
mod support;
mod trial;
mod tuple;
mod types;
mod unit;
mod value;
mod window;

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::Diagnostics;
use crate::ir::Graph;
use blocks::Blocks;
use errors::Effort;
use scope::Scope;

pub use definitions::Definitions;
pub use derived::{Derivation, DerivationInput};
pub use errors::{Checked, Stop, all, optional};
pub use host::{Declared, Host, ModelStatement};
pub use notes::Notes;
pub use submodel::Instance;
pub use support::Requirement;
pub use unit::{Links, Tables, Unit};

/// This folder's code is generic over the host, and so can touch nothing of it that `Host` hides.
pub struct Evaluator<'a, H> {
    pub host: H,
    pub graph: Graph,
    pub diagnostics: Diagnostics,
    pub tables: Tables,
    pub blocks: Blocks<'a>,
    /// The data that has been read.
    pub used_data: FxHashSet<usize>,
    pub definitions: &'a Definitions<'a>,
    scope: Scope<'a>,
    effort: Effort,
    draws: Draws,
    tuning: solver::Tuning,
}

#[derive(Default)]
struct Draws {
    /// The variable being drawn, while a `draw` is evaluated.
    stream: Option<usize>,
    /// How many calls of samplers each variable's draws have made.
    calls: FxHashMap<usize, i64>,
}

/// Runs `work` with an evaluator that adds to `unit`, and gives the host back.
pub fn with_evaluator<'a, H: Host<'a>, T>(
    unit: &mut Unit,
    definitions: &'a Definitions<'a>,
    host: H,
    work: impl FnOnce(&mut Evaluator<'a, H>) -> T,
) -> (T, H) {
    let Unit { graph, diagnostics, tables, effort } = take(unit);
    let (blocks, used_data, scope, draws, tuning) = Default::default();
    let mut evaluator =
        Evaluator { host, graph, diagnostics, tables, blocks, used_data, definitions, scope, effort, draws, tuning };
    let result = work(&mut evaluator);
    let Evaluator { host, graph, diagnostics, tables, effort, .. } = evaluator;
    *unit = Unit { graph, diagnostics, tables, effort };
    (result, host)
}
