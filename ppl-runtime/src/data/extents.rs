//! Works out the extent of each dimension, and checks shapes against them.

use crate::base::error::{Error, Result, invalid};
use crate::base::sorting::Arrange;
use crate::program::info::{Axis, DYN, ModelInfo};

/// The largest extent, and the most elements of an array that the model itself must allocate.
pub(super) const MAX_ELEMENTS: usize = i32::MAX as usize;

/// The extents known so far, each with the words for where it came from.
pub(super) struct Extents {
    info: &'static ModelInfo,
    known: Vec<Option<(usize, String)>>,
}

impl Extents {
    pub fn new(info: &'static ModelInfo, declared: &[usize]) -> Result<Self> {
        let known = vec![None; info.dims.len()];
        let mut extents = Self { info, known };
        for (dim, &extent) in declared.iter().enumerate() {
            if extent != DYN {
                extents.set(dim, extent, "the model's type".to_owned())?;
            }
        }
        Ok(extents)
    }

    pub fn get(&self, dim: usize) -> Option<usize> {
        self.known[dim].as_ref().map(|(extent, _)| *extent)
    }

    pub fn set(&mut self, dim: usize, extent: usize, source: String) -> Result<()> {
        let name = self.info.dims[dim];
        if extent > MAX_ELEMENTS {
            return Err(invalid(format!(
                "`{name}` is {extent} according to {source}, which is over the limit of {MAX_ELEMENTS}"
            )));
        }
        match &self.known[dim] {
            None => self.known[dim] = Some((extent, source)),
            Some((known, _)) if *known == extent => {}
            Some((known, earlier)) => {
                return Err(invalid(format!(
                    "`{name}` is {known} according to {earlier}, but {extent} according to {source}"
                )));
            }
        }
        Ok(())
    }

    /// The part of an axis that is known, and its terms that are not.
    fn split(&self, axis: &Axis) -> (i64, Vec<(usize, i64)>) {
        let mut sum = axis.constant;
        let mut unknown = Vec::new();
        for &(dim, times) in axis.dims {
            match self.get(dim) {
                Some(extent) => sum += extent as i64 * times,
                None if times != 0 => unknown.push((dim, times)),
                None => {}
            }
        }
        (sum, unknown)
    }

    /// Learns what an array's shape tells, and checks it against what is known. Returns whether
    /// anything was learnt.
    pub fn fit(&mut self, name: &str, place: &str, axes: &[Axis], shape: &[usize]) -> Result<bool> {
        let ends_empty = shape.last() == Some(&0);
        if shape.len() > axes.len() || (shape.len() < axes.len() && !ends_empty) {
            return Err(self.mismatch(name, place, axes, shape));
        }
        let mut learnt = false;
        for (axis, &length) in axes.iter().zip(shape) {
            let (sum, unknown) = self.split(axis);
            let rest = length as i64 - sum;
            match unknown[..] {
                [] if rest == 0 => {}
                [(dim, times)] if rest % times == 0 && rest / times >= 0 => {
                    self.set(dim, (rest / times) as usize, format!("the shape of `{name}`"))?;
                    learnt = true;
                }
                [] | [_] => return Err(self.mismatch(name, place, axes, shape)),
                _ => {}
            }
        }
        Ok(learnt)
    }

    fn mismatch(&self, name: &str, place: &str, axes: &[Axis], shape: &[usize]) -> Error {
        let found = match shape {
            [] => "is a single value".to_owned(),
            _ => format!("has shape {shape:?}"),
        };
        let expected = match axes {
            [] => "a single value".to_owned(),
            _ => self.describe(axes),
        };
        invalid(format!("`{name}`{place} {found}, but the model declares {expected}"))
    }

    /// Such as `[N, K - 1] = [3, 1], where N is 3 (from ..) and K is 2 (from ..)`.
    fn describe(&self, axes: &[Axis]) -> String {
        let written = |axis: &Axis| axis_text(self.info, axis);
        let value = |axis: &Axis| match self.split(axis) {
            (sum, unknown) if unknown.is_empty() => sum.to_string(),
            _ => written(axis),
        };
        let symbols = axes.iter().map(written).collect::<Vec<_>>().join(", ");
        let values = axes.iter().map(value).collect::<Vec<_>>().join(", ");
        let used = |dim: &usize| axes.iter().flat_map(|a| a.dims).any(|term| term.0 == *dim);
        let sources = (0..self.known.len()).filter(used).filter_map(|dim| {
            let (extent, source) = self.known[dim].as_ref()?;
            Some(format!("{} is {extent} (from {source})", self.info.dims[dim]))
        });
        let mut text = format!("[{symbols}]");
        if values != symbols {
            text += &format!(" = [{values}]");
        }
        let sources = sources.collect::<Vec<_>>().join(" and ");
        if !sources.is_empty() {
            text += &format!(", where {sources}");
        }
        text
    }

    /// Refuses an array with a negative axis, or too large to allocate.
    pub fn check_size(&self, name: &str, axes: &[Axis]) -> Result<()> {
        let lengths = || axes.iter().map(|axis| self.split(axis).0);
        let complaint = if lengths().any(|length| length < 0) {
            "a negative extent".to_owned()
        } else if lengths().map(|n| n.max(1) as f64).product::<f64>() > MAX_ELEMENTS as f64 {
            format!("more elements than the limit of {MAX_ELEMENTS}")
        } else {
            return Ok(());
        };
        let shape = self.describe(axes);
        Err(invalid(format!("`{name}` would have {complaint}: its shape is {shape}")))
    }
}

fn axis_text(info: &ModelInfo, axis: &Axis) -> String {
    let term = |&(dim, times): &(usize, i64)| match times.abs() {
        1 => (times < 0, info.dims[dim].to_owned()),
        count => (times < 0, format!("{count} * {}", info.dims[dim])),
    };
    let mut terms: Vec<_> = axis.dims.iter().map(term).collect();
    if axis.constant != 0 || terms.is_empty() {
        terms.push((axis.constant < 0, axis.constant.abs().to_string()));
    }
    terms.arrange_by_key(|(negative, _)| *negative);
    let signed = |(negative, text)| format!(" {} {text}", if negative { '-' } else { '+' });
    let text: String = terms.into_iter().map(signed).collect();
    text.trim_start_matches([' ', '+']).to_owned()
}
