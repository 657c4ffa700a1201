//! Checks a model by evaluating it symbolically, which also builds its IR.
//!
//! Functions and distributions are inlined as they are met, so types and axes are always those
//! of the actual use.

mod arguments;
mod call;
mod control;
mod dependence;
mod distribution;
mod elementwise_if;
mod expression;
mod header;
mod indexing;
mod inputs;
mod intrinsic;
mod linear_algebra;
mod pin;
mod restriction;
mod site;
mod statement;
mod support;
mod value;
mod variable;

use proc_macro2::TokenStream;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::{Diagnostics, Place};
use crate::ir::{Graph, Id, Kind, Order, Range};
use crate::model::{Class, Condition, Data, Inputs, Pin, Start, Term};
use crate::syntax::{self, Definition};
use value::Value;

pub use header::check;

/// Refuses a model whose inlined form would take minutes to compile.
const MAX_NODES: usize = 400_000;
const MAX_GRAPH_DEPTH: u32 = 1500;
/// Tokens tie checking to the Rust compiler's own thread, and so to its stack.
const MAX_INLINED_DEPTH: usize = 400;

pub type Namespace<'a> = FxHashMap<String, &'a Definition>;

/// The user's Rust that generated code refers to.
#[derive(Default)]
pub struct Links {
    pub constants: Vec<TokenStream>,
    pub externals: Vec<(syn::Path, usize)>,
}

/// Why evaluation stopped.
enum Stop {
    /// An error has been reported.
    Reported,
    /// The named distribution lacks a function that was called, which some callers can do without.
    Lacks(String, &'static str),
}

type Checked<T> = Result<T, Stop>;

struct Binding<'a> {
    name: String,
    /// `None` after an error in its definition.
    value: Option<Value<'a>>,
    mutable: bool,
}

/// Whose text is being evaluated.
#[derive(Clone, Copy)]
enum Origin {
    Model,
    UserItem,
    /// Errors go to this call in the user's text.
    Library(Place),
}

/// The statements of an open loop or branch, and the buffers that they need.
#[derive(Default)]
struct Frame {
    buffers: Vec<Id>,
    statements: Vec<Id>,
}

struct Checker<'a> {
    graph: Graph,
    diagnostics: &'a mut Diagnostics,
    library: &'a Namespace<'a>,
    user: &'a Namespace<'a>,

    bindings: Vec<Binding<'a>>,
    origin: Origin,
    calls: Vec<&'a Definition>,
    frames: Vec<Frame>,
    ranges: Vec<Range>,
    /// The variable for each depth of loop. Sharing them makes equal loops the same node.
    loop_variables: Vec<Id>,
    model_loops: Vec<&'a syntax::Loop>,
    branches: Vec<(Id, Place)>,
    /// How many expressions enclose the current statement.
    expression_depth: usize,
    /// The variable being drawn, while a `draw` is evaluated.
    stream: Option<usize>,
    /// Arrays with a name, which may be read again and so are not computed in place.
    named: FxHashSet<Id>,
    /// The bindings below this position are outside a closure, which cannot assign them.
    sealed: usize,
    /// How many expressions have been evaluated. Repeated ones take time but add no nodes.
    evaluations: usize,
    too_large: bool,

    dims: Vec<String>,
    data: Vec<Data>,
    used_data: FxHashSet<usize>,
    variables: Vec<variable::Draft<'a>>,
    default_start: Option<Start>,
    terms: Vec<Term>,
    conditions: Vec<Condition>,
    /// Expressions that must not depend on latents, with what to say if they do.
    must_be_fixed: Vec<(Id, Place, &'static str)>,
    samplers: Vec<String>,
    externals: Vec<String>,
    links: Links,
    pins: Vec<Pin>,
    inputs: FxHashMap<usize, Inputs>,
}

impl<'a> Checker<'a> {
    fn fail<T>(&mut self, place: impl Into<Place>, message: impl Into<String>) -> Checked<T> {
        let place = self.blame(place.into());
        let mut message = message.into();
        if let (Origin::Library(_), Some(inner)) = (self.origin, self.calls.last()) {
            message = format!("in `{}`: {message}", inner.name);
        }
        self.diagnostics.error(place, message);
        Err(Stop::Reported)
    }

    fn blame(&self, place: Place) -> Place {
        match self.origin {
            Origin::Library(call) => call,
            _ => place,
        }
    }

    fn in_library(&self) -> bool {
        matches!(self.origin, Origin::Library(_))
    }

    /// Turns a missing function of a distribution into an error.
    fn required<T>(&mut self, result: Checked<T>, place: Place) -> Checked<T> {
        match result {
            Err(Stop::Lacks(name, function)) => self.fail(place, format!("`{name}` has no `{function}`")),
            other => other,
        }
    }

