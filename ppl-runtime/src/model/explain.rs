//! Tells the user what the compiler did to their model.

use super::bound::Bound;

pub(super) fn explain(bound: &Bound) -> String {
    let mut lines = vec![format!("{}: {} unconstrained coordinates", bound.info.name, bound.dim())];
    lines.extend(bound.info.rewrites.iter().map(|line| format!("  {line}")));
    // These two depend on the extents, so only the bound model knows.
    match bound.cache.first().map(Vec::as_slice) {
        Some(&[shards, ..]) if shards > 1.0 => {
            lines.push(format!("  shard: long sums are cut into {shards} parts, which threads share"));
        }
        Some(&[_, 1.0, ..]) => {
            lines.push("  lanes: most of the work is sequential, so chains share the vector lanes".to_owned());
        }
        _ => {}
    }
    lines.join("\n")
}
