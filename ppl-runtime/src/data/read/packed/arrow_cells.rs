//! Turns Arrow's arrays into numbers or text.

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{as_datetime, as_datetime_with_timezone, as_time};
use arrow_array::timezone::Tz;
use arrow_array::types::{self, ArrowPrimitiveType, DecimalType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};
use chrono::Offset;

use super::package::Package;
use crate::base::error::Error;
use crate::data::calendar::Moment;
use crate::data::column::Cells;
use crate::data::entry::INEXACT;
use crate::data::spelling::composed;

pub(super) enum Failure {
    /// It matters only to a model that needs the column.
    OfColumn(String),
    OfFile(Error),
}

type Outcome<T = ()> = Result<T, Failure>;

pub(super) struct Gatherer<'a> {
    pub package: &'a Package<'a>,
    /// The bytes that all columns have taken so far.
    pub spent: &'a mut u64,
}

impl Gatherer<'_> {
    /// The shape and cells of some arrays, end to end. A list is a row of a matrix.
    pub fn gather(&mut self, arrays: &[ArrayRef]) -> Outcome<(Vec<usize>, Cells)> {
        let mut shape = vec![arrays.iter().map(|array| array.len()).sum()];
        shape.extend(arrays.iter().find_map(|array| widths(array)).unwrap_or_default());
        let size = shape.iter().fold(8u64, |size, &extent| size.saturating_mul(extent as u64));
        self.spend(size)?;
        let (mut cells, mut row) = (Cells::Numbers(Vec::with_capacity(size as usize / 8)), 0);
        for array in arrays {
            self.append_rows(array, &shape[1..], &mut cells, &|at| row + at + 1)?;
            row += array.len();
        }
        Ok((shape, cells))
    }

    fn spend(&mut self, bytes: u64) -> Outcome {
        *self.spent = self.spent.saturating_add(bytes);
        self.package.allow(*self.spent).map_err(Failure::OfFile)
    }

    fn append_rows(
        &mut self,
        array: &dyn Array,
        widths: &[usize],
        cells: &mut Cells,
        row_number: &dyn Fn(usize) -> usize,
    ) -> Outcome {
        let Some((&width, deeper)) = widths.split_first() else { return self.append(array, cells) };
        for at in 0..array.len() {
            match list(array, at) {
                None => (0..widths.iter().product::<usize>()).for_each(|_| cells.push_number(f64::NAN)),
                Some(items) if items.len() == width => self.append_rows(&items, deeper, cells, &|_| row_number(at))?,
                Some(items) => {
                    return Err(Failure::OfColumn(format!(
                        "row {} has a list of {}, but earlier ones have {width}; the rows of an array \
                         must be equally long",
                        row_number(at),
                        items.len()
                    )));
                }
            }
        }
        Ok(())
    }

    fn append(&mut self, array: &dyn Array, cells: &mut Cells) -> Outcome {
        use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
        const DAY: f64 = 86_400.0;
        match array.data_type() {
            DataType::Null => (0..array.len()).for_each(|_| cells.push_number(f64::NAN)),
            DataType::Int8 => numbers::<types::Int8Type>(array, cells, f64::from),
            DataType::Int16 => numbers::<types::Int16Type>(array, cells, f64::from),
            DataType::Int32 => numbers::<types::Int32Type>(array, cells, f64::from),
            DataType::Int64 => integers::<types::Int64Type>(array, cells),
            DataType::UInt8 => numbers::<types::UInt8Type>(array, cells, f64::from),
            DataType::UInt16 => numbers::<types::UInt16Type>(array, cells, f64::from),
            DataType::UInt32 => numbers::<types::UInt32Type>(array, cells, f64::from),
            DataType::UInt64 => integers::<types::UInt64Type>(array, cells),
            DataType::Float16 => numbers::<types::Float16Type>(array, cells, f64::from),
            DataType::Float32 => numbers::<types::Float32Type>(array, cells, f64::from),
            DataType::Float64 => numbers::<types::Float64Type>(array, cells, f64::from),
            DataType::Decimal32(_, scale) => decimals::<types::Decimal32Type>(array, cells, *scale),
            DataType::Decimal64(_, scale) => decimals::<types::Decimal64Type>(array, cells, *scale),
            DataType::Decimal128(_, scale) => decimals::<types::Decimal128Type>(array, cells, *scale),
            DataType::Decimal256(_, scale) => decimals::<types::Decimal256Type>(array, cells, *scale),
            DataType::Duration(Second) => numbers::<types::DurationSecondType>(array, cells, |n| n as f64 / DAY),
            DataType::Duration(Millisecond) => {
                numbers::<types::DurationMillisecondType>(array, cells, |n| n as f64 / (DAY * 1e3));
            }
            DataType::Duration(Microsecond) => {
                numbers::<types::DurationMicrosecondType>(array, cells, |n| n as f64 / (DAY * 1e6));
            }
            DataType::Duration(Nanosecond) => {
                numbers::<types::DurationNanosecondType>(array, cells, |n| n as f64 / (DAY * 1e9));
            }
            DataType::Boolean => {
                let words =
                    array.as_boolean().iter().map(|truth| truth.map(|truth| if truth { "true" } else { "false" }));
                self.texts(words, cells)?;
            }
            DataType::Utf8 => self.strings(array.as_string::<i32>().iter(), cells)?,
            DataType::LargeUtf8 => self.strings(array.as_string::<i64>().iter(), cells)?,
            DataType::Utf8View => self.strings(array.as_string_view().iter(), cells)?,
            DataType::Date32 => self.moments::<types::Date32Type>(array, cells, None)?,
            DataType::Date64 => self.moments::<types::Date64Type>(array, cells, None)?,
            DataType::Timestamp(unit, zone) => {
                let zone = zone.as_deref().map(str::parse).transpose();
                let zone = zone.map_err(|error| Failure::OfColumn(format!("its time zone is unknown: {error}")))?;
                match unit {
                    Second => self.moments::<types::TimestampSecondType>(array, cells, zone),
                    Millisecond => self.moments::<types::TimestampMillisecondType>(array, cells, zone),
                    Microsecond => self.moments::<types::TimestampMicrosecondType>(array, cells, zone),
                    Nanosecond => self.moments::<types::TimestampNanosecondType>(array, cells, zone),
                }?;
            }
            DataType::Time32(Second) => self.times::<types::Time32SecondType>(array, cells)?,
            DataType::Time32(_) => self.times::<types::Time32MillisecondType>(array, cells)?,
            DataType::Time64(Microsecond) => self.times::<types::Time64MicrosecondType>(array, cells)?,
            DataType::Time64(_) => self.times::<types::Time64NanosecondType>(array, cells)?,
            DataType::Dictionary(..) => self.look_up(array, cells)?,
            // Lists have no width if none of them is there.
            other if other.is_nested() && array.null_count() == array.len() => {
                (0..array.len()).for_each(|_| cells.push_number(f64::NAN));
            }
            other => {
                let complaint = format!("it has the type {other}, but data is numbers, text, dates and lists of them");
                return Err(Failure::OfColumn(complaint));
            }
        }
        Ok(())
    }

    /// Many rows may share one long string, so they are measured before any is copied.
    fn strings<'s>(&mut self, strings: impl Iterator<Item = Option<&'s str>> + Clone, cells: &mut Cells) -> Outcome {
        let size = strings.clone().flatten().map(|text| text.len() as u64).fold(*self.spent, u64::saturating_add);
        self.package.allow(size).map_err(Failure::OfFile)?;
        self.texts(strings, cells)
    }

    fn texts(&mut self, mut texts: impl Iterator<Item = Option<impl AsRef<str>>>, cells: &mut Cells) -> Outcome {
        texts.try_for_each(|text| {
            let text = text.as_ref().map_or("", |text| text.as_ref().trim());
            self.spend(text.len() as u64)?;
            cells.push_text(&composed(text));
            Ok(())
        })
    }

    fn moments<T>(&mut self, array: &dyn Array, cells: &mut Cells, zone: Option<Tz>) -> Outcome
    where
        T: ArrowPrimitiveType<Native: Into<i64>>,
    {
        let moment = |count: i64| match zone {
            None => as_datetime::<T>(count).map(|clock| Moment { clock, offset: None }),
            Some(zone) => as_datetime_with_timezone::<T>(count, zone).and_then(|time| {
                let offset = time.offset().fix();
                Some(Moment { clock: time.naive_utc().checked_add_offset(offset)?, offset: Some(offset) })
            }),
        };
        let text =
            |count: T::Native| moment(count.into()).map_or("out of range".to_owned(), |moment| moment.to_string());
        self.texts(array.as_primitive::<T>().iter().map(|count| count.map(text)), cells)
    }

    fn times<T: ArrowPrimitiveType<Native: Into<i64>>>(&mut self, array: &dyn Array, cells: &mut Cells) -> Outcome {
        let text =
            |count: T::Native| as_time::<T>(count.into()).map_or("out of range".to_owned(), |time| time.to_string());
        self.texts(array.as_primitive::<T>().iter().map(|count| count.map(text)), cells)
    }

    fn look_up(&mut self, array: &dyn Array, cells: &mut Cells) -> Outcome {
        let dictionary = array.as_any_dictionary();
        let (mut values, spent) = (Cells::Numbers(Vec::new()), *self.spent);
        self.append(dictionary.values(), &mut values)?;
        *self.spent = spent;
        let keys = if values.len() == 0 { Vec::new() } else { dictionary.normalized_keys() };
        let keys = (0..array.len()).map(|at| keys.get(at).copied().filter(|_| array.is_valid(at)));
        match &values {
            Cells::Text(text) => return self.strings(keys.map(|key| key.map(|key| text.get(key))), cells),
            Cells::Numbers(numbers) => keys.for_each(|key| cells.push_number(key.map_or(f64::NAN, |key| numbers[key]))),
        }
        Ok(())
    }
}

