//! Makes one model out of each rank's rows.
//!
//! Every step ends in an exchange that carries any rank's error to all, so that none is left waiting for another.

mod agreement;
mod repeats;
mod totals;

use std::sync::{Arc, OnceLock};

use ppl_abi::Split;
use serde_json::{Value, json};

use super::interrupt::Listener;
use super::invalid_states;
use crate::backends::choice::{Backend, Gradient};
use crate::backends::mpi::follower;
use crate::backends::mpi::leader::Leader;
use crate::backends::mpi::world::{Breach, World, by_rank};
use crate::backends::open::Evaluators;
use crate::base::digest::Digest;
use crate::base::error::{Result, contain, invalid, refusal, refuse};
use crate::base::json::texts;
use crate::base::warnings::{DataWarnings, hushed, say};
use crate::base::wording::quoted_list;
use crate::data::named::Data;
use crate::data::shards::Part;
use crate::program::bound::Bound;
use crate::program::cache::CacheEntry;
use crate::program::erased::{ErasedModel, Unbound};
use crate::program::info::DYN;
use crate::program::sharding::Sharding;
use crate::program::tables::BindingTable;

/// What rank 0 gets: the model that algorithms see, and the means to let the other ranks go.
pub(crate) type Lead = (Arc<Bound>, Arc<Leader>);

/// Every other rank serves rank 0 until it is released, and then gets `None`.
pub(crate) fn shard(world: World, model: &Unbound, data: &Data, dim: &str) -> Result<Option<Lead>, Breach> {
    let (dim, own, reports) = hushed(|| bind(world, model, data, dim))?;
    // Rank 0 alone could fail here, so this too ends in an exchange.
    let (lead, _) = step(world, || {
        let lead = (world.rank == 0).then(|| lead(world, model, &own, dim, &reports));
        Ok((lead.transpose()?, Value::Null))
    })?;
    if lead.is_none() {
        // The launcher passes Ctrl-C to every rank, and rank 0 decides what it means. It may get here after
        // rank 0 has acted on it and released this rank, so the listener is never given back.
        static CTRL_C: OnceLock<Listener> = OnceLock::new();
        CTRL_C.get_or_init(Listener::new);
        follower::serve(world, &own);
    }
    Ok(lead)
}

/// `work` gives what this rank keeps and what it tells the others.
fn step<T>(world: World, work: impl FnOnce() -> Result<(T, Value)>) -> Result<(T, Vec<Value>), Breach> {
    let mut kept = None;
    let told = world.exchange(contain(work).map(|(own, told)| {
        kept = Some(own);
        told
    }))?;
    Ok((kept.expect("an exchange fails if any rank's work did"), told))
}

/// The sharded dimension, the model on this rank's rows, and each rank's report.
fn bind(world: World, model: &Unbound, data: &Data, dim: &str) -> Result<(usize, ErasedModel, Vec<Value>), Breach> {
    let (binding, splitting) = (&model.binding, &model.splitting);
    let (dim, requests) = step(world, || {
        let dim = divisible(binding, splitting.splits, dim)?;
        Ok((dim, agreement::of_request(binding.info, dim)))
    })?;
    agreement::check(&requests).map_err(Breach::Failed)?;
    let (part, accounts) = step(world, || {
        let part = Part::new(binding, data, dim)?;
        let account = part.account()?;
        Ok((part, account))
    })?;
    let (mut bound, facts) = step(world, || {
        let bound = part.assemble(&accounts)?;
        bound.require_observed("a sharded model")?;
        check_gaps(&bound, dim)?;
        let facts = agreement::of_data(&bound, dim);
        Ok((bound, facts))
    })?;
    agreement::check(&facts).map_err(Breach::Failed)?;
    repeats::check_labels(world, &bound, dim)?;
    totals::fill_pins(world, splitting, dim, &mut bound)?;
    let (own, reports) = step(world, || {
        let own = model.bound_to(binding.accept(bound)?);
        Evaluators::new(&own).open(Backend::default(), Gradient::default())?;
        let report = report(&own, dim);
        Ok((own, report))
    })?;
    Ok((dim, own, reports))
}

