//! The derivative of each operation and routine.
//!
//! The matches here have no catch-all arm, so a new operation does not compile until it has a rule.

#![deny(clippy::wildcard_enum_match_arm)]

use super::eigh::Decomposition;
use super::transposes;
use crate::ir::{Graph, Id, Op, Routine};

/// `(c, x)` if the product is `c * x * x`, whose derivative is cheaper whole than factor by factor.
pub(super) fn as_square(graph: &Graph, product: Id) -> Option<(f64, Id)> {
    let [a, b] = graph.as_op(product, Op::Mul)?;
    let multiple = |scaled: Id, root: Id| match graph.as_op(scaled, Op::Mul) {
        _ if scaled == root => Some((1.0, root)),
        Some([factor, rest]) if rest == root => Some((graph.as_real(factor).filter(|c| c.abs() < 1e300)?, root)),
        _ => None,
    };
    multiple(a, b).or_else(|| multiple(b, a))
}

/// What one argument of an operation gets of its adjoint, if anything.
pub(super) fn share(graph: &mut Graph, node: Id, op: Op, position: usize, adjoint: Id) -> Option<Id> {
    let arguments = graph.arguments(node).to_vec();
    let first = arguments[0];
    Some(match op {
        Op::Add => adjoint,
        Op::Sub if position == 0 => adjoint,
        Op::Sub | Op::Neg => graph.neg(adjoint),
        Op::Mul => graph.mul(adjoint, arguments[1 - position]),
        Op::Div if position == 0 => graph.div(adjoint, arguments[1]),
        Op::Div => {
            // Squaring the divisor would overflow long before the derivative does.
            let over = graph.div(adjoint, arguments[1]);
            let product = graph.mul(over, node);
            graph.neg(product)
        }
        Op::Abs => {
            let (zero, negated) = (graph.real(0.0), graph.neg(adjoint));
            let negative = graph.less(first, zero);
            graph.select(negative, negated, adjoint)
        }
        Op::Sqrt => {
            // The slope at 0 is taken to be 0. If the density is differentiable there, the argument
            // is not changing, and an infinite slope would only turn its zero into NaN.
            let (half, zero, infinity) = (graph.scale(0.5, adjoint), graph.real(0.0), graph.real(f64::INFINITY));
            let is_zero = graph.equal(node, zero);
            let divisor = graph.select(is_zero, infinity, node);
            graph.div(half, divisor)
        }
        Op::Exp => graph.mul(adjoint, node),
        Op::Ln => graph.div(adjoint, first),
        Op::Ln1p => {
            let one = graph.real(1.0);
            let sum = graph.add(one, first);
            graph.div(adjoint, sum)
        }
        Op::Primitive(_) | Op::External { .. } => match graph.partial(node, position) {
            slope if graph.as_real(slope) == Some(0.0) => return None,
            slope => graph.mul(adjoint, slope),
        },
        // These are level wherever they are continuous.
        Op::Floor | Op::Quotient | Op::ToInt | Op::ToReal | Op::Count => return None,
        Op::Less | Op::LessEqual | Op::Equal | Op::Nonzero | Op::And | Op::Or | Op::Not => return None,
        Op::Detach => return None,
        Op::Max | Op::Min => unreachable!("a choice is differentiated as a branch"),
        Op::Chain | Op::Draw { .. } => unreachable!("the density that is differentiated has no {op:?}"),
    })
}

/// The same for linear algebra (Giles, "Collected matrix derivative results", 2008).
pub(super) fn routine_share(graph: &mut Graph, node: Id, routine: Routine, position: usize, adjoint: Id) -> Option<Id> {
    let arguments = graph.arguments(node).to_vec();
    let (first, shape) = (arguments[0], graph.shape(arguments[0]));
    Some(match routine {
        Routine::Cholesky => graph.call(Routine::CholeskyAdjoint, &[node, adjoint]),
        Routine::Matmul => {
            let other = transposes::transposed(graph, arguments[1 - position]);
            graph.call(Routine::Matmul, &if position == 0 { [adjoint, other] } else { [other, adjoint] })
        }
        Routine::LogDet => {
            let (transposed, zero) = (graph.transpose(first), graph.int(0));
            let scaled_identity = graph.tabulate(&shape, |graph, at| {
                let (diagonal, own) = (graph.equal(at[0], at[1]), graph.index(adjoint, &[zero]));
                graph.select_or(diagonal, own, 0.0)
            });
            graph.call(Routine::Solve, &[transposed, scaled_identity])
        }
        Routine::Transpose => transposes::transposed(graph, adjoint),
        Routine::Eigh => Decomposition::new(graph, node, adjoint).share(graph),
        Routine::MatrixExp => graph.call(Routine::MatrixExpAdjoint, &[first, adjoint]),
        // What these are given depends on no latent.
        Routine::Sort | Routine::Collapse | Routine::Merge => return None,
        Routine::CholeskyAdjoint | Routine::SolveLowerTransposed | Routine::MatrixExpAdjoint => {
            unreachable!("{routine:?} is only in gradients")
        }
        Routine::Solver(_) => unreachable!("all the arguments of a solve share one set of slopes"),
        Routine::Solve | Routine::SolveLower => {
            let of_right_side = if routine == Routine::SolveLower {
                graph.call(Routine::SolveLowerTransposed, &[first, adjoint])
            } else {
                let transposed = graph.transpose(first);
                graph.call(Routine::Solve, &[transposed, adjoint])
            };
            if position == 1 {
                return Some(of_right_side);
            }
            let product = (graph.shape(node).len() == 2).then(|| {
                let transposed = graph.transpose(node);
                graph.call(Routine::Matmul, &[of_right_side, transposed])
            });
            graph.tabulate(&shape, |graph, at| {
                let entry = match product {
                    Some(product) => graph.index(product, at),
                    None => {
                        let (row, column) = (graph.index(of_right_side, &at[..1]), graph.index(node, &at[1..]));
                        graph.mul(row, column)
                    }
                };
                let read = if routine == Routine::SolveLower { graph.at_most(at[1], at[0]) } else { graph.bool(true) };
                let entry = graph.neg(entry);
                graph.select_or(read, entry, 0.0)
            })
        }
    })
}
