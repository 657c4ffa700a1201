//! Reads a delimited table in two passes: one to learn what each column holds, one to store it.
//!
//! A column of numbers is thus allocated once, and the file is never held in memory.

use std::sync::Arc;

use super::layout::{self, Layout};
use super::options::DataReader;
use super::records::{Delimiter, Record, Records};
use super::source::Source;
use super::{row_names, totals};
use crate::base::error::{Error, Result, invalid};
use crate::data::column::{Cells, Column, File, Form, Origin, Text, quoted};
use crate::data::entry::Entry;
use crate::data::named::Data;
use crate::data::spelling::{Decimal, Missing, Readings, composed, is_among, is_code, plain_places};

pub(super) fn read(source: &Source<'_>, options: &DataReader, mut file: File) -> Result<Data> {
    let table = Table::open(source, options)?;
    let mut surveys = vec![Survey::default(); table.names.len()];
    // A sheet's own numbers are the cells without quotes. They say nothing of how its text writes numbers.
    let is_sheet = matches!(file.form, Form::Sheet { .. });
    let is_typed = |record: &Record, column| is_sheet && !record.is_quoted(column);
    let mut rows = 0;
    let mut next_line = 0;
    let skipped_blank = table.for_each_row(&mut |record, line| {
        for (column, survey) in surveys.iter_mut().enumerate() {
            match is_typed(record, column) {
                true => survey.bytes += record.cell(column).len(),
                false => survey.add(record.cell(column), &options.missing),
            }
        }
        if line != next_line {
            file.lines.push((rows, line));
        }
        (rows, next_line) = (rows + 1, line + 1);
        Ok(())
    })?;
    if rows == 0 {
        return Err(invalid(format!("{} has no rows of data", source.name)));
    }
    file.header_line = table.layout.header_line;
    let is_doubtful = table.names.len() == 1 && options.keep_empty_rows.is_none();
    file.doubtful_blank = skipped_blank.filter(|_| is_doubtful);

    let decimals = table.decimals(&surveys);
    let empty_cells = |(survey, &decimal): (&Survey, _)| match survey.is_numbers(decimal) {
        true => Cells::Numbers(Vec::with_capacity(rows)),
        false => Cells::Text(Text::with_capacity(rows, survey.bytes)),
    };
    let mut columns: Vec<_> = surveys.iter().zip(&decimals).map(empty_cells).collect();
    let changed = || invalid(format!("{} changed while it was being read", source.name));
    table.for_each_row(&mut |record, _| {
        for (column, (cells, &decimal)) in columns.iter_mut().zip(&decimals).enumerate() {
            let cell = record.cell(column);
            match cells {
                Cells::Text(text) if decimal == Decimal::Comma && is_typed(record, column) => {
                    text.push(&cell.replace('.', ","))
                }
                Cells::Text(text) => text.push(&composed(cell)),
                Cells::Numbers(numbers) if options.missing.among_numbers(cell) => {
                    numbers.push(f64::NAN);
                }
                Cells::Numbers(numbers) => {
                    let decimal = if is_typed(record, column) { Decimal::Point } else { decimal };
                    numbers.push(decimal.parse(cell).ok_or_else(changed)?);
                }
            }
        }
        Ok(())
    })?;
    if columns.iter().any(|cells| cells.len() != rows) {
        return Err(changed());
    }

    file.warnings.raise(totals::doubt(&columns, &file, [options.first_line.is_none(), options.last_line.is_none()]));
    file.warnings.raise(row_names::doubt(&table.names, &columns, &file));

    let file = Arc::new(file);
    let mut data = Data::new();
    for (at, (name, cells)) in table.names.into_iter().zip(columns).enumerate() {
        let name = match name.as_str() {
            "" if surveys[at].bytes == 0 => continue,
            "" => format!("column_{}", at + 1),
            _ => name,
        };
        let origin =
            Some(Origin { file: file.clone(), name: name.clone(), column: Some(at + 1), decimal: decimals[at] });
        let column = Column::new(vec![rows], cells, origin);
        data.entries.push((name, Ok(Entry::from(column))));
    }
    Ok(data)
}

/// What the cells of one column look like.
#[derive(Clone, Default)]
struct Survey {
    bytes: usize,
    /// Whether a cell is a word, or digits that a number would not give back.
    has_text: bool,
    /// How many cells are numbers with a decimal point only, and with a decimal comma only.
    points: usize,
    commas: usize,
    /// Whether a cell could be two numbers, and whether such a cell has a comma.
    has_ambiguous: bool,
    has_ambiguous_comma: bool,
}

