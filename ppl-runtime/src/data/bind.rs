//! Binds data to a model: finds each argument, then extents and labels, then checks the values.

use std::sync::Arc;

use ppl_abi::CheckKind;

use super::column::Column;
use super::dimensions::Dimensions;
use super::elements::Argument;
use super::entry::Entry;
use super::extents::Extents;
use super::named::Data;
use super::{dropped, timeline};
use crate::base::error::{Result, invalid};
use crate::base::warnings::{DataWarnings, say};
use crate::program::bound::{Bound, GivenAs};
use crate::program::kernels::Kernels;
use crate::program::preparation::{Design, Preparation};
use crate::program::tables::BindingTable;

impl BindingTable {
    fn names(&self) -> Vec<&'static str> {
        self.info.data.iter().map(|info| info.name).collect()
    }

    pub(super) fn bind_data(&self, data: &Data) -> Result<Arc<Bound>> {
        self.accept(self.assemble(self.arguments_in(data)?, data, &[])?)
    }

    pub(super) fn arguments_in(&self, data: &Data) -> Result<Vec<Option<Argument>>> {
        data.first_mistake()?;
        let names = self.names();
        let mut arguments = Vec::new();
        for info in self.info.data {
            arguments.push(match data.find(info.name, &names)? {
                Some(at) => Some(Argument::new(info, data.entry(at)?.clone())?),
                None if info.observed => None,
                None => return Err(data.lacks(info.name, &names)),
            });
        }
        Ok(arguments)
    }

    pub(super) fn bind_columns(&self, columns: Vec<Result<Column>>) -> Result<Arc<Bound>> {
        let mut arguments = Vec::new();
        for (info, column) in self.info.data.iter().zip(columns) {
            let column = column.map_err(|error| invalid(format!("`{}`: {error}", info.name)))?;
            arguments.push(Some(Argument::new(info, Entry::from(column))?));
        }
        self.accept(self.assemble(arguments, &Data::new(), &[])?)
    }

    /// `elsewhere` is as in `Dimensions`.
    pub(super) fn assemble(
        &self,
        arguments: Vec<Option<Argument>>,
        data: &Data,
        elsewhere: &[Vec<String>],
    ) -> Result<Bound> {
        let info = self.info;
        let absent: Vec<_> = (0..arguments.len()).filter(|&at| arguments[at].is_none()).collect();
        let note = |&at: &usize| {
            let name = info.data[at].name;
            format!("`{name}` was not given{}", data.suggestion(name, &self.names()))
        };
        let absent_note = absent.iter().map(note).collect::<Vec<_>>().join("; ");

        let mut dimensions = Dimensions {
            info,
            data,
            elsewhere,
            arguments: arguments.iter().flatten().collect(),
            extents: Extents::new(info, self.extents)?,
            labels: vec![None; info.dims.len()],
            warnings: DataWarnings::default(),
        };
        dropped::check(info, &dimensions.arguments)?;
        let files =
            dimensions.arguments.iter().flat_map(|argument| &argument.entry.parts).flat_map(|part| &part.origin);
        dimensions.warnings.always.keep(files.flat_map(|origin| origin.file.warnings.iter()));
        let dims = dimensions.solve(&absent_note)?;
        dimensions.warnings.always.raise(timeline::rows_out_of_order(info, data, &dimensions.arguments));
        dimensions.warnings.always.raise(timeline::labels_out_of_order(info, &dimensions.labels));
        let each = |test: fn(&Argument) -> bool| arguments.iter().map(|at| at.as_ref().is_some_and(test)).collect();
        let is_listed = |dim| data.labels.iter().any(|(name, _)| dimensions.dim_called(name) == Some(dim));
        let given_as = GivenAs {
            one_based: each(|argument| argument.entry.one_based),
            text: each(|argument| argument.labelled),
            listed: (0..dims.len()).map(is_listed).collect(),
            preparation: preparation(&arguments, data, timeline::uneven_dates(info, &dimensions.labels))?,
        };
        let mut bound = Bound {
            info,
            dims,
            labels: dimensions.labels,
            given_as,
            data: Vec::new(),
            absent,
            absent_note,
            needs_observed: Vec::new(),
            offsets: vec![0],
            cache: Vec::new(),
            warnings: dimensions.warnings,
            obstacles: Vec::new(),
            held: Default::default(),
            conditions: None,
            sharding: None,
        };
        for argument in arguments {
            let values = argument.map(|argument| argument.into_values(&bound));
            bound.data.push(values.transpose()?.unwrap_or_default());
        }
        (bound.data).extend((self.constants)().into_iter().map(|value| vec![value]));
        self.derive_data(&mut bound).map_err(|error| bound.warnings.explain(error))?;
        for variable in 0..info.variables.len() {
            (bound.offsets).push(bound.dim() + bound.coordinates(variable));
        }
        Ok(bound)
    }

    /// Checks the values against the model, and readies them for the density.
    pub(crate) fn accept(&self, mut bound: Bound) -> Result<Arc<Bound>> {
        let failed = self.admit(&mut bound);
        report(&mut bound, failed)?;
        bound.given_as.preparation.notes.iter().for_each(|note| say(&format!("note: {note}")));
        Ok(Arc::new(bound))
    }
}

fn preparation(arguments: &[Option<Argument>], data: &Data, notes: Vec<String>) -> Result<Preparation> {
    let entries = || arguments.iter().enumerate().filter_map(|(at, argument)| Some((at, &argument.as_ref()?.entry)));
    let design = |entry: &Entry| Design {
        columns: entry.column_names.clone().unwrap_or_default(),
        factors: entry.factors.iter().map(|(factor, _)| factor.clone()).collect(),
    };
    let coded = entries().filter(|(_, entry)| !entry.factors.is_empty());
    Ok(Preparation {
        designs: coded.map(|(at, entry)| (at, design(entry))).collect(),
        origins: entries().filter_map(|(at, entry)| Some((at, entry.days_since.clone()?))).collect(),
        dropped_rows: data.dropped_rows()?,
        notes: data.account_of_dropped().into_iter().chain(notes).collect(),
    })
}

/// Keeps the warnings among the failed checks, and refuses invalid data.
fn report(bound: &mut Bound, failed: Vec<(CheckKind, String)>) -> Result<()> {
    let mut faults = Vec::new();
    for (kind, message) in failed {
        match kind {
            CheckKind::Invalid => faults.push(message),
            CheckKind::Warning { fit_only: true } => bound.warnings.fit_only.keep([message]),
            CheckKind::Warning { fit_only: false } => bound.warnings.always.raise([message]),
            CheckKind::NeedsObserved(variable) if !bound.needs_observed.contains(&variable) => {
                bound.needs_observed.push(variable)
            }
            CheckKind::NeedsObserved(_) | CheckKind::CannotSum => {}
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(bound.warnings.explain(invalid(faults.join("\n")))) }
}

impl Bound {
    pub fn from_data<K: Kernels>(data: &Data) -> Result<Arc<Self>> {
        BindingTable::of::<K>().bind_data(data)
    }

    /// Takes one column for each header argument.
    pub fn from_columns<K: Kernels>(columns: Vec<Result<Column>>) -> Result<Arc<Self>> {
        BindingTable::of::<K>().bind_columns(columns)
    }
}
