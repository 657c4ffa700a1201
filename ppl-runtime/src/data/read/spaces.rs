//! Decides whether runs of spaces separate a table's cells. They are in labels and titles too, so
//! they need more evidence than any other delimiter.

use super::records::{Delimiter, Record, is_number};
use super::sample::Sample;
use crate::base::error::{Result, invalid};

/// The header, if there is one, and the rows; without comments and without notes under a gap.
fn table<'a>(sample: &'a Sample<'_>) -> Vec<&'a Record> {
    let start = match sample.options.column_names {
        Some(_) => Some(0),
        None => sample.header,
    };
    let rows = start.map_or(&[][..], |at| &sample.rows[at..]);
    let is_note = |row: &Record| row.len() != sample.width && row.is_prose();
    let begins_notes = |&at: &usize| rows[at].line > rows[at - 1].line + 1 && rows[at..].iter().all(is_note);
    let end = (2..rows.len()).find(begins_notes).unwrap_or(rows.len());
    rows[..end].iter().filter(|row| !row.is_comment()).collect()
}

/// Whether every row agrees with the header, and the cells are not just the words of sentences.
pub(super) fn align(spaced: &Sample<'_>) -> bool {
    let table = table(spaced);
    let is_whole =
        |row: &&Record| row.len() == spaced.width || spaced.has_row_names && row.cells().eq(table[0].cells());
    let holds_values = table.iter().any(|row| row.has_number()) || table.first().is_some_and(|row| row.is_all_quoted());
    spaced.fit().is_some() && table.iter().all(is_whole) && holds_values
}

/// Whether it is a table of numbers with a slip, which is better reported at its line than read as one column.
pub(super) fn nearly_align(spaced: &Sample<'_>) -> bool {
    let is_numbers = |row: &&&Record| {
        let is_one_number = is_number(&row.cells().collect::<Vec<_>>().join(" "));
        !is_one_number
            && row.cells().filter(|cell| is_number(cell)).count() > 1
            && !row.cells().skip(1).any(|cell| spaced.is_word(cell))
    };
    let table = table(spaced);
    spaced.fit().is_some() && (spaced.has_row_names || 2 * table.iter().filter(is_numbers).count() >= table.len())
}

/// Whether spaces are the delimiter, although another one splits the rows too.
pub(super) fn explain_more(spaced: &Sample<'_>, other: &Sample<'_>) -> bool {
    let Delimiter::Byte(byte) = other.delimiter else { return false };
    let (rows, other_rows) = (table(spaced), table(other));
    // In "1, 2" the space only pads the comma.
    let pads = |row: &&Record| {
        let touches = |cell: &str| cell.starts_with(char::from(byte)) || cell.ends_with(char::from(byte));
        (0..row.len()).any(|column| !row.is_quoted(column) && touches(row.cell(column)))
    };
    if !align(spaced) || rows.iter().any(pads) {
        return false;
    }
    if spaced.options.column_names.is_some() {
        let numbers = |rows: &[&Record]| rows.iter().flat_map(|row| row.cells()).filter(|cell| is_number(cell)).count();
        return numbers(&rows) >= numbers(&other_rows) && rows.iter().all(|row| row.is_all_numbers());
    }
    let (Some(header), Some(other_header)) = (spaced.header, other.header) else { return false };
    let (header, other_header) = (&spaced.rows[header], &other.rows[other_header]);
    if !spaced.has_sound_header() {
        false
    } else if header.line != other_header.line {
        !other.has_sound_header()
    } else if other.has_row_names {
        // Tabs that only line cells up make some rows longer, or leave a column empty.
        let is_unused = |column| other_rows[1..].iter().all(|row| row.cell(column).is_empty());
        let is_padded = other_rows[1..].iter().any(|row| row.len() != other.width) || (1..other.width).any(is_unused);
        !spaced.has_row_names && (header.len() > other_header.len() || (is_padded && !header.is_all_quoted()))
    } else {
        byte == b'\t'
            && (is_ragged(other_header, &other_rows)
                || header.len() > other_header.filled() && joins_values(other, &other_rows))
    }
}

/// Refuses a header in which a space could end a name, or else row names could take up the extra cell.
pub(super) fn check_against_row_names(spaced: &Sample<'_>, other: &Sample<'_>, name: &str) -> Result<()> {
    match (spaced.header.map(|at| &spaced.rows[at]), other.header.map(|at| &other.rows[at]), other.delimiter) {
        (Some(header), Some(short), Delimiter::Byte(byte))
            if other.has_row_names && header.line == short.line && header.len() > short.len() =>
        {
            Err(invalid(format!(
                "{name}, line {}: either a space separates two names here, or the rows begin with row names; \
                 `Data::reader().delimiter(' ')` says the first, and `.delimiter({:?})` the second",
                header.line,
                char::from(byte)
            )))
        }
        _ => Ok(()),
    }
}

fn is_ragged(header: &Record, rows: &[&Record]) -> bool {
    let is_unnamed =
        |row: &Record, column: usize| column > 0 && header.cell(column).is_empty() && !row.cell(column).is_empty();
    // Tabs that only line cells up leave different columns empty in each row.
    let has_stray =
        |row: &&Record| (0..row.len()).any(|column| is_unnamed(row, column)) && row.filled() <= header.filled();
    rows.iter().any(|row| row.len() < header.reach() || has_stray(row))
}

/// Whether some cell between tabs is plainly several values, unlike "Plot 1", "0.5 mg" and "1 234".
fn joins_values(tabbed: &Sample<'_>, rows: &[&Record]) -> bool {
    let joins = |row: &&Record, column: usize| {
        let cell = row.cell(column);
        let Some((front, last)) = cell.rsplit_once(' ').filter(|_| !is_number(cell) && !row.is_quoted(column)) else {
            return false;
        };
        let are_numbers = !cell.split_whitespace().any(|part| tabbed.is_word(part));
        let ends_in_measurement = is_number(last) && last.contains(['.', ',']);
        are_numbers || ends_in_measurement && !rows[1..].iter().all(|row| row.cell(column).starts_with(front))
    };
    rows.iter().skip(1).any(|row| (0..row.len()).any(|column| joins(row, column)))
}
