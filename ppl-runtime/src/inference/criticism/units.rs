//! What cross-validation leaves out at a time: each observation, or each group of them.

use std::collections::BTreeMap;

use ppl_abi::{Element, Reach, Treatment, Use};

use crate::backends::scorer::event_offset;
use crate::base::error::{Result, refusal, refuse};
use crate::base::wording::{quoted_list, unknown};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::Axis;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;
use crate::run::record::Pointwise;

pub(super) struct Units {
    /// Places in `Score::events`, unit after unit.
    members: Vec<usize>,
    /// Where each unit's members begin, then their total.
    starts: Vec<usize>,
    pub layouts: Vec<Layout>,
    /// For groups, as `Loo` has it.
    pub groups: Option<Vec<usize>>,
}

impl Units {
    pub fn each(bound: &Bound, observed: &[&Pointwise]) -> Self {
        let of_variable = |own: &&Pointwise| {
            let offset = event_offset(bound, own.variable);
            Vec::from_iter(events(own).map(|event| offset + event))
        };
        let members = Vec::from_iter(observed.iter().flat_map(of_variable));
        let layouts = observed.iter().map(|own| own.layout(bound)).collect();
        Self { starts: (0..=members.len()).collect(), members, layouts, groups: None }
    }

    pub fn groups(model: &ErasedModel, observed: &[&Pointwise], grouping: &Grouping) -> Result<Self> {
        let bound = &*model.bound;
        let (mut members, mut groups) = (BTreeMap::<i64, (usize, Vec<usize>)>::new(), Vec::new());
        for own in observed {
            check_states_are_local(model, own)?;
            let (offset, code_of) = (event_offset(bound, own.variable), grouping.codes(bound, own)?);
            for event in events(own) {
                let code = code_of(event);
                if code.is_nan() {
                    let row = bound.element_name(bound.info.variables[own.variable].name, own.axes, event);
                    return refuse(format!("`{row}` is in no group, since its `{}` is missing", grouping.name));
                }
                let (first, group) = members.entry(code as i64).or_insert((groups.len(), Vec::new()));
                group.push(offset + event);
                groups.push(*first);
            }
        }
        let labels = Vec::from_iter(members.keys().map(|&code| grouping.label(bound, code)));
        let dim = grouping.dim.map_or(grouping.name, |dim| bound.info.dims[dim]);
        let layout = Layout::scalar(grouping.name, DataType::Real).axis(dim, labels.len(), Some(labels.into()));
        let mut units = Self { members: Vec::new(), starts: vec![0], layouts: vec![layout], groups: Some(groups) };
        for (_, group) in members.into_values() {
            units.members.extend(group);
            units.starts.push(units.members.len());
        }
        Ok(units)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn log_likelihood(&self, unit: usize, events: &[f64]) -> f64 {
        self.members[self.starts[unit]..self.starts[unit + 1]].iter().map(|&member| events[member]).sum()
    }
}

/// The row-major positions of the events that have a log likelihood.
fn events(pointwise: &Pointwise) -> impl Iterator<Item = usize> {
    (0..pointwise.values.len()).map(|place| pointwise.kept.as_ref().map_or(place, |kept| kept[place]))
}

/// Where observations share a summed state, each one's likelihood is given the others, and a group's is not their product.
fn check_states_are_local(model: &ErasedModel, observed: &Pointwise) -> Result<()> {
    let (info, uses) = (model.bound.info, model.statistics().reuse.uses);
    let (inputs, dims) =
        (info.ancestry([observed.variable], |_| true), Vec::from_iter(observed.axes.iter().map(Axis::dim)));
    let crosses = |&(v, found): &(usize, Use)| match found {
        Use::Axis(dim, Reach::Others | Reach::AllLatents | Reach::ByInteger) => inputs[v] && dims.contains(&Some(dim)),
        _ => false,
    };
    let has_own_rows =
        |v: usize| info.variables[v].axes.iter().map(Axis::dim).take(dims.len()).eq(dims.iter().copied());
    let mut summed = info.treated(Treatment::Summed).filter(|&v| inputs[v] && v != observed.variable);
    match summed.find(|&v| !has_own_rows(v) || uses.iter().any(crosses)) {
        None => Ok(()),
        Some(state) => refuse(format!(
            "groups of `{}` cannot be left out, since its observations share the summed `{1}`. Put `#[gibbs]` on the `~` of \
             `{1}`, or leave out one observation at a time",
            info.variables[observed.variable].name, info.variables[state].name
        )),
    }
}

/// What puts observations into groups: data with a code for each, or one of their own axes.
pub(super) struct Grouping {
    name: &'static str,
    /// A position in `ModelInfo::data`.
    pub data: Option<usize>,
    /// The dimension that has a position for each group.
    pub dim: Option<usize>,
}

impl Grouping {
    /// A dimension that is no axis of `observed` stands for the one `Idx` into it.
    pub fn named(bound: &Bound, name: &str, observed: &[&Pointwise]) -> Result<Self> {
        let info = bound.info;
        // A model that has no use for its groups must name them with an underscore.
        let named = |name: &str| info.data.iter().position(|data| data.name == name);
        if let Some(data) = named(name).or_else(|| named(&format!("_{name}"))) {
            return Self::of_data(bound, data);
        }
        let names = info.data.iter().map(|data| data.name).chain(info.dims.iter().copied());
        let lack = || unknown(&format!("{} has no data or dimension", info.name), name, names);
        let dim = info.dims.iter().position(|dim| *dim == name).ok_or_else(lack)?;
        let indices = Vec::from_iter((0..info.data.len()).filter(|&at| info.data[at].element == Element::Index(dim)));
        let is_axis = observed.iter().any(|own| own.axes.iter().any(|axis| axis.dim() == Some(dim)));
        match indices[..] {
            [data] if !is_axis => Self::of_data(bound, data),
            [_, _, ..] if !is_axis => refuse(format!(
                "several arguments index `{name}`, so name one of them: {}",
                quoted_list(indices.iter().map(|&at| info.data[at].name))
            )),
            _ => Ok(Self { name: info.dims[dim], data: None, dim: Some(dim) }),
        }
    }