/// The items of one list, unless it is null or the array holds no lists.
fn list(array: &dyn Array, at: usize) -> Option<ArrayRef> {
    match array.data_type() {
        _ if array.is_null(at) => None,
        DataType::List(_) => Some(array.as_list::<i32>().value(at)),
        DataType::LargeList(_) => Some(array.as_list::<i64>().value(at)),
        DataType::FixedSizeList(..) => Some(array.as_fixed_size_list().value(at)),
        _ => None,
    }
}

/// The length of an array's lists at each depth, going by the first that is not null. `None` if there is none.
fn widths(array: &dyn Array) -> Option<Vec<usize>> {
    if !matches!(array.data_type(), DataType::List(_) | DataType::LargeList(_) | DataType::FixedSizeList(..)) {
        return Some(Vec::new());
    }
    (0..array.len())
        .filter_map(|at| list(array, at))
        .find_map(|items| Some([vec![items.len()], widths(&items)?].concat()))
}

fn numbers<T: ArrowPrimitiveType>(array: &dyn Array, cells: &mut Cells, number: fn(T::Native) -> f64) {
    array.as_primitive::<T>().iter().for_each(|value| cells.push_number(value.map_or(f64::NAN, number)));
}

/// Keys that are too long for a number to hold stay digits, as in a text file.
fn integers<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, cells: &mut Cells) {
    for value in array.as_primitive::<T>() {
        match value.map(Into::<i128>::into) {
            Some(long) if long.abs() >= INEXACT as i128 => cells.push_text(&long.to_string()),
            value => cells.push_number(value.map_or(f64::NAN, |value| value as f64)),
        }
    }
}

/// By way of its digits, which rounds once.
fn decimals<T: DecimalType<Native: std::fmt::Display>>(array: &dyn Array, cells: &mut Cells, scale: i8) {
    for value in array.as_primitive::<T>() {
        let number = value.and_then(|digits| format!("{digits}e{}", -i32::from(scale)).parse().ok());
        cells.push_number(number.unwrap_or(f64::NAN));
    }
}
