//! Takes an axis away, by choosing one position or by combining them all.

use super::places::{Places, strides};
use super::statistics::{extreme, mean};
use crate::base::error::{Result, refusal};
use crate::base::wording::unknown;
use crate::results::trace::array::Array;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::Values;

impl Array {
    /// The part at one label of an axis, without that axis. A chain's label is its number.
    pub fn select(&self, dim: &str, label: &str) -> Result<Self> {
        let axis = self.axis(dim)?;
        let numbers = self.origin.get().filter(|_| dim == "chain");
        let numbers = numbers.map(|origin| Vec::from_iter(origin.chains.iter().map(|chain| chain.number.to_string())));
        let Some(labels) = numbers.as_deref().or(self.layout.labels[axis].as_deref()) else {
            return Err(refusal(format!(
                "`{}` has no labels along `{dim}`: use `.at(\"{dim}\", position)`",
                self.name()
            )));
        };
        match labels.iter().position(|own| own == label) {
            Some(position) => self.at(dim, position),
            None => Err(unknown(
                &format!("along `{dim}`, `{}` has no label", self.name()),
                label,
                labels.iter().map(String::as_str),
            )),
        }
    }

    /// The part at one position of an axis, counted from 0, without that axis.
    pub fn at(&self, dim: &str, position: usize) -> Result<Self> {
        let (axis, mut shape) = (self.axis(dim)?, self.shape().to_vec());
        if position >= shape[axis] {
            let (name, extent) = (self.name(), shape[axis]);
            return Err(refusal(format!(
                "`{name}` has {extent} values along `{dim}`, so it has no position {position}"
            )));
        }
        let others = || (0..self.dims().len()).filter(|&other| other != axis);
        let (mut places, start) = (Places::along(&shape, others()), position * strides(&shape)[axis]);
        shape.remove(axis);
        // One chain needs no padding.
        if let Some(lengths) = self.chain_lengths().filter(|_| axis == 0) {
            shape[0] = lengths[position];
            places.0[0].truncate(shape[0]);
        }
        let label =
            self.layout.labels[axis].as_ref().map_or_else(|| position.to_string(), |labels| labels[position].clone());
        let name = if axis < self.leading() { self.name().to_owned() } else { format!("{}[{label}]", self.name()) };
        let (coding, circular) = (self.layout.coding.clone(), self.layout.circular);
        let layout = Layout { shape, coding, circular, ..self.layout_with(&name, others()) };
        let (values, is_drawn) = (self.values(), self.is_drawn());
        let chosen =
            places.iter().map(|place| if is_drawn(start + place) { values.real(start + place) } else { f64::NAN });
        Ok(self.derived(layout, Values::from_reals(values.data_type(), chosen.collect())))
    }

    /// The mean along one axis, for each position of the others.
    pub fn mean_over(&self, dim: &str) -> Result<Self> {
        let average = self.over("mean", dim, |values| mean(values, self.layout.circular))?;
        Ok(if self.layout.circular { average.circular() } else { average })
    }

    /// The sum along one axis.
    pub fn sum_over(&self, dim: &str) -> Result<Self> {
        self.over("sum", dim, |values| values.iter().fold(0.0, |total, value| total + value))
    }

    /// The least value along one axis.
    pub fn min_over(&self, dim: &str) -> Result<Self> {
        self.over("min", dim, |values| extreme(values, f64::min))
    }

    /// The greatest value along one axis.
    pub fn max_over(&self, dim: &str) -> Result<Self> {
        self.over("max", dim, |values| extreme(values, f64::max))
    }

    fn over(&self, statistic: &str, dim: &str, combine: impl Fn(&mut [f64]) -> f64) -> Result<Self> {
        Ok(self.reduced(&format!("{statistic}({}, {dim})", self.name()), &[self.axis(dim)?], combine))
    }

    /// `combine` gets the values along some axes, without the padding. Where all are padding, so is the result.
    pub(super) fn reduced(&self, name: &str, axes: &[usize], combine: impl Fn(&mut [f64]) -> f64) -> Self {
        let kept = || (0..self.dims().len()).filter(|axis| !axes.contains(axis));
        let within = Vec::from_iter(Places::along(self.shape(), axes.iter().copied()).iter());
        let (values, is_drawn, mut group) = (self.values(), self.is_drawn(), Vec::new());
        let result = |start: usize| {
            group.clear();
            group.extend(
                within
                    .iter()
                    .map(|offset| start + offset)
                    .filter(|&place| is_drawn(place))
                    .map(|place| values.real(place)),
            );
            if group.is_empty() && !within.is_empty() { f64::NAN } else { combine(&mut group) }
        };
        self.derived(
            self.layout_with(name, kept()),
            Vec::from_iter(Places::along(self.shape(), kept()).iter().map(result)),
        )
    }
}
