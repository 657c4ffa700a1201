//! The values of a model's pins and of its other statistics of the data.

use super::{Program, Step, expand_statement, read_bound_data};
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Kind, Type, Write};

/// Publishes an array for each statistic, empty for one that has no value.
pub fn statistics(graph: &mut Graph, model: &Model, values: impl Iterator<Item = Option<Id>>) -> Program {
    let (mut buffers, mut statements) = match graph.parts(model.body) {
        (Kind::Scope, mut arguments) => (arguments.drain(..arguments.len() - 1).collect(), arguments),
        _ => (Vec::new(), vec![model.body]),
    };
    statements[0] = expand_statement(graph, model, statements[0], |graph, step, statement| match step {
        Step::Write(_) if model.is_fixed(graph, statement) => statement,
        _ => graph.nothing(),
    });
    let mut outputs = Vec::new();
    for value in values {
        let value = match value {
            Some(array) if graph.ty(array) == Type::Array => array,
            scalar => {
                let count = graph.int(scalar.is_some().into());
                graph.tabulate(&[count], |graph, _| scalar.unwrap_or_else(|| graph.real(f64::NAN)))
            }
        };
        let shape = graph.shape(value);
        let output = graph.local(&shape);
        statements.push(graph.write(Write::Set, output, &[], value));
        outputs.push(output);
    }
    let body = graph.sequence(statements);
    let body = read_bound_data(graph, model, body, |_| false);
    buffers.extend(model.variables.iter().map(|variable| variable.buffer).filter(|&buffer| graph.uses(body, buffer)));
    let body = graph.scope(&buffers, body);
    let wanted: Vec<Buffer> = outputs.iter().filter_map(|&output| graph.symbol(output).map(Buffer::Local)).collect();
    let mut statements: Vec<Id> = vec![graph.slice(body, &wanted)];
    statements.extend(outputs.iter().map(|&output| graph.make(Kind::Publish, vec![output])));
    let body = graph.sequence(statements);
    graph.scope(&outputs, body).into()
}
