//! An `extern fn` that gives an array: Rust that runs once, when data is bound.
//!
//! Its result is one more entry of the bound data, so every kernel and backend reads it as it does any data.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Checked, Evaluator, Host, all};
use crate::ir::{Buffer, Id, Kind};
use crate::model::{Arguments, Callee, Class, Data, Derived, Element, Tensor, Value};
use crate::syntax::Parameter;

/// A call of such a function.
pub struct Derivation {
    /// Where its result lies in the bound data.
    pub entry: usize,
    pub function: TokenStream,
    pub inputs: Vec<DerivationInput>,
    /// What its errors begin with.
    pub subject: String,
}

#[derive(PartialEq, Eq)]
pub enum DerivationInput {
    /// A position in the header.
    Data(usize),
    /// Multiples of dimensions, and a constant.
    Size(Vec<(usize, i64)>, i64),
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn derive(
        &mut self,
        callee: Callee<'a>,
        path: &syn::Path,
        arguments: &Arguments<'a>,
    ) -> Checked<Tensor> {
        let (definition, subject) = (callee.definition, self.subject_of_message());
        let pairs = definition.parameters.iter().zip(&arguments.values);
        let inputs = all(pairs.map(|(parameter, value)| self.derivation_input(callee, parameter, value)))?;
        let result = definition.result.as_ref().ok_or(super::Stop::Reported)?;
        let (element, shape) =
            self.enter(callee, &arguments.dims, &arguments.values, |inner| inner.evaluate_type(result))?;
        let name = self.definitions.full_name(definition);
        let subject = if subject.is_empty() { format!("`{name}`: ") } else { subject };
        let entry =
            self.entry_of_derivation(self.definitions.external_path(definition, path), inputs, subject, element);
        let buffer = self.graph.buffer(Buffer::Data(entry), &shape);
        let (length, volume) = (self.graph.make(Kind::Length, vec![buffer]), self.graph.volume(&shape));
        let fits = self.graph.equal(length, volume);
        let message = format!("`{name}` gave {{0}} numbers, but its type has {{1}}");
        self.expect(Class::Structure, message, fits, &[length, volume]);
        self.check_elements(&name, buffer, element);
        Ok(Tensor::new(buffer, element))
    }

    /// Binding does the same for the header's data, and what reads an `Idx` relies on it.
    fn check_elements(&mut self, name: &str, buffer: Id, element: Element) {
        let (ranges, value) = self.graph.each_element(buffer);
        let (zero, mut conditions) = (self.graph.real(0.0), vec![self.graph.is_number(value)]);
        if element != Element::Real {
            conditions.push(self.is_whole(value));
        }
        if let Element::Index(axis) = element {
            conditions.extend([self.graph.at_most(zero, value), self.graph.less(value, axis)]);
        }
        let message = format!("`{name}` gave {{0}}, which is no `{}`", self.type_text(element, &[]));
        let holds = self.graph.all(&conditions);
        let check = self.check_statement(Class::Structure, message, holds, &[value]);
        let check = self.graph.nest(&ranges, check);
        self.emit(check);
    }

    fn derivation_input(
        &mut self,
        callee: Callee<'a>,
        parameter: &Parameter,
        value: &Value<'a>,
    ) -> Checked<DerivationInput> {
        let is_size = parameter.ty.axes.is_empty();
        if is_size && parameter.ty.name != "usize" {
            return self.fail(parameter.ty.place, "a Rust function that gives an array takes arrays and `usize`s");
        }
        let node = self.tensor(value.clone(), callee.place)?.node;
        let is_it = |data: &Data| data.buffer == node && !data.observed;
        let found = match is_size {
            true => self.as_size(node),
            false => self.host.data().iter().position(is_it).map(DerivationInput::Data),
        };
        match found {
            Some(input) => Ok(input),
            None if self.host.is_trial() => Ok(DerivationInput::Size(Vec::new(), 0)),
            None => {
                let kind =
                    if is_size { "made of dimensions and literals" } else { "plain data from the model's header" };
                let (subject, name) = (self.subject_of_message(), &parameter.name);
                self.fail(
                    callee.place,
                    format!("{subject}`{name}` goes to Rust as data is bound, so it must be {kind}"),
                )
            }
        }
    }

    fn as_size(&self, extent: Id) -> Option<DerivationInput> {
        let (terms, constant) = self.graph.linear_terms(extent);
        let of_dim = |(id, times)| if let Kind::Dim(dim) = *self.graph.kind(id) { Some((dim, times)) } else { None };
        Some(DerivationInput::Size(terms.into_iter().map(of_dim).collect::<Option<_>>()?, constant))
    }

    /// Entries lie among the Rust constants, as pins do. Equal calls share one.
    fn entry_of_derivation(
        &mut self,
        function: TokenStream,
        inputs: Vec<DerivationInput>,
        subject: String,
        element: Element,
    ) -> usize {
        let links = &mut self.tables.links;
        let is_same =
            |known: &&Derivation| known.inputs == inputs && known.function.to_string() == function.to_string();
        if let Some(known) = links.derivations.iter().find(is_same) {
            return known.entry;
        }
        let entry = self.host.data().len() + links.constants.len();
        let mut derived = Derived { entry, element, data: Vec::new(), dims: Vec::new() };
        for input in &inputs {
            match input {
                DerivationInput::Data(data) => derived.data.push(*data),
                DerivationInput::Size(terms, _) => derived.dims.extend(terms.iter().map(|term| term.0)),
            }
        }
        links.constants.push(quote!(const { f64::NAN }));
        links.derivations.push(Derivation { entry, function, inputs, subject });
        self.tables.derived.push(derived);
        entry
    }
}
