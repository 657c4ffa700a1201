//! Works out what depends on what, and assembles the checked model.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::ir::{Graph, Id, Kind, Op, Symbol};
use crate::model::{Class, Coordinates, Drawable, Model, Role, Term, Variable, element_name};
use crate::optimise::Passes;

/// The buffers that each buffer's and each term's definition reads directly.
#[derive(Default)]
struct Reads {
    of_buffer: FxHashMap<Symbol, Vec<Symbol>>,
    of_term: FxHashMap<usize, Vec<Symbol>>,
}

impl Reads {
    fn collect(&mut self, graph: &Graph, terms: &[Term], statement: Id, control: &[Symbol]) {
        let arguments = graph.arguments(statement);
        let with = |nodes: &[Id]| -> Vec<Symbol> {
            let read = nodes.iter().flat_map(|&node| graph.free(node)).chain(control);
            read.copied().filter(|&symbol| graph.is_buffer(symbol)).collect()
        };
        match *graph.kind(statement) {
            Kind::Sequence => arguments.iter().for_each(|&inner| self.collect(graph, terms, inner, control)),
            Kind::Scope => self.collect(graph, terms, graph.body(statement), control),
            Kind::For(_) | Kind::When => {
                self.collect(graph, terms, graph.body(statement), &with(&arguments[..arguments.len() - 1]));
            }
            Kind::Write(_) => {
                if let Some(buffer) = graph.symbol(arguments[0]) {
                    self.of_buffer.entry(buffer).or_default().extend(with(&arguments[1..]));
                }
            }
            Kind::Site(term) => {
                let mut nodes = vec![terms[term].log_density];
                if let Some(site) = &terms[term].site {
                    nodes.extend(site.index.iter().chain([&site.checks]).chain(&site.draw));
                }
                self.of_term.insert(term, with(&nodes));
            }
            _ => {}
        }
    }

    /// The buffers among `stops` that `direct` leads to through other buffers.
    fn reach(&self, direct: &[Symbol], stops: &FxHashMap<Symbol, usize>) -> BTreeSet<Symbol> {
        let (mut pending, mut seen) = (direct.to_vec(), BTreeSet::new());
        while let Some(symbol) = pending.pop() {
            if seen.insert(symbol) && !stops.contains_key(&symbol) {
                pending.extend(self.of_buffer.get(&symbol).into_iter().flatten());
            }
        }
        seen.retain(|symbol| stops.contains_key(symbol));
        seen
    }
}

