//! What the compiler tells the runtime about a model. In the runtime, all of it is constant.

use crate::Spelling;

#[derive(Debug)]
pub struct ModelInfo<'a> {
    pub name: &'a str,
    pub source: SourceInfo<'a>,
    /// The const dimensions, in order of declaration.
    pub dims: &'a [&'a str],
    /// The header's arguments. `Bound::data` has one entry for each, then one for each Rust
    /// constant that the model reads.
    pub data: &'a [DataInfo<'a>],
    /// Latents, deterministics and observed data, in order of first definition.
    pub variables: &'a [VariableInfo<'a>],
    /// One for each `~` or `target +=` statement.
    pub terms: &'a [TermInfo<'a>],
    pub checks: &'a [CheckInfo<'a>],
    /// The dimensions whose order the model uses.
    pub ordered_dims: &'a [usize],
    /// The latents that the kernels for centring map, in order.
    pub centred: &'a [(usize, Spelling)],
    /// Whether `Kernels::density_of_points` exists. The compiler emits it where one point cannot
    /// fill the lanes: recurrences and factorisations.
    pub points_in_lanes: bool,
    /// What the optimiser did, a readable line each.
    pub rewrites: &'a [&'a str],
}

/// What tells a model from an edited one.
#[derive(Debug)]
pub struct SourceInfo<'a> {
    /// The model and the definitions that it reaches, without comments or layout.
    pub text: &'a str,
    /// The paths of the Rust constants in `Bound::data`.
    pub constants: &'a [&'a str],
    /// Whether it calls an `extern fn`.
    pub calls_rust: bool,
}

impl SourceInfo<'_> {
    pub const EMPTY: Self = Self { text: "", constants: &[], calls_rust: false };
}

/// An extent: a constant plus multiples of dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Axis<'a> {
    pub constant: i64,
    /// Positions in `ModelInfo::dims`, with their multiples.
    pub dims: &'a [(usize, i64)],
}

impl Axis<'_> {
    /// The dimension that names this axis, if it is exactly one.
    pub fn dim(&self) -> Option<usize> {
        match (self.constant, self.dims) {
            (0, &[(dim, 1)]) => Some(dim),
            _ => None,
        }
    }
}

/// What an element is. Kernels hold every element as an `f64`, and a missing one as NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Real,
    Integer,
    Bool,
    /// An index into the dimension at this position.
    Index(usize),
}

#[derive(Debug)]
pub struct DataInfo<'a> {
    pub name: &'a str,
    pub element: Element,
    pub axes: &'a [Axis<'a>],
    /// Declared with `Option`.
    pub optional: bool,
    pub observed: bool,
}

#[derive(Debug)]
pub struct VariableInfo<'a> {
    pub name: &'a str,
    pub role: Role,
    pub element: Element,
    pub axes: &'a [Axis<'a>],
    /// How many trailing axes one event spans: 1 for multivariate rows and ordered vectors.
    pub event_axes: usize,
    /// The variables that its definition reads, through any locals but not through variables. A
    /// recurrence lists itself, and may list later variables.
    pub parents: &'a [usize],
    /// How many variables are wholly defined before its first piece: they are `0..earlier`, less
    /// those in `unfinished`.
    pub earlier: usize,
    pub unfinished: &'a [usize],
    /// Its share of the unconstrained coordinates.
    pub coordinates: Coordinates<'a>,
    pub treatment: Treatment,
    /// Whether `#[sum_to]` may cut its sum short.
    pub is_capped: bool,
    /// Whether its bounds depend on other unknowns, so that no fixed coordinates stand for a given value.
    pub has_moving_bounds: bool,
    /// A latent's `#[initval]`, or else the model's.
    pub start: Option<StartKind>,
    /// Whether it has a default start. If not, `moment` is a random draw.
    pub has_moment: bool,
    /// Whether forward sampling can draw it.
    pub draw: Drawable<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Latent,
    /// With `pinned`, prediction takes it from the trace and does not recompute it.
    Deterministic {
        pinned: bool,
    },
    /// Observed data, at this position in `ModelInfo::data`.
    Observed(usize),
}

/// How a fit finds the unknown elements of a latent, or the gaps in observed data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// A gradient moves its coordinates. A discrete unknown that is left so cannot be fitted.
    Moved,
    /// The density sums over its values, and `Kernels::draw_states` draws them.
    Summed,
    /// The density reads its values from `Bound::held`, and the sampler updates those.
    Gibbs,
    /// It is discrete and no term needs it, so its own sum is 1, and `Kernels::record` draws it.
    Drawn,
    /// The same, by the user's `#[generated]`.
    Generated,
}

impl Treatment {
    /// Whether each draw of a fit takes it afresh, given the sampler's position.
    pub fn is_drawn_afterwards(self) -> bool {
        matches!(self, Self::Summed | Self::Drawn | Self::Generated)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Coordinates<'a> {
    /// A deterministic, a variable that is not `Treatment::Moved`, or data whose gaps (if any) nothing
    /// depends on: their terms are dropped and `Kernels::record` draws them.
    None,
    /// A row-major block of this shape.
    Block(&'a [Axis<'a>]),
    /// A block of this shape, followed by the `K (K - 1) / 2` coordinates of a correlation matrix or
    /// its factor. For a covariance matrix, `K` is its side plus 1.
    Triangles(&'a [Axis<'a>], Axis<'a>),
    /// One for each missing element, in row-major order. Gradient samplers cannot move the gaps
    /// of discrete data, and must refuse them.
    Gaps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartKind {
    /// A value or an expression.
    Expression,
    Random,
    Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawable<'a> {
    Yes,
    /// Its distribution, named here, has no sampler.
    No(&'a str),
    /// It is bounded or ordered without renormalising, and the mass that is cut off depends on
    /// its parents: a forward draw is exact only if no ancestor is drawn with it.
    GivenParents,
}

#[derive(Debug)]
pub struct TermInfo<'a> {
    /// The statement as the user wrote it.
    pub text: &'a str,
    /// The left side of a `~`; `None` for a potential.
    pub variable: Option<usize>,
    /// The distribution's name; empty for a potential.
    pub distribution: &'a str,
    /// Whether any part of the distribution is the user's own.
    pub custom: bool,
    /// Whether the distribution is continuous but for some point masses.
    pub atoms: bool,
    /// Whether its values are 0 and 1.
    pub binary: bool,
    /// Whether the left side ranges over the whole circle.
    pub circular: bool,
    /// Whether the density has no finite integral.
    pub improper: bool,
    /// The variables that it reads, through any locals but not through variables.
    pub reads: &'a [usize],
}

pub const SOLVERS: [&str; 4] = ["ode", "root", "solve_system", "integral"];

/// A condition that a kernel may find broken.
#[derive(Debug)]
pub struct CheckInfo<'a> {
    /// A whole sentence, where `{0}`, `{1}` and so on stand for the reported numbers.
    pub message: &'a str,
    pub kind: CheckKind,
    /// Whether it is about the arguments of a distribution, and not about its support.
    pub of_arguments: bool,
    /// The solver that has failed, if that is what it tests, as a position in [`SOLVERS`].
    pub solver: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// The data or the values at a point are invalid.
    Invalid,
    /// From `validate` alone: forward sampling reads bound values of this observed variable, which
    /// are absent. It is an error only when a variable with it as a parent is computed.
    NeedsObserved(usize),
    /// From `validate` alone: the data is doubtful. With `fit_only`, prediction is not concerned.
    Warning { fit_only: bool },
    /// From `validate` alone: a sum over discrete unknowns cannot be done, so there is no density.
    CannotSum,
}
