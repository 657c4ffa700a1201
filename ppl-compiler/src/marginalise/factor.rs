//! Makes factors of the terms that read summed variables, with each read of a state laid bare.

use super::anchor::{Anchor, within};
use super::block::Block;
use super::bucket::Change;
use super::states::{LARGEST_SPLIT, State, addends, assign};
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Kind, Memo, Op, Range, Reduction, Step, Write, purify};
use crate::model::{Element, Role};

/// A part of the log density, summed over some steps.
#[derive(Clone)]
pub(super) struct Factor {
    pub steps: Vec<Step>,
    pub value: Id,
    /// The term that it counts towards, by its position.
    pub origin: usize,
    pub source: Source,
}

#[derive(Clone)]
pub(super) enum Source {
    /// A statement as it was written, at the index of its event.
    Written(Vec<Id>),
    /// All of an observed event's log density but for `rest`, which reads no state.
    Observation {
        index: Vec<Id>,
        rest: Id,
    },
    /// The sum of the bucket at this position.
    Message(usize),
    Other,
}

impl Factor {
    pub fn index(&self) -> &[Id] {
        match &self.source {
            Source::Written(index) | Source::Observation { index, .. } => index,
            Source::Message(_) | Source::Other => &[],
        }
    }

    pub fn loops(&self) -> Vec<Range> {
        self.steps.iter().filter_map(Step::as_loop).collect()
    }

    pub fn states(&self, graph: &Graph, blocks: &[Block]) -> Vec<State> {
        let of_block = |(block, own): (usize, &Block)| {
            let count = own.count;
            reads_of(graph, self.value, own.buffer).into_iter().map(move |read| State { block, read, count })
        };
        blocks.iter().enumerate().flat_map(of_block).collect()
    }

    fn guarded(&self, condition: Id, value: Id) -> Self {
        Factor { steps: [&self.steps[..], &[Step::Guard(condition)]].concat(), value, ..self.clone() }
    }
}

pub(super) fn written(graph: &mut Graph, statements: Id) -> Vec<Factor> {
    let pure = purify(graph, statements);
    let writes = graph.writes(pure).into_iter();
    let factor = |(steps, write): (Vec<Step>, Id)| {
        let arguments = graph.arguments(write);
        Factor {
            steps,
            value: arguments[1],
            origin: graph.origin(arguments[0]),
            source: Source::Written(arguments[2..].to_vec()),
        }
    };
    writes.map(factor).collect()
}

pub(super) fn reads_of(graph: &Graph, id: Id, buffer: Id) -> Vec<Id> {
    if !graph.uses(id, buffer) {
        return Vec::new();
    }
    let is_read =
        |&node: &Id| *graph.kind(node) == Kind::Index && graph.symbol(graph.arguments(node)[0]) == graph.symbol(buffer);
    let mut reads = Vec::from_iter(graph.reachable(id).into_iter().filter(is_read));
    reads.sort_unstable();
    reads
}

fn uses_any(graph: &Graph, id: Id, buffers: &[Id]) -> bool {
    buffers.iter().any(|&buffer| graph.uses(id, buffer))
}

/// Computes in place each element that is read of an array which depends on `buffers`.
pub(super) fn exposed(graph: &mut Graph, id: Id, buffers: &[Id]) -> Id {
    graph.transform(id, &mut Memo::default(), &mut |graph, id| {
        let (kind, arguments) = graph.parts(id);
        if kind != Kind::Index || !uses_any(graph, arguments[0], buffers) {
            return id;
        }
        let array = of_pieces(graph, arguments[0], buffers).unwrap_or(arguments[0]);
        graph.inline(array, &arguments[1..])
    })
}

/// An array that several statements fill, as one that chooses among them for each element.
fn of_pieces(graph: &mut Graph, array: Id, buffers: &[Id]) -> Option<Id> {
    let scope = (*graph.kind(array) == Kind::Result(0)).then(|| graph.arguments(array)[0])?;
    let &[buffer, body] = graph.arguments(scope) else { return None };
    let shape = graph.shape(buffer);
    let (plate, mut element) = (Vec::from_iter(shape.iter().map(|&extent| graph.range(extent))), graph.real(f64::NAN));
    let variables = Vec::from_iter(plate.iter().map(|axis| axis.variable));
    for (steps, write) in graph.writes(body) {
        let (kind, arguments) = graph.parts(write);
        let is_plain = kind == Kind::Write(Write::Set) && arguments[0] == buffer && !graph.uses(arguments[1], buffer);
        let anchor = is_plain.then(|| Anchor::of(graph, &steps, &arguments[2..], &plate))??;
        let conditions =
            anchor.steps.iter().map(|step| if let Step::Guard(condition) = *step { Some(condition) } else { None });
        let conditions = conditions.collect::<Option<Vec<Id>>>()?;
        // Where `x[0]` reads `z[0]`, as its other pieces read their own elements, all then read the same one.
        let value = graph.transform(arguments[1], &mut Memo::default(), &mut |graph, id| {
            let (kind, mut read) = graph.parts(id);
            if kind != Kind::Index || !buffers.contains(&read[0]) {
                return id;
            }
            for (axis, extent) in graph.shape(read[0]).into_iter().enumerate() {
                let same = (0..plate.len()).find(|&own| (arguments[2 + own], shape[own]) == (read[1 + axis], extent));
                read[1 + axis] = same.map_or(read[1 + axis], |own| variables[own]);
            }
            graph.make(kind, read)
        });
        let (value, is_here) = (graph.substitute(value, &anchor.places), graph.all(&conditions));
        element = graph.select(is_here, value, element);
    }
    Some(graph.build(&variables, &shape, element))
}

