//! The intermediate representation: one graph of shared, typed nodes.
//!
//! Expressions are pure, and equal ones are the same node, so common subexpressions need no pass.
//! Statements write buffers, each element once (or by accumulation) before it is read. Nothing
//! here says where a value is computed or in which lanes: that is for `schedule`.

mod build;
pub mod loops;
mod node;
mod objective;
#[cfg(test)]
pub mod print;
mod problem;
pub mod profile;
mod purify;
mod rewrite;
mod simplify;
mod steps;
#[cfg(test)]
pub mod verify;
mod watcher;

use rustc_hash::FxHashMap;

pub use build::Range;
pub use node::{Buffer, Id, Kind, Op, Order, Reduction, Routine, Setting, Symbol, Type, Write};
pub use objective::Objective;
pub use problem::{Limits, Method, Problem};
pub use purify::purify;
pub use rewrite::Memo;
pub use steps::Step;
pub use watcher::Watcher;

/// A runtime function of reals.
#[derive(Clone)]
pub struct Primitive {
    pub name: String,
    /// Scalar buffers that stand for the arguments, and the partial derivatives in terms of them. It is
    /// `None` for one that only derivatives and draws use.
    pub derivative: Option<(Vec<Id>, Vec<Id>)>,
}

#[derive(Clone)]
struct Node {
    kind: Kind,
    arguments: Vec<Id>,
    ty: Type,
    /// The symbols that it uses and does not bind, in order.
    free: Vec<Symbol>,
    facts: Facts,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// It reads an input of the kernel other than the bound data.
    varies: bool,
    /// It holds a loop, a division or a transcendental function.
    costly: bool,
    /// The number of operations in it as a tree, up to `u16::MAX`.
    size: u16,
    depth: u32,
}

#[derive(Clone, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<(Kind, Vec<Id>), Id>,
    symbol_is_buffer: Vec<bool>,
    versions: u32,
    /// The variable for each depth of loop in the source. Sharing them makes equal loops the same node.
    loop_variables: Vec<Id>,
    pub primitives: Vec<Primitive>,
    problems: Vec<Problem>,
}

impl Graph {
    pub fn kind(&self, id: Id) -> &Kind {
        &self.node(id).kind
    }

    pub fn arguments(&self, id: Id) -> &[Id] {
        &self.node(id).arguments
    }

    pub fn parts(&self, id: Id) -> (Kind, Vec<Id>) {
        (self.kind(id).clone(), self.arguments(id).to_vec())
    }

    pub fn ty(&self, id: Id) -> Type {
        self.node(id).ty
    }

    pub fn free(&self, id: Id) -> &[Symbol] {
        &self.node(id).free
    }

    /// Whether `id` uses `binding`, a loop variable or a local buffer.
    pub fn uses(&self, id: Id, binding: Id) -> bool {
        self.symbol(binding).is_some_and(|symbol| self.free(id).binary_search(&symbol).is_ok())
    }

    pub fn reads_locals(&self, id: Id) -> bool {
        self.free(id).iter().any(|&symbol| self.is_buffer(symbol))
    }

    /// Whether it reads an input of the kernel other than the bound data.
    pub fn varies(&self, id: Id) -> bool {
        self.node(id).facts.varies
    }

    /// Whether it depends on nothing but bound data and loop variables.
    pub fn is_data(&self, id: Id) -> bool {
        !self.node(id).facts.varies && !self.reads_locals(id)
    }

    pub fn is_costly(&self, id: Id) -> bool {
        self.node(id).facts.costly
    }

    pub fn size(&self, id: Id) -> usize {
        self.node(id).facts.size.into()
    }

