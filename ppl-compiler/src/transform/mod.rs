//! Rewrites the model IR, while its sites still have their distributions.

mod dependence;
mod gaps;
mod reads;
mod treatments;

use crate::ir::Graph;
use crate::model::Model;

type Transform = fn(&mut Graph, &mut Model);

/// In order, each named as its file is.
pub const TRANSFORMS: [(&str, Transform); 3] =
    [("gaps", gaps::gaps), ("dependence", dependence::dependence), ("treatments", treatments::treatments)];
