//! Finds the latents whose location or scale depends on other latents.
//!
//! The sampler may move such a latent in coordinates that follow them, which takes the neck out of a
//! funnel. Any location and scale give a valid change of coordinates, so what is found here decides how
//! well the sampler mixes, and never what it samples.

mod element;
mod piece;
mod walk;
mod written_out;

use ppl_abi::Spelling;
use rustc_hash::FxHashMap;

use crate::elaborate::{Event, Model, Spread, Standard};
use crate::ir::Graph;
use crate::model::{Coordinates, Role};

pub use walk::Walk;

#[derive(Default)]
pub struct Centring {
    pub variables: Vec<(usize, Spelling)>,
    /// By the position of a term. A variable may also have terms that are left as they are.
    pub standards: FxHashMap<usize, Standard>,
    /// By the position of a term too. Its location reads the walk.
    pub walks: FxHashMap<usize, Walk>,
}

pub fn analyse(graph: &mut Graph, model: &Model) -> Centring {
    let mut centring = Centring::default();
    let mut parents: Vec<Vec<usize>> = model.variables.iter().map(|variable| variable.parents.clone()).collect();
    let is_plain_latent = |&variable: &usize| {
        let own = &model.variables[variable];
        own.role == Role::Latent && matches!(own.coordinates, Coordinates::Block(_))
    };
    let events = |variable: usize| {
        let terms = model.terms.iter().enumerate();
        terms.filter_map(move |(at, term)| Some((at, term.site.as_ref().filter(|event| event.variable == variable)?)))
    };
    let mut standardised = Vec::new();
    for variable in (0..model.variables.len()).filter(is_plain_latent) {
        let varying = events(variable)
            .filter_map(|(at, event)| Some((at, event.standard.filter(|own| varies(graph, model, own))?)));
        let varying: Vec<(usize, Standard)> = varying.collect();
        if !varying.is_empty() {
            centring.variables.push((variable, Spelling::Centred));
            centring.standards.extend(varying);
        } else if events(variable).all(|(_, event)| is_standardised(graph, event)) {
            standardised.push(variable);
        }
    }
    for &variable in &standardised {
        let Some(found) = written_out::find(graph, model, variable, &standardised, &parents) else { continue };
        parents[variable].extend(&found.reads);
        centring.variables.push((variable, Spelling::NonCentred));
        for (at, event) in events(variable) {
            let (standard, walk) = found.at(graph, &event.index);
            centring.standards.insert(at, standard);
            centring.walks.extend(walk.map(|walk| (at, walk)));
        }
    }
    centring.variables.sort_by_key(|&(variable, _)| variable);
    centring
}

fn varies(graph: &Graph, model: &Model, standard: &Standard) -> bool {
    let (Spread::Scale(spread) | Spread::Factor(spread)) = standard.spread;
    !model.is_fixed(graph, standard.location) || !model.is_fixed(graph, spread)
}

/// Whether an event is a scalar on the whole line, with location 0 and scale 1.
fn is_standardised(graph: &mut Graph, event: &Event) -> bool {
    let (zero, one) = (graph.real(0.0), graph.real(1.0));
    let is_identity = event.transform.as_ref().is_some_and(|own| graph.part(own.position, &[]) == own.constrain);
    is_identity
        && graph.arguments(event.value).is_empty()
        && event.standard == Some(Standard { location: zero, spread: Spread::Scale(one) })
}
