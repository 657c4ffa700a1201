//! The model's variables: their shapes, their pieces, and reads of them.

use ppl_abi::{StartKind, Treatment};
use proc_macro2::Ident;

use super::Checker;
use crate::diagnostics::Place;
use crate::evaluate::{Checked, Declared, Instance, Stop, all};
use crate::ir::{Graph, Id, Kind, Op, Range, Write};
use crate::model::{Class, Coordinates, Element, Role, Tensor, Variable, element_name};
use crate::syntax::{Expr, ExprKind, Loop, Target, text};

const FIXED_BRANCH: &str = "a `~` or a deterministic under `if` needs a condition on data alone; \
                            put the `if` inside the arguments or the value instead";

/// A variable while the model is being checked.
pub(super) struct Draft<'a> {
    pub name: String,
    pub role: Role,
    pub element: Element,
    /// Its buffer and marks, once its shape is known.
    pub storage: Option<(Id, Id)>,
    /// Each statement that defines a part of it, with the loops around that statement.
    pub pieces: Vec<(&'a Target, Vec<&'a Loop>)>,
    pub done: usize,
    pub failed: bool,
    pub needs_marks: bool,
    /// The index of the piece that defines every element, if there is one.
    pub cover: Option<Vec<Id>>,
    pub unfinished: Vec<usize>,
    pub event_rank: usize,
    pub coordinates: Option<Coordinates>,
    pub treatment: Treatment,
    pub cap: Option<Id>,
    pub start: Option<StartKind>,
}

/// The part of a variable that one statement defines.
pub(super) struct Piece {
    pub buffer: Id,
    pub index: Vec<Id>,
    pub shape: Vec<Id>,
    pub inside: Id,
}

impl<'a> Draft<'a> {
    pub fn new(name: String, role: Role) -> Self {
        Draft {
            name,
            role,
            element: Element::Real,
            storage: None,
            pieces: Vec::new(),
            done: 0,
            failed: false,
            needs_marks: false,
            cover: None,
            unfinished: Vec::new(),
            event_rank: 0,
            coordinates: None,
            treatment: Treatment::Moved,
            cap: None,
            start: None,
        }
    }

    pub fn declared(&self) -> Declared<'_> {
        Declared { name: &self.name, role: self.role, buffer: self.storage.map(|(buffer, _)| buffer) }
    }

    /// One whose definition had a mistake may have no shape, and is then a scalar.
    pub fn finish(self, graph: &mut Graph) -> Variable {
        let (buffer, marks) = self.storage.unwrap_or_else(|| (graph.local(&[]), graph.local(&[])));
        Variable {
            name: self.name,
            role: self.role,
            element: self.element,
            buffer,
            event_rank: self.event_rank,
            coordinates: self
                .coordinates
                .filter(|_| self.treatment != Treatment::Generated)
                .unwrap_or(Coordinates::None),
            treatment: self.treatment,
            cap: self.cap,
            marks,
            needs_marks: self.needs_marks,
            covered: self.cover.is_some(),
            parents: Vec::new(),
            unfinished: self.unfinished,
            start: self.start.filter(|_| self.role == Role::Latent),
        }
    }
}

impl<'a> Checker<'a> {
    fn is_in_open_loop(&self, variable: usize) -> bool {
        let draft = &self.host.variables[variable];
        // Another use of the same submodel has the same text, but its loops are its own.
        let elsewhere = self.instances().iter().find(|instance| !draft.name.starts_with(&instance.prefix));
        let around = self.blocks.source_loops.iter().filter(|own| elsewhere.is_none_or(|other| own.0 < other.depth));
        let open = |repeat: &&Loop| around.clone().any(|&(_, other)| std::ptr::eq(other, *repeat));
        draft.pieces.iter().any(|(_, loops)| loops.iter().any(open))
    }

    pub(super) fn is_finished(&self, variable: usize) -> bool {
        self.host.variables[variable].done >= self.host.variables[variable].pieces.len()
            && !self.is_in_open_loop(variable)
    }

    pub(super) fn declare(&mut self, variable: usize, target: &'a Target) -> Checked<()> {
        let Instance { axes, depth, .. } = self.instance();
        let loops = &self.blocks.ranges[depth..];
        let (Some(ty), [], [], []) = (&target.ty, &target.indices[..], &target.attributes[..], loops) else {
            return self
                .fail(target.place, "a declaration is `name: type;`, outside any loop; attributes go on the `~`");
        };
        if self.host.variables[variable].storage.is_some() {
            // Each piece that a submodel defines runs its declarations again.
            if !axes.is_empty() {
                return self.known_shape(variable, target).map(drop);
            }
            return self.fail(&target.name, format!("`{}` already has its shape", target.name));
        }
        let (element, shape) = self.evaluate_type(ty)?;
        self.allocate(variable, element, &[axes, shape].concat(), ty.place).map(drop)
    }

