//! Reads a JSON object of numbers, text and rectangular arrays, without building a tree.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::source::{Source, unreadable};
use crate::base::error::{Result, invalid};
use crate::data::column::{Collector, File, Origin};
use crate::data::entry::Entry;
use crate::data::named::Data;
use crate::data::spelling::{Decimal, composed};

pub(super) fn read(source: &Source<'_>, file: File) -> Result<Data> {
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(Lenient {
        bytes: source.open()?,
        state: State::Outside,
        token: Vec::new(),
        ready: VecDeque::new(),
    }));
    let data = json.deserialize_map(Fields(Arc::new(file)));
    (data.and_then(|data| json.end().map(|()| data))).map_err(|error| {
        if error.is_io() {
            return unreadable(source.name, &error.into());
        }
        let (name, line, column) = (source.name, error.line(), error.column());
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(c, _)| c);
        invalid(format!("{name}, line {line}, column {column}: {cause}"))
    })
}

struct Fields(Arc<File>);

impl<'de> Visitor<'de> for Fields {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"one object with a field for each array, such as {"N": 2, "y": [1.5, 2]}"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Data, A::Error> {
        let mut data = Data::new();
        while let Some(name) = fields.next_key::<String>()? {
            let mut collector = Collector::new();
            fields.next_value_seed(Item(&mut collector, &self.0))?;
            let entry = match collector.finish() {
                Ok(mut column) => {
                    column.origin = Some(Origin {
                        file: self.0.clone(),
                        name: name.clone(),
                        column: None,
                        decimal: Decimal::Customary,
                    });
                    Ok(Entry::from(column))
                }
                Err(problem) => Err(format!("in {}, {problem}", self.0.name)),
            };
            data.entries.push((name, entry));
        }
        Ok(data)
    }
}

/// Any value, added to a field's collector. `serde_json` limits the nesting to 128.
struct Item<'a>(&'a mut Collector, &'a File);

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Item<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        let is_marker = self.1.missing.marks(number);
        self.0.number(if is_marker { f64::NAN } else { number });
        Ok(())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_bool<E: de::Error>(self, truth: bool) -> Result<(), E> {
        self.0.number(f64::from(truth));
        Ok(())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.visit_f64(f64::NAN)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        // Stan writes "NaN" and "Inf" as text. Among numbers they stay numbers, to save memory.
        match text.parse::<f64>() {
            Ok(number) if !number.is_finite() && self.0.holds_numbers() => self.0.number(number),
            _ => self.0.text(&composed(text.trim())),
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.begin();
        while items.next_element_seed(Item(self.0, self.1))?.is_some() {}
        self.0.end();
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<(), A::Error> {
        (self.0).refuse("is an object, but data is numbers, text and arrays of them");
        IgnoredAny.visit_map(fields).map(drop)
    }
}

#[derive(Clone, Copy)]
enum State {
    Outside,
    InString,
    AfterBackslash,
}

/// Makes strict JSON of what Stan, R and Python write: it quotes a bare `NaN`, `Infinity` or `NA`.
struct Lenient<'a> {
    bytes: Box<dyn BufRead + 'a>,
    state: State,
    /// The unfinished bare word.
    token: Vec<u8>,
    ready: VecDeque<u8>,
}

impl Lenient<'_> {
    fn refill(&mut self) -> io::Result<bool> {
        let Self { bytes, state, token, ready } = self;
        let buffer = bytes.fill_buf()?;
        for &byte in buffer {
            match (*state, byte) {
                (State::Outside, b'0'..=b'9' | b'.') if token.is_empty() => ready.push_back(byte),
                (State::Outside, b'a'..=b'z' | b'A'..=b'Z' | b'+' | b'-') => token.push(byte),
                (State::Outside, _) => {
                    let is_special = |word: &str| word == "NA" || word.parse::<f64>().is_ok();
                    let quote = str::from_utf8(token).is_ok_and(is_special).then_some(b'"');
                    ready.extend(quote.into_iter().chain(token.drain(..)).chain(quote));
                    ready.push_back(byte);
                    if byte == b'"' {
                        *state = State::InString;
                    }
                }
                (State::InString | State::AfterBackslash, _) => {
                    ready.push_back(byte);
                    *state = match (*state, byte) {
                        (State::InString, b'"') => State::Outside,
                        (State::InString, b'\\') => State::AfterBackslash,
                        _ => State::InString,
                    };
                }
            }
        }
        let length = buffer.len();
        bytes.consume(length);
        if length == 0 {
            ready.extend(token.drain(..));
        }
        Ok(length > 0)
    }
}

impl Read for Lenient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && self.refill()? {}
        self.ready.read(buffer)
    }
}
