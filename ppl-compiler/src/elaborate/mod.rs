//! Inlines each site's distribution: its density, checks, transform, draw and start.

mod conditional;
mod event;
mod model;
mod restriction;
mod transform;

use std::mem::take;

use ppl_abi::Treatment;

use crate::diagnostics::Diagnostics;
use crate::evaluate::{Checked, Declared, Definitions, Evaluator, Host, Unit, all, with_evaluator};
use crate::ir::{Id, Kind};
use crate::model::{self as stated, Data, Role, Share, Statement};

pub use model::{Event, Family, Model, Spread, Standard, Term, Transform};

type Elaborator<'a, 'm> = Evaluator<'a, &'m stated::Model<'a>>;

pub fn elaborate<'a>(unit: &mut Unit, definitions: &'a Definitions<'a>, stated: stated::Model<'a>) -> Checked<Model> {
    let (terms, _) = with_evaluator(unit, definitions, &stated, |elaborator| {
        all(stated.terms.iter().map(|term| elaborator.term(term)))
    });
    let Unit { graph, diagnostics, tables, .. } = unit;
    refuse_reads_of_generated(&stated, diagnostics);
    for (node, place, message) in take(&mut tables.must_be_fixed) {
        let is_fixed = |symbol: &_| !graph.is_buffer(*symbol) || stated.fixed.contains(symbol);
        if !graph.free(node).iter().all(is_fixed) || graph.varies(node) {
            diagnostics.error(place, message);
        }
    }
    let (terms, preludes): (Vec<Term>, Vec<Id>) = terms?.into_iter().unzip();
    let body = graph.map_leaves(stated.body, &mut |graph, statement| match *graph.kind(statement) {
        Kind::Site(term) => graph.sequence(vec![preludes[term], statement]),
        _ => statement,
    });
    let stated::Model { name, dims, data, variables, fixed, unsettled, without, .. } = stated;
    let (conditions, pins) = (take(&mut tables.conditions), take(&mut tables.pins));
    let (samplers, externals) = (take(&mut tables.samplers), take(&mut tables.externals));
    Ok(Model {
        name,
        dims,
        data,
        variables,
        terms,
        body,
        fixed,
        unsettled,
        without,
        conditions,
        samplers,
        externals,
        pins,
        derived: take(&mut tables.derived),
    })
}

fn refuse_reads_of_generated(model: &stated::Model, diagnostics: &mut Diagnostics) {
    for term in model.terms.iter().filter(|term| term.share != Share::Dropped) {
        let (mut pending, mut seen) = (term.reads.clone(), vec![false; model.variables.len()]);
        while let Some(position) = pending.pop() {
            let variable = &model.variables[position];
            if variable.treatment == Treatment::Generated {
                let message =
                    format!("this is part of the density, which cannot read the `#[generated]` `{}`", variable.name);
                diagnostics.error(term.place, message);
            } else if matches!(variable.role, Role::Deterministic { .. })
                && !std::mem::replace(&mut seen[position], true)
            {
                pending.extend(&variable.parents);
            }
        }
    }
}

impl<'a> Elaborator<'a, '_> {
    /// The term, and the checks that the user's own formulas ask for before it.
    fn term(&mut self, term: &stated::Term<'a>) -> Checked<(Term, Id)> {
        let (text, reads, share) = (term.text.clone(), term.reads.clone(), term.share);
        let site = match &term.statement {
            &Statement::Potential(log_density) => {
                return Ok((Term { text, log_density, site: None, reads, share }, self.graph.nothing()));
            }
            Statement::Site(site) => site,
        };
        self.blocks.ranges.clone_from(&site.loops);
        self.blocks.branches = Vec::from_iter(site.is_conditional.then(|| (self.graph.bool(true), term.place)));
        let (outcome, prelude) = self.collect(|elaborator| elaborator.inline(term, site));
        let (log_density, event) = self.required(outcome, term.place)?;
        Ok((Term { text, log_density, site: Some(event), reads, share }, prelude))
    }
}

impl<'a> Host<'a> for &stated::Model<'a> {
    fn dims(&self) -> &[String] {
        &self.dims
    }

    fn data(&self) -> &[Data] {
        &self.data
    }

    fn variables(&self) -> impl Iterator<Item = Declared<'_>> {
        self.variables.iter().map(|own| Declared { name: &own.name, role: own.role, buffer: Some(own.buffer) })
    }
}
