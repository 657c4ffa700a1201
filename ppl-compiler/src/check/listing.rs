//! Finds every variable and its pieces in advance, so that a read can tell what is still to come.

use proc_macro2::Ident;

use super::Checker;
use super::variable::Draft;
use crate::diagnostics::Place;
use crate::evaluate::{Checked, Host};
use crate::model::{Data, Role};
use crate::syntax::{Block, Body, Definition, Loop, Statement, Visit, text};

const MAX_SUBMODEL_DEPTH: usize = 16;
const MAX_SUBMODEL_USES: usize = 500;

/// Where a block stands among the submodels.
#[derive(Default)]
struct Nesting<'a> {
    prefix: String,
    submodels: Vec<&'a Definition>,
    loops: Vec<&'a Loop>,
}

impl<'a> Checker<'a> {
    /// `owner` is the submodel whose body this is, if it is not the model's.
    pub(super) fn list_variables(&mut self, body: &'a Block, owner: Option<&'a Definition>) -> Checked<()> {
        self.list_block(body, &Nesting { submodels: Vec::from_iter(owner), ..Nesting::default() }, &mut 0)
    }

    fn list_block(&mut self, block: &'a Block, nesting: &Nesting<'a>, uses: &mut usize) -> Checked<()> {
        let owner = nesting.submodels.last();
        let mut locals: Vec<&Ident> = Vec::new();
        locals.extend(owner.iter().flat_map(|own| own.dims.iter().chain(own.parameters.iter().map(|p| &p.name))));
        let mut outcome = Ok(());
        block.walk(|visit| {
            let (target, loops, mut role, submodel) = match visit {
                Visit::Statement(Statement::Let { .. }, _) => return locals.extend(visit.bound_names()),
                Visit::Statement(Statement::Sample(target, value), loops) => {
                    (target, loops, Role::Latent, self.definitions.submodel(owner.map_or(0, |own| own.home), value))
                }
                Visit::Statement(Statement::Assign(target, None, _), loops) if target.name != "target" => {
                    (target, loops, Role::Deterministic { pinned: false }, None)
                }
                _ => return,
            };
            let (name, loops) = (nesting.prefix.clone() + &text(&target.name), [&nesting.loops, loops].concat());
            let data = self.host.data_named(&name).filter(|_| owner.is_none());
            let is_free = !locals.contains(&&target.name) && (owner.is_some() || !self.is_bound(&name));
            if let (Some((submodel, _)), None, true, Ok(())) = (submodel, data, is_free, &outcome) {
                let submodels = [&nesting.submodels[..], &[submodel]].concat();
                let inner = Nesting { prefix: format!("{name}."), submodels, loops: loops.clone() };
                outcome = self.list_submodel(target.place, submodel, &inner, uses);
                role = Role::Deterministic { pinned: false };
            }
            let variable = match (self.host.variable_named(&name), data) {
                (Some(variable), _) => variable,
                (None, Some(data)) if self.host.data[data].observed && role == Role::Latent => self.add_observed(data),
                (None, None) if is_free => {
                    self.host.variables.push(Draft::new(name, role));
                    self.host.variables.len() - 1
                }
                _ => return,
            };
            self.host.variables[variable].pieces.push((target, loops));
        });
        outcome
    }

    fn list_submodel(
        &mut self,
        place: Place,
        submodel: &'a Definition,
        nesting: &Nesting<'a>,
        uses: &mut usize,
    ) -> Checked<()> {
        let (Body::Submodel(body), name) = (&submodel.body, &submodel.name) else { return Ok(()) };
        *uses += 1;
        if nesting.submodels.iter().filter(|&&outer| std::ptr::eq(outer, submodel)).count() > 1 {
            self.fail(place, format!("`{name}` uses itself, which a submodel cannot; use a loop"))
        } else if nesting.submodels.len() > MAX_SUBMODEL_DEPTH {
            self.fail(place, format!("submodels nest at most {MAX_SUBMODEL_DEPTH} deep"))
        } else if *uses > MAX_SUBMODEL_USES {
            let message = format!(
                "a model uses submodels at most {MAX_SUBMODEL_USES} times, with those inside others; use a loop"
            );
            self.fail(place, message)
        } else {
            self.list_block(body, nesting, uses)
        }
    }

    fn add_observed(&mut self, data: usize) -> usize {
        let Data { ref name, element, buffer, .. } = self.host.data[data];
        let shape = self.graph.shape(buffer);
        let [early, buffer, marks] = [(); 3].map(|()| self.graph.local(&shape));
        let draft = Draft::new(name.clone(), Role::Observed { data, early });
        self.host.variables.push(Draft { element, storage: Some((buffer, marks)), ..draft });
        self.used_data.insert(data);
        self.host.variables.len() - 1
    }
}
