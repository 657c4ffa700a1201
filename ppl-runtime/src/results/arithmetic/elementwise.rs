//! Functions of each element, and of the elements of two arrays that share their coordinates.

use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

use super::is_of_draws;
use super::places::{Places, strides};
use crate::base::error::{Error, Result, refusal};
use crate::base::memory;
use crate::base::sorting::Arrange;
use crate::results::trace::array::Array;
use crate::results::trace::layout::Layout;

impl Array {
    /// A function of each element.
    pub fn map(&self, function: impl FnMut(f64) -> f64) -> Self {
        self.mapped(&format!("f({})", self.name()), function)
    }

    /// A function of each pair of elements that have the same coordinates.
    ///
    /// Axes match by name, and their positions by label where both have labels. Each array is repeated along the axes
    /// that only the other has. The result has `chain` and `draw`, then this array's axes, then the other's.
    pub fn zip_with(&self, other: &Self, function: impl FnMut(f64, f64) -> f64) -> Result<Self> {
        self.zipped(other, &format!("f({}, {})", self.name(), other.name()), function)
    }

    fn mapped(&self, name: &str, mut function: impl FnMut(f64) -> f64) -> Self {
        let (values, is_drawn) = (self.values(), self.is_drawn());
        let mapped =
            (0..values.len()).map(|place| if is_drawn(place) { function(values.real(place)) } else { f64::NAN });
        self.derived(self.layout_with(name, 0..self.dims().len()), Vec::from_iter(mapped))
    }

    fn zipped(&self, other: &Self, name: &str, mut function: impl FnMut(f64, f64) -> f64) -> Result<Self> {
        let layout = self.joint_layout(other, name)?;
        let count = layout.shape.iter().map(|&extent| extent as f64).product::<f64>();
        memory::require(8.0 * count, &format!("`{}`", layout.name), "Select or reduce an axis first.")?;
        let (own, theirs) = (self.places_in(&layout, self)?, other.places_in(&layout, self)?);
        let (left, right, is_left_drawn, is_right_drawn) =
            (self.values(), other.values(), self.is_drawn(), other.is_drawn());
        let pair = |(a, b)| {
            if is_left_drawn(a) && is_right_drawn(b) { function(left.real(a), right.real(b)) } else { f64::NAN }
        };
        let values = Vec::from_iter(own.iter().zip(theirs.iter()).map(pair));
        Ok(if self.origin.get().is_some() { self } else { other }.derived(layout, values))
    }

    fn mismatch(&self, other: &Self, why: &str) -> Error {
        refusal(format!("`{self:?}` and `{other:?}` do not align: {why}"))
    }

    fn joint_layout(&self, other: &Self, name: &str) -> Result<Layout> {
        let unnamed =
            |a: &Self, b: &Self| a.dims().iter().find(|dim| dim.contains("_dim_") && !b.dims().contains(dim)).cloned();
        if let Some((own, theirs)) = unnamed(self, other).zip(unnamed(other, self)) {
            let why = format!(
                "`{own}` and `{theirs}` have no names of their own, so name them with `with_dims`: alike to pair them, or apart to cross them"
            );
            return Err(self.mismatch(other, &why));
        }
        let mut axes: Vec<(&Self, usize)> = (0..self.dims().len()).map(|axis| (self, axis)).collect();
        for (axis, dim) in other.dims().iter().enumerate() {
            let Ok(own) = self.axis(dim) else {
                axes.push((other, axis));
                continue;
            };
            if self.shape()[own] != other.shape()[axis] {
                return Err(self.mismatch(other, &format!("they differ in the length of `{dim}`")));
            }
            if self.layout.labels[own].is_none() {
                axes[own] = (other, axis);
            }
        }
        if let Some((own, theirs)) =
            self.chain_lengths().zip(other.chain_lengths()).filter(|(own, theirs)| own != theirs)
        {
            return Err(self.mismatch(other, &format!("their chains have {own:?} and {theirs:?} draws")));
        }
        axes.arrange_by_key(|&(array, axis)| {
            Some(&array.dims()[axis]).filter(|dim| is_of_draws(dim)).map_or(2, |dim| usize::from(dim == "draw"))
        });
        Ok(axes.into_iter().fold(self.layout_with(name, []), |layout, (array, axis)| {
            layout.axis(&array.dims()[axis], array.shape()[axis], array.layout.labels[axis].clone())
        }))
    }

    /// Where its elements lie for each position of a layout, whose labels come first from `partner`.
    fn places_in(&self, layout: &Layout, partner: &Self) -> Result<Places> {
        let strides = strides(self.shape());
        let of_axis = |((dim, &extent), labels): ((&String, &usize), &Option<Arc<[String]>>)| {
            let Ok(axis) = self.axis(dim) else { return Ok(vec![0; extent]) };
            let Some((wanted, own)) =
                Option::zip(labels.as_ref(), self.layout.labels[axis].as_ref()).filter(|(a, b)| a != b)
            else {
                return Ok((0..extent).map(|position| position * strides[axis]).collect());
            };
            let positions: HashMap<&String, usize> = own.iter().zip(0..).collect();
            let place = |label: &String| {
                let lack = || partner.mismatch(self, &format!("only the first has the label `{label}` along `{dim}`"));
                positions.get(label).map(|position| position * strides[axis]).ok_or_else(lack)
            };
            wanted.iter().map(place).collect()
        };
        layout.dims.iter().zip(&layout.shape).zip(&layout.labels).map(of_axis).collect::<Result<_>>().map(Places)
    }

    /// Its name, as a part of a longer one.
    fn operand(&self) -> String {
        let is_compound = [" + ", " - ", " * ", " / "].iter().any(|operator| self.name().contains(operator));
        if is_compound { format!("({})", self.name()) } else { self.name().to_owned() }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:tt),*) => {$(
        operators!($name $method $operator: &Array, &Array);
        operators!($name $method $operator: &Array, Array);
        operators!($name $method $operator: Array, &Array);
        operators!($name $method $operator: Array, Array);
        operators!($name $method $operator: &Array);
        operators!($name $method $operator: Array);
    )*};
    ($name:ident $method:ident $operator:tt: $left:ty, $right:ty) => {
        impl $name<$right> for $left {
            type Output = Result<Array>;
            fn $method(self, other: $right) -> Result<Array> {
                let name = format!("{} {} {}", self.operand(), stringify!($operator), other.operand());
                self.zipped(&other, &name, |a, b| a $operator b)
            }
        }
    };
    ($name:ident $method:ident $operator:tt: $array:ty) => {
        impl $name<f64> for $array {
            type Output = Result<Array>;
            fn $method(self, number: f64) -> Result<Array> {
                Ok(self.mapped(&format!("{} {} {number}", self.operand(), stringify!($operator)), |x| x $operator number))
            }
        }

        impl $name<$array> for f64 {
            type Output = Result<Array>;
            fn $method(self, array: $array) -> Result<Array> {
                Ok(array.mapped(&format!("{self} {} {}", stringify!($operator), array.operand()), |x| self $operator x))
            }
        }
    };
}
operators!(Add add +, Sub sub -, Mul mul *, Div div /);

impl Neg for &Array {
    type Output = Array;
    fn neg(self) -> Array {
        self.mapped(&format!("-{}", self.operand()), |x| -x)
    }
}

impl Neg for Array {
    type Output = Self;
    fn neg(self) -> Self {
        -&self
    }
}
