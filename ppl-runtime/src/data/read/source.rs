//! The text that is being read, from a file or from memory.

use std::fs;
use std::io::{self, BufRead, Read};
use std::path::Path;

use encoding_rs::Encoding;

use super::{encoding, foreign};
use crate::base::error::{Error, ErrorKind, Result};

pub(crate) enum Bytes<'a> {
    File(&'a Path),
    Memory(&'a [u8]),
}

impl<'a> Bytes<'a> {
    fn open(&self) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match *self {
            Self::File(path) => Box::new(fs::File::open(path)?),
            Self::Memory(bytes) => Box::new(bytes),
        })
    }

    /// The first bytes, up to `count`.
    pub(super) fn first(&self, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.take(count).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Content that can be read from its start any number of times.
pub(super) struct Source<'a> {
    pub(super) name: &'a str,
    bytes: Bytes<'a>,
    encoding: &'static Encoding,
}

impl<'a> Source<'a> {
    pub(super) fn new(name: &'a str, bytes: Bytes<'a>) -> io::Result<Self> {
        if let Some(kind) = foreign::kind(&bytes.first(foreign::HEAD)?) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, format!("it is {kind}")));
        }
        Ok(Self { name, encoding: encoding::detect(bytes.open()?)?, bytes })
    }

    /// Content that is known to be UTF-8.
    #[cfg(feature = "excel")]
    pub(super) fn of_text(name: &'a str, bytes: Bytes<'a>) -> Self {
        Self { name, bytes, encoding: encoding_rs::UTF_8 }
    }

    /// The content as UTF-8.
    pub(super) fn open(&self) -> Result<Box<dyn BufRead + 'a>> {
        let opened = self.bytes.open().and_then(|bytes| encoding::decode(bytes, self.encoding));
        opened.map_err(|error| unreadable(self.name, &error))
    }

    /// The first two bytes that are not white space.
    pub(super) fn first_characters(&self) -> Result<Vec<u8>> {
        let bytes = self.open()?.bytes();
        let printed = bytes.filter(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace));
        (printed.take(2).collect::<Result<_, _>>()).map_err(|error| unreadable(self.name, &error))
    }
}

pub(super) fn unreadable(name: &str, error: &io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::InvalidData => ErrorKind::Data,
        _ => ErrorKind::Storage,
    };
    Error::new(kind, format!("cannot read {name}: {error}"))
}
