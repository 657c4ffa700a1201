//! Substitution, and other ways to take nodes apart and put them together again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Buffer, Graph, Id, Kind, Symbol, Type};

/// What a rewrite has already made of each node.
pub type Memo = FxHashMap<Id, Id>;

impl Graph {
    /// Replaces loop variables by integers, and local buffers by arrays or (if they have no axes)
    /// by scalars.
    pub fn substitute(&mut self, id: Id, pairs: &[(Id, Id)]) -> Id {
        let changed = pairs.iter().filter(|(from, to)| from != to);
        let by_symbol: Vec<_> = changed.filter_map(|&(from, to)| Some((self.symbol(from)?, to))).collect();
        self.substitute_symbols(id, &by_symbol, &mut Memo::default())
    }

    fn substitute_symbols(&mut self, id: Id, pairs: &[(Symbol, Id)], memo: &mut Memo) -> Id {
        let occurs = |graph: &Graph, symbol: &Symbol, id: Id| graph.free(id).binary_search(symbol).is_ok();
        if !pairs.iter().any(|(symbol, _)| occurs(self, symbol, id)) {
            return id;
        }
        if let Some(&done) = memo.get(&id) {
            return done;
        }
        let own = self.symbol(id);
        let result = if let Some(&(_, replacement)) = pairs.iter().find(|pair| Some(pair.0) == own) {
            match self.kind(id) {
                Kind::Buffer(..) if self.ty(replacement) != Type::Array => {
                    let replacement = self.as_number(replacement);
                    self.intern(Kind::Build, vec![replacement])
                }
                _ => replacement,
            }
        } else {
            let (kind, mut arguments) = self.parts(id);
            let (bound, last) = (kind.bindings(arguments.len()), arguments.len() - 1);
            let mut inner = pairs.to_vec();
            for argument in &mut arguments[..bound] {
                let binding = *argument;
                inner.retain(|pair| Some(pair.0) != self.symbol(binding));
                let shape = self.arguments(binding).to_vec();
                let shape: Vec<Id> = shape.iter().map(|&e| self.substitute_symbols(e, pairs, memo)).collect();
                let captures = pairs.iter().any(|(from, to)| occurs(self, from, id) && self.uses(*to, binding));
                *argument = match (self.kind(binding).clone(), captures) {
                    (Kind::Variable(_), true) => self.variable(),
                    (_, true) => self.local(&shape),
                    (same, false) => self.intern(same, shape),
                };
                if captures {
                    inner.extend(self.symbol(binding).map(|old| (old, *argument)));
                }
            }
            for (position, argument) in arguments.iter_mut().enumerate().skip(bound) {
                *argument = if position == last && inner != pairs {
                    self.substitute_symbols(*argument, &inner, &mut Memo::default())
                } else {
                    self.substitute_symbols(*argument, pairs, memo)
                };
            }
            self.make(kind, arguments)
        };
        memo.insert(id, result);
        result
    }

    /// The same loop, array or scope, with new symbols in place of any that are `taken`.
    pub fn avoid(&mut self, id: Id, taken: impl Fn(Symbol) -> bool) -> (Kind, Vec<Id>) {
        let (kind, mut arguments) = self.parts(id);
        let last = arguments.len() - 1;
        for position in 0..kind.bindings(arguments.len()) {
            let old = arguments[position];
            if self.symbol(old).is_some_and(&taken) {
                let shape = self.shape(old);
                let new = if self.ty(old) == Type::Array { self.local(&shape) } else { self.variable() };
                arguments[position] = new;
                arguments[last] = self.substitute(arguments[last], &[(old, new)]);
            }
        }
        (kind, arguments)
    }

    /// The node with `change` applied to each argument.
    pub fn map(&mut self, id: Id, mut change: impl FnMut(&mut Self, Id) -> Id) -> Id {
        let (kind, mut arguments) = self.parts(id);
        arguments.iter_mut().for_each(|argument| *argument = change(self, *argument));
        if arguments == self.arguments(id) { id } else { self.make(kind, arguments) }
    }

