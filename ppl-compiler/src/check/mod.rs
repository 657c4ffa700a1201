//! Checks a model's text, and makes the model IR of it.

mod header;
mod inputs;
mod listing;
mod options;
mod site;
mod statement;
mod submodel;
mod treatment;
mod trial;
mod variable;

use ppl_abi::StartKind;
use proc_macro2::Ident;

use crate::evaluate::{Checked, Declared, Definitions, Evaluator, Host, ModelStatement, Unit, all, with_evaluator};
use crate::ir::Id;
use crate::model::{Data, Model, Tensor, Term};
use crate::syntax::{self, Target, text};
pub use trial::try_item;
use variable::Draft;

/// The model so far.
#[derive(Default)]
struct Outline<'a> {
    dims: Vec<String>,
    data: Vec<Data>,
    variables: Vec<Draft<'a>>,
    terms: Vec<Term<'a>>,
    default_start: Option<StartKind>,
    without: Vec<&'static str>,
    is_trial: bool,
}

type Checker<'a> = Evaluator<'a, Outline<'a>>;

/// Reports every mistake that it can find. Statements with mistakes are left out of the model, so that
/// the next stages can report theirs too. `passes` are the names that `#[without(..)]` takes.
pub fn check<'a>(
    unit: &mut Unit,
    definitions: &'a Definitions<'a>,
    source: &'a syntax::Model,
    passes: &[&'static str],
) -> (Model<'a>, Checked<()>) {
    outline(unit, definitions, &source.name, |checker| {
        let attributes = all(source.attributes.iter().map(|attribute| checker.model_attribute(attribute, passes)));
        let header = checker.header(source);
        let body = checker.list_variables(&source.body, None).and_then(|()| checker.block(&source.body));
        let outcome = attributes.and(header).and(body);
        checker.check_use_of_data(source, outcome.is_ok());
        outcome
    })
}

/// The model of all that `work` states.
fn outline<'a>(
    unit: &mut Unit,
    definitions: &'a Definitions<'a>,
    name: &Ident,
    work: impl FnOnce(&mut Checker<'a>) -> Checked<()>,
) -> (Model<'a>, Checked<()>) {
    let ((outcome, body), outline) = with_evaluator(unit, definitions, Outline::default(), |checker| {
        checker.collect(|checker| {
            let outcome = work(checker);
            checker.check_completeness();
            checker.note_variables(|outline| outline.variables.iter().map(|draft| draft.element).collect());
            outcome
        })
    });
    let Outline { dims, data, variables, terms, without, .. } = outline;
    let variables = variables.into_iter().map(|draft| draft.finish(&mut unit.graph)).collect();
    let (fixed, unsettled) = Default::default();
    (Model { name: text(name), dims, data, variables, terms, body, fixed, unsettled, without }, outcome)
}

impl<'a> Host<'a> for Outline<'a> {
    fn dims(&self) -> &[String] {
        &self.dims
    }

    fn data(&self) -> &[Data] {
        &self.data
    }

    fn variables(&self) -> impl Iterator<Item = Declared<'_>> {
        self.variables.iter().map(Draft::declared)
    }

    fn read(checker: &mut Checker<'a>, variable: usize, name: &Ident, at: &[(Id, Id)]) -> Checked<Tensor> {
        checker.read_variable(variable, name, at)
    }

    fn define(checker: &mut Checker<'a>, target: &'a Target, statement: ModelStatement<'a>) -> Checked<()> {
        match statement {
            ModelStatement::Shape(variable) => checker.declare(variable, target),
            ModelStatement::Deterministic(variable, value) => checker.deterministic(variable, target, value),
            ModelStatement::Site(variable, expr) => match checker.definitions.submodel(checker.home_position(), expr) {
                Some((definition, arguments)) => checker.submodel(variable, target, definition, arguments, expr.place),
                None => checker.sample(variable, target, expr),
            },
            ModelStatement::Potential { negated, value } => checker.potential(target, negated, value),
        }
    }

    fn hold(checker: &mut Checker<'a>, tensor: Tensor) -> Tensor {
        checker.keep_from_draws(tensor)
    }

    fn is_trial(&self) -> bool {
        self.is_trial
    }

    fn abandon(&mut self, variable: usize) {
        self.variables[variable].failed = true;
        let prefix = format!("{}.", self.variables[variable].name);
        self.variables.iter_mut().filter(|inner| inner.name.starts_with(&prefix)).for_each(|inner| inner.failed = true);
    }
}
