//! The directions along which a solution's slopes are found: one for each number among the chosen parameters.

use super::formula::{Formula, Sheet};
use crate::differentiate::Tangents;
use crate::ir::{Id, Problem};

pub(super) struct Directions<'g> {
    /// Each parameter, with its first direction. An ODE's times are not among them.
    parameters: Vec<(Formula<'g>, Formula<'g>)>,
    pub count: Formula<'g>,
}

impl<'g> Directions<'g> {
    pub fn of(sheet: Sheet<'g>, problem: &Problem) -> Self {
        let along = Vec::from_iter(problem.along.iter().copied().filter(|&parameter| !problem.is_times(parameter)));
        let own = Problem { along, ..problem.clone() };
        let columns = sheet.with(|graph| own.columns(graph));
        let first = |(&parameter, &column): (&usize, &Id)| (sheet.of(own.parameters[parameter]), sheet.of(column));
        Directions {
            parameters: own.along.iter().zip(&columns).map(first).collect(),
            count: sheet.of(columns[own.along.len()]),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parameters.is_empty()
    }

    /// How fast everything changes along one direction, given `others` that do too.
    pub fn tangents(&self, direction: Formula<'g>, others: &[(Id, Formula<'g>)]) -> Tangents {
        direction.sheet.with(|graph| {
            let mut seeds = Vec::from_iter(others.iter().map(|&(buffer, seed)| (buffer, seed.id)));
            for &(parameter, first) in &self.parameters {
                let shape = graph.shape(parameter.id);
                let seed = graph.tabulate(&shape, |graph, at| {
                    let place = graph.flatten(&shape, at);
                    let own = graph.add(first.id, place);
                    let is_own = graph.equal(direction.id, own);
                    graph.as_number(is_own)
                });
                seeds.push((parameter.id, seed));
            }
            Tangents::new(graph, &seeds)
        })
    }

    /// What each slope is multiplied by before its error is judged. Along a large parameter a small slope still
    /// matters, since a sampler changes it by a share of its size.
    pub fn weights(&self) -> Formula<'g> {
        let sheet = self.count.sheet;
        let weights = sheet.buffer(&[self.count]);
        let fill = |&(parameter, first): &(Formula<'g>, Formula<'g>)| {
            let (ranges, value) = sheet.with(|graph| graph.each_element(parameter.id));
            let (shape, at): (Vec<Id>, Vec<Id>) = ranges.iter().map(|range| (range.end, range.variable)).unzip();
            let (value, place) = (sheet.of(value), sheet.make(|graph| graph.flatten(&shape, &at)));
            let write = weights.set(&[first + place], value.is_finite().pick(value.abs().max(1.0), 1.0));
            sheet.make(|graph| graph.nest(&ranges, write.id))
        };
        sheet.results([weights], sheet.sequence(&Vec::from_iter(self.parameters.iter().map(fill))))[0]
    }
}

/// The solution whose slopes a problem asks for. Where the density has just found it, it is not found again.
pub(super) fn solution<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    call(sheet, Problem { along: Vec::new(), ..problem.clone() })
}

/// A solve whose arguments are its own parameters.
pub(super) fn call(sheet: Sheet<'_>, problem: Problem) -> Formula<'_> {
    sheet.make(|graph| {
        let arguments = Vec::from_iter(problem.parameters.iter().map(|&parameter| graph.part(parameter, &[])));
        graph.solve(problem, &arguments)
    })
}