impl Checker<'_> {
    pub(super) fn finish(&mut self, name: String, passes: Passes, sound: bool) -> Option<Model> {
        self.check_completeness();
        let frame = self.frames.pop()?;
        let body = self.graph.sequence(frame.statements);
        let body = self.graph.scope(&frame.buffers, body);
        let mut reads = Reads::default();
        reads.collect(&self.graph, &self.terms, body, &[]);
        let parents = self.find_parents(&reads);
        let fixed = self.find_fixed(&reads);
        for (node, place, message) in std::mem::take(&mut self.must_be_fixed) {
            let known = |symbol: &Symbol| !self.graph.is_buffer(*symbol) || fixed.contains(symbol);
            if !self.graph.free(node).iter().all(known) || self.graph.varies(node) {
                self.diagnostics.error(place, message);
            }
        }
        let variables = std::mem::take(&mut self.variables).into_iter().zip(parents).map(|(draft, parents)| {
            let (buffer, marks) = draft.storage?;
            Some(Variable {
                name: draft.name,
                role: draft.role,
                element: draft.element,
                buffer,
                event_rank: draft.event_rank,
                coordinates: draft.coordinates.unwrap_or(Coordinates::None),
                marks,
                needs_marks: draft.needs_marks,
                covered: draft.cover.is_some(),
                unfinished: draft.unfinished,
                start: draft.start.filter(|_| draft.role == Role::Latent),
                has_moment: draft.has_moment,
                draw: if draft.draw == Drawable::GivenParents && parents.is_empty() {
                    Drawable::Yes
                } else {
                    draft.draw
                },
                parents,
            })
        });
        Some(Model {
            name,
            variables: variables.collect::<Option<_>>().filter(|_| sound)?,
            dims: std::mem::take(&mut self.dims),
            data: std::mem::take(&mut self.data),
            terms: std::mem::take(&mut self.terms),
            conditions: std::mem::take(&mut self.conditions),
            body,
            fixed,
            samplers: std::mem::take(&mut self.samplers),
            externals: std::mem::take(&mut self.externals),
            passes,
            pins: std::mem::take(&mut self.pins),
            inputs: std::mem::take(&mut self.inputs),
        })
    }

    fn check_completeness(&mut self) {
        for variable in 0..self.variables.len() {
            let draft = &self.variables[variable];
            let (role, Some((buffer, marks))) = (draft.role, draft.storage) else { continue };
            let shape = self.graph.shape(buffer);
            let name = element_name(&draft.name, shape.len());
            self.over_shape(&shape, |checker, at| {
                let marked = checker.is_marked(marks, at);
                let Role::Observed { data, .. } = role else {
                    return checker.expect(Class::Pieces(variable), format!("`{name}` is never defined"), marked, at);
                };
                let value = checker.graph.index(checker.data[data].buffer, at);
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

    /// Also fills in each term's reads, and gives coordinates to the gaps that something reads.
    fn find_parents(&mut self, reads: &Reads) -> Vec<Vec<usize>> {
        let mut stops = FxHashMap::default();
        for (position, draft) in self.variables.iter().enumerate() {
            let early = if let Role::Observed { early, .. } = draft.role { Some(early) } else { None };
            let buffers = draft.storage.map(|storage| storage.0).into_iter().chain(early);
            stops.extend(buffers.filter_map(|buffer| Some((self.graph.symbol(buffer)?, position))));
        }
        let own = |variable: usize| self.variables[variable].storage.and_then(|storage| self.graph.symbol(storage.0));
        let direct =
            (0..self.variables.len()).map(|variable| own(variable).and_then(|symbol| reads.of_buffer.get(&symbol)));
        let mut parents: Vec<BTreeSet<Symbol>> =
            direct.map(|direct| reads.reach(direct.map_or(&[], Vec::as_slice), &stops)).collect();
        let positions = |symbols: &BTreeSet<Symbol>| {
            Vec::from_iter(BTreeSet::from_iter(symbols.iter().map(|symbol| stops[symbol])))
        };
        let mut anything_reads: BTreeSet<Symbol> = parents.iter().flatten().copied().collect();
        for (position, term) in self.terms.iter_mut().enumerate() {
            let read = reads.reach(reads.of_term.get(&position).map_or(&[], Vec::as_slice), &stops);
            term.reads = positions(&read);
            anything_reads.extend(&read);
            if let Some(site) = &term.site {
                parents[site.variable].extend(read);
            }
        }
        for draft in &mut self.variables {
            let read = draft
                .storage
                .and_then(|storage| self.graph.symbol(storage.0))
                .is_some_and(|own| anything_reads.contains(&own));
            if read && matches!(draft.role, Role::Observed { data, .. } if self.data[data].optional) {
                draft.coordinates = Some(Coordinates::Gaps);
            }
        }
        parents.iter().map(positions).collect()
    }

    fn find_fixed(&self, reads: &Reads) -> FxHashSet<Symbol> {
        let mut fixed: FxHashSet<Symbol> = reads.of_buffer.keys().copied().collect();
        for draft in &self.variables {
            if let (Role::Observed { early, .. }, Some((buffer, _))) = (draft.role, draft.storage) {
                fixed.extend(self.graph.symbol(early));
                fixed.extend(self.graph.symbol(buffer).filter(|_| draft.coordinates != Some(Coordinates::Gaps)));
            }
        }
        loop {
            let tainted =
                |symbol: &Symbol| reads.of_buffer.get(symbol).into_iter().flatten().any(|read| !fixed.contains(read));
            let dropped: Vec<Symbol> = fixed.iter().copied().filter(tainted).collect();
            if dropped.is_empty() {
                return fixed;
            }
            fixed.retain(|symbol| !dropped.contains(symbol));
        }
    }
}
