//! Joins chains that were run apart.

use super::array::Array;
use super::attribute::Attribute;
use super::comparison::describe_difference;
use super::group::Group;
use super::groups::Trace;
use super::layout::Layout;
use super::provenance::{self, FINGERPRINT, SOURCE};
use super::values::Values;
use crate::base::error::{Error, Result, refusal};
use crate::base::sorting::Arrange;
use crate::base::warnings::Warnings;

const UNCONFIRMED: &str = "Some of the merged chains come from an earlier release of ppl, which recorded too little \
                           to rule out an edit to the model. Compare them with the others, or run them again.";

impl Trace {
    /// Joins runs of differently numbered chains into the trace that one run would have made.
    ///
    /// The runs must agree in model, data, seed and options. Chains come out in order of number,
    /// and `sampling_time` is the longest of the runs'. The result is in memory.
    pub fn merge(traces: impl IntoIterator<Item = Trace>) -> Result<Trace> {
        let merged = merge(traces.into_iter().collect());
        merged.map_err(|error| Error::new(error.kind(), format!("cannot merge: {error}")))
    }
}

fn merge(traces: Vec<Trace>) -> Result<Trace> {
    let Some(first) = traces.first() else {
        return Err(refusal("there are no traces".to_owned()));
    };
    // A trace of the first release tells too little of its model to stand for the others.
    let base = traces.iter().position(|trace| trace.attribute(SOURCE).is_some()).unwrap_or(0);
    for (position, trace) in traces.iter().enumerate().filter(|(position, _)| *position != base) {
        if let Some(difference) = difference(&traces[base], trace) {
            return Err(refusal(format!("trace {position} is not of the same run as trace {base}: {difference}")));
        }
    }
    let names: Vec<String> = first.groups.iter().map(|group| group.name.clone()).collect();
    let mut traces = traces;
    let groups = names.iter().map(|name| join(traces.iter_mut().filter_map(|trace| trace.remove(name)).collect()));
    Ok(Trace::from_groups(groups.collect::<Result<_>>()?))
}

fn difference(first: &Trace, other: &Trace) -> Option<String> {
    let mut all = first.groups.iter().chain(&other.groups);
    if let Some(group) = all.find(|group| first.find(&group.name).and(other.find(&group.name)).is_none()) {
        return Some(format!("only one of them has `{}`", group.name));
    }
    let pairs = || first.groups.iter().filter_map(|group| Some((group, other.find(&group.name)?)));
    let mut data = pairs().filter(|(group, _)| group.chains.is_empty());
    if let Some(name) = data.find_map(|(a, b)| a.first_different_array(b)) {
        return Some(format!("its data `{name}` is different"));
    }
    pairs().find_map(|(a, b)| {
        if let Some(difference) = describe_difference(&b.attributes, &a.attributes) {
            return Some(difference);
        }
        if !a.variables().eq(b.variables()) {
            return Some(format!("its `{}` has other variables", a.name));
        }
        let unlike = |(a, b): &(&Array, &Array)| match a.leading() {
            0 => !a.is_same_data(b),
            leading => {
                let shape = [&a.shape()[..leading], b.shape().get(leading..).unwrap_or_default()].concat();
                b.shape().len() < leading || !a.layout.matches(&Layout { shape, ..b.layout.clone() })
            }
        };
        let (array, _) = a.arrays.iter().zip(&b.arrays).find(unlike)?;
        Some(format!("its `{}` has another shape, type or labels", array.name()))
    })
}

/// Joins one group of every trace.
fn join(mut parts: Vec<Group>) -> Result<Group> {
    let chains = parts.iter().enumerate().flat_map(|(part, group)| {
        group.chains.iter().enumerate().map(move |(position, chain)| (chain.clone(), part, position))
    });
    let mut chains: Vec<_> = chains.collect();
    chains.arrange_by_key(|(chain, part, _)| (chain.number, *part));
    if let Some(pair) = chains.windows(2).find(|pair| pair[0].0.number == pair[1].0.number) {
        let (number, a, b) = (pair[0].0.number, pair[0].1, pair[1].1);
        return Err(refusal(format!(
            "traces {a} and {b} both hold chain {number}; give each run its own chain numbers"
        )));
    }
    let mut joined = Group { arrays: Vec::new(), ..parts[0].clone() };
    joined.chains = chains.iter().map(|(chain, ..)| chain.clone()).collect();
    let times = parts.iter().filter_map(|part| part.attribute("sampling_time")?.as_f64());
    if let Some(longest) = times.reduce(f64::max) {
        joined.attributes.insert("sampling_time".to_owned(), Attribute::from(longest));
    }
    joined.attributes.remove("warnings");
    let mut warnings: Warnings = parts.iter().flat_map(Group::warnings).collect();
    let has_source = |part: &Group| part.attribute(SOURCE).is_some();
    if parts.iter().any(has_source) && !parts.iter().all(has_source) {
        joined.attributes.retain(|name, _| name == FINGERPRINT || !provenance::ALL.contains(&name.as_str()));
        if joined.name == "posterior" {
            warnings.raise([UNCONFIRMED]);
        }
    }
    joined = joined.with_warnings(&warnings);
    // Each part gives up an array as it is joined, so only one variable is ever held twice.
    while !parts[0].arrays.is_empty() {
        let pieces: Vec<Array> = parts.iter_mut().filter_map(|part| part.arrays.pop()).collect();
        let order = chains.iter().map(|&(_, part, position)| (&pieces[part], position));
        joined.arrays.push(if pieces[0].leading() == 0 { pieces[0].loaded()?.clone() } else { stack(&pieces, order)? });
    }
    joined.arrays.reverse();
    Ok(joined)
}

/// Stacks chains, each given by its array and its position there, padding the shorter ones.
fn stack<'a>(pieces: &[Array], chains: impl ExactSizeIterator<Item = (&'a Array, usize)>) -> Result<Array> {
    let draws = |array: &Array| {
        if array.is_sampled() { array.shape()[1] } else { 1 }
    };
    let longest = pieces.iter().map(draws).max().unwrap_or(0);
    let mut layout = pieces[0].layout.clone();
    // The first release did not record which variables are angles.
    layout.circular = pieces.iter().any(|piece| piece.layout.circular);
    let leading = pieces[0].leading();
    layout.shape[..leading].copy_from_slice(&[chains.len(), longest][..leading]);
    let per_chain = longest * pieces[0].draw_size();
    let mut values = Values::padding(layout.data_type, layout.size(), &format!("`{}`", layout.name))?;
    for (order, (array, position)) in chains.enumerate() {
        let (source, range) = array.rows(position, 0..draws(array))?;
        let place = order * per_chain..order * per_chain + range.len();
        match (&mut values, &*source) {
            (Values::Real(to), Values::Real(from)) => to[place].copy_from_slice(&from[range]),
            (Values::Integer(to), Values::Integer(from)) => to[place].copy_from_slice(&from[range]),
            (Values::Bool(to), Values::Bool(from)) => to[place].copy_from_slice(&from[range]),
            _ => return Err(refusal(format!("the types of `{}` differ", layout.name))),
        }
    }
    Ok(Array::from_parts(layout, values))
}
