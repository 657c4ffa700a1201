//! The locals that the text being evaluated can see.

use rustc_hash::FxHashSet;

use super::elements::Sink;
use super::{Evaluator, Host, Instance};
use crate::diagnostics::Place;
use crate::ir::Id;
use crate::model::Value;
use crate::syntax::Definition;

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub bindings: Vec<Binding<'a>>,
    pub origin: Origin,
    pub calls: Vec<&'a Definition>,
    pub instances: Vec<Instance>,
    /// The bindings below this position are outside a closure, which cannot assign them.
    pub sealed: usize,
    /// Arrays with a name, which may be read again and so are not computed in place.
    pub named: FxHashSet<Id>,
    /// Arrays that differ from another in a few elements, and so are always computed in place.
    pub unstored: FxHashSet<Id>,
}

pub(super) struct Binding<'a> {
    pub name: String,
    /// `None` after an error in its definition.
    pub value: Option<Value<'a>>,
    pub mutable: bool,
    pub sink: Option<Sink>,
}

/// Whose text is being evaluated.
#[derive(Clone, Copy, Default)]
pub(super) enum Origin {
    #[default]
    Model,
    /// That of the last of `instances`.
    Submodel,
    UserItem,
    /// Errors go to this call in the user's text.
    Library(Place),
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub fn is_bound(&self, name: &str) -> bool {
        self.scope.bindings.iter().any(|binding| binding.name == name)
    }

    /// Runs `body` where the locals now in scope can be read, but not assigned.
    pub(super) fn sealing<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.sealed, self.scope.bindings.len());
        let result = body(self);
        self.scope.sealed = outer;
        result
    }

    pub fn bind(&mut self, name: String, value: Option<Value<'a>>, mutable: bool) {
        if let Some(Value::Tensor(tensor)) = &value {
            self.scope.named.insert(tensor.node);
        }
        self.scope.bindings.push(Binding { name, value, mutable, sink: None });
    }
}
