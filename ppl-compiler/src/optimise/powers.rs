//! Writes a power as the exponential of a product. The logarithm of its base can then leave a loop or be
//! cached, and the gradient needs no second power.

use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op};

pub const PASS: Pass = Pass { on_statements: Some(powers), ..Pass::named("powers") };

fn powers(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    graph.transform(root, &mut Memo::default(), &mut |graph, id| {
        let Kind::Op(Op::Primitive(primitive)) = *graph.kind(id) else { return id };
        if graph.primitives[primitive].name != "power" || graph.is_data(id) {
            return id;
        }
        log.note("a power of a positive number is the exponential of a product");
        let (base, exponent) = (graph.arguments(id)[0], graph.arguments(id)[1]);
        let logarithm = graph.op(Op::Ln, &[base]);
        let product = graph.mul(exponent, logarithm);
        // A base that is zero, negative or infinite keeps the power as it was written.
        let (is_usual, fast) = (graph.is_finite(product), graph.op(Op::Exp, &[product]));
        graph.select(is_usual, fast, id)
    })
}
