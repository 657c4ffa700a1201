//! Reads a column as dates, to label a dimension or to count days.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::error::{Error, Result, invalid};
use crate::data::calendar::{DAY_FIRST, MONTH_FIRST, Moment, in_days};
use crate::data::column::{Cells, Text, quoted};
use crate::data::entry::Entry;
use crate::data::named::Data;

impl Data {
    /// Says that a column holds dates, with or without times. They become labels such as `2020-01-31`,
    /// in time order.
    ///
    /// Where the day could be the month, as in `01/02/2020`, and no other row tells, it is an error:
    /// use [`dates_as`](Self::dates_as).
    #[must_use]
    pub fn dates(self, name: &str) -> Self {
        self.edit("dates", |data| data.label_dates(name, None))
    }

    /// Like [`dates`](Self::dates), for text in a [`strftime` format](https://docs.rs/chrono/0.4/chrono/format/strftime)
    /// such as `"%d/%m/%Y"`. A time may follow it, and a spreadsheet's date cells may be among the text.
    #[must_use]
    pub fn dates_as(self, name: &str, format: &str) -> Self {
        self.edit("dates_as", |data| data.label_dates(name, Some(format)))
    }

    /// Replaces a column of [`dates`](Self::dates) by the days since `origin`, with times of day as fractions.
    ///
    /// Times with an offset from UTC are taken as their clocks show them, unless `origin` has an offset too.
    #[must_use]
    pub fn days_since(self, name: &str, origin: &str) -> Self {
        self.edit("days_since", |data| {
            let Some(origin) = Moment::plain(origin.trim()) else {
                return Err(invalid(format!("write the origin as in \"2020-01-31\", not as {}", quoted(origin))));
            };
            let dates = Dates::read(name, data.column(name)?, None)?;
            let days = |moment: &Moment| match (moment.offset, origin.offset) {
                (_, None) => Ok(in_days(moment.clock - origin.clock)),
                (Some(_), Some(_)) => Ok(in_days(moment.instant() - origin.instant())),
                (None, Some(_)) => Err(invalid(format!("the origin has an offset from UTC, but `{name}` has none"))),
            };
            let days = dates.moments.iter().map(days).collect::<Result<Vec<_>>>()?;
            let cells = Cells::Numbers(dates.codes.iter().map(|code| code.map_or(f64::NAN, |at| days[at])).collect());
            data.recast(name, cells)?.days_since = Some(origin.to_string());
            Ok(())
        })
    }

    fn label_dates(&mut self, name: &str, format: Option<&str>) -> Result<()> {
        let dates = Dates::read(name, self.column(name)?, format)?;
        // One instant is one label, under whichever offset it comes first.
        let mut spellings = HashMap::new();
        let label = |moment: &Moment| spellings.entry(moment.instant()).or_insert_with(|| moment.to_string()).clone();
        let labels: Vec<String> = dates.moments.iter().map(label).collect();
        let mut text = Text::default();
        dates.codes.iter().for_each(|code| text.push(code.map_or("", |at| &labels[at])));
        let entry = self.recast(name, Cells::Text(text))?;
        (entry.categorical, entry.is_dates) = (true, true);
        Ok(())
    }

    /// Gives a column other cells, of which nothing that was said about the old ones holds.
    fn recast(&mut self, name: &str, cells: Cells) -> Result<&mut Entry> {
        let entry = self.entry_mut(name)?;
        entry.parts[0] = Arc::new(entry.parts[0].with_cells(cells));
        (entry.one_based, entry.categorical, entry.is_dates) = (false, false, false);
        (entry.levels, entry.days_since) = (None, None);
        Ok(entry)
    }
}

struct Dates {
    /// One for each distinct cell.
    moments: Vec<Moment>,
    /// Each row's position among them, unless it is missing.
    codes: Vec<Option<usize>>,
}

/// A distinct cell, and the first row that has it.
type Cell<'a> = (&'a str, usize);