    pub fn depth(&self, id: Id) -> u32 {
        self.node(id).facts.depth
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_buffer(&self, symbol: Symbol) -> bool {
        self.symbol_is_buffer[symbol.0 as usize]
    }

    pub fn symbol(&self, id: Id) -> Option<Symbol> {
        match *self.kind(id) {
            Kind::Variable(symbol) | Kind::Buffer(Buffer::Local(symbol), _) => Some(symbol),
            _ => None,
        }
    }

    pub fn as_real(&self, id: Id) -> Option<f64> {
        match *self.kind(id) {
            Kind::Real(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn as_int(&self, id: Id) -> Option<i64> {
        match *self.kind(id) {
            Kind::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_bool(&self, id: Id) -> Option<bool> {
        match *self.kind(id) {
            Kind::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// The arguments of `id` if it is this operation.
    pub fn as_op<const N: usize>(&self, id: Id, op: Op) -> Option<[Id; N]> {
        (*self.kind(id) == Kind::Op(op)).then(|| self.arguments(id).try_into().ok())?
    }

    /// The last argument: what a loop, scope, `When` or `Build` holds.
    pub fn body(&self, id: Id) -> Id {
        let arguments = self.arguments(id);
        arguments[arguments.len() - 1]
    }

    fn node(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }

    fn fresh_symbol(&mut self, buffer: bool) -> Symbol {
        self.symbol_is_buffer.push(buffer);
        Symbol(self.symbol_is_buffer.len() as u32 - 1)
    }

    /// The node as given, with no simplification.
    fn intern(&mut self, kind: Kind, arguments: Vec<Id>) -> Id {
        let key = (kind, arguments);
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let (kind, arguments) = key.clone();
        let id = Id(self.nodes.len() as u32);
        let ty = self.type_of(&kind, &arguments);
        let free = self.free_of(&kind, &arguments);
        let facts = self.facts_of(&kind, &arguments);
        self.nodes.push(Node { kind, arguments, ty, free, facts });
        self.known.insert(key, id);
        id
    }

    fn type_of(&self, kind: &Kind, arguments: &[Id]) -> Type {
        match kind {
            Kind::Real(_) | Kind::Index | Kind::Reduce(_) | Kind::Setting(Setting::Jitter(_)) => Type::Real,
            Kind::Bool(_) | Kind::Setting(Setting::Needed(_) | Setting::ExtentsAreKnown | Setting::HasDuals) => {
                Type::Bool
            }
            Kind::Int(_) | Kind::Dim(_) | Kind::Variable(_) | Kind::Affine(..) => Type::Int,
            Kind::Length | Kind::Setting(_) => Type::Int,
            Kind::If => self.ty(arguments[1]),
            Kind::Op(Op::Mul | Op::Max | Op::Min) => self.ty(arguments[0]),
            Kind::Op(Op::Quotient | Op::ToInt | Op::Count) => Type::Int,
            Kind::Op(Op::Less | Op::LessEqual | Op::Equal | Op::Nonzero) => Type::Bool,
            Kind::Op(Op::And | Op::Or | Op::Not) => Type::Bool,
            Kind::Op(_) => Type::Real,
            Kind::Buffer(..) | Kind::Build | Kind::List(_) | Kind::Call(_) | Kind::Result(_) => Type::Array,
            _ => Type::Statement,
        }
    }

    fn free_of(&self, kind: &Kind, arguments: &[Id]) -> Vec<Symbol> {
        let bound = &arguments[..kind.bindings(arguments.len())];
        let mut free = Vec::new();
        if let Kind::Variable(symbol) | Kind::Buffer(Buffer::Local(symbol), _) = *kind {
            free.push(symbol);
        }
        for (position, &argument) in arguments.iter().enumerate() {
            let sees_bindings = position < bound.len() || position + 1 == arguments.len();
            for &symbol in self.free(argument) {
                if !(sees_bindings && bound.iter().any(|&b| self.symbol(b) == Some(symbol))) {
                    free.push(symbol);
                }
            }
        }
        if arguments.len() > 1 || matches!(kind, Kind::Buffer(..)) {
            free.sort_unstable();
            free.dedup();
        }
        free
    }

    fn facts_of(&self, kind: &Kind, arguments: &[Id]) -> Facts {
        let mut facts = Facts {
            varies: match kind {
                Kind::Buffer(Buffer::Local(_) | Buffer::Data(_) | Buffer::Cache(_), _) => false,
                Kind::Buffer(..) | Kind::Setting(_) | Kind::Op(Op::Draw { .. }) => true,
                _ => false,
            },
            costly: kind.is_costly(),
            size: u16::from(matches!(kind, Kind::Op(_) | Kind::If | Kind::Reduce(_))),
            depth: 0,
        };
        for &argument in arguments {
            let (inner, ty) = (self.node(argument).facts, self.ty(argument));
            facts.varies |= inner.varies;
            facts.depth = facts.depth.max(inner.depth + 1);
            // An array is computed once, however often its elements are read.
            if ty != Type::Array {
                facts.costly |= inner.costly;
                facts.size = facts.size.saturating_add(inner.size);
            }
        }
        facts
    }
}

impl Kind {
    /// How many of its leading arguments it binds, in its last one.
    pub fn bindings(&self, arguments: usize) -> usize {
        match self {
            Kind::Reduce(_) | Kind::For(_) => 1,
            Kind::Build => arguments / 2,
            Kind::Scope => arguments - 1,
            Kind::Iterate => arguments / 2 - 1,
            _ => 0,
        }
    }

    pub fn is_costly(&self) -> bool {
        use Op::{Div, Draw, Exp, External, Ln, Ln1p, Primitive, Sqrt};
        matches!(
            self,
            Kind::Reduce(_) | Kind::Op(Div | Sqrt | Exp | Ln | Ln1p | Primitive(_) | External { .. } | Draw { .. })
        )
    }
}
