//! Binds one process's part of the rows, coded as it would be among all of them.

mod dummies;

use std::collections::HashMap;

use ppl_abi::Element;
use serde_json::{Value, json};

use super::column::quoted;
use super::elements::Argument;
use super::labels;
use super::named::Data;
use super::spelling::skeleton;
use crate::base::error::{Result, invalid};
use crate::base::json::texts;
use crate::program::bound::Bound;
use crate::program::tables::BindingTable;

/// One rank's data, before its labels are settled.
pub(crate) struct Part<'a> {
    table: &'a BindingTable,
    data: &'a Data,
    dim: usize,
    arguments: Vec<Option<Argument>>,
}

impl<'a> Part<'a> {
    /// `dim` is the dimension that is divided.
    pub fn new(table: &'a BindingTable, data: &'a Data, dim: usize) -> Result<Self> {
        Ok(Self { table, data, dim, arguments: table.arguments_in(data)? })
    }

    /// The labels and levels that occur in each argument.
    pub fn account(&self) -> Result<Value> {
        let of = |argument: &Option<Argument>| {
            let Some(Argument { info, entry, labelled }) = argument.as_ref().filter(|own| runs_along(own, self.dim))
            else {
                return Ok(Value::Null);
            };
            Ok(json!({
                "is_blank": entry.is_all_missing(),
                "labels": labelled.then(|| labels::distinct(&[(info.name, entry)])).transpose()?,
                "are_dates": entry.is_dates,
                "is_typed_by_hand": entry.origin().is_some() && !entry.categorical,
                "columns": dummies::account(entry),
            }))
        };
        self.arguments.iter().map(of).collect()
    }

    /// Takes every rank's account. The result has not been validated.
    pub fn assemble(mut self, accounts: &[Value]) -> Result<Bound> {
        let mut elsewhere = vec![Vec::new(); self.table.info.dims.len()];
        for (at, argument) in self.arguments.iter_mut().enumerate() {
            let Some(argument) = argument.as_mut().filter(|own| runs_along(own, self.dim)) else { continue };
            let ranks =
                Vec::from_iter(accounts.iter().map(|account| &account[at]).enumerate().filter(|own| !own.1.is_null()));
            if let Element::Index(dim) = argument.info.element {
                elsewhere[dim].extend(labels_of_all(argument, &ranks)?);
            }
            let columns = Vec::from_iter(ranks.iter().map(|&(rank, account)| (rank, &account["columns"])));
            dummies::unite(argument.info.name, &mut argument.entry, &columns)?;
        }
        self.table.assemble(self.arguments, self.data, &elsewhere)
    }
}

fn runs_along(argument: &Argument, dim: usize) -> bool {
    argument.info.axes.iter().any(|axis| axis.dim() == Some(dim))
}

/// The labels that any rank has in an index. One with no values cannot tell that it holds labels, and is told so here.
fn labels_of_all(argument: &mut Argument, ranks: &[(usize, &Value)]) -> Result<Vec<String>> {
    let name = argument.info.name;
    let filled = || ranks.iter().filter(|(_, account)| account["is_blank"] == false);
    let Some((labelled, example)) = filled().find(|(_, account)| account["labels"].is_array()) else {
        return Ok(Vec::new());
    };
    if let Some((numbered, _)) = filled().find(|(_, account)| account["labels"].is_null()) {
        return Err(invalid(format!(
            "`{name}` holds labels on rank {labelled}, but positions on rank {numbered}; if they are all labels, say so \
             with `.categorical({name:?})`"
        )));
    }
    if argument.entry.is_all_missing() {
        argument.entry.make_text(name)?;
        (argument.labelled, argument.entry.is_dates) = (true, example["are_dates"] == true);
    }
    let all = Vec::from_iter(filled().filter_map(|(_, account)| texts(&account["labels"])).flatten());
    let all = labels::sorted(all.iter().map(String::as_str));
    if example["is_typed_by_hand"] == true {
        check_spellings(name, &all)?;
    }
    Ok(all)
}

/// In one file these would be refused too.
fn check_spellings(name: &str, labels: &[String]) -> Result<()> {
    let mut spellings = HashMap::new();
    let Some((label, other)) = labels.iter().find_map(|label| Some((label, spellings.insert(skeleton(label), label)?)))
    else {
        return Ok(());
    };
    Err(invalid(format!(
        "the labels {} and {} of `{name}`, on different ranks, differ only in letter case, spacing or a full stop; \
         spell them alike, or keep them apart with `.categorical({name:?})`",
        quoted(label),
        quoted(other)
    )))
}
