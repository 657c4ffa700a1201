//! Arrays that share their dimensions and chains.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::array::{Array, Origin};
use super::attribute::{self, Attribute, Attributes};
use super::chain::{Chain, ChainStatus, SUPERCHAINS};
use super::coding::Coding;
use super::comparison::describe_difference;
use crate::base::error::{Result, refusal};
use crate::base::warnings::Warnings;
use crate::base::wording::unknown;

/// One of a trace's groups, such as `posterior`.
///
/// Comparisons ignore the attributes `created_at` and `sampling_time`.
#[derive(Clone, Debug)]
pub struct Group {
    pub(crate) name: String,
    /// Their values may be still unread: `get` reads them.
    pub(crate) arrays: Vec<Array>,
    pub(crate) chains: Vec<Chain>,
    pub(crate) attributes: Attributes,
}

impl Group {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), arrays: Vec::new(), chains: Vec::new(), attributes: attribute::conventional() }
    }

    /// Adds an array that is known to fit. Unless set, chains are the array's, or else complete and numbered from 0.
    pub(crate) fn push(&mut self, mut array: Array) {
        if let Some(origin) = array.origin.take().filter(|_| self.chains.is_empty()) {
            self.chains.clone_from(&origin.chains);
        }
        if self.chains.is_empty() && array.leading() > 0 {
            let draws = if array.is_sampled() { array.shape()[1] } else { 1 };
            let chain = |number| Chain::new(number, draws, ChainStatus::Complete);
            self.chains = (0..array.shape()[0]).map(chain).collect();
        }
        self.arrays.push(array);
    }

    pub(crate) fn with_arrays(mut self, arrays: impl IntoIterator<Item = Array>) -> Self {
        arrays.into_iter().for_each(|array| self.push(array));
        self
    }

    /// One for each position along `chain`. A group without `draw` counts one draw, or none.
    pub(crate) fn with_chains(mut self, chains: Vec<Chain>) -> Self {
        self.chains = chains;
        self
    }

    pub(crate) fn with_attribute(mut self, name: &str, value: impl Into<Attribute>) -> Self {
        self.attributes.insert(name.to_owned(), value.into());
        self
    }

    /// Records the run's warnings, which the verdict will repeat as problems.
    pub(crate) fn with_warnings(self, warnings: &Warnings) -> Self {
        let all: Warnings = self.warnings().chain(warnings.iter()).collect();
        let all: Vec<&str> = all.iter().collect();
        if all.is_empty() { self } else { self.with_attribute("warnings", all) }
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &str> {
        let warnings = match self.attributes.get("warnings") {
            Some(Attribute::List(warnings)) => warnings.as_slice(),
            _ => &[],
        };
        warnings.iter().filter_map(Attribute::as_str)
    }

    /// The group's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of its variables, in the model's order.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.arrays.iter().map(Array::name)
    }

    /// One variable. If it is still on disk, it is read now and kept.
    pub fn get(&self, variable: &str) -> Result<&Array> {
        match self.find(variable) {
            Some(array) => {
                if array.is_sampled() {
                    array.origin.get_or_init(|| {
                        let (chains, superchains) = (self.chains.clone(), self.attribute(SUPERCHAINS).cloned());
                        Arc::new(Origin { chains, superchains, group: self.name.clone(), diverging: OnceLock::new() })
                    });
                }
                array.loaded()
            }
            None => {
                let lack = format!("`{}` has no variable", self.name);
                Err(unknown(&lack, variable, self.variables()))
            }
        }
    }

    /// One variable, whose values may be unread.
    pub(crate) fn find(&self, variable: &str) -> Option<&Array> {
        self.arrays.iter().find(|array| array.name() == variable)
    }

    /// Its chains, in the order of the `chain` axis; none for a group of data.
    pub fn chains(&self) -> &[Chain] {
        &self.chains
    }

    /// One attribute, such as `inference_library`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.get(name)
    }

    /// All its attributes, by name.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &Attribute)> {
        self.attributes.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub(crate) fn is_sampled(&self) -> bool {
        self.arrays.iter().any(Array::is_sampled)
    }

    /// The name of an array that the two groups do not hold alike.
    pub(crate) fn first_different_array<'a>(&'a self, other: &'a Group) -> Option<&'a str> {
        let changed =
            self.arrays.iter().find(|array| !other.find(array.name()).is_some_and(|own| own.is_same_data(array)));
        let added = || other.arrays.iter().find(|array| self.find(array.name()).is_none());
        changed.or_else(added).map(Array::name)
    }

    /// Checks that arrays agree on the extent and labels of each dimension, and fit the chains.
    pub(crate) fn validate(&self) -> Result<()> {
        let group = &self.name;
        let mut seen: HashMap<&str, (&Array, usize)> = HashMap::new();
        for array in &self.arrays {
            let name = array.name();
            for (axis, dim) in array.dims().iter().enumerate() {
                let (first, first_axis) = *seen.entry(dim).or_insert((array, axis));
                let (extent, expected) = (array.shape()[axis], first.shape()[first_axis]);
                let other = first.name();
                if extent != expected {
                    return Err(refusal(format!(
                        "in `{group}`, `{dim}` has length {expected} in `{other}` but {extent} in `{name}`"
                    )));
                }
                if array.layout.labels[axis] != first.layout.labels[first_axis] {
                    return Err(refusal(format!(
                        "in `{group}`, `{other}` and `{name}` have different labels along `{dim}`"
                    )));
                }
            }
            let fits = |chain: &Chain| !array.is_sampled() || chain.draws <= array.shape()[1];
            if array.leading() > 0 && (array.shape()[0] != self.chains.len() || !self.chains.iter().all(fits)) {
                return Err(refusal(format!("`{name}` does not fit the chains of `{group}`")));
            }
        }
        Ok(())
    }

    /// This group with the arrays of another of its name. Only equal data may be in both.
    pub(super) fn joined(&self, other: Group) -> Result<Group> {
        let group = &self.name;
        let mut joined = self.clone();
        for array in other.arrays {
            match self.find(array.name()) {
                None => joined.push(array),
                Some(held) if held.leading() == 0 && held.is_same_data(&array) => {
                    // Draws that come with the data are coded as it is there.
                    if array.layout.coding != Coding::default() {
                        let place = self.arrays.iter().take_while(|own| own.name() != array.name()).count();
                        joined.arrays[place] = array;
                    }
                }
                Some(held) => {
                    let name = held.name();
                    let which = if held.leading() == 0 { "other values of " } else { "" };
                    return Err(refusal(format!(
                        "the trace already holds {which}`{name}` in `{group}`, and nothing is \
                         overwritten: keep the two traces apart, or call `remove(\"{group}\")` first"
                    )));
                }
            }
        }
        joined.validate()?;
        let extent = |chain: &Chain| (chain.number, chain.draws);
        if !other.chains.is_empty() && !joined.chains.iter().map(extent).eq(other.chains.iter().map(extent)) {
            return Err(refusal(format!("the two `{group}` groups hold different chains")));
        }
        for (name, value) in other.attributes {
            match (joined.attributes.get_mut(&name), value) {
                (None, value) => drop(joined.attributes.insert(name, value)),
                (Some(Attribute::List(held)), Attribute::List(items)) => {
                    let fresh: Vec<_> = items.into_iter().filter(|item| !held.contains(item)).collect();
                    held.extend(fresh);
                }
                _ => {}
            }
        }
        Ok(joined)
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
            && self.chains == other.chains
            && describe_difference(&self.attributes, &other.attributes).is_none()
            && self.warnings().eq(other.warnings())
            && self.arrays == other.arrays
    }
}
