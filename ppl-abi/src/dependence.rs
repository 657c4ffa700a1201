//! Finding variables by name, and following what they depend on.

use crate::{ModelInfo, Role, Treatment, VariableInfo};

impl ModelInfo<'_> {
    /// Whether every piece of a variable is an angle.
    pub fn is_circular(&self, variable: usize) -> bool {
        let mut terms = self.terms.iter().filter(|term| term.variable == Some(variable)).peekable();
        terms.peek().is_some() && terms.all(|term| term.circular)
    }

    pub fn variable_named(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|info| info.name == name)
    }

    pub fn latents(&self) -> impl Iterator<Item = usize> {
        (0..self.variables.len()).filter(|&variable| self.variables[variable].role == Role::Latent)
    }

    pub fn treated(&self, treatment: Treatment) -> impl Iterator<Item = usize> {
        (0..self.variables.len()).filter(move |&variable| self.variables[variable].treatment == treatment)
    }

    /// Whether a sampler's position settles every unknown that a term reads or defines.
    pub fn has_only_coordinates(&self) -> bool {
        self.variables.iter().all(|variable| variable.treatment == Treatment::Moved)
    }

    /// Marks `roots` and their ancestors, looking past only those variables that `open` accepts.
    pub fn ancestry(&self, roots: impl IntoIterator<Item = usize>, open: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut marked = vec![false; self.variables.len()];
        let mut pending: Vec<usize> = roots.into_iter().collect();
        while let Some(variable) = pending.pop() {
            if !std::mem::replace(&mut marked[variable], true) && open(variable) {
                pending.extend(self.variables[variable].parents);
            }
        }
        marked
    }

    /// The random variables among `roots`, and those that they read through deterministics.
    pub fn random_inputs(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let computed = |variable: usize| self.variables[variable].role.is_deterministic();
        let marked = self.ancestry(roots, computed);
        (0..marked.len()).filter(|&variable| marked[variable] && !computed(variable)).collect()
    }
}

impl Role {
    pub fn is_observed(self) -> bool {
        matches!(self, Self::Observed(_))
    }

    pub fn is_deterministic(self) -> bool {
        matches!(self, Self::Deterministic { .. })
    }
}

impl VariableInfo<'_> {
    pub fn is_latent_along(&self, dim: usize) -> bool {
        self.role == Role::Latent && self.axes.iter().flat_map(|axis| axis.dims).any(|term| term.0 == dim)
    }
}
