//! `if` on an array of conditions, which chooses a branch for each element.

use super::blocks::Frame;
use super::{Checked, Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::{Id, Kind, Range, Type};
use crate::model::{Tensor, Value};
use crate::syntax::Block;

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn if_by_element(
        &mut self,
        conditions: Tensor,
        blocks: [&'a Block; 2],
        place: Place,
    ) -> Checked<Value<'a>> {
        let earlier = self.graph.variable();
        let [(then, then_checks), (otherwise, otherwise_checks)] = blocks.map(|block| self.whole_branch(block));
        self.merge_parts([then?, otherwise?], place, &mut |evaluator, a, b| {
            evaluator.choose_by_element(conditions, [a, b], [then_checks, otherwise_checks], earlier, place)
        })
    }

    fn choose_by_element(
        &mut self,
        conditions: Tensor,
        sides: [Tensor; 2],
        checks_of_sides: [Id; 2],
        earlier: Id,
        place: Place,
    ) -> Checked<Tensor> {
        let mut checks = Vec::new();
        let result = self.elementwise(&[conditions, sides[0], sides[1]], place, |evaluator, x| {
            let depth = evaluator.blocks.ranges.len() - evaluator.graph.shape(conditions.node).len();
            let taken = [x[0].node, evaluator.graph.not(x[0].node)];
            for ((own, side), taken) in checks_of_sides.into_iter().zip(&x[1..]).zip(taken) {
                let ranges = evaluator.blocks.ranges[depth..].to_vec();
                let is_by_element = !evaluator.reads_other_elements(side.node, earlier);
                checks.push(if is_by_element { evaluator.only_where(own, &ranges, taken) } else { own });
            }
            evaluator.choose(x[0].node, x[1], x[2], place)
        });
        checks.into_iter().for_each(|statement| self.emit(statement));
        result
    }

    /// A branch's value for all elements, and the checks that it asks for.
    fn whole_branch(&mut self, block: &'a Block) -> (Checked<Value<'a>>, Id) {
        let always = self.graph.bool(true);
        self.blocks.frames.push(Frame::default());
        let value = self.in_branch(always, block.place, |evaluator| {
            let value = evaluator.sealing(|evaluator| evaluator.block_value(block))?;
            evaluator.numbers(value, block.place)
        });
        let frame = self.blocks.frames.pop().unwrap_or_default();
        self.frame().buffers.extend(frame.buffers);
        (value, self.graph.sequence(frame.statements))
    }

    /// Whether an element reads a whole array that was made after `earlier`.
    fn reads_other_elements(&self, element: Id, earlier: Id) -> bool {
        let is_whole = |id: Id| self.graph.ty(id) == Type::Array || matches!(self.graph.kind(id), Kind::Reduce(_));
        self.graph.reachable(element).into_iter().any(|id| id > earlier && is_whole(id))
    }

    /// Restricts the checks that run over `ranges` to the elements that take their branch.
    fn only_where(&mut self, checks: Id, ranges: &[Range], taken: Id) -> Id {
        let (kind, mut arguments) = self.graph.parts(checks);
        match (&kind, ranges) {
            (_, []) => return self.graph.when(taken, checks),
            (Kind::Sequence, _) => {
                arguments.iter_mut().for_each(|inner| *inner = self.only_where(*inner, ranges, taken))
            }
            (Kind::For(_), [outer, inner @ ..]) if self.graph.range_of(checks) == *outer => {
                arguments[3] = self.only_where(arguments[3], inner, taken);
            }
            _ => return checks,
        }
        self.graph.make(kind, arguments)
    }
}