impl Survey {
    fn add(&mut self, cell: &str, missing: &Missing) {
        self.bytes += cell.len();
        if missing.among_numbers(cell) {
            return;
        }
        // Most cells are plain, and need not be parsed until they are stored. Three places could be thousands.
        match plain_places(cell) {
            Some(0) => return self.has_text |= is_code(cell),
            Some(places) if places != 3 => return self.points += 1,
            _ => {}
        }
        let readings = Readings::of(cell);
        self.has_text |= !readings.is_number() || is_code(cell);
        self.has_ambiguous |= readings.is_ambiguous();
        self.has_ambiguous_comma |= readings.is_ambiguous() && cell.contains(',');
        self.points += usize::from(readings.point.is_some() && readings.comma.is_none());
        self.commas += usize::from(readings.comma.is_some() && readings.point.is_none());
    }

    /// Any other column stays text, and is an error only if a model needs it as numbers.
    fn is_numbers(&self, decimal: Decimal) -> bool {
        !self.has_text
            && match decimal {
                Decimal::Point => self.commas == 0,
                Decimal::Comma => self.points == 0,
                Decimal::Unknown => self.points + self.commas == 0 && !self.has_ambiguous,
                Decimal::Customary => self.commas == 0 && !self.has_ambiguous_comma,
            }
    }
}

struct Table<'a> {
    source: &'a Source<'a>,
    options: &'a DataReader,
    layout: Layout,
    header: Option<Record>,
    names: Vec<String>,
    /// The line after the header.
    body_line: usize,
}

impl<'a> Table<'a> {
    fn open(source: &'a Source<'a>, options: &'a DataReader) -> Result<Self> {
        let layout = layout::find(source, options)?;
        let (mut header, mut names, mut body_line) = (None, Vec::new(), layout.first_line);
        if let Some(line) = layout.header_line {
            let mut records = Records::open(source, layout.delimiter)?;
            let mut record = Record::default();
            records.skip_to(line)?;
            if !records.read(&mut record)? || record.is_blank() {
                let name = source.name;
                return Err(invalid(format!("{name} has no header on line {line}")));
            }
            names = record.cells().map(str::to_owned).collect();
            // NumPy writes its header as a comment.
            if let Some(name) = names[0].strip_prefix("# ") {
                names[0] = name.trim().to_owned();
            } else if names[0] == "#" && layout.delimiter == Delimiter::Spaces {
                names.remove(0);
            }
            (header, body_line) = (Some(record), records.next_line_number());
        }
        let written = names.len();
        let mut names = options.column_names.clone().unwrap_or(names);
        if layout.has_row_names && names.len() == written {
            names.insert(0, String::new());
        }
        Ok(Self { source, options, layout, header, names, body_line })
    }

    /// The decimal mark of each column: by its own cells, else by the other columns', else by the
    /// custom of the delimiter.
    fn decimals(&self, surveys: &[Survey]) -> Vec<Decimal> {
        let numeric = || surveys.iter().filter(|survey| !survey.has_text);
        let any_point = numeric().any(|survey| survey.points > 0);
        let any_comma = numeric().any(|survey| survey.commas > 0);
        let of_file = match (any_point, any_comma, self.layout.delimiter) {
            (true, false, _) => Decimal::Point,
            (false, true, _) => Decimal::Comma,
            (true, true, _) | (_, _, Delimiter::Byte(b';')) => Decimal::Unknown,
            (false, false, _) => Decimal::Customary,
        };
        let of_column = |survey: &Survey| match self.options.decimal {
            Some('.') => Decimal::Point,
            Some(_) => Decimal::Comma,
            None if survey.commas > survey.points => Decimal::Comma,
            None if survey.points > 0 => Decimal::Point,
            None => of_file,
        };
        surveys.iter().map(of_column).collect()
    }