    fn of_data(bound: &Bound, data: usize) -> Result<Self> {
        let (name, element) = (bound.info.data[data].name.trim_start_matches('_'), bound.info.data[data].element);
        if element == Element::Real {
            return refuse(format!("`{name}` holds real numbers, but groups take an `Idx`, integers or `bool`s"));
        }
        Ok(Self { name, data: Some(data), dim: if let Element::Index(dim) = element { Some(dim) } else { None } })
    }

    /// From the row-major position of an event to its group's code.
    fn codes<'a>(&self, bound: &'a Bound, observed: &Pointwise) -> Result<impl Fn(usize) -> f64 + 'a> {
        let dims = Vec::from_iter(observed.axes.iter().map(Axis::dim));
        let own = self.data.map_or(vec![self.dim], |data| bound.info.data[data].axes.iter().map(Axis::dim).collect());
        let first = dims.windows(own.len().max(1)).position(|axes| axes == own).ok_or_else(|| {
            let variable = bound.info.variables[observed.variable].name;
            refusal(format!(
                "`{}` does not run along the observations of `{variable}`, so it cannot group them. With several observed \
                 variables, choose one with `.of(..)`",
                self.name
            ))
        })?;
        let size = |axes: &[Axis]| bound.shape(axes).iter().product::<usize>();
        let (inner, count) =
            (size(&observed.axes[first + own.len()..]), size(&observed.axes[first..first + own.len()]));
        let codes = self.data.map(|data| &bound.data[data]);
        Ok(move |event: usize| codes.map_or((event / inner % count) as f64, |codes| codes[event / inner % count]))
    }

    fn label(&self, bound: &Bound, code: i64) -> String {
        let first = i64::from(self.data.is_some_and(|data| bound.given_as.one_based[data]));
        let label = self.dim.and_then(|dim| bound.labels[dim].as_ref()?.get(code as usize));
        label.cloned().unwrap_or_else(|| (code + first).to_string())
    }
}