    pub(super) fn allocate(&mut self, variable: usize, element: Element, shape: &[Id], place: Place) -> Checked<Id> {
        if !shape.iter().all(|&extent| self.is_axis(extent) || self.host.is_trial && self.graph.is_data(extent)) {
            return self.fail(place, "a variable's axes are sums of literals and of dimensions from the header, such as `<const K: usize>`; for other sizes use `let`");
        }
        let (buffer, marks) = (self.graph.local(shape), self.graph.local(shape));
        (self.host.variables[variable].element, self.host.variables[variable].storage) =
            (element, Some((buffer, marks)));
        Ok(buffer)
    }

    /// The axes that a variable's pieces index: each ends where no other piece takes over. Those of
    /// the submodel's own index come first.
    fn leading_axes(&mut self, variable: usize, rank: usize, name: &Ident) -> Checked<Vec<Id>> {
        let pieces = self.host.variables[variable].pieces.clone();
        let own = all((0..rank).map(|axis| {
            let ranges = pieces.iter().filter_map(|(target, loops)| self.span(target.indices.get(axis)?, loops));
            let ranges: Vec<(Id, Id)> = ranges.collect();
            let ends = ranges.iter().map(|range| range.1).filter(|&end| ranges.iter().all(|range| range.0 != end));
            match ends.max_by_key(|&end| (self.graph.as_int(end).is_none(), self.graph.linear_terms(end).1)) {
                Some(end) => Ok(end),
                None => self.fail(
                    name,
                    format!("the size of `{name}` is not known; declare it first, as in `{name}: [f64; N];` or `{name}: [i64; N];`"),
                ),
            }
        }))?;
        Ok([self.instance().axes, own].concat())
    }

    /// The values that an index takes, if it is a bare loop variable or a sum of dimensions.
    fn span(&mut self, index: &Expr, loops: &[&Loop]) -> Option<(Id, Id)> {
        let Some(repeat) = loops.iter().rfind(|repeat| index.name() == Some(&repeat.variable)) else {
            let at = self.written_axis(index)?;
            return Some((at, self.graph.offset(at, 1)));
        };
        let ExprKind::Range { start: Some(start), end: Some(end), inclusive } = &repeat.range.kind else { return None };
        let end = self.written_axis(end)?;
        Some((
            self.written_axis(start).unwrap_or_else(|| self.graph.int(0)),
            self.graph.offset(end, i64::from(*inclusive)),
        ))
    }

    /// The shape that `target` has, if that is already known.
    pub(super) fn known_shape(&mut self, variable: usize, target: &'a Target) -> Checked<Option<Vec<Id>>> {
        let written = target.ty.as_ref().map(|ty| self.evaluate_type(ty)).transpose()?.map(|ty| ty.1);
        let Some((buffer, _)) = self.host.variables[variable].storage else { return Ok(written) };
        let (whole, element) = (self.graph.shape(buffer), self.host.variables[variable].element);
        match whole.get(self.instance().index.len() + target.indices.len()..) {
            Some(shape) if written.is_none_or(|written| written == shape) => Ok(Some(shape.to_vec())),
            _ => {
                let (name, ty) = (&target.name, self.type_text(element, &whole));
                self.fail(target.place, format!("`{name}` is `{ty}`, which does not fit this"))
            }
        }
    }

    /// Begins a piece. A variable with no shape yet takes `element` and, after its index, `shape`.
    pub(super) fn open_piece(
        &mut self,
        variable: usize,
        target: &'a Target,
        element: Element,
        shape: Option<&[Id]>,
    ) -> Checked<Piece> {
        let piece = self.locate_piece(variable, target, element, shape)?;
        self.claim_piece(variable, &piece);
        Ok(piece)
    }

    /// The first half of `open_piece`, which finds the piece's place.
    pub(super) fn locate_piece(
        &mut self,
        variable: usize,
        target: &'a Target,
        element: Element,
        shape: Option<&[Id]>,
    ) -> Checked<Piece> {
        let (name, rank, outer) = (&target.name, target.indices.len(), self.instance());
        let buffer = match self.host.variables[variable].storage {
            Some((buffer, _)) => buffer,
            None => {
                let shape = [&self.leading_axes(variable, rank, name)?, shape.unwrap_or_default()].concat();
                self.allocate(variable, element, &shape, target.place)?
            }
        };
        let shape = self.known_shape(variable, target)?.unwrap_or_default();
        let axes = self.graph.shape(buffer).split_off(outer.index.len());
        let checked = all(target.indices.iter().zip(&axes).map(|(index, &axis)| {
            let at = self.evaluate_tensor(index)?;
            let at = self.index_value(at, index.place)?;
            self.tables.must_be_fixed.push((
                at.node,
                index.place,
                "the index of a definition may use data, but not latents",
            ));
            if self.graph.as_int(axis) == Some(1) && self.graph.as_int(at.node).is_none() {
let message = format!("`{target}` reaches past an axis of size 1. If only a piece at 0 gave that size, declare `{name}` first, with its type");
let fits = self.graph.less(at.node, axis);
self.expect(Class::Structure, message.replace("{ .. }", ".."), fits, &[]);
}
Ok((at.node, self.check_index(at, axis, &text(name), index)?))
        }))?;
        let (index, inside): (Vec<Id>, Vec<Id>) = checked.into_iter().unzip();
        let (index, inside) = ([outer.index, index].concat(), [outer.inside, inside].concat());
        self.check_single_definition(variable, target, &index)?;
        Ok(Piece { buffer, index, shape, inside: self.graph.all(&inside) })
    }