    /// Visits each row of data with its line. Returns the first empty line that was skipped
    /// above a row.
    fn for_each_row(&self, visit: &mut dyn FnMut(&Record, usize) -> Result<()>) -> Result<Option<usize>> {
        let options = self.options;
        let named = (self.names.iter().rposition(|name| !name.is_empty())).map_or(0, |at| at + 1);
        let mut records = Records::open(self.source, self.layout.delimiter)?;
        records.skip_to(self.body_line.max(options.first_line.unwrap_or(0)))?;
        let mut record = Record::default();
        let mut blanks = 0..0;
        let mut skipped_blank = None;
        let mut ending = Ending::default();
        while records.next_line_number() <= options.last_line.unwrap_or(usize::MAX) && records.read(&mut record)? {
            if record.is_blank() {
                let start = blanks.clone().next().unwrap_or(record.line);
                blanks = start..record.line + 1;
                continue;
            }
            let gap = std::mem::take(&mut blanks);
            if self.repeats_header(&record) || (record.is_comment() && self.is_remark(&record)) {
                continue;
            }
            let is_short = record.len() < named;
            let is_set_apart = !gap.is_empty() || ending.note.is_some();
            let is_note = is_set_apart && named > 1 && is_lone_word(&record);
            let is_sentence =
                || self.layout.delimiter == Delimiter::Spaces && record.len() != named && record.is_prose();
            if (is_short && is_note) || (is_set_apart && is_sentence()) {
                ending.note.get_or_insert_with(|| self.ragged(&record));
                continue;
            }
            if let Some(error) = ending.note {
                return Err(error);
            }
            if is_short || record.reach() > self.names.len() {
                return Err(self.ragged(&record));
            }
            ending.add(&record, is_note && skipped_blank.is_none());
            for line in gap {
                match options.keep_empty_rows {
                    Some(true) => visit(&Record::default(), line)?,
                    _ => _ = skipped_blank.get_or_insert(line),
                }
            }
            visit(&record, record.line)?;
        }
        match ending.footer {
            Some((line, word)) if options.last_line.is_none() => Err(invalid(format!(
                "{}, line {line}: {} could begin a row of data or a footer; \
                 `Data::reader().data_lines(..{line})` leaves the line out, and \
                 `.data_lines(..={line})` keeps it",
                self.source.name,
                quoted(&word)
            ))),
            _ => Ok(skipped_blank),
        }
    }

    /// Files that were pasted together repeat it. A single label may equal its column's name.
    fn repeats_header(&self, record: &Record) -> bool {
        let repeats =
            |header: &Record| header.cells().eq(record.cells()) && (header.filled() > 1 || self.layout.has_row_names);
        self.header.as_ref().is_some_and(repeats)
    }

    /// Whether a line that begins like a comment cannot be a row whose label begins so.
    fn is_remark(&self, record: &Record) -> bool {
        // A spreadsheet writes `####` for a number that was too wide to show.
        let has_words = record.cells().any(|cell| cell.contains(char::is_alphabetic));
        let width = self.names.len();
        record.len() != width || (has_words && record.filled() == 1)
    }

    fn ragged(&self, record: &Record) -> Error {
        let (width, count) = (self.names.len(), record.len());
        let names = match self.layout.header_line {
            Some(line) if self.layout.has_row_names => format!("the header on line {line} and a row name make {width}"),
            Some(line) => format!("the header on line {line} has {width}"),
            None => format!("there are {width} column names"),
        };
        let fix = match (count > width, self.layout.delimiter) {
            (true, _) if count == width + 1 && !self.layout.has_row_names => {
                "put quotes around a cell that holds the delimiter, give a column of row names a name"
            }
            (true, _) => "put quotes around a cell that holds the delimiter",
            (false, Delimiter::Spaces) => "write a missing value as NA",
            (false, _) => "write a missing value as NA or an empty cell",
        };
        invalid(format!(
            "{}, line {}, column {}: the row has {count} cell{}, but {names}; {fix}, or set \
             `Data::reader().data_lines(..)`, `.header_line(..)` or `.delimiter(..)`",
            self.source.name,
            record.line,
            count.min(width) + 1,
            if count == 1 { "" } else { "s" }
        ))
    }
}

fn is_lone_word(record: &Record) -> bool {
    record.reach() == 1 && !Readings::of(record.cell(0)).is_number()
}

/// What may be under the table and not part of it.
#[derive(Default)]
struct Ending {
    /// The error that a note under a gap turns into, should more rows follow it.
    note: Option<Error>,
    /// The line and first word of the latest row, if it looks like a footer.
    footer: Option<(usize, String)>,
    totals: usize,
}

impl Ending {
    fn add(&mut self, record: &Record, is_note: bool) {
        const TOTALS: &[&str] = &["total", "totals", "grand total", "sum", "mean", "average"];
        let word = record.cells().find(|cell| !cell.is_empty()).unwrap_or("");
        let is_total = is_among(word.trim_end_matches(':'), TOTALS);
        self.totals += usize::from(is_total);
        // A word that earlier rows have too is a label.
        let is_footer = is_note || (is_total && self.totals == 1);
        self.footer = is_footer.then(|| (record.line, word.to_owned()));
    }
}
