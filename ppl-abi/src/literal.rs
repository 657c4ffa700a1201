//! Writes a description as the Rust constant that makes it again.

use crate::*;

/// Types are named as `rt::Name`, which is how generated code sees them.
pub trait Literal {
    fn literal(&self) -> String;
}

/// For values whose `Debug` form is Rust already.
macro_rules! plain {
    ($($ty:ty),*) => {$(
        impl Literal for $ty {
            fn literal(&self) -> String {
                format!("{self:?}")
            }
        }
    )*};
}

/// For enums that hold only such values.
macro_rules! variants {
    ($($name:ident $(<$life:lifetime>)?),*) => {$(
        impl Literal for $name $(<$life>)? {
            fn literal(&self) -> String {
                format!("rt::{}::{self:?}", stringify!($name))
            }
        }
    )*};
}

/// Leaving a field out is a compile error.
macro_rules! fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Literal for $name<'_> {
            fn literal(&self) -> String {
                let Self { $($field),* } = self;
                let fields = [$(format!("{}: {}", stringify!($field), $field.literal())),*];
                format!("rt::{} {{ {} }}", stringify!($name), fields.join(", "))
            }
        }
    )*};
}

plain!(bool, usize, i64, &str);
variants!(Element, Role, Treatment, StartKind, CheckKind, Reach, Spelling, Drawable<'_>);
fields! {
    ModelInfo { name, source, dims, data, variables, terms, checks, ordered_dims, centred, points_in_lanes, rewrites }
    SourceInfo { text, constants, calls_rust }
    Axis { constant, dims }
    DataInfo { name, element, axes, optional, observed }
    VariableInfo {
        name, role, element, axes, event_axes, parents, earlier, unfinished, coordinates, treatment, is_capped,
        has_moving_bounds, start, has_moment, draw
    }
    TermInfo { text, variable, distribution, custom, atoms, binary, circular, improper, reads }
    CheckInfo { message, kind, of_arguments, solver }
    Reuse { statistics, uses }
    Statistic { pin, has_value, axes, data, dims }
}

impl Literal for Coordinates<'_> {
    fn literal(&self) -> String {
        match self {
            Self::Block(axes) => format!("rt::Coordinates::Block({})", axes.literal()),
            Self::Triangles(axes, side) => {
                format!("rt::Coordinates::Triangles({}, {})", axes.literal(), side.literal())
            }
            Self::None | Self::Gaps => format!("rt::Coordinates::{self:?}"),
        }
    }
}

impl Literal for Use {
    fn literal(&self) -> String {
        match self {
            Self::Axis(dim, reach) => format!("rt::Use::Axis({dim}, {})", reach.literal()),
            _ => format!("rt::Use::{self:?}"),
        }
    }
}

impl<T: Literal> Literal for &[T] {
    fn literal(&self) -> String {
        format!("&[{}]", self.iter().map(T::literal).collect::<Vec<_>>().join(", "))
    }
}

impl<T: Literal> Literal for Option<T> {
    fn literal(&self) -> String {
        self.as_ref().map_or_else(|| "None".to_owned(), |value| format!("Some({})", value.literal()))
    }
}

impl<A: Literal, B: Literal> Literal for (A, B) {
    fn literal(&self) -> String {
        format!("({}, {})", self.0.literal(), self.1.literal())
    }
}
