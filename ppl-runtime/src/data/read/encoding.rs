//! Byte order marks, UTF-16 and Windows-1252.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};

const BUFFER: usize = 1 << 16;

/// The signatures of files that people take for text.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"),
    (b"\x1f\x8b", "compressed with gzip; unpack it"),
    (b"PAR1\x15", "a Parquet file; export it as CSV"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32; save it as UTF-8"),
];

fn malformed(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

/// Drops a byte order mark and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub(super) fn decode<'a>(mut bytes: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut head = Vec::new();
    bytes.by_ref().take(8).read_to_end(&mut head)?;
    if let Some((_, what)) = FOREIGN.iter().find(|(start, _)| head.starts_with(start)) {
        return Err(malformed(format!("it is {what}")));
    }
    let (mark, big_endian) = match head[..] {
        [0xef, 0xbb, 0xbf, ..] => (3, None),
        [0xff, 0xfe, ..] => (2, Some(false)),
        [0xfe, 0xff, ..] => (2, Some(true)),
        [1..=0xff, 0, _, 0, ..] => (0, Some(false)),
        [0, 1..=0xff, 0, ..] => (0, Some(true)),
        _ => (0, None),
    };
    let bytes = Cursor::new(head.split_off(mark)).chain(bytes);
    let Some(big_endian) = big_endian else {
        return Ok(Box::new(BufReader::with_capacity(BUFFER, bytes)));
    };
    let text = Utf16 { bytes, big_endian, decoded: Cursor::default() };
    Ok(Box::new(BufReader::with_capacity(BUFFER, text)))
}

struct Utf16<R> {
    bytes: R,
    big_endian: bool,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Utf16<R> {
    fn read_units(&mut self, count: usize, units: &mut Vec<u16>) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(2 * count);
        (self.bytes.by_ref().take(2 * count as u64)).read_to_end(&mut bytes)?;
        let (pairs, []) = bytes.as_chunks() else {
            return Err(malformed("its UTF-16 text ends in mid-character".to_owned()));
        };
        units.extend(pairs.iter().map(|&pair| match self.big_endian {
            true => u16::from_be_bytes(pair),
            false => u16::from_le_bytes(pair),
        }));
        Ok(())
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.fill_buf()?.is_empty() {
            let mut units = Vec::new();
            self.read_units(BUFFER / 2, &mut units)?;
            if let Some(0xd800..0xdc00) = units.last() {
                self.read_units(1, &mut units)?;
            }
            let text = String::from_utf16(&units).map_err(|error| malformed(error.to_string()))?;
            self.decoded = Cursor::new(text.into_bytes());
        }
        self.decoded.read(buffer)
    }
}

/// The bytes as UTF-8 if they are that, and otherwise as Windows-1252.
pub(super) fn text(bytes: &[u8]) -> Cow<'_, str> {
    /// Where Windows-1252 departs from Latin-1: bytes 0x80 to 0x9f.
    const HIGH: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let character = |&byte: &u8| match byte {
        0x80..0xa0 => HIGH.chars().nth(usize::from(byte - 0x80)),
        _ => Some(char::from(byte)),
    };
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(bytes.iter().filter_map(character).collect()),
    }
}
