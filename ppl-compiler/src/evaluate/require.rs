//! `require`: a condition on data, which is checked when that is bound.

use super::{Checked, Evaluator, Host, all};
use crate::ir::Type;
use crate::model::Class;
use crate::syntax::Require;

const ONLY_DATA: &str = "a `require` is checked when data is bound, so it may use data, but not latents";

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn require(&mut self, Require { condition, message, numbers }: &'a Require) -> Checked<()> {
        let holds = self.evaluate_condition(condition);
        let shown = all(numbers.iter().map(|expr| match self.evaluate_tensor(expr)? {
            array if self.graph.ty(array.node) == Type::Array => {
                self.fail(expr.place, "a message shows single numbers; put the `require` in a loop")
            }
            number => Ok(number.node),
        }));
        let (holds, shown) = (holds?, shown?);
        let branches = self.blocks.branches.iter().map(|&(branch, _)| branch);
        for node in branches.chain([holds]).chain(shown.iter().copied()) {
            self.tables.must_be_fixed.push((node, condition.place, ONLY_DATA));
        }
        let message = (0..shown.len()).fold(message.clone(), |text, at| text.replacen("{}", &format!("{{{at}}}"), 1));
        self.expect(Class::Argument, self.subject_of_message() + &message, holds, &shown);
        Ok(())
    }

    /// Names the item by which the caller entered this library, and the variable that a submodel is for.
    pub(super) fn subject_of_message(&self) -> String {
        let home = self.home_position();
        let Some(entry) = self.scope.calls.iter().find(|call| call.home == home) else { return String::new() };
        let name = self.definitions.full_name(entry);
        match self.instances().first().and_then(|outermost| outermost.prefix.strip_suffix('.')) {
            Some(variable) => format!("`{name}`, for `{variable}`: "),
            None => format!("`{name}`: "),
        }
    }
}
