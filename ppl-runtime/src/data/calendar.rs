//! How people write dates, and the one way in which a label does.

use std::fmt;

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{Datelike, FixedOffset, NaiveDateTime, NaiveTime, TimeDelta};

/// Formats that nobody reads in two ways. `%B` and `%A` take short names too.
const PLAIN: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d/%B/%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
    "%Y-%B-%d",
    "%Y年%m月%d日",
    "%Y-%m",
    "%B %Y",
    "%B-%Y",
];
pub(super) const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"];
pub(super) const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"];
const TIMES: &[&str] = &["", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// A date, with any time of day and any offset from UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    pub clock: NaiveDateTime,
    pub offset: Option<FixedOffset>,
}

impl Moment {
    /// Reads text that can be only one date.
    pub fn plain(text: &str) -> Option<Self> {
        // With fewer digits, 202011 could be November or the first of January.
        let is_compact = text.bytes().take_while(u8::is_ascii_digit).count() == 8;
        let mut formats = PLAIN.iter().chain(is_compact.then_some(&"%Y%m%d"));
        formats.find_map(|format| Self::in_format(text, format))
    }

    /// Reads a date in a `strftime` format, and then any time and offset that follow it.
    pub fn in_format(text: &str, format: &str) -> Option<Self> {
        let mut date = Parsed::new();
        let rest = parse_and_remainder(&mut date, text, StrftimeItems::new(format)).ok()?;
        let time = rest.trim_start_matches(['T', ',', ' ']);
        // Digits that a year left over are not an hour.
        if time.len() == rest.len() && !rest.is_empty() {
            return None;
        }
        TIMES.iter().find_map(|format| {
            let mut parsed = date.clone();
            match parse_and_remainder(&mut parsed, time, StrftimeItems::new(format)).ok()?.trim() {
                "" => {}
                _ if format.is_empty() => return None,
                "UTC" | "GMT" => parsed.set_offset(0).ok()?,
                zone => chrono::format::parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?,
            }
            Self::of(parsed)
        })
    }

    fn of(mut parsed: Parsed) -> Option<Self> {
        if parsed.month().is_some() && parsed.day().is_none() {
            parsed.set_day(1).ok()?;
        }
        let time = match parsed.hour_mod_12() {
            None => NaiveTime::MIN,
            Some(_) => {
                parsed.set_minute(parsed.minute().unwrap_or(0).into()).ok()?;
                parsed.to_naive_time().ok()?
            }
        };
        // `%Y` takes the 20 of 1/2/20 for a year of the first century.
        let date = parsed.to_naive_date().ok().filter(|date| (1000..=9999).contains(&date.year()))?;
        Some(Self { clock: date.and_time(time), offset: parsed.to_fixed_offset().ok() })
    }

    /// What orders moments, if all or none of them have an offset.
    pub fn instant(self) -> NaiveDateTime {
        self.offset.and_then(|offset| self.clock.checked_sub_offset(offset)).unwrap_or(self.clock)
    }

    /// The moments of some labels, if each is one, as `Data::dates` writes it.
    pub fn of_labels<'a>(labels: impl IntoIterator<Item = &'a String>) -> Option<Vec<Self>> {
        let read = |label: &String| Self::in_format(label, PLAIN[0]).filter(|moment| moment.to_string() == *label);
        labels.into_iter().map(read).collect()
    }
}

/// As ISO 8601 has it, but with a space before the time. A plain midnight is left out.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "{}{offset}", self.clock),
            None if self.clock.time() == NaiveTime::MIN => self.clock.date().fmt(f),
            None => self.clock.fmt(f),
        }
    }
}

pub(super) fn in_days(span: TimeDelta) -> f64 {
    span.as_seconds_f64() / 86_400.0
}

pub(super) fn sort_by_time(labels: &mut [String]) {
    labels.sort_by_cached_key(|label| Moment::plain(label).map(Moment::instant));
}

/// The first position whose step to the next moment differs from the earlier steps, however they are
/// measured: in time that has passed, on the clock, or in months.
pub(crate) fn first_uneven_step(moments: &[Moment]) -> Option<usize> {
    let measures: [fn(Moment, Moment) -> Option<i64>; 3] = [
        |from, to| (to.instant() - from.instant()).num_microseconds(),
        |from, to| (to.clock - from.clock).num_microseconds(),
        |from, to| {
            let month = |moment: Moment| i64::from(moment.clock.year()) * 12 + i64::from(moment.clock.month());
            let is_last = |moment: Moment| moment.clock.date().succ_opt().is_some_and(|next| next.day() == 1);
            (from.clock.day() == to.clock.day() || is_last(from) && is_last(to)).then(|| month(to) - month(from))
        },
    ];
    let first_change = |measure: &fn(Moment, Moment) -> Option<i64>| {
        let mut steps = moments.windows(2).map(|pair| measure(pair[0], pair[1]));
        let first = steps.clone().next()?;
        steps.position(|step| step.is_none() || step != first)
    };
    measures.iter().map(first_change).collect::<Option<Vec<_>>>()?.into_iter().max()
}
