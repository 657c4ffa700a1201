//! The kinds of node. Each says what its arguments are.

/// A node of a [`Graph`](super::Graph). Its arguments always have smaller ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub(super) u32);

/// A loop variable or a local buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Real,
    Int,
    Bool,
    /// Arrays hold reals; integers and truth values are stored as such.
    Array,
    Statement,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The bits of an `f64`.
    Real(u64),
    Int(i64),
    Bool(bool),
    Dim(usize),
    Setting(Setting),
    Variable(Symbol),
    /// A constant plus these multiples of the arguments. All integer sums take this form, so that
    /// equal axes are the same node.
    Affine(Vec<i64>, i64),
    Op(Op),
    /// `[condition, then, otherwise]`. The branch not taken affects neither value nor gradient.
    If,
    /// `[array, indices..]`. Reading outside an array is harmless, so reads can be hoisted.
    Index,
    /// `[array]`: how many elements it holds at run time.
    Length,
    /// `[variable, start, end, body]`
    Reduce(Reduction),

    /// `[extents..]`. The number tells apart reads before and after an element is overwritten, and
    /// the statements that add to `Buffer::Total`.
    Buffer(Buffer, u32),
    /// `[variables.., extents.., body]`
    Build,
    /// `[elements..]`, row-major in this shape.
    List(Vec<i64>),
    /// `[arrays..]`
    Call(Routine),
    /// `[scope]`: this one of the buffers of a `Scope` or an `Iterate`, once its body has run.
    Result(usize),

    /// `[buffers.., body]`. Buffers that are added to start at zero.
    Scope,
    /// `[statements..]`
    Sequence,
    /// `[variable, start, end, body]`
    For(Order),
    /// `[buffers.., first values.., most passes, step]`: unlike a `For`, it keeps only the latest values. It has no
    /// derivative, and is found only in solvers that have been written out.
    Iterate,
    /// `[goes on, conditions.., values..]`: a pass of an `Iterate`, which runs if the first holds. All values are
    /// computed, and then each replaces its buffer's where its condition holds.
    Step,
    /// `[condition, body]`
    When,
    /// `[buffer, value, indices..]`
    Write(Write),
    /// `[holds, numbers..]`: a condition, by its position in the model's table.
    Check(usize),
    /// A `~` or a potential, by its position in the model's table. Lowering replaces it.
    Site(usize),
    /// `[array]`: makes it the next entry of the cache.
    Publish,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    /// Of two reals or two integers.
    Mul,
    Div,
    Neg,
    Abs,
    Sqrt,
    Exp,
    Ln,
    Ln1p,
    Floor,
    /// `Max` and `Min` pass NaN on. They take two reals or two integers.
    Max,
    Min,
    /// The quotient of two integers, rounded down; zero for a zero divisor.
    Quotient,
    Less,
    LessEqual,
    Equal,
    /// True for NaN too.
    Nonzero,
    And,
    Or,
    Not,
    ToReal,
    /// A real that is known to be whole.
    ToInt,
    /// The same value, with no derivative.
    Detach,
    /// `[value, argument, slope]`: the value, with a derivative given to dual numbers.
    Chain,
    /// A runtime function, by its position in [`Graph::primitives`](super::Graph::primitives).
    Primitive(usize),
    /// An output of the user's Rust function: its value, then each partial derivative.
    External {
        function: usize,
        output: usize,
    },
    /// `[counter, index]`: folds a loop index into the counter of a draw.
    Count,
    /// `[counter, arguments..]`: a pure function of the variable's stream and the counter.
    Draw {
        sampler: usize,
        variable: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Max,
    /// The first value that is not NaN.
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Write {
    Set,
    Add,
    /// Adds the value's logarithm to a scalar buffer, by keeping a product.
    AddLog,
    Max,
    /// Sets a scalar buffer that still holds NaN.
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Forward,
    Backward,
    /// Forward, over a leading axis: a loop inside is the better one to put in lanes.
    Leading,
}

/// An input of a kernel that is one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Needed(usize),
    Strategy(usize),
    Jitter(usize),
    ShardIndex,
    ShardCount,
    /// Whether no dimension is `DYN`, so that the Rust compiler can fold what depends on extents alone.
    ExtentsAreKnown,
    /// Whether the kernel runs on dual numbers.
    HasDuals,
}

/// A named array. The numbers are positions among the model's data or variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    Local(Symbol),
    Data(usize),
    Cache(usize),
    Position(usize),
    Given(usize),
    /// The values at which a sampler holds a `#[gibbs]` variable.
    Held(usize),
    Gradient(usize),
    Values(usize),
    Unconstrained(usize),
    Centring(ppl_abi::Part, usize),
    Terms,
    /// What a `Check` writes.
    Failures,
    /// The scalar that a density returns.
    Total,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Cholesky,
    /// `[factor, its adjoint]`
    CholeskyAdjoint,
    SolveLower,
    SolveLowerTransposed,
    Solve,
    LogDet,
    Matmul,
    /// Made by differentiation. Before that a transpose is a `Build`, which rewrites can see through.
    Transpose,
    /// Its rows are the eigenvalues, the same with ties moved apart, and then the matrix of eigenvectors.
    Eigh,
    MatrixExp,
    /// `[matrix, the adjoint of its exponential]`
    MatrixExpAdjoint,
    Sort,
    /// `[table, keys, grouped]`: replaces the rows by those of its QR factors.
    Collapse,
    /// `[table, keys]`: sorts the rows, merges equal ones and adds a column of counts.
    Merge,
    /// A [`Problem`](super::Problem), by its position in the graph. Its arguments may be numbers too.
    Solver(usize),
}
