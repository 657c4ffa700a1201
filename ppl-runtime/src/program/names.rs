//! The names of variables and elements, as messages give them.

use ppl_abi::Role;

use super::bound::Bound;
use super::info::ModelInfo;
use crate::base::wording::hint;

/// Says that `name` is none of the variables that `eligible` accepts, and lists those.
pub(crate) fn no_such_variable(info: &ModelInfo, name: &str, kind: &str, eligible: impl Fn(usize) -> bool) -> String {
    let names = (0..info.variables.len()).filter(|&at| eligible(at)).map(|at| info.variables[at].name);
    format!("{} has no {kind} `{name}`; {}", info.name, hint(name, names))
}

impl Bound {
    /// The name of one element of a variable.
    pub(crate) fn name_of(&self, variable: usize, flat: usize) -> String {
        let info = &self.info.variables[variable];
        self.element_name(info.name, info.axes, flat)
    }

    /// The name of the element behind an unconstrained coordinate, with its variable.
    pub(crate) fn name_of_coordinate(&self, coordinate: usize) -> (usize, String) {
        let variable = self.offsets.partition_point(|&start| start <= coordinate) - 1;
        let within = coordinate - self.offsets[variable];
        let info = &self.info.variables[variable];
        let name = match self.gaps(variable).nth(within) {
            Some(flat) => self.name_of(variable, flat),
            None if self.coordinates(variable) == self.size(variable) => self.name_of(variable, within),
            None => format!("{} (unconstrained coordinate {within})", info.name),
        };
        (variable, name)
    }

    /// The row-major positions of an observed variable's missing elements.
    pub(crate) fn gaps(&self, variable: usize) -> impl Iterator<Item = usize> {
        let values: &[f64] = match self.info.variables[variable].role {
            Role::Observed(data) if self.info.data[data].optional => &self.data[data],
            _ => &[],
        };
        (0..values.len()).filter(|&flat| values[flat].is_nan())
    }

    /// Whether `Kernels::initial` and `Kernels::record` write this variable.
    pub(crate) fn is_written(&self, variable: usize) -> bool {
        match self.info.variables[variable].role {
            Role::Observed(data) => self.info.data[data].optional,
            _ => true,
        }
    }
}
