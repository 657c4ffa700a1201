//! Picks the format of a file, and reads it.

use std::fs;
use std::path::Path;

use super::foreign::{self, Packing};
use super::options::DataReader;
#[cfg(any(feature = "arrow", feature = "excel", feature = "gzip"))]
use super::packed;
use super::source::{Bytes, Source, unreadable};
use super::{dump, json, table};
use crate::base::error::{Error, ErrorKind, Result, invalid};
use crate::data::column::File;
use crate::data::named::Data;

/// That of the file when it is unpacked, in small letters.
fn extension_of(name: &str) -> String {
    let lowercase = name.to_lowercase();
    let unpacked = Path::new(lowercase.strip_suffix(".gz").unwrap_or(&lowercase));
    unpacked.extension().unwrap_or_default().to_string_lossy().into_owned()
}

impl DataReader {
    /// Reads a file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Data> {
        let path = path.as_ref();
        let name = path.display().to_string();
        if path.is_file() {
            return self.load(&name, Bytes::File(path), &extension_of(&name));
        }
        // A table is read more than once, which a pipe does not allow.
        let bytes = fs::read(path).map_err(|error| unreadable(&name, &error))?;
        self.parse_named(&name, &bytes)
    }

    /// Reads what the file of this name held, for a caller in another language that has its content.
    #[doc(hidden)]
    pub fn parse_named(&self, name: &str, content: &[u8]) -> Result<Data> {
        self.load(name, Bytes::Memory(content), &extension_of(name))
    }

    /// Reads what a file would hold, from memory.
    pub fn parse(&self, content: impl AsRef<[u8]>) -> Result<Data> {
        self.load("the input", Bytes::Memory(content.as_ref()), "")
    }

    fn load(&self, name: &str, bytes: Bytes<'_>, extension: &str) -> Result<Data> {
        let refuse = |message| Err(Error::new(ErrorKind::Request, message));
        if let Some(mark) = self.decimal.filter(|mark| !matches!(mark, '.' | ',')) {
            return refuse(format!("the decimal mark is '.' or ',', not {mark:?}"));
        }
        let is_unusable = |c: &char| !c.is_ascii() || matches!(c, '"' | '\n' | '\r');
        if let Some(delimiter) = self.delimiter.filter(is_unusable) {
            return refuse(format!("{delimiter:?} cannot be a delimiter"));
        }
        if self.header_line == Some(0) {
            return refuse("lines count from 1, so the header cannot be on line 0".to_owned());
        }
        let packing = Packing::of(&bytes.first(foreign::HEAD).map_err(|error| unreadable(name, &error))?);
        if self.sheet.is_some() && !matches!(packing, Some(Packing::Workbook | Packing::Gzip)) {
            return refuse(format!("{name} is not a workbook, so it has no sheets"));
        }
        match packing {
            Some(packing) => self.unpack(packing, name, bytes, extension),
            None => self.load_text(name, bytes, extension),
        }
    }

    // Which arguments and arms are needed depends on the features.
    #[allow(unused_variables, unreachable_patterns, clippy::match_single_binding)]
    fn unpack(&self, packing: Packing, name: &str, bytes: Bytes<'_>, extension: &str) -> Result<Data> {
        match packing {
            #[cfg(feature = "excel")]
            Packing::Workbook => packed::package::open(name, self, &bytes, packed::workbook::read),
            #[cfg(feature = "parquet")]
            Packing::Parquet => packed::package::open(name, self, &bytes, packed::parquet::read),
            #[cfg(feature = "arrow")]
            Packing::Arrow => packed::package::open(name, self, &bytes, packed::arrow::read),
            #[cfg(feature = "gzip")]
            Packing::Gzip => {
                let (content, limit) = packed::package::open(name, self, &bytes, packed::gzip::unpack)?;
                self.clone().expansion_limit(limit).load(name, Bytes::Memory(&content), extension)
            }
            _ => Err(invalid(format!("cannot read {name}: {}", packing.lacking_feature()))),
        }
    }

    fn load_text(&self, name: &str, bytes: Bytes<'_>, extension: &str) -> Result<Data> {
        let source = &Source::new(name, bytes).map_err(|error| unreadable(name, &error))?;
        let file = File { name: source.name.to_owned(), missing: self.missing.clone(), ..File::default() };
        match source.first_characters()?[..] {
            [] => Err(invalid(format!("{} is empty", source.name))),
            [b'{', b'"' | b'}'] | [b'[', b'{'] => json::read(source, file),
            _ if extension == "json" => json::read(source, file),
            _ if self.describes_table() => table::read(source, self, file),
            _ => match dump::read(source, &self.missing, matches!(extension, "r" | "rdump"))? {
                Some(data) => Ok(data),
                None => table::read(source, self, file),
            },
        }
    }

    fn describes_table(&self) -> bool {
        self.delimiter.is_some() || self.header_line.is_some() || self.column_names.is_some()
    }
}

impl Data {
    /// Reads a table (CSV and its relatives), a JSON object of arrays as Stan has them, or what R's
    /// `dump` and `dput` write. The cargo features `excel`, `parquet`, `arrow` and `gzip` add those formats.
    ///
    /// The format, encoding, delimiter, decimal mark and header are found from the content. What
    /// is ambiguous is an error that names the option of [`Data::reader`] that settles it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::reader().read(path)
    }

    /// Options for reading a file, or text that is already in memory.
    pub fn reader() -> DataReader {
        DataReader::default()
    }
}
