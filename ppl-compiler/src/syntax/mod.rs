//! The syntax tree of a `model!` block, of a module of `library!`, and of the built-in library.

mod expression;
mod foreign;
pub mod imports;
mod item;
pub mod library;
pub mod module;
mod print;
mod require;
pub mod source;
mod statement;
mod tuple;
mod walk;

use proc_macro2::{Ident, TokenStream};

use crate::diagnostics::Place;

pub use expression::NOT_RUST;
pub use item::{MAX_BRACKETS, METHODS, parse, split_items};
pub use walk::Visit;

#[derive(Default)]
pub struct Items {
    pub models: Vec<Model>,
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
}

/// `use path as name;`
pub struct Import {
    pub path: syn::Path,
    pub name: Ident,
}

pub struct Model {
    /// Doc comments and other attributes that pass through to the generated type.
    pub passed_on: TokenStream,
    pub attributes: Vec<Attribute>,
    pub visibility: syn::Visibility,
    pub name: Ident,
    pub dims: Vec<Ident>,
    pub data: Vec<Parameter>,
    pub body: Block,
}

/// Something that a model can call.
pub struct Definition {
    pub name: Ident,
    pub public: bool,
    /// The block whose names it sees: 0 for the one being compiled, and then the modules that it imports.
    pub home: usize,
    /// What other libraries call it, for the hint that a user of those gets.
    pub other_names: Vec<String>,
    pub dims: Vec<Ident>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: Body,
}

pub enum Body {
    Function(Block),
    Distribution(Distribution),
    Submodel(Block),
    /// A runtime function of the same name, with its partial derivatives if it has any.
    Primitive(Option<Vec<Expr>>),
    /// A runtime sampler of the same name.
    Random,
    /// The user's Rust function, which returns its own partial derivatives.
    External(syn::Path),
}

#[derive(Default)]
pub struct Distribution {
    pub requirements: Vec<Expr>,
    pub support: Option<Expr>,
    pub traits: Vec<Trait>,
    pub may_be_infinite: Vec<Ident>,
    pub shared: Vec<Statement>,
    pub methods: Vec<Method>,
}

/// What a distribution declares of itself, so that no pass needs to know its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// It is continuous but for some point masses.
    Atoms,
    /// Its values are 0 and 1, whatever its arguments, so they fit a `bool`.
    Binary,
    /// Its density has no finite integral.
    Improper,
    /// It is the normal distribution.
    Gaussian,
    /// Its elements are values at points, so a prediction at other points is conditional on the fit's.
    Process,
}

pub struct Method {
    pub name: Ident,
    pub parameter: Option<Ident>,
    pub body: Block,
}

pub struct Parameter {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    pub ty: Type,
    pub broadcast: Option<Broadcast>,
}

/// `#[broadcast(D)]`: an argument may lack the parameter's axis `D`.
pub struct Broadcast {
    pub dim: Ident,
    pub axis: usize,
    /// The type of such an argument.
    pub short: Type,
}

/// `name<argument>` inside arrays of `axes`, outermost first.
pub struct Type {
    pub axes: Vec<Expr>,
    pub optional: bool,
    pub name: Ident,
    pub argument: Option<Ident>,
    /// The parts of a tuple, whose `name` says only that it is one.
    pub parts: Vec<Type>,
    pub place: Place,
}

/// What a `let` binds.
pub enum Pattern {
    Name { name: Ident, mutable: bool },
    Ignored,
    Tuple(Vec<Pattern>, Place),
}

pub struct Attribute {
    pub name: Ident,
    pub arguments: Vec<Expr>,
}

pub struct Block {
    pub statements: Vec<Statement>,
    pub value: Option<Box<Expr>>,
    pub place: Place,
}

pub enum Statement {
    Let {
        pattern: Pattern,
        pinned: bool,
        ty: Option<Type>,
        value: Expr,
    },
    Declare(Target),
    Sample(Target, Expr),
    Assign(Target, Option<Binary>, Expr),
    For(Loop),
    If(Box<Branch>),
    /// A statement under `#[solver(..)]`.
    Tuned(Attribute, Box<Statement>),
    Require(Require),
    /// A statement that did not parse, with the names that it seemed to define.
    Broken(Vec<Ident>),
}

pub struct Target {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    pub indices: Vec<Expr>,
    pub ty: Option<Type>,
    pub place: Place,
}

/// `require condition, "message", numbers..;`
pub struct Require {
    pub condition: Expr,
    /// It has a `{}` for each of `numbers`.
    pub message: String,
    pub numbers: Vec<Expr>,
}

pub struct Loop {
    pub variable: Ident,
    pub range: Expr,
    pub body: Block,
}

pub struct Branch {
    pub condition: Expr,
    pub then: Block,
    pub otherwise: Option<Block>,
}

pub struct Expr {
    pub kind: ExprKind,
    pub place: Place,
}

pub enum ExprKind {
    Real(f64),
    Int(i64),
    Bool(bool),
    Name(Ident),
    /// A Rust path with more than one segment.
    Path(syn::Path),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    Call(Ident, Vec<Expr>),
    /// `module::name(arguments)`
    Imported(Ident, Ident, Vec<Expr>),
    /// The receiver is the first argument.
    Method(Ident, Vec<Expr>),
    /// `name = value` among arguments.
    Keyword(Ident, Box<Expr>),
    Field(Box<Expr>, Ident),
    Tuple(Vec<Expr>),
    /// `pair.0`
    Part(Box<Expr>, usize),
    Index(Box<Expr>, Box<Expr>),
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        inclusive: bool,
    },
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    /// One with several parameters is a closure of the first, whose body is a closure of the rest.
    Closure(Ident, Box<Expr>),
    Cast(Box<Expr>, Ident),
    If(Box<Branch>),
    Block(Block),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    LessEqual,
    GreaterEqual,
    Less,
    Greater,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl Binary {
    pub fn symbol(self) -> &'static str {
        ["||", "&&", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%"][self as usize]
    }

    fn precedence(self) -> u8 {
        match self {
            Binary::Or => 1,
            Binary::And => 2,
            Binary::Add | Binary::Sub => 4,
            Binary::Mul | Binary::Div | Binary::Rem => 5,
            _ => 3,
        }
    }
}

impl Definition {
    /// Whether it is an `extern fn` that gives an array.
    pub fn derives_data(&self) -> bool {
        matches!(self.body, Body::External(_)) && self.result.as_ref().is_some_and(|ty| !ty.axes.is_empty())
    }
}

impl Type {
    fn named(name: Ident) -> Self {
        Type { axes: Vec::new(), optional: false, place: (&name).into(), name, argument: None, parts: Vec::new() }
    }
}

impl Pattern {
    /// Each name that it binds, and whether that is mutable.
    pub fn names(&self) -> Vec<(&Ident, bool)> {
        match self {
            Pattern::Name { name, mutable } => vec![(name, *mutable)],
            Pattern::Ignored => Vec::new(),
            Pattern::Tuple(parts, _) => parts.iter().flat_map(Pattern::names).collect(),
        }
    }
}

impl Expr {
    pub fn name(&self) -> Option<&Ident> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

/// Whether a name that nothing defines would be taken for a Rust constant.
pub fn is_in_capitals(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

/// An identifier as the user means it: `r#type` is `type`.
pub fn text(name: &Ident) -> String {
    let text = name.to_string();
    text.strip_prefix("r#").map_or_else(|| text.clone(), str::to_owned)
}
