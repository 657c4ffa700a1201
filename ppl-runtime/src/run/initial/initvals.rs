//! Start values given at run time.

use std::fmt;
use std::sync::Arc;

use ppl_abi::Role;

use super::value::{Shaped, StartValue, describe_shape};
use crate::base::error::{Result, start_error};
use crate::program::bound::Bound;
use crate::program::names::no_such_variable;

/// A way to start a latent from its own distribution, given its parents' starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Init {
    /// A central point of the distribution.
    #[default]
    Moment,
    /// A draw from the distribution.
    Random,
}

/// One variable's start: made from an [`Init`] or any [`StartValue`].
#[derive(Clone, Debug)]
pub struct Initval(Source);

impl From<Init> for Initval {
    fn from(init: Init) -> Self {
        Self(Source::Init(init))
    }
}

impl<T: StartValue> From<T> for Initval {
    fn from(value: T) -> Self {
        Self(Source::Value(Shaped::of(&value)))
    }
}

pub(super) type Closure = dyn Fn(&Earlier<'_>) -> Result<Shaped> + Send + Sync;

#[derive(Clone)]
pub(super) enum Source {
    Init(Init),
    Value(Shaped),
    Closure(Arc<Closure>),
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Init(init) => init.fmt(f),
            Self::Value(value) => value.fmt(f),
            Self::Closure(_) => f.write_str("Closure"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    Constrained,
    Unconstrained,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: String,
    pub scale: Scale,
    pub source: Source,
}

/// Starts for some latents, which take the place of the model's own for one run or chain.
///
/// The order of the calls does not matter: parents start first, and their descendants follow
/// them. Setting a variable again replaces its start; setting it on both scales is an error.
/// Names and shapes are checked when the starts are used.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Initvals {
    pub(super) entries: Vec<Entry>,
}

impl Initvals {
    /// No overrides.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts `name` at a value of exactly its shape, or by an [`Init`].
    pub fn set(self, name: impl Into<String>, start: impl Into<Initval>) -> Self {
        self.with(name.into(), Scale::Constrained, start.into().0)
    }

    /// Starts `name` at a value computed from data and the starts of earlier variables, after
    /// their jitter. `start` is called once for each point that is tried.
    pub fn set_with<V: StartValue>(
        self,
        name: impl Into<String>,
        start: impl Fn(&Earlier<'_>) -> Result<V> + Send + Sync + 'static,
    ) -> Self {
        self.with(name.into(), Scale::Constrained, closure(start))
    }

    /// Starts `name` at these unconstrained coordinates: the log of a scale, for example.
    pub fn set_unconstrained(self, name: impl Into<String>, coordinates: impl StartValue) -> Self {
        let source = Source::Value(Shaped::of(&coordinates));
        self.with(name.into(), Scale::Unconstrained, source)
    }

    /// As [`set_with`](Self::set_with), where `start` returns unconstrained coordinates.
    pub fn set_unconstrained_with<V: StartValue>(
        self,
        name: impl Into<String>,
        start: impl Fn(&Earlier<'_>) -> Result<V> + Send + Sync + 'static,
    ) -> Self {
        self.with(name.into(), Scale::Unconstrained, closure(start))
    }

    fn with(mut self, name: String, scale: Scale, source: Source) -> Self {
        self.entries.retain(|entry| entry.name != name || entry.scale != scale);
        self.entries.push(Entry { name, scale, source });
        self
    }
}

fn closure<V: StartValue>(start: impl Fn(&Earlier<'_>) -> Result<V> + Send + Sync + 'static) -> Source {
    Source::Closure(Arc::new(move |earlier| Ok(Shaped::of(&start(earlier)?))))
}

/// What a start-value closure may read: data, and the starts of the variables before its own.
#[derive(Debug)]
pub struct Earlier<'a> {
    pub(super) bound: &'a Bound,
    pub(super) variable: usize,
    pub(super) values: &'a [Vec<f64>],
}

impl Earlier<'_> {
    /// The value of a scalar.
    pub fn scalar(&self, name: &str) -> Result<f64> {
        match self.find(name)? {
            (shape, &[value]) if shape.is_empty() => Ok(value),
            (shape, _) => Err(start_error(format!("`{name}` is {}: read it with `values`", describe_shape(&shape)))),
        }
    }

    /// The row-major values of an array. Missing data is NaN.
    pub fn values(&self, name: &str) -> Result<&[f64]> {
        Ok(self.find(name)?.1)
    }

    /// The extents of an array.
    pub fn shape(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.find(name)?.0)
    }

    fn find(&self, name: &str) -> Result<(Vec<usize>, &[f64])> {
        let (bound, info) = (self.bound, self.bound.info);
        if let Some(data) = info.data.iter().position(|data| data.name == name) {
            if bound.absent.contains(&data) {
                return Err(start_error(format!("no data was given for `{name}`")));
            }
            return Ok((bound.shape(info.data[data].axes), &bound.data[data]));
        }
        let own = &info.variables[self.variable];
        let is_earlier = |variable: usize| {
            variable < own.earlier
                && !own.unfinished.contains(&variable)
                && !matches!(info.variables[variable].role, Role::Observed(_))
        };
        match info.variable_named(name) {
            Some(variable) if is_earlier(variable) => {
                Ok((bound.shape(info.variables[variable].axes), &self.values[variable]))
            }
            Some(_) => Err(start_error(format!(
                "`{name}` is not wholly defined before `{}`, so it has no start yet",
                own.name
            ))),
            None => Err(start_error(no_such_variable(info, name, "earlier variable", is_earlier))),
        }
    }
}