/// The written terms in terms of `blocks`, with what reads no state set apart.
pub(super) fn factors(graph: &mut Graph, model: &Model, blocks: &[Block], written: &[Factor]) -> Vec<Factor> {
    let buffers = Vec::from_iter(blocks.iter().map(|block| block.buffer));
    let mut splitter = Splitter { graph, blocks, buffers, found: Vec::new() };
    let mut values = Vec::new();
    for (block, member) in blocks.iter().flat_map(|block| block.members.iter().map(move |member| (block, member))) {
        let variable = member.domain.variable;
        values.push((model.variables[variable].buffer, block.values(splitter.graph, model, member)));
        let Some(data) = member.domain.data else { continue };
        // An element that is not a gap has only its first state.
        let graph = &mut *splitter.graph;
        let (ranges, known) = graph.each_element(data);
        let digit = block.digit(graph, model, member, &Vec::from_iter(ranges.iter().map(|range| range.variable)));
        let ruled_out = [graph.is_number(known), graph.op(Op::Nonzero, &[digit])];
        let (ruled_out, never) = (graph.all(&ruled_out), graph.real(f64::NEG_INFINITY));
        let origin =
            model.terms.iter().position(|term| term.site.as_ref().is_some_and(|site| site.variable == variable));
        let (steps, value) = (ranges.into_iter().map(Step::Loop).collect(), graph.select_or(ruled_out, never, 0.0));
        splitter.found.push(Factor { steps, value, origin: origin.unwrap_or(0), source: Source::Other });
    }

    for factor in written {
        let factor = splitter.of_states(factor, &values);
        match &model.terms[factor.origin].site {
            Some(site) => splitter.event(factor, model.variables[site.variable].role != Role::Latent),
            None => splitter.potential(Factor { source: Source::Other, ..factor }),
        }
    }
    splitter.found
}

struct Splitter<'a> {
    graph: &'a mut Graph,
    blocks: &'a [Block],
    buffers: Vec<Id>,
    found: Vec<Factor>,
}