impl Dates {
    fn read(name: &str, entry: &Entry, format: Option<&str>) -> Result<Self> {
        let mut entry = entry.clone();
        entry.make_text(name)?;
        let (mut cells, mut positions) = (Vec::new(), HashMap::new());
        let code = |row| {
            let text = entry.text(row).filter(|text| !entry.is_missing_number(row, text))?;
            Some(*positions.entry(text).or_insert_with(|| {
                cells.push((text, row));
                cells.len() - 1
            }))
        };
        let codes = (0..entry.len()).map(code).collect();
        let reading = Reading { name, entry: &entry, cells };
        let moments = match format {
            Some(format) => reading.in_format(format)?,
            None => reading.without_format()?,
        };
        if let Some(at) = moments.iter().position(|moment| moment.offset.is_some() != moments[0].offset.is_some()) {
            let first = quoted(reading.cells[0].0);
            return Err(reading.refuse(reading.cells[at], &format!("and only one of it and {first} has a time zone")));
        }
        Ok(Self { moments, codes })
    }
}

struct Reading<'a> {
    name: &'a str,
    entry: &'a Entry,
    cells: Vec<Cell<'a>>,
}

impl Reading<'_> {
    fn refuse(&self, (text, row): Cell<'_>, complaint: &str) -> Error {
        invalid(format!("{}`{}[{row}]` is {}, {complaint}", self.entry.place(row), self.name, quoted(text)))
    }

    fn in_format(&self, format: &str) -> Result<Vec<Moment>> {
        let read = |&cell: &Cell<'_>| {
            let as_label = || Moment::of_labels([&cell.0.to_owned()])?.pop();
            (Moment::in_format(cell.0, format).or_else(as_label))
                .ok_or_else(|| self.refuse(cell, &format!("which is not a date in the format {format:?}")))
        };
        self.cells.iter().map(read).collect()
    }

    /// Day and month are told apart only if a single order makes a date of every cell.
    fn without_format(&self) -> Result<Vec<Moment>> {
        let plain: Vec<_> = self.cells.iter().map(|cell| Moment::plain(cell.0)).collect();
        let Some(first) = plain.iter().position(Option::is_none) else {
            return Ok(plain.into_iter().flatten().collect());
        };
        let [by_day, by_month] = [DAY_FIRST, MONTH_FIRST].map(|formats| {
            let read = |cell: &Cell<'_>| formats.iter().find_map(|format| Moment::in_format(cell.0, format));
            self.cells.iter().map(read).collect::<Vec<_>>()
        });
        let (name, all) = (self.name, 0..self.cells.len());
        if let Some(at) = all.clone().find(|&at| plain[at].or(by_day[at]).or(by_month[at]).is_none()) {
            let advice = match self.cells[at].0.parse::<f64>() {
                Ok(_) => "a number and not a date; format a spreadsheet's cells as dates, or make years labels with \
                          `.categorical(..)`"
                    .to_owned(),
                Err(_) => format!(
                    "which is not a date, or not a plain one such as \"2020-01-31\" or \"31 Jan 2020\"; give its \
                     format, as in `.dates_as({name:?}, \"%d/%m/%y\")`"
                ),
            };
            return Err(self.refuse(self.cells[at], &advice));
        }
        let mark = self.cells[first].0.chars().find(char::is_ascii_punctuation).unwrap_or('/');
        let settle =
            format!("`.dates_as({name:?}, \"%d{mark}%m{mark}%Y\")` or `\"%m{mark}%d{mark}%Y\"` says which comes first");
        // A spreadsheet that expects the other order swaps the days up to the 12th, and leaves the rest as text.
        if let Some(other) = plain.iter().position(Option::is_some) {
            let other = quoted(self.cells[other].0);
            let complaint = format!("but another row has {other}, so a spreadsheet may have swapped days and months");
            return Err(self.refuse(self.cells[first], &format!("{complaint}; if it has not, {settle}")));
        }
        let failure = |moments: &[Option<Moment>]| moments.iter().position(Option::is_none);
        match (failure(&by_day), failure(&by_month), all.clone().find(|&at| by_day[at] != by_month[at])) {
            (Some(_), None, _) => Ok(by_month.into_iter().flatten().collect()),
            (None, Some(_), _) | (None, None, None) => Ok(by_day.into_iter().flatten().collect()),
            (None, None, Some(at)) => {
                Err(self.refuse(self.cells[at], &format!("in which the day could be the month; {settle}")))
            }
            (Some(month_first), Some(day_first), _) => {
                let other = quoted(self.cells[day_first].0);
                Err(self
                    .refuse(self.cells[month_first], &format!("with the month first, but {other} has the day first")))
            }
        }
    }
}
