//! `a ~ Submodel(..)`: inlines the submodel's statements, and makes a deterministic of its value.

use super::Checker;
use crate::diagnostics::Place;
use crate::evaluate::{Checked, Instance};
use crate::ir::{Kind, Write};
use crate::model::{Callee, Element, Role, join};
use crate::syntax::{Definition, Expr, Target};

impl<'a> Checker<'a> {
    pub(super) fn submodel(
        &mut self,
        variable: usize,
        target: &'a Target,
        definition: &'a Definition,
        exprs: &'a [Expr],
        place: Place,
    ) -> Checked<()> {
        self.check_target_of_submodel(variable, target, definition)?;
        let callee = Callee { definition, library: false, place };
        let known = self.known_shape(variable, target)?;
        let arguments = self.submodel_arguments(callee, exprs, known.as_deref().unwrap_or_default())?;
        let (given, own) = self.submodel_type(callee, &arguments)?;
        let natural = [arguments.batch.as_slice(), &own].concat();
        let shape = known.unwrap_or_else(|| natural.clone());
        let element = match target.ty.as_ref().map(|ty| self.evaluate_type(ty)).transpose()?.map_or(given, |ty| ty.0) {
            Element::Index(axis) if !matches!(self.graph.kind(axis), Kind::Dim(_)) => Element::Int,
            element => element,
        };
        let piece = self.locate_piece(variable, target, element, Some(&shape))?;
        let declared = self.host.variables[variable].element;
        let batch = match shape.strip_suffix(own.as_slice()) {
            Some(batch)
                if (arguments.batch.is_empty() || batch == arguments.batch) && join(declared, given) == declared =>
            {
                batch
            }
            _ => {
                let (declared, given) = (self.type_text(declared, &shape), self.type_text(given, &natural));
                let name = &definition.name;
                return self.fail(place, format!("`{target}` is `{declared}`, but `{name}(..)` gives `{given}`"));
            }
        };
        self.in_loops(batch, &mut |checker, at| {
            let index = [&piece.index, at].concat();
            let instance = Instance {
                prefix: format!("{}.", checker.host.variables[variable].name),
                axes: checker.graph.shape(piece.buffer)[..index.len()].to_vec(),
                index: index.clone(),
                inside: vec![piece.inside],
                depth: checker.blocks.ranges.len(),
            };
            let one = checker.arguments_at(definition, &arguments, at);
            let value = checker.submodel_value(callee, &one, instance)?;
            checker.over_shape(&own, |checker, at| {
                let element = checker.part(value, at);
                let write = checker.graph.write(Write::Set, piece.buffer, &[&index, at].concat(), element.node);
                checker.emit(write);
            });
            Ok(())
        })?;
        self.claim_piece(variable, &piece);
        self.close_piece(variable, &piece);
        Ok(())
    }

    fn check_target_of_submodel(&mut self, variable: usize, target: &Target, definition: &Definition) -> Checked<()> {
        let (name, submodel) = (&target.name, &definition.name);
        if let Some(attribute) = target.attributes.first() {
            let message = format!("`{submodel}` is a submodel, so attributes go on the statements inside it");
            return self.fail(&attribute.name, message);
        }
        match self.host.variables[variable].role {
            Role::Deterministic { .. } => Ok(()),
            Role::Latent => {
                self.fail(name, format!("the pieces of `{name}` come from a submodel or from distributions, not both"))
            }
            Role::Observed { .. } => {
                let message = format!(
                    "`{submodel}` is a submodel, whose value cannot be observed; write `m ~ {submodel}(..);` and then \
                     `{name} ~ Normal(m, ..);`, or make it a `distribution`"
                );
                self.fail(name, message)
            }
        }
    }
}
