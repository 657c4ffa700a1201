//! How a start is made.

/// Where `Kernels::initial` takes a variable's start from. Generated code compares these as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The variable's own `#[initval(expression)]`; a piece with none takes its moment.
    Expression = 0,
    Random = 1,
    Moment = 2,
    /// `given[v]` holds its values, in the variable's whole shape.
    Constrained = 3,
    /// `given[v]` holds its unconstrained coordinates.
    Unconstrained = 4,
}
