//! The map from the sampler's coordinates to the model's, for the latents that have a location and a scale.
//!
//! With the weights of `ppl_abi::Part`, and `r = 1 / sqrt(prior + data * scale²)`, the sampler's `u` gives
//!
//! ```text
//! z = r * (u + r * scale * (pull - data * location))
//! ```
//!
//! A centred latent's coordinate is `location + scale * z`, and a non-centred one's is `z` itself.

use ppl_abi::{Part, Spelling};

use super::density::with_variables_and;
use super::unknown::{coordinates, locate, resolve, store};
use super::{Step, expand};
use crate::analyse::centring::{Centring, Walk};
use crate::elaborate::{Event, Model, Spread, Standard, Transform};
use crate::ir::{Buffer, Graph, Id, Op, Range, Write};

/// The width of the differences that give a prior's own slope, in units of its scale.
const STEP: f64 = 1e-4;

/// Which kernel to make.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Writes the model's coordinates and each `r`, and adds the log Jacobian to `Buffer::Total`.
    Forward,
    /// Adds to `Buffer::Total` something whose gradient is that of the density in the sampler's coordinates.
    Backward,
    /// From the model's coordinates, writes each location and scale, and the slope of its own prior.
    Describe,
}

struct Mapper<'a> {
    graph: &'a mut Graph,
    model: &'a Model,
    event: &'a Event,
    transform: &'a Transform,
    spelling: Spelling,
    direction: Direction,
}

/// One coordinate of an event.
#[derive(Clone, Copy)]
struct Element<'a> {
    at: &'a [Id],
    location: Id,
    scale: Id,
}

pub fn centring(graph: &mut Graph, model: &Model, centring: &Centring, direction: Direction) -> Id {
    let body = expand(graph, model, |graph, step, statement| {
        let Step::Term(position, term) = step else { return statement };
        let Some(event) = &term.site else { return graph.nothing() };
        let mapped = centring.variables.iter().find(|(variable, _)| *variable == event.variable);
        match (mapped, &event.transform) {
            (Some(&(_, spelling)), Some(transform)) => {
                let mut mapper = Mapper { graph, model, event, transform, spelling, direction };
                let standard = centring.standards.get(&position).copied();
                let mut statements = vec![mapper.event(standard, term.log_density)];
                if let (Some(&walk), Some(Standard { spread: Spread::Scale(scale), .. })) =
                    (centring.walks.get(&position), standard)
                {
                    statements.push(mapper.advance(walk, scale));
                }
                graph.sequence(statements)
            }
            _ => resolve(graph, model, event).store,
        }
    });
    let is_mapped =
        |variable| direction != Direction::Describe && centring.variables.iter().any(|own| own.0 == variable);
    let walks = Vec::from_iter((0..model.terms.len()).filter_map(|term| centring.walks.get(&term)));
    let body = graph.sequence(walks.iter().map(|walk| walk.padding).chain([body]).collect());
    with_variables_and(graph, model, walks.iter().map(|walk| walk.buffer).collect(), body, is_mapped)
}

