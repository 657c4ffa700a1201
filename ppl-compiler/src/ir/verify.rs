//! The rules that every step of the compiler must keep.

use super::{Buffer, Graph, Id, Kind, Op, Routine, Type, Write};

/// The first broken rule in a statement, which may use the buffers in `outer` without declaring them.
pub fn verify(graph: &Graph, statement: Id, outer: &[Id]) -> Result<(), String> {
    if graph.ty(statement) != Type::Statement {
        return Err(format!("{:?} is not a statement", graph.kind(statement)));
    }
    let is_outer = |&&symbol: &&_| outer.iter().any(|&buffer| graph.symbol(buffer) == Some(symbol));
    if let Some(symbol) = graph.free(statement).iter().find(|symbol| !is_outer(symbol)) {
        return Err(format!("{symbol:?} is used outside the loop or scope that declares it"));
    }
    let mut shapes = graph.clone();
    for id in graph.reachable(statement) {
        let types: Vec<Type> = graph.arguments(id).iter().map(|&argument| graph.ty(argument)).collect();
        if !is_well_formed(&mut shapes, id, &types) {
            return Err(format!("{:?} cannot have the arguments {types:?}", graph.kind(id)));
        }
    }
    Ok(())
}

fn all(types: &[Type], expected: Type) -> bool {
    types.iter().all(|&ty| ty == expected)
}

fn is_well_formed(graph: &mut Graph, id: Id, types: &[Type]) -> bool {
    use Type::{Array, Bool, Int, Real, Statement};
    let (kind, arguments) = graph.parts(id);
    let bound = &arguments[..kind.bindings(arguments.len())];
    let binds_symbols = bound.iter().all(|&binding| graph.symbol(binding).is_some());
    let is_distinct = (0..bound.len()).all(|at| !bound[..at].contains(&bound[at]));
    let fits = match (&kind, types) {
        (Kind::Real(_) | Kind::Int(_) | Kind::Bool(_) | Kind::Dim(_) | Kind::Setting(_), _) => types.is_empty(),
        (Kind::Variable(_) | Kind::Site(_), _) => types.is_empty(),
        (Kind::Affine(multiples, _), _) => multiples.len() == types.len() && all(types, Int),
        (&Kind::Op(op), _) => takes(op, types),
        (Kind::If, [Bool, then, otherwise]) => then == otherwise && matches!(then, Real | Int | Bool),
        (Kind::Index, [Array, index @ ..]) => all(index, Int) && graph.shape(arguments[0]).len() == index.len(),
        (Kind::Length | Kind::Publish, [Array]) | (Kind::Reduce(_), [Int, Int, Int, Real]) => true,
        (Kind::Buffer(..), _) => all(types, Int),
        (Kind::Build, [axes @ .., Real]) => axes.len() % 2 == 0 && all(axes, Int),
        (Kind::List(shape), _) => shape.iter().product::<i64>() == types.len() as i64 && all(types, Real),
        (Kind::Call(Routine::Collapse), [Array, Int, Int]) | (Kind::Call(Routine::Merge), [Array, Int]) => true,
        (
            Kind::Call(
                Routine::Cholesky
                | Routine::LogDet
                | Routine::Transpose
                | Routine::Eigh
                | Routine::MatrixExp
                | Routine::Sort,
            ),
            _,
        ) => types == [Array],
        (Kind::Call(Routine::Solver(_)), _) => types.iter().all(|ty| matches!(ty, Real | Int | Array)),
        (Kind::Call(_), _) => types == [Array, Array],
        (&Kind::Result(position), [Statement]) => is_pure_scope(graph, arguments[0], position),
        (Kind::Scope, [buffers @ .., Statement]) => all(buffers, Array),
        (Kind::Sequence, _) => all(types, Statement),
        (Kind::For(_), [Int, Int, Int, Statement]) | (Kind::When, [Bool, Statement]) => true,
        (&Kind::Write(mode), [Array, Real, index @ ..]) => {
            let is_writable = matches!(*graph.kind(arguments[0]), Kind::Buffer(buffer, _) if !is_input(buffer));
            let rank = graph.shape(arguments[0]).len();
            is_writable && all(index, Int) && rank == index.len() && (rank == 0 || mode != Write::AddLog)
        }
        (Kind::Check(_), [Bool, numbers @ ..]) => all(numbers, Real),
        _ => false,
    };
    fits && binds_symbols && is_distinct
}

fn takes(op: Op, types: &[Type]) -> bool {
    use Type::{Bool, Int, Real};
    match op {
        Op::Add | Op::Sub | Op::Div => types == [Real, Real],
        Op::Mul | Op::Max | Op::Min | Op::Less | Op::LessEqual | Op::Equal => {
            matches!(types, [Real, Real] | [Int, Int])
        }
        Op::Neg | Op::Abs | Op::Sqrt | Op::Exp | Op::Ln | Op::Ln1p | Op::Floor => types == [Real],
        Op::Nonzero | Op::ToInt | Op::Detach => types == [Real],
        Op::Quotient | Op::Count => types == [Int, Int],
        Op::And | Op::Or => types == [Bool, Bool],
        Op::Not => types == [Bool],
        Op::ToReal => types == [Int],
        Op::Chain => types == [Real; 3],
        Op::Primitive(_) | Op::External { .. } => all(types, Real),
        Op::Draw { .. } => matches!(types, [Int, arguments @ ..] if all(arguments, Real)),
    }
}

fn is_input(buffer: Buffer) -> bool {
    matches!(buffer, Buffer::Data(_) | Buffer::Cache(_) | Buffer::Position(_) | Buffer::Given(_) | Buffer::Held(_))
}

/// A scope that is used as a value may write only its own buffers.
fn is_pure_scope(graph: &Graph, scope: Id, position: usize) -> bool {
    *graph.kind(scope) == Kind::Scope
        && position + 1 < graph.arguments(scope).len()
        && graph.written_locals(scope).is_empty()
        && graph.written(scope).iter().all(|buffer| matches!(buffer, Buffer::Local(_)))
}
