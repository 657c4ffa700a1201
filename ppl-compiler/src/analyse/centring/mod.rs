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
use crate::ir::{Graph, Id};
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
    let is_settled = Vec::from_iter(model.variables.iter().map(|own| is_settled(graph, model, own.buffer)));
    let is_plain_latent = |&variable: &usize| {
        let own = &model.variables[variable];
        own.role == Role::Latent && matches!(own.coordinates, Coordinates::Block(_)) && is_settled[variable]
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
        if found.reads.iter().any(|&read| !is_settled[read]) {
            continue;
        }
        let is_usable = |(_, event): (usize, &Event)| {
            let (standard, walk) = found.at(graph, &event.index);
            let of_walk = walk.into_iter().flat_map(|walk| [walk.advance, walk.padding, walk.other_location]);
            parts(&standard).into_iter().chain(of_walk).all(|part| self::is_settled(graph, model, part))
        };
        if is_settled.contains(&false) && !events(variable).all(is_usable) {
            continue;
        }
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

fn parts(standard: &Standard) -> [Id; 2] {
    let (Spread::Scale(spread) | Spread::Factor(spread)) = standard.spread;
    [standard.location, spread]
}

/// A map of the sampler's position cannot follow what that position does not settle.
fn is_settled(graph: &Graph, model: &Model, id: Id) -> bool {
    !graph.free(id).iter().any(|symbol| model.unsettled.contains(symbol))
}

fn varies(graph: &Graph, model: &Model, standard: &Standard) -> bool {
    let parts = parts(standard);
    parts.iter().any(|&part| !model.is_fixed(graph, part)) && parts.iter().all(|&part| is_settled(graph, model, part))
}

/// Whether an event is a scalar on the whole line, with location 0 and scale 1.
fn is_standardised(graph: &mut Graph, event: &Event) -> bool {
    let (zero, one) = (graph.real(0.0), graph.real(1.0));
    let is_identity = event.transform.as_ref().is_some_and(|own| graph.part(own.position, &[]) == own.constrain);
    is_identity
        && graph.arguments(event.value).is_empty()
        && event.standard == Some(Standard { location: zero, spread: Spread::Scale(one) })
}
