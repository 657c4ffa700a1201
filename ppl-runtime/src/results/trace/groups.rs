//! `Trace`: the groups that a run produced.

use std::fmt;
use std::sync::OnceLock;

use super::array::Array;
use super::attribute::Attribute;
use super::chain::{Chain, ChainStatus};
use super::group::Group;
use crate::base::error::{ErrorKind, Result, refusal};
use crate::base::wording::unknown;
use crate::results::verdict::Verdict;

macro_rules! accessors {
    ($($(#[$doc:meta])* $group:ident,)*) => {$(
        $(#[$doc])*
        pub fn $group(&self, variable: &str) -> Result<&Array> {
            self.get(stringify!($group), variable)
        }
    )*};
}

/// What a run produced: groups of named arrays, under ArviZ's names.
///
/// Two traces are equal if they differ only in when they were made and how long that took.
#[derive(Clone, Default)]
pub struct Trace {
    /// Whatever changes these must clear `verdict`.
    pub(crate) groups: Vec<Group>,
    pub(crate) verdict: OnceLock<Verdict>,
}

impl Trace {
    /// An empty trace, to fill through [`with`](Self::with).
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_groups(groups: Vec<Group>) -> Self {
        Self { groups, verdict: OnceLock::new() }
    }

    /// Adds an array of your own to a group, such as `"posterior"`.
    pub fn with(mut self, group: &str, array: Array) -> Result<Self> {
        let groups = vec![Group::new(group).with_arrays([array])];
        self.extend(Self::from_groups(groups))?;
        Ok(self)
    }

    /// Adds a group under a name that is new here. One without arrays is dropped.
    pub(crate) fn with_group(mut self, group: Group) -> Self {
        debug_assert!(self.find(&group.name).is_none(), "two `{}` groups", group.name);
        if !group.arrays.is_empty() {
            self.groups.push(group);
        }
        Self::from_groups(self.groups)
    }

    accessors! {
        /// A latent or deterministic, over `[chain, draw, ..]`.
        posterior,
        /// A sampler statistic, such as `diverging`.
        sample_stats,
        /// A variable during warm-up, if the run kept that.
        warmup_posterior,
        /// A sampler statistic during warm-up, if the run kept that.
        warmup_sample_stats,
        /// The pointwise log likelihood of an observed variable, if the run was asked for it.
        log_likelihood,
        /// The log prior of a latent, event by event, if the run was asked for it.
        log_prior,
        /// Prior draws of a latent or deterministic.
        prior,
        /// Prior draws of an observed variable.
        prior_predictive,
        /// Posterior draws of an observed variable.
        posterior_predictive,
        /// Draws of a variable on new inputs.
        predictions,
        /// The value at which each chain began, over `[chain, ..]`.
        initial_point,
        /// Observed data.
        observed_data,
        /// Data that has no `~`.
        constant_data,
        /// The inputs of the predictions.
        predictions_constant_data,
    }

    /// One variable of any group.
    pub fn get(&self, group: &str, variable: &str) -> Result<&Array> {
        let holds = |group: &&Group| group.find(variable).is_some();
        let found = self.group(group).and_then(|group| {
            let array = group.get(variable)?;
            if let Some((origin, flags)) = array.origin.get().zip(self.diverging(group)) {
                origin.diverging.get_or_init(|| flags.clone());
            }
            Ok(array)
        });
        match (found, self.groups.iter().find(holds)) {
            (Err(error), Some(other)) if error.kind() == ErrorKind::Request => {
                Err(refusal(format!("{error} (`{variable}` is in `{}`)", other.name)))
            }
            (found, _) => found,
        }
    }

    /// Which draws of a group diverged, if a sampler made them and recorded that.
    pub(crate) fn diverging(&self, group: &Group) -> Option<&Array> {
        let stats = self.find(match group.name() {
            "posterior" => "sample_stats",
            "warmup_posterior" => "warmup_sample_stats",
            _ => return None,
        })?;
        let is_beside = stats.chains.iter().map(|chain| chain.draws).eq(group.chains.iter().map(|chain| chain.draws));
        stats.find("diverging").filter(|flags| is_beside && flags.is_sampled() && flags.draw_size() == 1)
    }

    /// One group.
    pub fn group(&self, name: &str) -> Result<&Group> {
        let names = self.groups.iter().map(Group::name);
        self.find(name).ok_or_else(|| unknown("the trace has no group", name, names))
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == name)
    }

    /// All its groups.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The posterior, or else the first group of draws.
    pub(crate) fn main_group(&self) -> Option<&Group> {
        self.find("posterior").or_else(|| self.groups.iter().find(|group| group.is_sampled()))
    }

    /// The chains of the posterior, or else of the first group of draws.
    pub fn chains(&self) -> &[Chain] {
        self.main_group().map_or(&[], Group::chains)
    }

    /// An attribute of the posterior, or else of the first group that has it.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.main_group().into_iter().chain(&self.groups).find_map(|group| group.attribute(name))
    }

    /// Whether every chain made all its draws.
    pub fn is_complete(&self) -> bool {
        let mut chains = self.groups.iter().flat_map(Group::chains);
        chains.all(|chain| chain.status == ChainStatus::Complete)
    }

    /// Adds the groups and variables of another trace.
    ///
    /// Nothing is overwritten: a variable that both hold in one group is an error, unless it is
    /// data and the same in both. After an error this trace is as it was.
    pub fn extend(&mut self, other: Trace) -> Result<()> {
        let mut groups = self.groups.clone();
        for group in other.groups {
            match groups.iter_mut().find(|held| held.name == group.name) {
                Some(held) => *held = held.joined(group)?,
                None => groups.push(group),
            }
        }
        *self = Self::from_groups(groups);
        Ok(())
    }

    /// Takes a group out, for example to replace it.
    pub fn remove(&mut self, group: &str) -> Option<Group> {
        let position = self.groups.iter().position(|held| held.name == group)?;
        self.verdict.take();
        Some(self.groups.remove(position))
    }
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        let is_in_other = |group: &Group| other.find(&group.name) == Some(group);
        self.groups.len() == other.groups.len() && self.groups.iter().all(is_in_other)
    }
}

/// Lists the groups and their arrays, without the values.
impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self.groups.iter().map(|group| (&group.name, &group.arrays));
        f.debug_map().entries(groups).finish()
    }
}
