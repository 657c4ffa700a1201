//! The numbers that an array holds.

use crate::base::error::Result;
use crate::base::memory;

/// An array's elements in row-major order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Values {
    /// Reals. NaN marks an element that is missing or was never drawn.
    Real(Vec<f64>),
    /// Integers. [`Values::MISSING`] marks an element that is missing or was never drawn.
    Integer(Vec<i64>),
    /// Flags. One that was never drawn is `false`.
    Bool(Vec<bool>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataType {
    Real,
    Integer,
    Bool,
}

impl Values {
    /// What an integer array holds where a real one would hold NaN.
    pub const MISSING: i64 = i64::MIN;

    /// Converts in place where it can. Integers stay reals if one of them would not survive.
    pub(crate) fn from_reals(data_type: DataType, reals: Vec<f64>) -> Self {
        let fits = |x: &f64| x.is_nan() || integer_from(*x) != Self::MISSING;
        match data_type {
            DataType::Integer if reals.iter().all(fits) => Self::Integer(reals.into_iter().map(integer_from).collect()),
            DataType::Bool => Self::Bool(reals.iter().map(|&x| flag_from(x)).collect()),
            _ => Self::Real(reals),
        }
    }

    /// Elements that were never drawn, if memory has room for them.
    pub(crate) fn padding(data_type: DataType, count: usize, what: &str) -> Result<Self> {
        let remedy = "Summaries, reports and exports do not need it there.";
        memory::require(8.0 * count as f64, what, remedy)?;
        Ok(match data_type {
            DataType::Real => Self::Real(vec![f64::NAN; count]),
            DataType::Integer => Self::Integer(vec![Self::MISSING; count]),
            DataType::Bool => Self::Bool(vec![false; count]),
        })
    }

    pub(crate) fn data_type(&self) -> DataType {
        match self {
            Self::Real(_) => DataType::Real,
            Self::Integer(_) => DataType::Integer,
            Self::Bool(_) => DataType::Bool,
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Real(values) => values.len(),
            Self::Integer(values) => values.len(),
            Self::Bool(values) => values.len(),
        }
    }

    /// One element as a real.
    #[inline]
    pub(crate) fn real(&self, index: usize) -> f64 {
        match self {
            Self::Real(values) => values[index],
            Self::Integer(values) => real_from(values[index]),
            Self::Bool(values) => f64::from(values[index]),
        }
    }
}

pub(crate) fn real_from(integer: i64) -> f64 {
    if integer == Values::MISSING { f64::NAN } else { integer as f64 }
}

pub(crate) fn integer_from(real: f64) -> i64 {
    let integer = real as i64;
    if integer != i64::MAX && integer as f64 == real { integer } else { Values::MISSING }
}

pub(crate) fn flag_from(real: f64) -> bool {
    real != 0.0 && !real.is_nan()
}

/// NaN equals NaN here, so that an array equals its copy.
impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Real(a), Self::Real(b)) => {
                let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
                a.len() == b.len() && a.iter().zip(b).all(same)
            }
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            _ => false,
        }
    }
}

impl From<Vec<f64>> for Values {
    fn from(values: Vec<f64>) -> Self {
        Self::Real(values)
    }
}

impl From<Vec<i64>> for Values {
    fn from(values: Vec<i64>) -> Self {
        Self::Integer(values)
    }
}

/// Integer literals default to `i32`.
impl From<Vec<i32>> for Values {
    fn from(values: Vec<i32>) -> Self {
        Self::Integer(values.into_iter().map(i64::from).collect())
    }
}

impl From<Vec<bool>> for Values {
    fn from(values: Vec<bool>) -> Self {
        Self::Bool(values)
    }
}
