//! The built-ins on whole vectors and matrices.

use super::{Checked, Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::{Graph, Id, Kind, Op, Routine};
use crate::model::{Element, Tensor, join};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn linear_algebra(&mut self, name: &str, operands: &[Tensor], place: Place) -> Checked<Tensor> {
        let nodes: Vec<Id> = operands.iter().map(|operand| operand.node).collect();
        let shapes: Vec<Vec<Id>> = nodes.iter().map(|&node| self.graph.shape(node)).collect();
        let shapes: Vec<&[Id]> = shapes.iter().map(Vec::as_slice).collect();
        let node = match (name, shapes.as_slice()) {
            ("cumsum" | "cumprod", [[_]]) => {
                let running = self.graph.running(if name == "cumsum" { Op::Add } else { Op::Mul }, nodes[0]);
                return Ok(Tensor::new(running, join(operands[0].element, Element::Int)));
            }
            ("transpose", [[_, _]]) => return Ok(Tensor::new(self.graph.transpose(nodes[0]), operands[0].element)),
            ("sort", [[_]]) => {
                let place = self.blame(place);
                if self.draws.stream.is_none() {
                    let why = "`sort` is for data and draws; give a latent `#[ordered]`";
                    self.tables.must_be_fixed.push((nodes[0], place, why));
                }
                self.graph.call(Routine::Sort, &nodes)
            }
            ("diag", &[&[side]]) => return self.diagonal_matrix(side, operands[0]),
            ("diag", &[&[rows, columns]]) if rows == columns => {
                self.graph.tabulate(&[rows], |graph, at| graph.index(nodes[0], &[at[0], at[0]]))
            }
            ("matmul", &[&[rows, inner], &[other, columns]]) if inner == other => {
                self.product(nodes[0], nodes[1], [rows, inner, columns])
            }
            ("cholesky", [[rows, columns]]) if rows == columns => self.graph.call(Routine::Cholesky, &nodes),
            ("eigh_table", [[rows, columns]]) if rows == columns => self.graph.call(Routine::Eigh, &nodes),
            ("matrix_exp", [[rows, columns]]) if rows == columns => self.graph.call(Routine::MatrixExp, &nodes),
            ("log_det", [[rows, columns]]) if rows == columns => {
                let (result, zero) = (self.graph.call(Routine::LogDet, &nodes), self.graph.int(0));
                self.graph.index(result, &[zero])
            }
            ("solve" | "solve_lower", [[rows, columns], [other] | [other, _]]) if rows == columns && rows == other => {
                self.graph.call(if name == "solve" { Routine::Solve } else { Routine::SolveLower }, &nodes)
            }
            _ => return self.wrong_operands(name, operands, place),
        };
        Ok(Tensor::real(node))
    }

    pub(super) fn wrong_operands(&mut self, name: &str, operands: &[Tensor], place: Place) -> Checked<Tensor> {
        let found: Vec<String> = operands.iter().map(|&operand| self.describe(operand)).collect();
        let found = if found.is_empty() { "nothing".to_owned() } else { format!("`{}`", found.join("` and `")) };
        self.fail(place, format!("`{name}` takes {}, not {found}", signature(name)))
    }

    pub(super) fn diagonal_matrix(&mut self, side: Id, diagonal: Tensor) -> Checked<Tensor> {
        self.tabulate(&[side, side], |evaluator, at| {
            let (entry, on_diagonal) = (evaluator.part(diagonal, &at[..1]), evaluator.graph.equal(at[0], at[1]));
            Ok(Tensor::real(evaluator.graph.select_or(on_diagonal, entry.node, 0.0)))
        })
    }

    /// A diagonal matrix scales the other. Products with a short inner axis become sums, which unroll; the
    /// rest go to the runtime.
    fn product(&mut self, a: Id, b: Id, [rows, inner, columns]: [Id; 3]) -> Id {
        for (axis, (matrix, other)) in [(a, b), (b, a)].into_iter().enumerate() {
            if let Some(diagonal) = as_diagonal(&mut self.graph, matrix) {
                return self.graph.tabulate(&[rows, columns], |graph, at| {
                    let (scale, entry) = (graph.inline(diagonal, &[at[axis]]), graph.index(other, at));
                    graph.mul(scale, entry)
                });
            }
        }
        let range = self.graph.range(inner);
        if !self.graph.is_short(range) {
            return self.graph.call(Routine::Matmul, &[a, b]);
        }
        self.graph.tabulate(&[rows, columns], |graph, at| {
            let (a, b) = (graph.index(a, &[at[0], range.variable]), graph.index(b, &[range.variable, at[1]]));
            let term = graph.mul(a, b);
            graph.sum(range, term)
        })
    }
}

/// The diagonal of a square matrix that is written as zero everywhere else.
fn as_diagonal(graph: &mut Graph, matrix: Id) -> Option<Id> {
    let (shape, [row, column]) = (graph.shape(matrix), [graph.variable(), graph.variable()]);
    let mut entry = graph.inline(matrix, &[row, column]);
    while let (Kind::Index, parts) = graph.parts(entry)
        && *graph.kind(parts[0]) == Kind::Build
        && parts.len() > 1
    {
        entry = graph.inline(parts[0], &parts[1..]);
    }
    let (Kind::If, parts) = graph.parts(entry) else { return None };
    let on_diagonal = [graph.equal(row, column), graph.equal(column, row)].contains(&parts[0]);
    (on_diagonal && shape[0] == shape[1] && graph.as_real(parts[2]) == Some(0.0)).then(|| {
        let element = graph.substitute(parts[1], &[(column, row)]);
        graph.build(&[row], &shape[..1], element)
    })
}

fn signature(name: &str) -> &'static str {
    match name {
        "cumsum" | "cumprod" | "sort" => "a vector",
        "concat" => "two vectors, or two arrays whose rows have the same axes",
        "column" => "a matrix and an index",
        "kron" => "two vectors or two matrices",
        "transpose" => "a matrix",
        "diag" => "a vector or a square matrix",
        "eye" => "a size",
        "matmul" => "`[[f64; K]; N]` and `[[f64; M]; K]` (for a vector, use `matvec`)",
        "cholesky" | "log_det" | "matrix_exp" => "a square matrix",
        "solve" | "solve_lower" => "a square matrix, and a vector or matrix with as many rows",
        "sum" | "prod" | "mean" | "len" | "reverse" | "diff" => "one array",
        "min" | "max" => "one array or two numbers",
        "powi" | "powf" | "div_euclid" | "rem_euclid" => "two arguments",
        _ => "one argument",
    }
}