    /// The second half, which notes on the variable what the piece defines.
    pub(super) fn claim_piece(&mut self, variable: usize, Piece { buffer, index, .. }: &Piece) {
        let (axes, rank) = (self.graph.shape(*buffer), index.len());
        for (condition, place) in self.blocks.branches.clone() {
            self.tables.must_be_fixed.push((condition, place, FIXED_BRANCH));
        }
        let zero = self.graph.int(0);
        let spans = |(&variable, &end): (&Id, &Id)| self.blocks.ranges.contains(&Range { variable, start: zero, end });
        let covers =
            self.blocks.branches.is_empty() && self.blocks.ranges.len() == rank && index.iter().zip(&axes).all(spans);
        let unfinished: Vec<usize> = (0..variable).filter(|&other| !self.is_finished(other)).collect();
        let draft = &mut self.host.variables[variable];
        draft.needs_marks |= !covers || draft.pieces.len() > 1;
        draft.cover = covers.then(|| index.clone()).or(draft.cover.take());
        if draft.done == 0 {
            draft.unfinished = unfinished;
        }
    }

    fn check_single_definition(&mut self, variable: usize, target: &Target, index: &[Id]) -> Checked<()> {
        let name = &target.name;
        if self.host.variables[variable].cover.is_some() && self.blocks.branches.is_empty() {
            let hint = match self.host.variables[variable].role {
                Role::Deterministic { .. } => "; for a value that changes, use `let mut`",
                _ => "",
            };
            return self.fail(target.place, format!("`{name}` is already defined{hint}"));
        }
        // An inner loop whose bounds follow this one may reach other elements in each pass.
        let bounds = self.blocks.ranges.iter().flat_map(|inner| [inner.start, inner.end]);
        let places = Vec::from_iter(bounds.chain(index.iter().copied()));
        let unused = |range: &Range| !places.iter().any(|&at| self.graph.uses(at, range.variable));
        match self.blocks.source_loops.iter().find(|&&(depth, _)| unused(&self.blocks.ranges[depth])) {
            Some((_, repeat)) if self.blocks.branches.is_empty() => {
                let counter = &repeat.variable;
                let message = format!(
                    "`{target}` would be defined again in each pass of the loop; index it by `{counter}`, or use `let`"
                );
                self.fail(target.place, message)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn close_piece(&mut self, variable: usize, piece: &Piece) {
        self.host.variables[variable].done += 1;
        let Some((_, marks)) = self.host.variables[variable].storage else { return };
        let name = element_name(&self.host.variables[variable].name, piece.index.len() + piece.shape.len());
        let place = self.host.variables[variable].pieces[0].0.place;
        self.in_branch(piece.inside, place, |checker| {
            checker.over_shape(&piece.shape, |checker, at| {
                let (index, one) = ([&piece.index, at].concat(), checker.graph.real(1.0));
                let marked = checker.is_marked(marks, &index);
                let fresh = checker.graph.not(marked);
                checker.expect(Class::Pieces(variable), format!("`{name}` is defined twice"), fresh, &index);
                let mark = checker.graph.write(Write::Add, marks, &index, one);
                checker.emit(mark);
            });
        });
    }

    pub(super) fn is_marked(&mut self, marks: Id, index: &[Id]) -> Id {
        let marks = self.graph.reread(marks);
        let count = self.graph.index(marks, index);
        self.graph.op(Op::Nonzero, &[count])
    }

    /// `at` holds the range of each leading index that is read.
    pub(super) fn read_variable(&mut self, variable: usize, name: &Ident, at: &[(Id, Id)]) -> Checked<Tensor> {
        let (in_loop, finished) = (self.is_in_open_loop(variable), self.is_finished(variable));
        let draft = &self.host.variables[variable];
        let (begun, outer) = (draft.done > 0 || in_loop, self.instance());
        let written = draft.name.strip_prefix(&outer.prefix).unwrap_or(&draft.name);
        let (buffer, marks) = match (draft.role, draft.storage) {
            (Role::Observed { .. }, Some(storage)) => storage,
            _ if draft.failed => return Err(Stop::Reported),
            (_, Some(storage)) if begun => storage,
            (_, None) if begun && at.len() > outer.index.len() && !written.contains('.') => {
                let shape = self.leading_axes(variable, draft.pieces[0].0.indices.len(), name)?;
                self.allocate(variable, Element::Real, &shape, name.into())?;
                return self.read_variable(variable, name, at);
            }
            _ => {
                let message =
                    format!("`{written}` is not defined yet; statements and starts read only earlier variables");
                return self.fail(name, message);
            }
        };
        let starts: Vec<Id> = at.iter().map(|range| range.0).collect();
        let single = at.iter().all(|&(start, end)| self.graph.offset(start, 1) == end);
        let draft = &self.host.variables[variable];
        let (role, element) = (draft.role, draft.element);
        let defined =
            draft.done > 0 && draft.cover.as_ref().is_some_and(|cover| finished || single && starts.starts_with(cover));
        let node = match role {
            Role::Observed { early, .. } if !begun => early,
            Role::Observed { .. } if !finished => self.graph.reread(buffer),
            _ => buffer,
        };
        if !defined && (!finished || matches!(role, Role::Observed { .. })) {
            self.host.variables[variable].needs_marks |= begun;
            self.check_read(variable, begun.then_some(marks), buffer, at);
        }
        Ok(self.part(Tensor::new(node, element), &[]))
    }

    /// Arranges to check, when data is bound, that the elements read have values by then.
    fn check_read(&mut self, variable: usize, marks: Option<Id>, buffer: Id, at: &[(Id, Id)]) {
        let shape = self.graph.shape(buffer);
        let name = element_name(&self.host.variables[variable].name, shape.len());
        let (mut starts, mut extents) = (vec![self.graph.int(0); shape.len()], shape.clone());
        for (axis, &(start, end)) in at.iter().enumerate().take(shape.len()) {
            (starts[axis], extents[axis]) = (start, self.graph.sub(end, start));
        }
        self.over_shape(&extents, |checker, offsets| {
            let index: Vec<Id> = starts.iter().zip(offsets).map(|(&start, &by)| checker.graph.add(start, by)).collect();
            let mut settled = match marks {
                Some(marks) => checker.is_marked(marks, &index),
                None => checker.graph.bool(false),
            };
            // An index outside the array has a message of its own.
            for (&at, &axis) in index.iter().zip(&shape) {
                let zero = checker.graph.int(0);
                for outside in [checker.graph.less(at, zero), checker.graph.at_most(axis, at)] {
                    settled = checker.graph.op(Op::Or, &[settled, outside]);
                }
            }
            let Role::Observed { data, .. } = checker.host.variables[variable].role else {
                return checker.expect(
                    Class::Pieces(variable),
                    format!("`{name}` is read before it is defined"),
                    settled,
                    &index,
                );
            };
            let (graph, bound) = (&mut checker.graph, checker.host.data[data].buffer);
            let (length, zero, value) =
                (graph.make(Kind::Length, vec![bound]), graph.int(0), graph.index(bound, &index));
            let (given, number) = (graph.less(zero, length), graph.is_number(value));
            let absent = graph.not(given);
            let usable = graph.op(Op::Or, &[absent, number]);
            let [given, usable] = [given, usable].map(|other| graph.op(Op::Or, &[settled, other]));
            let message = format!("`{name}` is read before any `~` defines it");
            checker.expect(Class::NeedsObserved(variable), format!("{message}, but was not given"), given, &index);
            if checker.host.data[data].optional {
                checker.expect(Class::Structure, format!("{message}, but is missing"), usable, &index);
            }
        });
    }

    /// Arranges to check, when data is bound, that every element is defined or given.
    pub(super) fn check_completeness(&mut self) {
        for variable in 0..self.host.variables.len() {
            let draft = &self.host.variables[variable];
            let (role, Some((buffer, marks))) = (draft.role, draft.storage) else { continue };
            let shape = self.graph.shape(buffer);
            let name = element_name(&draft.name, shape.len());
            self.over_shape(&shape, |checker, at| {
                let marked = checker.is_marked(marks, at);
                let Role::Observed { data, .. } = role else {
                    return checker.expect(Class::Pieces(variable), format!("`{name}` is never defined"), marked, at);
                };
                let value = checker.graph.index(checker.host.data[data].buffer, at);
                let present = checker.graph.is_number(value);
                let holds = checker.graph.op(Op::Or, &[marked, present]);
                checker.expect(
                    Class::Gaps(variable),
                    format!("`{name}` is missing, and has no `~` to fill it in"),
                    holds,
                    at,
                );
            });
        }
    }
}
