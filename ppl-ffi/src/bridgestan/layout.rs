//! A model's variables in Stan's three blocks, with Stan's names and order of elements.

use ppl_runtime::__private::{Bound, Coordinates, Element, Role, Treatment};
use ppl_runtime::Result;

use crate::fields::refusal;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Block {
    Parameters,
    TransformedParameters,
    GeneratedQuantities,
}

/// Which blocks follow the parameters.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub transformed: bool,
    pub generated: bool,
}

/// What Stan would call a variable: one of the model's, or the gaps in one.
pub struct Quantity {
    pub name: String,
    pub shape: Vec<usize>,
    pub variable: usize,
    /// Where the variable holds each element, if these are only its gaps.
    gaps: Option<Vec<usize>>,
    /// What turns a value into Stan's, whose indices count from 1. Those of observed data do so already.
    pub first: f64,
    block: Block,
}

impl Quantity {
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Where the variable holds this row-major element.
    pub fn place(&self, element: usize) -> usize {
        self.gaps.as_ref().map_or(element, |gaps| gaps[element])
    }

    /// Where the variable holds each element, in Stan's order.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        column_major(&self.shape).map(|element| self.place(element))
    }
}

pub struct Layout {
    quantities: Vec<Quantity>,
    /// For each unconstrained coordinate in Stan's order, which of the model's it is.
    pub coordinates: Vec<usize>,
}

impl Layout {
    /// `kept` are the variables that a fit would keep.
    pub fn new(bound: &Bound, kept: &[usize]) -> Result<Self> {
        let info = bound.info();
        let is_drawn = |variable: usize| match info.variables[variable].role {
            Role::Latent => info.variables[variable].treatment != Treatment::Moved,
            Role::Observed(_) => kept.contains(&variable) && bound.coordinates(variable) == 0,
            Role::Deterministic { .. } => false,
        };
        let drawn_input = |variable: usize| {
            let inputs = info.random_inputs(info.variables[variable].parents.iter().copied());
            inputs.into_iter().find(|&input| is_drawn(input))
        };
        let mut names = Names(info.variables.iter().map(|own| own.name.to_owned()).collect());
        let mut quantities = Vec::new();
        for &variable in kept {
            let own = &info.variables[variable];
            let block = match own.role {
                _ if is_drawn(variable) => Block::GeneratedQuantities,
                Role::Deterministic { .. } if drawn_input(variable).is_some() => Block::GeneratedQuantities,
                Role::Deterministic { .. } | Role::Observed(_) => Block::TransformedParameters,
                Role::Latent => Block::Parameters,
            };
            let has_coordinates = bound.coordinates(variable) > 0;
            if let Some(input) = drawn_input(variable).filter(|_| has_coordinates && own.has_moving_bounds) {
                let message = format!(
                    "`{}` has bounds that move and reads `{}`, which is summed out, so its coordinates may not settle \
                     its value as those of a Stan parameter do",
                    own.name, info.variables[input].name
                );
                return Err(refusal(message));
            }
            let name = names.without_dots(own.name);
            if let (Role::Observed(data), true) = (own.role, has_coordinates) {
                let values = &bound.data()[data];
                let gaps = Vec::from_iter((0..values.len()).filter(|&at| values[at].is_nan()));
                let (name, shape) = (names.unused(format!("{name}_missing")), vec![gaps.len()]);
                quantities.push(Quantity {
                    name,
                    shape,
                    variable,
                    gaps: Some(gaps),
                    first: 0.0,
                    block: Block::Parameters,
                });
            }
            let first = f64::from(matches!(own.element, Element::Index(_)) && !own.role.is_observed());
            quantities.push(Quantity { name, shape: bound.shape(own.axes), variable, gaps: None, first, block });
        }
        quantities.sort_by_key(|quantity| quantity.block);
        let mut layout = Self { quantities, coordinates: Vec::new() };
        let coordinates = layout.parameters().flat_map(|parameter| {
            let (first, shape) = (bound.offsets()[parameter.variable], unconstrained_shape(bound, parameter.variable));
            Vec::from_iter(column_major(&shape).map(|at| first + at))
        });
        layout.coordinates = coordinates.collect();
        Ok(layout)
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Quantity> {
        self.with(Extras::default())
    }

    pub fn with(&self, extras: Extras) -> impl Iterator<Item = &Quantity> {
        self.quantities.iter().filter(move |quantity| match quantity.block {
            Block::Parameters => true,
            Block::TransformedParameters => extras.transformed,
            Block::GeneratedQuantities => extras.generated,
        })
    }

    pub fn size(&self, extras: Extras) -> usize {
        self.with(extras).map(Quantity::size).sum()
    }

    /// Such as `mu,x.1.1,x.2.1`.
    pub fn names(&self, extras: Extras) -> String {
        Vec::from_iter(self.with(extras).flat_map(|own| element_names(&own.name, &own.shape))).join(",")
    }

    pub fn unconstrained_names(&self, bound: &Bound) -> String {
        let names = |own: &Quantity| element_names(&own.name, &unconstrained_shape(bound, own.variable));
        Vec::from_iter(self.parameters().flat_map(names)).join(",")
    }
}

/// The names that are taken.
struct Names(Vec<String>);

impl Names {
    /// Stan's clients read whatever follows a dot as an index, so a submodel's `effect.z` is `effect_z`.
    fn without_dots(&mut self, name: &str) -> String {
        if name.contains('.') { self.unused(name.replace('.', "_")) } else { name.to_owned() }
    }

    fn unused(&mut self, mut name: String) -> String {
        while self.0.contains(&name) {
            name.push('_');
        }
        self.0.push(name.clone());
        name
    }
}

fn unconstrained_shape(bound: &Bound, variable: usize) -> Vec<usize> {
    match bound.info().variables[variable].coordinates {
        Coordinates::Block(axes) => bound.shape(axes),
        Coordinates::Triangles(axes, side) => {
            let side = bound.extent(&side);
            [bound.shape(axes), vec![side * side.saturating_sub(1) / 2]].concat()
        }
        Coordinates::Gaps | Coordinates::None => vec![bound.coordinates(variable)],
    }
}

/// The indices of the element that comes at `rank` when the first index moves fastest.
fn indices(shape: &[usize], rank: usize) -> impl Iterator<Item = usize> {
    shape.iter().scan(rank, |rest, extent| Some(std::mem::replace(rest, *rest / extent) % extent))
}

/// The row-major position of each element, in column-major order.
fn column_major(shape: &[usize]) -> impl Iterator<Item = usize> {
    (0..shape.iter().product())
        .map(move |rank| indices(shape, rank).zip(shape).fold(0, |flat, (at, extent)| flat * extent + at))
}

fn element_names(name: &str, shape: &[usize]) -> Vec<String> {
    let element = |rank| indices(shape, rank).fold(name.to_owned(), |name, at| format!("{name}.{}", at + 1));
    (0..shape.iter().product()).map(element).collect()
}
