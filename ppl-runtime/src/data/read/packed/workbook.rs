//! Opens an Excel workbook, and picks the sheet to read.

use std::collections::HashSet;
use std::io::Cursor;

use calamine::{Data as Value, DataRef, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsx};

use super::package::Package;
use super::sheet::Sheet;
use crate::base::error::{Result, invalid, refusal};
use crate::data::column::{listed, quoted};
use crate::data::named::Data;
use crate::data::spelling::folded;

/// How many of a sheet's first cells show whether it holds a table, and which.
const GLANCE: usize = 50_000;

pub(crate) fn read(package: &Package<'_>, bytes: Vec<u8>) -> Result<Data> {
    let mut workbook = Workbook::open(package, &bytes)?;
    let sheets = workbook.sheets();
    let all = || listed(sheets.iter().map(|sheet| sheet.name.as_str()));
    let read = |workbook: &mut Workbook<'_>, name: &str| {
        let others = sheets.iter().map(|sheet| sheet.name.clone()).filter(|other| other != name).collect();
        workbook.sheet(package, name, usize::MAX)?.into_data(package, name, others)
    };
    if let Some(wanted) = &package.options.sheet {
        // Excel itself does not tell names apart by letter case.
        return match sheets.iter().find(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase()) {
            Some(sheet) => read(&mut workbook, &sheet.name),
            None => Err(refusal(format!("{} has no sheet {}; it has {}", package.name, quoted(wanted), all()))),
        };
    }
    let mut glances = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        glances.push((&sheet.name, workbook.sheet(package, &sheet.name, GLANCE)?));
        package.allow(glances.iter().map(|(_, glance)| glance.size()).sum())?;
    }
    let first = |test: fn(&Sheet) -> bool| glances.iter().find(|(_, glance)| test(glance));
    let Some(&(chosen, _)) = first(Sheet::has_values).or(first(|glance| glance.len() > 0)) else {
        return Err(invalid(format!("{} has no visible sheet that holds anything; it has {}", package.name, all())));
    };
    let data = read(&mut workbook, chosen)?;
    let names: HashSet<String> = data.names().map(folded).collect();
    match glances.iter().find(|(name, glance)| *name != chosen && glance.has_header(&names)) {
        None => Ok(data),
        Some((rival, _)) => Err(invalid(format!(
            "{}: the sheets {} and {} have columns of the same names; `Data::reader().sheet(..)` says which to \
             read, of {}",
            package.name,
            quoted(chosen),
            quoted(rival),
            all()
        ))),
    }
}

enum Workbook<'a> {
    Xlsx(Box<Xlsx<Cursor<&'a [u8]>>>),
    Xls(Box<Xls<Cursor<&'a [u8]>>>),
}

impl<'a> Workbook<'a> {
    fn open(package: &Package<'_>, bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(b"PK") {
            let mut options = XlsOptions::default();
            options.max_cells = usize::try_from(package.limit).unwrap_or(usize::MAX) / size_of::<Value>();
            let explain = |error| match error {
                XlsError::CellLimitExceeded { .. } => package.too_large(),
                _ => package.damaged(format!("{error} (nor can a workbook with a password be read)")),
            };
            return Ok(Self::Xls(Box::new(Xls::new_with_options(Cursor::new(bytes), options).map_err(explain)?)));
        }
        let archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| package.damaged(error))?;
        if archive.index_for_name("[Content_Types].xml").is_none()
            || archive.index_for_name("xl/workbook.bin").is_some()
        {
            return Err(invalid(format!(
                "cannot read {}: it is a zip archive, or a workbook of another kind; unpack it, or save it as .xlsx",
                package.name
            )));
        }
        // The archive's reader refuses a member that is larger than it says.
        let sizes = (0..archive.len()).filter_map(|at| Some(archive.by_index_data(at).ok()?.size()));
        package.allow(sizes.fold(0, u64::saturating_add))?;
        Ok(Self::Xlsx(Box::new(Xlsx::new(Cursor::new(bytes)).map_err(|error| package.damaged(error))?)))
    }

    fn sheets(&self) -> Vec<calamine::Sheet> {
        let all = match self {
            Self::Xlsx(workbook) => workbook.sheets_metadata(),
            Self::Xls(workbook) => workbook.sheets_metadata(),
        };
        all.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect()
    }

    /// The first cells of a sheet, up to `most`.
    fn sheet(&mut self, package: &Package<'_>, name: &str, most: usize) -> Result<Sheet> {
        let mut sheet = Sheet::default();
        match self {
            Self::Xlsx(workbook) => {
                let mut cells = workbook.worksheet_cells_reader(name).map_err(|error| package.damaged(error))?;
                while sheet.len() < most
                    && let Some(cell) =
                        cells.next_cell_with_formula_metadata().map_err(|error| package.damaged(error))?
                {
                    sheet.add(cell.pos, &cell.value, cell.formula.is_some());
                    package.allow(sheet.size())?;
                }
            }
            Self::Xls(workbook) => {
                let range = workbook.worksheet_range(name).map_err(|error| package.damaged(error))?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells().take(most) {
                    sheet.add((top + row as u32, left + column as u32), &borrowed(value), false);
                    package.allow(sheet.size())?;
                }
            }
        }
        Ok(sheet)
    }
}

fn borrowed(value: &Value) -> DataRef<'_> {
    match value {
        Value::Int(number) => DataRef::Int(*number),
        Value::Float(number) => DataRef::Float(*number),
        Value::String(text) | Value::DateTimeIso(text) | Value::DurationIso(text) => DataRef::SharedString(text),
        Value::Bool(truth) => DataRef::Bool(*truth),
        Value::DateTime(date) => DataRef::DateTime(*date),
        Value::Error(error) => DataRef::Error(error.clone()),
        Value::Empty => DataRef::Empty,
    }
}
