//! Takes a pin apart into sums and extremes over the rows, which each process can take of its own.

use ppl_abi::Merge;
use rustc_hash::FxHashMap;

use super::locality::Locality;
use super::obstacle::Fault;
use crate::ir::{Buffer, Id, Kind, Range, Reduction, Routine, Type};

/// `ppl_abi::Total`, with the node that gives its value on one part of the rows.
pub struct Total {
    pub pin: usize,
    pub value: Id,
    pub entry: usize,
    pub merge: Merge,
}

pub(super) struct Totals<'a, 'b> {
    locality: &'a mut Locality<'b>,
    pin: usize,
    first_entry: usize,
    found: Vec<Total>,
    loops: Vec<Range>,
    done: FxHashMap<(Id, Vec<Range>), Id>,
}

impl<'a, 'b> Totals<'a, 'b> {
    /// Those that a pin reads, which take the entries from `first_entry` on, and then the pin itself.
    pub fn of(locality: &'a mut Locality<'b>, pin: usize, value: Id, first_entry: usize) -> Result<Vec<Total>, Fault> {
        let value = if locality.graph.ty(value) == Type::Array { value } else { locality.graph.as_number(value) };
        let (found, loops, done) = Default::default();
        let mut totals = Self { locality, pin, first_entry, found, loops, done };
        let value = totals.replaced(value)?;
        totals.locality.value(value, None)?;
        totals.found.push(Total { pin, value, entry: totals.locality.model.pins[pin].entry, merge: Merge::Pin });
        Ok(totals.found)
    }

    /// The node with reads of totals in place of what spans the rows. Whatever else does is left for `Locality` to refuse.
    fn replaced(&mut self, id: Id) -> Result<Id, Fault> {
        let key = (id, self.loops.clone());
        if !self.locality.involves(id) {
            return Ok(id);
        } else if let Some(&done) = self.done.get(&key) {
            return Ok(done);
        }
        let (kind, mut arguments) = self.locality.graph.parts(id);
        let result = match kind {
            Kind::Buffer(..) | Kind::Result(_) | Kind::Call(Routine::Solver(_)) => id,
            Kind::Dim(_) => {
                let count = self.locality.graph.as_number(id);
                let total = self.read_of(count, Merge::Sum)?;
                self.locality.graph.restore(total, Type::Int)
            }
            Kind::Reduce(reduction) => self.reduction(id, reduction)?,
            Kind::Build => {
                let (rank, start) = (arguments.len() / 2, self.locality.graph.int(0));
                let range = |axis: usize| Range { variable: arguments[axis], start, end: arguments[rank + axis] };
                arguments[2 * rank] = self.within(&Vec::from_iter((0..rank).map(range)), arguments[2 * rank])?;
                self.locality.graph.make(kind, arguments)
            }
            _ => {
                let arguments = arguments.into_iter().map(|inner| self.replaced(inner)).collect::<Result<_, _>>()?;
                self.locality.graph.make(kind, arguments)
            }
        };
        self.done.insert(key, result);
        Ok(result)
    }

    fn within(&mut self, ranges: &[Range], body: Id) -> Result<Id, Fault> {
        self.loops.extend(ranges);
        let body = self.replaced(body);
        self.loops.truncate(self.loops.len() - ranges.len());
        body
    }

    fn reduction(&mut self, id: Id, reduction: Reduction) -> Result<Id, Fault> {
        let range = self.locality.graph.range_of(id);
        let body = self.within(&[range], self.locality.graph.body(id))?;
        let own = self.locality.graph.reduce(reduction, range, body);
        let merge = match reduction {
            Reduction::Sum if self.locality.spans_rows(range) => Merge::Sum,
            Reduction::Max if self.locality.spans_rows(range) => Merge::Max,
            _ => return Ok(own),
        };
        self.locality.value(body, Some(range.variable))?;
        self.read_of(own, merge)
    }

    /// Makes a total of `own`, with an axis for each open loop that it uses.
    fn read_of(&mut self, own: Id, merge: Merge) -> Result<Id, Fault> {
        let mut used: Vec<Range> = Vec::new();
        for &range in self.loops.iter().rev() {
            if self.locality.graph.uses(own, range.variable)
                && used.iter().all(|inner| inner.variable != range.variable)
            {
                let graph = &self.locality.graph;
                let is_plain = graph.as_int(range.start).is_some_and(|start| start >= 0);
                if !is_plain || !graph.free(range.end).is_empty() || self.locality.involves(range.end) {
                    return Err(Fault::Pin);
                }
                used.insert(0, range);
            }
        }
        let graph = &mut *self.locality.graph;
        let (variables, shape): (Vec<Id>, Vec<Id>) = used.iter().map(|range| (range.variable, range.end)).unzip();
        let value = if used.is_empty() { own } else { graph.build(&variables, &shape, own) };
        let entry = self.first_entry + self.found.len();
        self.found.push(Total { pin: self.pin, value, entry, merge });
        let buffer = graph.buffer(Buffer::Data(entry), &shape);
        Ok(graph.index(buffer, &variables))
    }
}
