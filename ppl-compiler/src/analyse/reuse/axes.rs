//! How far a node reaches along a dimension: to its own element, to others, or to all.

use super::walk::Walk;
use super::{Reach, Use};
use crate::ir::{Buffer, Id, Kind, Op, Range, Reduction, Routine, Type};
use crate::model::Element;

impl Walk<'_> {
    /// The dimensions, loop variables and reads that some integer arithmetic is done on.
    pub fn operands(&self, integer: Id) -> Vec<Id> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![integer], Vec::new());
        while let Some(id) = pending.pop() {
            match self.graph.kind(id) {
                _ if seen.contains(&id) || self.graph.ty(id) != Type::Int => continue,
                Kind::Int(_) => {}
                Kind::Dim(_) | Kind::Variable(_) | Kind::Op(Op::ToInt) => found.push(id),
                _ => pending.extend(self.graph.arguments(id)),
            }
            seen.push(id);
        }
        found
    }

    pub fn dims_in(&self, integer: Id) -> Vec<usize> {
        let dim = |id: Id| if let Kind::Dim(dim) = *self.graph.kind(id) { Some(dim) } else { None };
        self.operands(integer).into_iter().filter_map(dim).collect()
    }

    pub fn share_a_dim(&self, a: Id, b: Id) -> bool {
        let theirs = self.dims_in(b);
        a == b || self.dims_in(a).iter().any(|dim| theirs.contains(dim))
    }

    /// Whether an extent counts the rows of an observed variable.
    pub fn is_rows(&self, extent: Id) -> bool {
        self.rows.iter().any(|&rows| self.share_a_dim(rows, extent))
    }

    pub fn reaches(&mut self, extent: Id, reach: Reach) {
        self.dims_in(extent).into_iter().for_each(|dim| self.note(Use::Axis(dim, reach)));
    }

    fn reach_of_all(&self, id: Id) -> Reach {
        if self.model.is_fixed(self.graph, id) { Reach::AllData } else { Reach::AllLatents }
    }

    fn loop_of(&self, variable: Id) -> Option<Range> {
        self.loops.iter().rfind(|range| range.variable == variable).copied()
    }

    pub fn unconverted(&self, id: Id) -> Id {
        match self.graph.kind(id) {
            Kind::Op(Op::ToInt | Op::ToReal) => self.unconverted(self.graph.arguments(id)[0]),
            _ => id,
        }
    }

    /// The axis that a node's values index, if they are those of an `Idx`.
    pub fn code_of(&self, id: Id) -> Option<Id> {
        let element = match *self.graph.kind(id) {
            Kind::Index => return self.code_of(self.graph.arguments(id)[0]),
            Kind::Build => return self.code_of(self.graph.body(id)),
            Kind::Buffer(Buffer::Data(entry), _) => self.model.element_of_data(entry)?,
            Kind::Buffer(..) => self.model.variables[self.variable_in(id)?].element,
            _ => return None,
        };
        if let Element::Index(axis) = element { Some(axis) } else { None }
    }

    /// Whether a node names an element: it is an `Idx` or a loop variable, with no arithmetic.
    pub fn is_identity(&self, id: Id) -> bool {
        let id = self.unconverted(id);
        self.graph.ty(id) != Type::Array && (self.loop_of(id).is_some() || self.code_of(id).is_some())
    }

    pub fn subscripts(&mut self, array: Id, index: &[Id]) {
        for (axis, &at) in self.graph.shape(array).into_iter().zip(index) {
            let spans = |range: Range| range.end == axis && self.graph.as_int(range.start) == Some(0);
            let is_own = self.loop_of(at).is_some_and(spans) || self.code_of(self.unconverted(at)) == Some(axis);
            let is_integer_data = |&id: &Id| *self.graph.kind(id) == Kind::Op(Op::ToInt) && !self.is_identity(id);
            let is_code = |&id: &Id| self.code_of(self.unconverted(id)).is_some();
            let operands = self.operands(at);
            if operands.iter().any(is_integer_data) && !operands.iter().any(is_code) {
                self.reaches(axis, Reach::ByInteger);
            } else if operands.is_empty() && !self.is_rows(axis) {
                self.reaches(axis, Reach::Position);
            } else if !is_own {
                self.reaches(axis, Reach::Others);
            }
            // An index that counts from the end moves when the axis grows.
            self.reaches(at, self.reach_of_all(array));
            self.identity(at);
        }
    }

    /// An integer that is used as a real.
    pub fn number(&mut self, integer: Id) {
        self.reaches(integer, Reach::AllData);
        for operand in self.operands(integer) {
            if let Some(range) = self.loop_of(operand) {
                self.reaches(range.end, Reach::Position);
            } else if matches!(self.graph.kind(operand), Kind::Dim(_)) && !self.is_quiet {
                let extent = self.graph.as_number(operand);
                self.record_if_statistic(extent);
            }
        }
    }

    pub fn comparison(&mut self, op: Op, left: Id, right: Id) {
        let operands = [self.operands(left), self.operands(right)].concat();
        let loops: Vec<Range> = operands.into_iter().filter_map(|operand| self.loop_of(operand)).collect();
        for range in &loops {
            self.reaches(range.end, if self.is_rows(range.end) { Reach::Others } else { Reach::Position });
        }
        if op == Op::Equal || !loops.is_empty() {
            self.reaches(left, Reach::AllData);
            self.reaches(right, Reach::AllData);
        }
    }

    pub fn reduction(&mut self, id: Id, reduction: Reduction) {
        let range = self.graph.range_of(id);
        let is_weighted = reduction == Reduction::Sum && self.has_weight(self.graph.body(id), range, 0);
        self.reaches(range.end, if is_weighted { Reach::Others } else { self.reach_of_all(id) });
    }

    /// Whether a term of a sum has a factor that can leave new elements out of the old results:
    /// a row's own data, as in a design matrix, or an entry of a triangular matrix.
    fn has_weight(&self, term: Id, range: Range, depth: usize) -> bool {
        // A chain of squarings has exponentially many factors.
        const DEEPEST: usize = 8;
        let (graph, arguments) = (&*self.graph, self.graph.arguments(term));
        if depth > DEEPEST || !graph.uses(term, range.variable) {
            return false;
        }
        let is_other = |outer: &Range| outer.variable != range.variable && !self.share_a_dim(outer.end, range.end);
        let any = |factors: &[Id]| factors.iter().any(|&factor| self.has_weight(factor, range, depth + 1));
        self.model.is_fixed(graph, term) && self.loops_of(term).iter().any(is_other)
            || match graph.kind(term) {
                Kind::Op(Op::Mul | Op::Neg | Op::And) => any(arguments),
                Kind::Op(Op::Div) | Kind::If => any(&arguments[..1]),
                Kind::Op(Op::Less | Op::LessEqual) => {
                    arguments[0] == range.variable && self.loop_of(arguments[1]).is_some()
                }
                Kind::Index => arguments.last() == Some(&range.variable) && self.is_lower_triangular(arguments[0]),
                _ => false,
            }
    }

    fn is_lower_triangular(&self, matrix: Id) -> bool {
        let is_factor = |id: Id| *self.graph.kind(id) == Kind::Call(Routine::Cholesky);
        let copies = |&id: &Id| *self.graph.kind(id) == Kind::Index && is_factor(self.graph.arguments(id)[0]);
        let definitions = self.graph.symbol(matrix).and_then(|symbol| self.definitions.get(&symbol));
        is_factor(matrix) || definitions.is_some_and(|all| all.iter().all(|one| one.values.iter().all(copies)))
    }

    pub fn routine(&mut self, id: Id, routine: Routine) {
        let arguments = self.graph.arguments(id).to_vec();
        if let Some(problem) = self.graph.problem_of(id) {
            // A row of an ODE is the same whatever the other times are.
            let first = usize::from(problem.is_times(0));
            for &argument in &arguments[first..] {
                self.graph.shape(argument).into_iter().for_each(|axis| self.reaches(axis, Reach::Others));
            }
            return;
        }
        let Some(&inner) = self.graph.shape(arguments[0]).last() else { return };
        let outer = self.graph.shape(id);
        let spares_the_old = match routine {
            Routine::Cholesky | Routine::SolveLower => true,
            Routine::Matmul => {
                let is_design = |side: usize| {
                    self.model.is_fixed(self.graph, arguments[side]) && !self.share_a_dim(outer[side], inner)
                };
                self.is_lower_triangular(arguments[0]) || is_design(0) || is_design(1)
            }
            _ => false,
        };
        self.reaches(inner, if spares_the_old { Reach::Others } else { self.reach_of_all(id) });
    }
}