    fn within_limits(&mut self, id: Option<Id>, place: Place) -> Checked<()> {
        if self.too_large {
            return Err(Stop::Reported);
        }
        let excess = if self.graph.node_count().max(self.evaluations) > MAX_NODES {
            format!("has over {MAX_NODES} operations")
        } else if id.is_some_and(|id| self.graph.depth(id) > MAX_GRAPH_DEPTH) {
            format!("has a chain of over {MAX_GRAPH_DEPTH} operations")
        } else if self.expression_depth > MAX_INLINED_DEPTH {
            format!("is over {MAX_INLINED_DEPTH} levels deep")
        } else {
            return Ok(());
        };
        self.too_large = true;
        let message = format!("with its functions inlined, the model {excess}; use a loop in place of repeated code");
        self.diagnostics.error(self.blame(place), message);
        Err(Stop::Reported)
    }

    /// Runs `body` where the locals now in scope can be read, but not assigned.
    fn sealing<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.sealed, self.bindings.len());
        let result = body(self);
        self.sealed = outer;
        result
    }

    fn bind(&mut self, name: String, value: Option<Value<'a>>, mutable: bool) {
        if let Some(Value::Tensor(tensor)) = &value {
            self.named.insert(tensor.node);
        }
        self.bindings.push(Binding { name, value, mutable });
    }

    fn frame(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn emit(&mut self, statement: Id) {
        self.frame().statements.push(statement);
    }

    fn check_statement(&mut self, class: Class, message: String, holds: Id, numbers: &[Id]) -> Id {
        let check = Kind::Check(self.conditions.len());
        if self.graph.as_bool(holds) != Some(true) {
            self.conditions.push(Condition { message, class });
        }
        let numbers = numbers.iter().map(|&number| self.graph.as_number(number));
        let arguments = [holds].into_iter().chain(numbers).collect();
        self.graph.make(check, arguments)
    }

    /// Asks for a condition to be checked when data is bound.
    fn expect(&mut self, class: Class, message: String, holds: Id, numbers: &[Id]) {
        let check = self.check_statement(class, message, holds, numbers);
        self.emit(check);
    }

    fn next_range(&mut self, start: Id, end: Id) -> Range {
        while self.loop_variables.len() <= self.ranges.len() {
            self.loop_variables.push(self.graph.variable());
        }
        Range { variable: self.loop_variables[self.ranges.len()], start, end }
    }

    /// Evaluates `body` inside a loop, and returns the loop's statements unemitted.
    fn collect_loop<T>(&mut self, range: Range, body: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        self.ranges.push(range);
        self.frames.push(Frame::default());
        let result = body(self);
        self.ranges.pop();
        (result, self.frames.pop().unwrap_or_default())
    }

    fn loop_statement(&mut self, range: Range, frame: Frame) -> Id {
        let body = self.graph.sequence(frame.statements);
        let body = self.graph.scope(&frame.buffers, body);
        self.graph.repeat(Order::Forward, range, body)
    }

    fn in_loop<T>(&mut self, range: Range, body: impl FnOnce(&mut Self) -> T) -> T {
        let (result, frame) = self.collect_loop(range, body);
        let statement = self.loop_statement(range, frame);
        self.emit(statement);
        result
    }

    /// Evaluates `body` at each index of `shape`.
    fn over_shape<T>(&mut self, shape: &[Id], body: impl FnOnce(&mut Self, &[Id]) -> T) -> T {
        let mut ranges = Vec::new();
        for &extent in shape {
            let zero = self.graph.int(0);
            let range = self.next_range(zero, extent);
            self.ranges.push(range);
            ranges.push(range);
        }
        self.frames.push(Frame::default());
        let indices: Vec<Id> = ranges.iter().map(|range| range.variable).collect();
        let result = body(self, &indices);
        self.ranges.truncate(self.ranges.len() - shape.len());
        let frame = self.frames.pop().unwrap_or_default();
        let statement = self.graph.sequence(frame.statements);
        let statement = self.graph.nest(&ranges, statement);
        self.emit(statement);
        result
    }

    fn in_branch<T>(&mut self, condition: Id, place: Place, body: impl FnOnce(&mut Self) -> T) -> T {
        self.branches.push((condition, place));
        self.frames.push(Frame::default());
        let result = body(self);
        self.branches.pop();
        let frame = self.frames.pop().unwrap_or_default();
        // A local that the branch assigns is read after it, so its buffers outlive the branch.
        self.frame().buffers.extend(frame.buffers);
        let statement = self.graph.sequence(frame.statements);
        let statement = self.graph.when(condition, statement);
        self.emit(statement);
        result
    }
}

/// Evaluates all of `results` before giving up, so that each reports its own mistakes.
fn all<T>(results: impl IntoIterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    results.into_iter().collect::<Vec<_>>().into_iter().collect()
}

/// Makes do without something that a distribution lacks.
fn optional<T>(result: Checked<T>) -> Checked<Option<T>> {
    match result {
        Err(Stop::Lacks(..)) => Ok(None),
        other => other.map(Some),
    }
}
