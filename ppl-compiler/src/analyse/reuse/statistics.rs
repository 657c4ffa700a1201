//! Finds statistics of the data: values that are made from many rows and used for each.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::walk::Walk;
use super::{Statistic, Use, pin_read_by, unpinned};
use crate::ir::{Buffer, Id, Kind, Op, Range, Routine};
use crate::model::Role;

impl Walk<'_> {
    pub fn record_pins(&mut self) {
        for pin in &self.model.pins {
            let value = unpinned(self.graph, self.model, pin.value);
            let statistic = self.describe(value, self.model.is_fixed(self.graph, value).then_some(value));
            self.found.statistics.push(statistic);
        }
    }

    /// The largest expression of statistics and constants is the one to compare: a mean may be the
    /// fit's although its sum and its count are not.
    pub fn record_if_statistic(&mut self, id: Id) -> bool {
        let statistic = if self.summary(id) == Some(true) {
            let value = self
                .loops_of(id)
                .iter()
                .rev()
                .fold(id, |inner, range| self.graph.build(&[range.variable], &[range.end], inner));
            self.describe(id, Some(value))
        } else if self.pools_rows(id) {
            let mut statistic = self.describe(id, None);
            let (graph, data) = (&*self.graph, &self.model.data);
            statistic.data.retain(|&at| graph.arguments(data[at].buffer).iter().any(|&axis| self.is_rows(axis)));
            if statistic.data.is_empty() {
                return false;
            }
            statistic
        } else {
            return false;
        };
        let statistics = &mut self.found.statistics;
        let is_same = |known: &Statistic| known.value == statistic.value && known.data == statistic.data;
        let unpinned = statistics.iter().enumerate().skip(self.model.pins.len()).find(|known| is_same(known.1));
        let position = unpinned.map_or(statistics.len(), |known| known.0);
        if position == statistics.len() {
            statistics.push(statistic);
        }
        self.note(Use::Statistic(position));
        true
    }

    /// `None` unless a scalar is made of statistics and constants alone; then whether of any statistic.
    fn summary(&mut self, id: Id) -> Option<bool> {
        let key = (id, self.loops.clone());
        if let Some(&known) = self.summaries.get(&key) {
            return known;
        }
        let (kind, arguments) = self.graph.parts(id);
        let summary = match kind {
            Kind::Real(_) | Kind::Int(_) | Kind::Bool(_) | Kind::Dim(_) => Some(false),
            Kind::Index if self.is_rust_constant(id) => Some(false),
            Kind::Index | Kind::Reduce(_) => (self.pools_rows(id) && self.is_comparable(id)).then_some(true),
            Kind::Op(_) | Kind::If | Kind::Affine(..) => {
                let counts = kind == Kind::Op(Op::ToReal) && !self.dims_in(arguments[0]).is_empty();
                arguments.into_iter().try_fold(counts, |any, inner| Some(self.summary(inner)? | any))
            }
            _ => None,
        };
        self.summaries.insert(key, summary);
        summary
    }

    fn is_rust_constant(&self, read: Id) -> bool {
        let array = self.graph.kind(self.graph.arguments(read)[0]);
        matches!(*array, Kind::Buffer(Buffer::Data(entry), _) if entry >= self.model.data.len())
            && self.graph.arguments(read).len() == 1
            && pin_read_by(self.graph, self.model, read).is_none()
    }

    fn differs_by_row(&self, id: Id) -> bool {
        self.loops_of(id).iter().any(|range| self.is_rows(range.end))
    }

    fn is_axis(&self, extent: Id) -> bool {
        self.graph.linear_terms(extent).0.iter().all(|term| matches!(self.graph.kind(term.0), Kind::Dim(_)))
    }

    /// Whether it can be computed from data alone, as an array that has no axis of rows.
    fn is_comparable(&self, id: Id) -> bool {
        let (graph, body) = (&*self.graph, self.model.body);
        let top = if *graph.kind(body) == Kind::Scope { graph.arguments(body) } else { &[] };
        let lasts = |symbol| {
            !graph.is_buffer(symbol) || graph.free(body).contains(&symbol) || {
                top.iter().any(|&buffer| graph.symbol(buffer) == Some(symbol))
            }
        };
        let is_plain =
            |range: &Range| graph.as_int(range.start).is_some_and(|start| start >= 0) && self.is_axis(range.end);
        self.model.is_fixed(graph, id)
            && graph.free(id).iter().copied().all(lasts)
            && self.loops_of(id).iter().all(is_plain)
            && !self.differs_by_row(id)
    }

    fn pools_rows(&mut self, id: Id) -> bool {
        let is_pool = match self.graph.kind(id) {
            Kind::Reduce(_) => self.reduces_rows(id),
            Kind::Index => self.picks_a_row(id),
            _ => false,
        };
        // With latents, a result for each row is the model's own structure, as in a Gaussian process.
        is_pool && (self.model.is_fixed(self.graph, id) || !self.differs_by_row(id))
    }

    fn reduces_rows(&self, id: Id) -> bool {
        let (graph, range) = (&*self.graph, self.graph.range_of(id));
        if !self.loops_of(range.start).is_empty() || !self.loops_of(range.end).is_empty() {
            return false;
        }
        let (mut runs_down, mut runs_across) = (false, false);
        let (mut pending, mut seen) = (vec![graph.body(id)], FxHashSet::default());
        while let Some(node) = pending.pop() {
            if !graph.uses(node, range.variable) || !seen.insert(node) {
                continue;
            }
            if let (Kind::Index, [_, first, rest @ ..]) = (graph.kind(node), graph.arguments(node)) {
                let leads = graph.uses(*first, range.variable);
                runs_down |= leads;
                runs_across |= !leads
                    && !self.loops_of(*first).is_empty()
                    && rest.iter().any(|&at| graph.uses(at, range.variable));
            }
            pending.extend(graph.arguments(node));
        }
        let is_column = runs_down && !runs_across;
        match self.differs_by_row(id) {
            true => self.is_rows(range.end) && is_column,
            false => self.is_rows(range.end) || is_column,
        }
    }

    /// One row that stands for all: the first as a baseline, a quantile, or the end of a loop.
    fn picks_a_row(&mut self, read: Id) -> bool {
        let arguments = self.graph.arguments(read).to_vec();
        let (array, kind) = (arguments[0], self.graph.kind(arguments[0]).clone());
        match kind {
            Kind::Call(Routine::Sort) => return !self.differs_by_row(read),
            Kind::Call(Routine::Matmul) => {
                let inner = self.graph.shape(self.graph.arguments(array)[0])[1];
                return self.is_rows(inner) && !self.differs_by_row(read);
            }
            _ if pin_read_by(self.graph, self.model, read).is_some() => return false,
            _ => {}
        }
        let serves_each_row = self.loops.iter().any(|range| self.is_rows(range.end));
        self.graph.shape(array).into_iter().zip(&arguments[1..]).any(|(axis, &at)| {
            let is_loop_end =
                matches!(kind, Kind::Result(_)) && !self.differs_by_row(read) && !self.dims_in(at).is_empty();
            (self.is_rows(axis) || is_loop_end)
                && self.graph.free(at).is_empty()
                && self.describe(at, None).data.is_empty()
                && (serves_each_row || self.graph.as_int(at).is_none())
        })
    }

    /// The count that divides a sum over a row's own columns belongs to that row.
    pub fn is_mean_within_row(&mut self, quotient: Id) -> bool {
        let [total, count] = [0, 1].map(|side| self.graph.arguments(quotient)[side]);
        matches!(self.graph.kind(total), Kind::Reduce(_))
            && self.share_a_dim(self.graph.range_of(total).end, self.unconverted(count))
            && !self.pools_rows(total)
    }

    /// Finds the data and dimensions behind a node, through locals and deterministics.
    fn describe(&mut self, id: Id, value: Option<Id>) -> Statistic {
        let (mut data, mut dims) = (BTreeSet::new(), BTreeSet::new());
        let (mut pending, mut seen) = (vec![id], FxHashSet::default());
        while let Some(node) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            pending.extend(self.graph.arguments(node));
            match *self.graph.kind(node) {
                Kind::Dim(dim) => drop(dims.insert(dim)),
                Kind::Buffer(Buffer::Data(entry), _) => match pin_read_by(self.graph, self.model, node) {
                    Some(pin) => pending.push(self.model.pins[pin].value),
                    None if let Some(derived) = self.model.derived.iter().find(|derived| derived.entry == entry) => {
                        data.extend(&derived.data);
                        dims.extend(&derived.dims);
                    }
                    None => data.extend((entry < self.model.data.len()).then_some(entry)),
                },
                Kind::Buffer(Buffer::Local(symbol), _) => {
                    match self.variable_in(node).map(|variable| self.model.variables[variable].role) {
                        Some(Role::Latent) => {}
                        Some(Role::Observed { data: entry, .. }) => drop(data.insert(entry)),
                        _ => {
                            pending.extend(self.definitions.get(&symbol).into_iter().flatten().flat_map(|d| &d.values))
                        }
                    }
                }
                _ => {}
            }
        }
        let shape = value.map_or_else(Vec::new, |value| self.graph.shape(value));
        let axes = if shape.iter().all(|&extent| self.is_axis(extent)) { shape } else { Vec::new() };
        Statistic { value, axes, data, dims }
    }
}