fn divisible(binding: &BindingTable, splits: &[Split], name: &str) -> Result<usize> {
    let (model, dims) = (binding.info.name, binding.info.dims);
    let unknown = || refusal(format!("{model} has no dimension `{name}` to shard; it has {}", quoted_list(dims)));
    let dim = dims.iter().position(|own| *own == name).ok_or_else(unknown)?;
    let unanalysed = || refusal("turn on the `mpi` feature of `ppl` itself, which compiles models for it");
    match splits.get(dim).ok_or_else(unanalysed)?.obstacle {
        Some(obstacle) => refuse(format!("{model} cannot be sharded along `{name}`: {obstacle}")),
        None if binding.extents[dim] != DYN => {
            refuse(format!("to be sharded, `{name}` must be `DYN` in the type of {model}"))
        }
        None => Ok(dim),
    }
}

fn check_gaps(bound: &Bound, dim: usize) -> Result<()> {
    let has_coordinates = |&variable: &usize| {
        bound.coordinates(variable) > 0
            && bound.info.variables[variable].axes.iter().any(|axis| axis.dim() == Some(dim))
    };
    let Some(variable) = (0..bound.info.variables.len()).find(has_coordinates) else { return Ok(()) };
    Err(invalid(format!(
        "`{}` is missing and the model reads it, which makes it a latent along the sharded `{}`; drop such rows, with \
         `.drop_missing([{:?}])`",
        bound.name_of_coordinate(bound.offsets[variable]).1,
        bound.info.dims[dim],
        bound.info.variables[variable].name
    )))
}

/// What the trace must say of one rank's rows.
fn report(own: &ErasedModel, dim: usize) -> Value {
    let bound = &*own.bound;
    let along = (0..bound.info.data.len()).filter(|&at| bound.data_runs_along(at, dim));
    let states = invalid_states::warning(own);
    json!({
        "rows": bound.dims[dim],
        "digest": along.fold(Digest::new(), |digest, at| digest.reals(&bound.data[at])).finish(),
        "cycles": bound.work_plan().cycles,
        "dropped": bound.given_as.preparation.dropped_rows,
        "notes": bound.given_as.preparation.notes,
        "always": Vec::from_iter(bound.warnings.always.iter()),
        "fit_only": Vec::from_iter(bound.warnings.fit_only.iter().chain(states.as_deref())),
    })
}

fn lead(world: World, model: &Unbound, own: &ErasedModel, dim: usize, reports: &[Value]) -> Result<Lead> {
    let count = |report: &Value, key: &str| report[key].as_u64().unwrap_or(0);
    let parts = Vec::from_iter(reports.iter().map(|report| (count(report, "rows") as usize, count(report, "digest"))));
    let repeated = repeats::check_values(&own.bound, dim, &parts)?;
    let sentences =
        |key: &str| by_rank(&Vec::from_iter(reports.iter().map(|own| texts(&own[key]).unwrap_or_default())));

    let no_rows = own.with_bound(Arc::new(without_rows(&model.binding, &own.bound, dim)));
    let mut seen = no_rows.bound.copy_with_cache();
    seen.warnings = DataWarnings::default();
    seen.warnings.always.raise(sentences("always").into_iter().chain(repeated));
    seen.warnings.fit_only.keep(sentences("fit_only"));
    let preparation = &mut seen.given_as.preparation;
    preparation.dropped_rows = reports.iter().map(|report| count(report, "dropped") as usize).sum();
    preparation.notes = sentences("notes");
    preparation.notes.iter().for_each(|note| say(&format!("note: {note}")));

    let leader = Arc::new(Leader::new(world, own.clone(), no_rows));
    let pins = totals::pins(&model.splitting.splits[dim]).map(|pin| (pin.pin, pin.entry)).collect();
    let cycles = reports.iter().filter_map(|report| report["cycles"].as_f64()).sum();
    seen.sharding = Some(Arc::new(Sharding { dim, parts, pins, cycles, shards: leader.clone() }));
    Ok((Arc::new(seen), leader))
}

/// It is not validated, since what the model requires of its rows need not hold of none.
fn without_rows(binding: &BindingTable, own: &Bound, dim: usize) -> Bound {
    let is_rows = |at: usize| at < own.info.data.len() && own.data_runs_along(at, dim);
    let data = own.data.iter().enumerate().map(|(at, values)| if is_rows(at) { Vec::new() } else { values.clone() });
    let mut bound = own.with_other_data(data.collect());
    bound.dims[dim] = 0;
    bound.labels[dim] = None;
    bound.cache = (binding.prepare)(&bound).into_iter().map(CacheEntry::from).collect();
    bound
}
