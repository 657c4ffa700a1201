//! Rewrites the model IR, while its sites still have their distributions.

mod dependence;
mod gaps;
mod reads;

use crate::ir::Graph;
use crate::model::Model;

type Transform = fn(&mut Graph, &mut Model);

/// In order, each named as its file is. `dependence` describes the result, so it comes last.
pub const TRANSFORMS: [(&str, Transform); 2] = [("gaps", gaps::gaps), ("dependence", dependence::dependence)];
