//! A file that is to be unpacked, and how far it may expand.

use std::fmt::Display;

use crate::base::error::{Error, ErrorKind, Result, contain, invalid};
use crate::data::read::options::DataReader;
use crate::data::read::source::{Bytes, unreadable};

/// Any file may expand to this many bytes, and a large one to this many times its size.
const LEAST_LIMIT: u64 = 1 << 30;
const RATIO: u64 = 50;

pub(crate) struct Package<'a> {
    pub name: &'a str,
    #[cfg(any(feature = "arrow", feature = "excel"))]
    pub options: &'a DataReader,
    pub limit: u64,
}

/// Gives a file's bytes to a decoder, of which some panic on a damaged file.
pub(crate) fn open<T>(
    name: &str,
    options: &DataReader,
    bytes: &Bytes<'_>,
    decoder: fn(&Package<'_>, Vec<u8>) -> Result<T>,
) -> Result<T> {
    let bytes = bytes.first(u64::MAX).map_err(|error| unreadable(name, &error))?;
    let limit = options.expansion_limit.unwrap_or(LEAST_LIMIT.max(RATIO.saturating_mul(bytes.len() as u64)));
    let package = Package {
        name,
        #[cfg(any(feature = "arrow", feature = "excel"))]
        options,
        limit,
    };
    contain(|| decoder(&package, bytes)).map_err(|error| match error.kind() {
        ErrorKind::Run => package.damaged(error),
        _ => error,
    })
}

impl Package<'_> {
    /// Refuses to let the content take this many bytes, if they are too many.
    pub fn allow(&self, bytes: u64) -> Result<()> {
        if bytes <= self.limit { Ok(()) } else { Err(self.too_large()) }
    }

    pub fn too_large(&self) -> Error {
        invalid(format!(
            "cannot read {}: it is set to expand past the limit of {} bytes; if it is meant to, raise \
             `Data::reader().expansion_limit(..)`",
            self.name, self.limit
        ))
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        invalid(format!("cannot read {}, which may be damaged or cut short: {cause}", self.name))
    }
}
