//! Prints the IR as pseudo-code.
//!
//! Loop variables are `i0`, `i1`, .. and local buffers `b0`, `b1`, .., in order of appearance. An array,
//! or an expression that is used twice, is named `%0`, `%1`, .. on a line before its first use.

use rustc_hash::FxHashMap;

use super::{Buffer, Graph, Id, Kind, Op, Order, Symbol, Type, Write};

/// What the graph alone cannot name.
pub trait Names {
    fn dim(&self, dim: usize) -> String;
    /// `None` for a local buffer that is no variable's.
    fn buffer(&self, buffer: Buffer) -> Option<String>;
    /// A `~` or a potential, given a way to print its expressions.
    fn site(&self, term: usize, print: &mut dyn FnMut(Id) -> String) -> String;
}

struct Printer<'a> {
    graph: &'a Graph,
    names: &'a dyn Names,
    uses: FxHashMap<Id, usize>,
    named: FxHashMap<Id, String>,
    symbols: Vec<Symbol>,
    depth: usize,
    text: String,
}

pub fn print(graph: &Graph, statement: Id, names: &dyn Names) -> String {
    let mut uses = FxHashMap::default();
    for node in graph.reachable(statement) {
        graph.arguments(node).iter().for_each(|&argument| *uses.entry(argument).or_default() += 1);
    }
    let (named, symbols, depth, text) = Default::default();
    let mut printer = Printer { graph, names, uses, named, symbols, depth, text };
    printer.statement(statement);
    printer.text
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn block(&mut self, head: &str, body: Id) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        self.statement(body);
        self.depth -= 1;
        self.line("}");
    }

    fn list(&mut self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.bare(id)).collect::<Vec<_>>().join(", ")
    }

    fn range(&mut self, arguments: &[Id]) -> String {
        format!("{} in {}..{}", self.value(arguments[0]), self.value(arguments[1]), self.value(arguments[2]))
    }

    fn element(&mut self, array: Id, index: &[Id]) -> String {
        let array = self.value(array);
        if index.is_empty() { array } else { format!("{array}[{}]", self.list(index)) }
    }

    fn declarations(&mut self, buffers: &[Id]) -> String {
        let declare = |&buffer: &Id| self.element(buffer, self.graph.arguments(buffer));
        buffers.iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    fn statement(&mut self, id: Id) {
        let (kind, arguments) = self.graph.parts(id);
        let head = match kind {
            Kind::Sequence => return arguments.iter().for_each(|&inner| self.statement(inner)),
            Kind::Scope => format!("with {}", self.declarations(&arguments[..arguments.len() - 1])),
            Kind::For(Order::Backward) => format!("for {} backwards", self.range(&arguments)),
            Kind::For(_) => format!("for {}", self.range(&arguments)),
            Kind::When => format!("when {}", self.bare(arguments[0])),
            _ => {
                let line = self.leaf(&kind, &arguments);
                return self.line(&line);
            }
        };
        self.block(&head, self.graph.body(id));
    }

    fn leaf(&mut self, kind: &Kind, arguments: &[Id]) -> String {
        match *kind {
            Kind::Write(mode) => {
                let operator = match mode {
                    Write::Set => "=",
                    Write::Add => "+=",
                    Write::AddLog => "+= ln",
                    Write::Max => "max=",
                    Write::First => "first=",
                };
                format!("{} {operator} {}", self.element(arguments[0], &arguments[2..]), self.bare(arguments[1]))
            }
            Kind::Check(_) => format!("check {}", self.bare(arguments[0])),
            Kind::Site(term) => self.names.site(term, &mut |id| self.bare(id)),
            _ => format!("publish {}", self.list(arguments)),
        }
    }

    /// Without the brackets that an operand would need.
    fn bare(&mut self, id: Id) -> String {
        let text = self.value(id);
        if text.starts_with('(') { text[1..text.len() - 1].to_owned() } else { text }
    }

    fn value(&mut self, id: Id) -> String {
        if let Some(name) = self.named.get(&id) {
            return name.clone();
        }
        let (kind, arguments) = self.graph.parts(id);
        if kind == Kind::Scope {
            let name = self.name(id);
            let head = format!("{name} = with {}", self.declarations(&arguments[..arguments.len() - 1]));
            self.block(&head, self.graph.body(id));
            return name;
        }
        let text = self.expression(&kind, &arguments);
        let is_shared = self.uses.get(&id).is_some_and(|&uses| uses > 1) && self.graph.size(id) > 0;
        let is_array = self.graph.ty(id) == Type::Array && !matches!(kind, Kind::Buffer(..) | Kind::Result(_));
        if !is_shared && !is_array {
            return text;
        }
        let name = self.name(id);
        let text = if text.starts_with('(') { &text[1..text.len() - 1] } else { &text };
        self.line(&format!("{name} = {text}"));
        name
    }

    fn name(&mut self, id: Id) -> String {
        let name = format!("%{}", self.named.len());
        self.named.insert(id, name.clone());
        name
    }

    fn symbol(&mut self, symbol: Symbol) -> String {
        if !self.symbols.contains(&symbol) {
            self.symbols.push(symbol);
        }
        let is_buffer = self.graph.is_buffer(symbol);
        let mut alike = self.symbols.iter().filter(|&&other| self.graph.is_buffer(other) == is_buffer);
        format!("{}{}", if is_buffer { 'b' } else { 'i' }, alike.position(|&other| other == symbol).unwrap_or(0))
    }

    fn expression(&mut self, kind: &Kind, arguments: &[Id]) -> String {
        match *kind {
            Kind::Real(bits) => format!("{:?}", f64::from_bits(bits)),
            Kind::Int(value) => value.to_string(),
            Kind::Bool(value) => value.to_string(),
            Kind::Dim(dim) => self.names.dim(dim),
            Kind::Variable(symbol) => self.symbol(symbol),
            Kind::Buffer(buffer, _) => match (self.names.buffer(buffer), buffer) {
                (Some(name), _) => name,
                (None, Buffer::Local(symbol)) => self.symbol(symbol),
                (None, _) => format!("{buffer:?}").to_lowercase(),
            },
            Kind::Affine(ref multiples, constant) => {
                let term = |(&id, &times): (&Id, &i64)| match times {
                    1 => self.value(id),
                    _ => format!("{times} * {}", self.value(id)),
                };
                let mut terms: Vec<String> = arguments.iter().zip(multiples).map(term).collect();
                terms.extend((constant != 0).then(|| constant.to_string()));
                format!("({})", terms.join(" + ").replace("+ -", "- "))
            }
            Kind::Op(op) => self.operation(op, arguments),
            Kind::If => {
                let [condition, then, otherwise] = [0, 1, 2].map(|at| self.bare(arguments[at]));
                format!("(if {condition} then {then} else {otherwise})")
            }
            Kind::Index => self.element(arguments[0], &arguments[1..]),
            Kind::Reduce(reduction) => {
                let name = format!("{reduction:?}").to_lowercase();
                format!("{name}({}: {})", self.range(arguments), self.bare(arguments[3]))
            }
            Kind::Build => {
                let (variables, shape) = arguments[..arguments.len() - 1].split_at(arguments.len() / 2);
                let (variables, shape) = (self.list(variables), self.list(shape));
                format!("array({variables} in {shape}: {})", self.bare(arguments[arguments.len() - 1]))
            }
            Kind::List(_) => format!("[{}]", self.list(arguments)),
            Kind::Result(position) => format!("{}.{position}", self.value(arguments[0])),
            Kind::Call(routine) => format!("{}({})", format!("{routine:?}").to_lowercase(), self.list(arguments)),
            Kind::Setting(setting) => format!("{setting:?}").to_lowercase(),
            _ => format!("{}({})", format!("{kind:?}").to_lowercase(), self.list(arguments)),
        }
    }

    fn operation(&mut self, op: Op, arguments: &[Id]) -> String {
        let operator = match op {
            Op::Add => "+",
            Op::Sub => "-",
            Op::Mul => "*",
            Op::Div => "/",
            Op::Less => "<",
            Op::LessEqual => "<=",
            Op::Equal => "==",
            Op::And => "&&",
            Op::Or => "||",
            Op::Neg => return format!("-{}", self.value(arguments[0])),
            Op::Not => return format!("!{}", self.value(arguments[0])),
            Op::Primitive(at) => return format!("{}({})", self.graph.primitives[at].name, self.list(arguments)),
            Op::Draw { .. } => return format!("draw({})", self.list(arguments)),
            _ => return format!("{}({})", format!("{op:?}").to_lowercase(), self.list(arguments)),
        };
        format!("({} {operator} {})", self.value(arguments[0]), self.value(arguments[1]))
    }
}