impl Splitter<'_> {
    fn reads_states(&self, id: Id) -> bool {
        uses_any(self.graph, id, &self.buffers)
    }

    /// A condition on states becomes part of the value.
    fn of_states(&mut self, factor: &Factor, values: &[(Id, Id)]) -> Factor {
        let (mut value, mut steps) = (factor.value, Vec::new());
        for &step in &factor.steps {
            match step {
                Step::Guard(condition) if values.iter().any(|pair| self.graph.uses(condition, pair.0)) => {
                    value = self.graph.select_or(condition, value, 0.0);
                }
                _ => steps.push(step),
            }
        }
        let value = self.graph.substitute(value, values);
        Factor { steps, value: exposed(self.graph, value, &self.buffers), ..factor.clone() }
    }

    fn event(&mut self, factor: Factor, is_observed: bool) {
        let (own, rest): (Vec<Id>, Vec<Id>) =
            addends(self.graph, factor.value).into_iter().partition(|&addend| self.reads_states(addend));
        let [value, rest] = [own, rest].map(|addends| self.graph.total(&addends));
        let source =
            if is_observed { Source::Observation { index: factor.index().to_vec(), rest } } else { Source::Other };
        self.found.push(Factor { value: rest, source: Source::Other, ..factor.clone() });
        self.found.push(Factor { value, source, ..factor });
    }

    /// A potential may add up what has little to do with each other, so it is taken apart as far as it goes.
    fn potential(&mut self, factor: Factor) {
        let mut groups: Vec<(Vec<State>, Id)> = Vec::new();
        for value in addends(self.graph, factor.value) {
            let addend = Factor { value, ..factor.clone() };
            if self.reads_states(value) && self.graph.size(value) <= LARGEST_SPLIT && self.take_apart(&addend).is_some()
            {
                continue;
            }
            let states = addend.states(self.graph, self.blocks);
            match groups.iter_mut().find(|group| group.0 == states) {
                Some(group) => group.1 = self.graph.add(group.1, value),
                None => groups.push((states, value)),
            }
        }
        self.found.extend(groups.into_iter().map(|(_, value)| Factor { value, ..factor.clone() }));
    }

    /// Makes steps of a sum that is scaled or chosen by what reads no state.
    fn take_apart(&mut self, factor: &Factor) -> Option<()> {
        let (mut inner, mut around) = (factor.value, Vec::new());
        while *self.graph.kind(inner) != Kind::Reduce(Reduction::Sum) {
            let (kind, arguments) = self.graph.parts(inner);
            let reading = Vec::from_iter((0..arguments.len()).filter(|&at| self.reads_states(arguments[at])));
            match (&kind, reading.as_slice()) {
                (Kind::If, [1 | 2, ..]) if around.is_empty() && self.has_sum(inner) => {
                    for (condition, value) in
                        [(arguments[0], arguments[1]), (self.graph.not(arguments[0]), arguments[2])]
                    {
                        self.potential(factor.guarded(condition, value));
                    }
                    return Some(());
                }
                (Kind::Op(Op::Mul | Op::Neg), &[at]) | (Kind::Op(Op::Div), &[at @ 0]) => {
                    inner = arguments[at];
                    around.push((kind, arguments, at));
                }
                _ => return None,
            }
        }
        let range = Range { variable: self.graph.variable(), ..self.graph.range_of(inner) };
        let body = self.graph.substitute(self.graph.body(inner), &[(self.graph.arguments(inner)[0], range.variable)]);
        let value = around.into_iter().rev().fold(body, |body, (kind, mut arguments, at)| {
            arguments[at] = body;
            self.graph.make(kind, arguments)
        });
        self.potential(Factor { steps: [&factor.steps[..], &[Step::Loop(range)]].concat(), value, ..factor.clone() });
        Some(())
    }

    fn has_sum(&self, id: Id) -> bool {
        self.graph
            .reachable(id)
            .into_iter()
            .any(|node| *self.graph.kind(node) == Kind::Reduce(Reduction::Sum) && self.reads_states(node))
    }
}

/// Adds a factor to the pool, such that each state that it reads is there wherever it runs.
///
/// Behind an `if`, it may read beyond an array. That pass belongs to no state, so it gets a factor of its own.
pub(super) fn admit(
    graph: &mut Graph,
    model: &Model,
    blocks: &[Block],
    factor: Factor,
    pool: &mut Vec<Factor>,
) -> Result<(), Change> {
    let (states, loops) = (factor.states(graph, blocks), factor.loops());
    for state in &states {
        let is_whole_axis = |&at: &Id| {
            blocks.iter().any(|block| graph.uses(at, block.buffer))
                || graph.free(at).iter().any(|symbol| !graph.free(factor.value).contains(symbol))
        };
        if let Some(axis) = graph.arguments(state.read)[1..].iter().position(is_whole_axis) {
            return Err(Change::Span { block: state.block, axis });
        }
    }
    for state in states {
        let inside = is_inside(graph, model, state.read, &loops);
        if graph.as_bool(inside) != Some(true) && !factor.steps.contains(&Step::Guard(inside)) {
            let (outside, zero) = (graph.not(inside), graph.int(0));
            let without = assign(graph, factor.value, &[(state.read, zero)]);
            admit(graph, model, blocks, factor.guarded(outside, without), pool)?;
            return admit(graph, model, blocks, factor.guarded(inside, factor.value), pool);
        }
    }
    pool.push(factor);
    Ok(())
}

fn is_inside(graph: &mut Graph, model: &Model, read: Id, loops: &[Range]) -> Id {
    let (arguments, zero, mut conditions) = (graph.arguments(read).to_vec(), graph.int(0), Vec::new());
    for (&at, extent) in arguments[1..].iter().zip(graph.shape(arguments[0])) {
        let looked_up = graph.as_op(at, Op::ToInt).map(|[own]| own).filter(|&own| *graph.kind(own) == Kind::Index);
        let is_checked = |&own: &Id| match *graph.kind(graph.arguments(own)[0]) {
            Kind::Buffer(Buffer::Data(data), _) => {
                model.data.get(data).is_some_and(|data| data.element == Element::Index(extent) && !data.optional)
            }
            _ => false,
        };
        match looked_up.filter(is_checked) {
            Some(own) => conditions.push(is_inside(graph, model, own, loops)),
            None => conditions.extend([graph.at_most(zero, at), graph.less(at, extent)]),
        }
    }
    let all = graph.all(&conditions);
    within(graph, all, loops)
}