impl Mapper<'_> {
    fn event(&mut self, standard: Option<Standard>, log_density: Id) -> Id {
        let shape = self.graph.shape(self.transform.position);
        let ranges: Vec<Range> = shape.iter().map(|&extent| self.graph.range(extent)).collect();
        let at: Vec<Id> = ranges.iter().map(|range| range.variable).collect();
        let (coordinate, outputs) = match standard {
            None => {
                let own = self.read(Buffer::Position(self.event.variable), &at);
                (own, self.outputs(&at, own))
            }
            Some(Standard { location, spread: Spread::Scale(scale) }) => {
                let location = self.graph.part(location, &at);
                self.coordinate(Element { at: &at, location, scale }, log_density)
            }
            Some(Standard { location, spread: Spread::Factor(factor) }) => {
                let location = self.given_earlier(location, factor, ranges[0]);
                let scale = self.graph.index(factor, &[at[0], at[0]]);
                self.coordinate(Element { at: &at, location, scale }, log_density)
            }
        };
        let position = match self.direction {
            Direction::Describe => {
                coordinates(self.graph, self.model, self.event, self.transform, Buffer::Position(self.event.variable))
            }
            _ => self.graph.build(&at, &shape, coordinate),
        };
        let value = self.graph.substitute(self.transform.constrain, &[(self.transform.position, position)]);
        let statements = vec![store(self.graph, self.model, self.event, value), self.graph.nest(&ranges, outputs)];
        self.graph.sequence(statements)
    }

    fn read(&mut self, buffer: Buffer, at: &[Id]) -> Id {
        let (array, index) = locate(self.graph, self.model, self.event, self.transform, buffer, at);
        self.graph.index(array, &index)
    }

    fn write(&mut self, buffer: Buffer, at: &[Id], value: Id) -> Id {
        let (array, index) = locate(self.graph, self.model, self.event, self.transform, buffer, at);
        self.graph.write(Write::Set, array, &index, value)
    }

    fn part(&mut self, part: Part, at: &[Id]) -> Id {
        let value = self.read(Buffer::Centring(part, self.event.variable), at);
        self.graph.op(Op::Detach, &[value])
    }

    fn add(&mut self, mode: Write, value: Id) -> Id {
        let total = self.graph.buffer(Buffer::Total, &[]);
        self.graph.write(mode, total, &[], value)
    }

    /// What is done with the model's coordinate.
    fn outputs(&mut self, at: &[Id], coordinate: Id) -> Id {
        match self.direction {
            Direction::Forward => self.write(Buffer::Unconstrained(self.event.variable), at, coordinate),
            Direction::Backward => {
                let slope = self.part(Part::Slope, at);
                let product = self.graph.mul(slope, coordinate);
                self.add(Write::Add, product)
            }
            Direction::Describe => self.graph.nothing(),
        }
    }

    /// `r`. Backwards it is the line that touches it, which has the same slope and needs no root.
    fn root(&mut self, Element { at, scale, .. }: Element) -> Id {
        let (data, square) = (self.part(Part::Data, at), self.graph.mul(scale, scale));
        if self.direction == Direction::Backward {
            let (root, change) = (self.part(Part::Root, at), self.change_in_ln_root(at, square));
            let change = self.graph.mul(root, change);
            return self.graph.add(root, change);
        }
        let (prior, weighted, one) = (self.part(Part::Prior, at), self.graph.mul(data, square), self.graph.real(1.0));
        let total = self.graph.add(prior, weighted);
        let total = self.graph.op(Op::Sqrt, &[total]);
        self.graph.div(one, total)
    }

    /// Zero, with the slope of `ln(r)`.
    fn change_in_ln_root(&mut self, at: &[Id], square: Id) -> Id {
        let (data, root, now) =
            (self.part(Part::Data, at), self.part(Part::Root, at), self.graph.op(Op::Detach, &[square]));
        let (change, slope) = (self.graph.sub(square, now), self.graph.mul(root, root));
        let slope = self.graph.mul(slope, data);
        let slope = self.graph.scale(-0.5, slope);
        self.graph.mul(slope, change)
    }

    /// `z`, in the formula above.
    fn standardised(&mut self, element: Element) -> Id {
        let Element { at, location, scale } = element;
        let own = self.read(Buffer::Position(self.event.variable), at);
        if self.direction == Direction::Describe {
            let offset = self.graph.sub(own, location);
            return self.graph.div(offset, scale);
        }
        let (root, data, pull) = (self.root(element), self.part(Part::Data, at), self.part(Part::Pull, at));
        let held = self.graph.mul(data, location);
        let (pull, reach) = (self.graph.sub(pull, held), self.graph.mul(root, scale));
        let shift = self.graph.mul(reach, pull);
        let shifted = self.graph.add(own, shift);
        self.graph.mul(root, shifted)
    }

    /// How much of its location an element keeps.
    fn share(&mut self, element: Element) -> Id {
        let (root, prior) = (self.root(element), self.part(Part::Prior, element.at));
        let weighted = self.graph.mul(prior, root);
        self.graph.mul(weighted, root)
    }

    /// `location + scale * z`. The location enters once and last, since in a random walk it waits for the
    /// element before.
    fn shifted_and_scaled(&mut self, element: Element) -> Id {
        let Element { at, location, scale } = element;
        let own = self.read(Buffer::Position(self.event.variable), at);
        if self.direction == Direction::Describe {
            return own;
        }
        let (root, pull) = (self.root(element), self.part(Part::Pull, at));
        let reach = self.graph.mul(root, scale);
        let (shift, share) = (self.graph.mul(reach, pull), self.share(element));
        let shifted = self.graph.add(own, shift);
        let (offset, kept) = (self.graph.mul(reach, shifted), self.graph.mul(share, location));
        self.graph.add(offset, kept)
    }

    /// Sets the next element of a walk. As above, where it stood enters once and last.
    fn advance(&mut self, walk: Walk, scale: Id) -> Id {
        let element = Element { at: &[], location: walk.other_location, scale };
        let (share, z) = if self.direction == Direction::Describe {
            (self.graph.real(1.0), self.read(Buffer::Position(self.event.variable), &[]))
        } else {
            (self.share(element), self.standardised(element))
        };
        self.graph.substitute(walk.advance, &[(walk.share, share), (walk.z, z)])
    }

    /// The model's coordinate, and the statements that this direction has for it.
    fn coordinate(&mut self, element: Element, log_density: Id) -> (Id, Id) {
        let (Element { at, location, scale }, variable) = (element, self.event.variable);
        let z = self.standardised(element);
        let is_centred = self.spelling == Spelling::Centred;
        let coordinate = if is_centred { self.shifted_and_scaled(element) } else { z };
        let own = match self.direction {
            Direction::Forward => {
                let root = self.root(element);
                let jacobian = if is_centred { self.graph.mul(root, scale) } else { root };
                vec![self.write(Buffer::Centring(Part::Root, variable), at, root), self.add(Write::AddLog, jacobian)]
            }
            Direction::Backward => {
                let square = self.graph.mul(scale, scale);
                let change = self.change_in_ln_root(at, square);
                let logarithm = if is_centred { self.graph.op(Op::Ln, &[scale]) } else { self.graph.real(0.0) };
                vec![self.add(Write::Add, change), self.add(Write::Add, logarithm)]
            }
            Direction::Describe => {
                let slope = self.own_slope(element, z, log_density);
                let parts = [(Part::Location, location), (Part::Scale, scale), (Part::Slope, slope)];
                parts.map(|(part, value)| self.write(Buffer::Centring(part, variable), at, value)).to_vec()
            }
        };
        let statements = [own, vec![self.outputs(at, coordinate)]].concat();
        (coordinate, self.graph.sequence(statements))
    }

    /// The slope of an element's own prior along its coordinate. That of a vector is taken to be normal.
    fn own_slope(&mut self, element: Element, z: Id, log_density: Id) -> Id {
        let own = self.read(Buffer::Position(self.event.variable), element.at);
        let (z, scale) = match self.spelling {
            Spelling::Centred => (z, element.scale),
            Spelling::NonCentred => (own, self.graph.real(1.0)),
        };
        let is_unbounded = self.graph.part(self.transform.position, &[]) == self.transform.constrain;
        if self.event.family.is_gaussian && is_unbounded || !element.at.is_empty() {
            let slope = self.graph.div(z, scale);
            return self.graph.neg(slope);
        }
        let [above, below] = [STEP, -STEP].map(|step| {
            let step = self.graph.scale(step, scale);
            let moved = [(self.transform.position, self.graph.add(own, step))];
            let [value, jacobian] =
                [self.transform.constrain, self.transform.log_jacobian].map(|of| self.graph.substitute(of, &moved));
            let density = self.graph.substitute(log_density, &[(self.event.value, value)]);
            self.graph.add(density, jacobian)
        });
        let (rise, width) = (self.graph.sub(above, below), self.graph.scale(2.0 * STEP, scale));
        self.graph.div(rise, width)
    }

    /// The location of one element of a correlated vector, given the elements before it.
    fn given_earlier(&mut self, means: Id, factor: Id, along: Range) -> Id {
        let location = |mapper: &mut Self, earlier: Id, k: Id| {
            let graph = &mut *mapper.graph;
            // A loop over all the elements, unlike one up to `k`, is the same in every lane.
            let all = graph.range(along.end);
            let (weight, z) = (graph.index(factor, &[k, all.variable]), graph.index(earlier, &[all.variable]));
            let (is_earlier, product) = (graph.less(all.variable, k), graph.mul(weight, z));
            let term = graph.select_or(is_earlier, product, 0.0);
            let (mean, shift) = (graph.part(means, &[k]), graph.sum(all, term));
            graph.add(mean, shift)
        };
        let (buffer, pass) = (self.graph.local(&[along.end]), self.graph.range(along.end));
        let k = pass.variable;
        let (own, scale) = (location(self, buffer, k), self.graph.index(factor, &[k, k]));
        let z = self.standardised(Element { at: &[k], location: own, scale });
        let write = self.graph.write(Write::Set, buffer, &[k], z);
        let body = self.graph.nest(&[pass], write);
        let standardised = self.graph.results(&[buffer], body)[0];
        location(self, standardised, along.variable)
    }
}