    /// Applies `rule` to every node, arguments first.
    pub fn transform(&mut self, id: Id, memo: &mut Memo, rule: &mut dyn FnMut(&mut Self, Id) -> Id) -> Id {
        if let Some(&done) = memo.get(&id) {
            return done;
        }
        let rebuilt = self.map(id, |graph, argument| graph.transform(argument, memo, rule));
        let result = rule(self, rebuilt);
        memo.insert(id, result);
        result
    }

    /// Applies `rule` to the statements that hold no others, keeping the control flow around them.
    pub fn map_leaves(&mut self, statement: Id, rule: &mut dyn FnMut(&mut Self, Id) -> Id) -> Id {
        let (kind, mut arguments) = self.parts(statement);
        let first = match kind {
            Kind::Sequence => 0,
            Kind::For(_) | Kind::When | Kind::Scope => arguments.len() - 1,
            _ => return rule(self, statement),
        };
        arguments[first..].iter_mut().for_each(|inner| *inner = self.map_leaves(*inner, rule));
        if kind == Kind::Scope && self.is_nothing(arguments[first]) {
            return arguments[first];
        }
        self.make(kind, arguments)
    }

    /// Every node that `root` holds, itself included, once each.
    pub fn reachable(&self, root: Id) -> Vec<Id> {
        self.reachable_from(vec![root])
    }

    /// The same for several roots, of which no two are alike.
    pub fn reachable_from(&self, roots: Vec<Id>) -> Vec<Id> {
        let (mut seen, mut found) = (FxHashSet::from_iter(roots.iter().copied()), roots);
        let mut next = 0;
        while next < found.len() {
            found.extend(self.arguments(found[next]).iter().filter(|&&inner| seen.insert(inner)));
            next += 1;
        }
        found
    }

    /// The buffers that a statement writes.
    pub fn written(&self, statement: Id) -> Vec<Buffer> {
        let arguments = self.arguments(statement);
        match self.kind(statement) {
            Kind::Write(_) => match *self.kind(arguments[0]) {
                Kind::Buffer(buffer, _) => vec![buffer],
                _ => Vec::new(),
            },
            Kind::Check(_) => vec![Buffer::Failures],
            Kind::Sequence => arguments.iter().flat_map(|&inner| self.written(inner)).collect(),
            Kind::For(_) | Kind::When | Kind::Scope => self.written(self.body(statement)),
            _ => Vec::new(),
        }
    }

    /// The local buffers that a statement writes and does not itself declare.
    pub fn written_locals(&self, statement: Id) -> Vec<Symbol> {
        let written = self.written(statement);
        let free = self.free(statement).iter().copied();
        free.filter(|&symbol| written.contains(&Buffer::Local(symbol))).collect()
    }

    /// The part of a statement that writes `wanted`, with the inner buffers which that part reads.
    pub fn slice(&mut self, statement: Id, wanted: &[Buffer]) -> Id {
        let (kind, mut arguments) = self.parts(statement);
        match kind {
            Kind::Write(_) | Kind::Check(_) if wanted.contains(&self.written(statement)[0]) => statement,
            Kind::Sequence => {
                let parts = arguments.iter().map(|&inner| self.slice(inner, wanted)).collect();
                self.sequence(parts)
            }
            Kind::For(_) | Kind::When => {
                let last = arguments.len() - 1;
                arguments[last] = self.slice(arguments[last], wanted);
                self.make(kind, arguments)
            }
            Kind::Scope => {
                let (body, mut kept) = (self.body(statement), Vec::new());
                let declared = &arguments[..arguments.len() - 1];
                loop {
                    let own = kept.iter().filter_map(|&buffer| self.symbol(buffer).map(Buffer::Local));
                    let wanted: Vec<Buffer> = wanted.iter().copied().chain(own).collect();
                    let part = self.slice(body, &wanted);
                    let used: Vec<Id> = declared.iter().copied().filter(|&b| self.uses(part, b)).collect();
                    if used == kept {
                        return self.scope(&kept, part);
                    }
                    kept = used;
                }
            }
            _ => self.nothing(),
        }
    }
}
