//! Makes a problem stand alone, with a parameter for each value that it reads from around it.
//!
//! Each number among the arguments that depends on a latent costs a set of slopes, so there should be few.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Id, Kind, Limits, Op, Problem, Symbol, Type};

/// The solve of a problem whose only parameters so far stand for `given`.
pub(super) fn solve(graph: &mut Graph, problem: &Problem, given: &[Id]) -> Id {
    // `[a - b, a, b]` has fewer latents than results, and `a * b * c` more.
    let both = [false, true].map(|opens_arithmetic| Capture::of(graph, problem, given, opens_arithmetic));
    let moving = |arguments: &[Id]| arguments.iter().filter(|&&argument| !graph.is_data(argument)).count();
    let [whole, opened] = both;
    let (problem, arguments) = if moving(&opened.1) < moving(&whole.1) { opened } else { whole };
    graph.solve(problem, &arguments)
}

struct Capture<'a> {
    graph: &'a mut Graph,
    opens_arithmetic: bool,
    parameters: Vec<Id>,
    arguments: Vec<Id>,
    done: FxHashMap<(Id, Vec<Symbol>), Id>,
    /// The parts of arrays, by the indices that are fixed.
    parts: FxHashMap<(Id, Vec<Option<Id>>), Id>,
}

impl Capture<'_> {
    fn of(graph: &mut Graph, problem: &Problem, given: &[Id], opens_arithmetic: bool) -> (Problem, Vec<Id>) {
        let own = Vec::from_iter([problem.scalar, problem.vector].into_iter().filter_map(|own| graph.symbol(own)));
        // The places of `given` come first, although their extents may be parameters too.
        let (parameters, arguments, (done, parts)) = (given.to_vec(), given.to_vec(), Default::default());
        let mut capture = Capture { graph, opens_arithmetic, parameters, arguments, done, parts };
        for (position, &argument) in given.iter().enumerate() {
            capture.parameters[position] = capture.stand_in(argument);
        }
        let [vector, body, start] =
            [problem.vector, problem.body, problem.start].map(|array| capture.elements(array, &own));
        let Limits { rtol, atol, max_steps } = problem.limits;
        let [first, second, rtol, atol, max_steps] =
            [problem.ends[0], problem.ends[1], rtol, atol, max_steps].map(|id| capture.visit(id, &own));
        let (parameters, limits) = (capture.parameters, Limits { rtol, atol, max_steps });
        (
            Problem { parameters, vector, body, start, ends: [first, second], limits, ..problem.clone() },
            capture.arguments,
        )
    }

    /// A list is not taken whole, since some of its elements may be data.
    fn elements(&mut self, id: Id, inner: &[Symbol]) -> Id {
        if matches!(self.graph.kind(id), Kind::List(_)) { self.descend(id, inner) } else { self.visit(id, inner) }
    }

    /// `inner` has the symbols that are bound within the problem.
    fn visit(&mut self, id: Id, inner: &[Symbol]) -> Id {
        let inner = Vec::from_iter(self.graph.free(id).iter().copied().filter(|symbol| inner.contains(symbol)));
        if let Some(&done) = self.done.get(&(id, inner.clone())) {
            return done;
        }
        let result = match self.graph.kind(id) {
            Kind::Real(_) | Kind::Int(_) | Kind::Bool(_) | Kind::Dim(_) => id,
            Kind::Index if !inner.is_empty() => self.read(id, &inner),
            _ if !inner.is_empty() || self.is_opened(id) => self.descend(id, &inner),
            _ => self.parameter(id),
        };
        self.done.insert((id, inner), result);
        result
    }

    fn is_opened(&self, id: Id) -> bool {
        match self.graph.kind(id) {
            Kind::Affine(..) | Kind::Op(Op::Neg) => true,
            Kind::Op(Op::Add | Op::Sub | Op::Mul | Op::Div) => self.opens_arithmetic && !self.graph.is_data(id),
            _ => self.graph.ty(id) == Type::Statement,
        }
    }

    fn descend(&mut self, id: Id, inner: &[Symbol]) -> Id {
        let (kind, mut arguments) = self.graph.parts(id);
        let (bound, count) = (kind.bindings(arguments.len()), arguments.len());
        let mut within = inner.to_vec();
        within.extend(arguments[..bound].iter().filter_map(|&own| self.graph.symbol(own)));
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.visit(*argument, if position < bound || position + 1 == count { &within } else { inner });
        }
        if arguments.is_empty() { id } else { self.graph.make(kind, arguments) }
    }

    /// Of an array from outside, it takes only the part that can be read: one subject's row, not the whole table.
    fn read(&mut self, id: Id, inner: &[Symbol]) -> Id {
        let (arguments, is_inner) = (self.graph.parts(id).1, |graph: &Graph, id: Id| {
            graph.free(id).iter().any(|symbol| inner.contains(symbol))
        });
        let (array, index) = (arguments[0], &arguments[1..]);
        let open = Vec::from_iter((0..index.len()).filter(|&axis| is_inner(self.graph, index[axis])));
        if is_inner(self.graph, array) || open.len() == index.len() {
            return self.descend(id, inner);
        }
        let shape = self.graph.shape(array);
        let fixed = Vec::from_iter((0..index.len()).map(|axis| (!open.contains(&axis)).then_some(index[axis])));
        let part = *self.parts.entry((array, fixed)).or_insert_with(|| {
            self.graph.tabulate(&Vec::from_iter(open.iter().map(|&axis| shape[axis])), |graph, at| {
                let mut whole = index.to_vec();
                open.iter().zip(at).for_each(|(&axis, &at)| whole[axis] = at);
                graph.index(array, &whole)
            })
        });
        let part = self.visit(part, &[]);
        let at = Vec::from_iter(open.iter().map(|&axis| self.visit(index[axis], inner)));
        self.graph.index(part, &at)
    }

    fn stand_in(&mut self, argument: Id) -> Id {
        if self.graph.ty(argument) == Type::Int {
            return self.graph.variable();
        }
        let shape = Vec::from_iter(self.graph.shape(argument).into_iter().map(|extent| self.visit(extent, &[])));
        self.graph.local(&shape)
    }

    /// A truth value travels as an integer, which has no slopes.
    fn parameter(&mut self, id: Id) -> Id {
        if self.graph.ty(id) == Type::Bool {
            let (zero, one) = (self.graph.int(0), self.graph.int(1));
            let flag = self.graph.select(id, one, zero);
            let flag = self.parameter(flag);
            return self.graph.less(zero, flag);
        }
        let stand_in = self.stand_in(id);
        self.parameters.push(stand_in);
        self.arguments.push(id);
        self.graph.part(stand_in, &[])
    }
}
